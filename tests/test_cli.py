import json
import os
import subprocess
import sys

import numpy as np
import pytest
import subjects

import askance


def test_every_public_name_resolves():
    assert all(getattr(askance, name).__doc__ for name in askance.__all__)


def test_trace_then_rank(run, text_folder, tmp_path):
    lines = [f"{subjects.sentence(5, n)};{['bad', 'good'][n % 2]}" for n in range(40)]
    (table := tmp_path / "reviews.csv").write_text("\n".join(["Review;Verdict", *lines]))
    flags = "--model", text_folder, "--text", "review", "--label", "verdict"
    status, _, progress = run("trace", table, *flags, "--out", tmp_path / "store")
    assert status == 0
    assert "40 of 40, 0:00:00 remaining" in progress
    status, printed, _ = run("rank", tmp_path / "store", "--out", tmp_path / "run")
    assert status == 0
    assert "Ranked 40 texts" in printed
    assert "\nconfidence " in printed
    assert "\nrandom " in printed


def test_predictions_may_be_listed_after_one_flag(run, tmp_path):
    probs, labels, _ = subjects.noisy_predictions()
    for name, array in zip("abcl", [*probs, labels], strict=True):
        np.save(tmp_path / name, array)
    *files, labels_file = (tmp_path / f"{name}.npy" for name in "abcl")
    flags = "--labels", labels_file, "--out", tmp_path / "run"
    status, printed, _ = run("audit", "--predictions", *files, *flags)
    assert status == 0
    assert printed.count(".npy holds probabilities") == 3


def test_replay_exits_with_1_while_a_failure_remains(run, tmp_path):
    np.save(inputs := tmp_path / "inputs.npy", subjects.sequences(30))
    (tmp_path / "m.py").write_text(
        "import subjects, torch\n"
        "def old(): return subjects.Reader()\n"
        "def new(): return torch.nn.Sequential(old(), torch.nn.Threshold(99, 0))\n"
    )
    old, new = (("--model", f"{tmp_path}/m.py:{name}") for name in ("old", "new"))
    assert run("cover", inputs, *old, "--sequence-window", 1, 3, "--out", tmp_path / "c")[0] == 0
    flags = "--thresholds", tmp_path / "c", "--range", -1, 1, "--out", tmp_path / "f"
    assert "of 30 originals were broken" in run("fuzz", inputs, *old, *flags)[1]
    assert run("replay", tmp_path / "f", *old, "--out", tmp_path / "r")[0] == 1
    # It answers the same to everything.
    assert run("replay", tmp_path / "f", *new, "--out", tmp_path / "r")[0] == 1
    assert run("replay", tmp_path / "f", *new, "--max-changed", 1, "--out", tmp_path / "r")[0] == 0


def test_exit_statuses(run, monkeypatch, tmp_path):
    status, _, message = run("rank", tmp_path / "absent.csv", "--model", "any")
    assert (status, message) == (
        2,
        f"Error: {tmp_path}/absent.csv does not exist; check the path.\n",
    )
    assert run("rank", "--nonsense")[0] == 2
    monkeypatch.setattr(askance, "rank", lambda **_: 1 / 0, raising=False)
    assert run("rank", "any")[0] == 3


@pytest.mark.parametrize(
    ("arguments", "banned"),
    [
        (["--help"], {"torch", "numpy"}),
        (["rank", "a.npy", "--reference", "a.npy"], {"torch"}),
        (["audit", "--predictions", "a.npy", "--logits", "--labels", "labels.npy"], {"torch"}),
    ],
)
def test_help_and_saved_arrays_do_not_import_torch(tmp_path, arguments, banned):
    np.save(tmp_path / "a.npy", subjects.points(30))
    np.save(tmp_path / "labels.npy", np.arange(30) % 4)
    command = [sys.executable, "-X", "importtime", "-m", "askance", *arguments]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert not imported & {*banned, "transformers"}


def test_the_demo_runs_from_a_wheel_outside_the_checkout(tmp_path, request):
    def python(*arguments, **settings):
        return subprocess.run([sys.executable, *arguments], cwd=tmp_path, check=True, **settings)

    python("-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, request.config.rootpath)
    python("-m", "zipfile", "--extract", next(tmp_path.glob("*.whl")), "site")
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site"), "HF_HUB_OFFLINE": "1"}
    python("-c", "import askance; assert '/site/' in askance.__file__", env=environment)
    python("-m", "askance", "demo", env=environment)
    summary = json.loads((tmp_path / "askance-demo/rank/summary.json").read_text())
    assert summary["evaluation"]["exact_match"] > 80
    assert summary["evaluation"]["signals"]["risk"]["auroc"] > 0.85
    assert json.loads((tmp_path / "askance-demo/summary.json").read_text())["planted"]["found"] > 40
    assert json.loads((tmp_path / "askance-demo/fuzz/summary.json").read_text())["originals_broken"]
    python("-m", "askance", "taxonomy", "imagenet", env=environment)
    page = (tmp_path / "askance-demo/report.html").read_text(encoding="utf-8")
    assert "Which labels are wrong?" in page and "Where does the model fail?" in page
    caught = json.loads((tmp_path / "askance-demo/summary.json").read_text())["negatives"]
    assert caught["found"] >= max(caught["found_by_confidence"], caught["wrong"] / 2) > 10
    python("-m", "askance", "report", "askance-demo", "--redact", env=environment)


@pytest.mark.parametrize(
    ("command", "flags", "status"),
    [
        ("rank", ["--pool", ""], 0),
        ("rank", ["--classes", "x" * 300], 2),
        ("rank", ["--classes", "odd.json"], 2),
        ("cover", ["--cell-threshold", "nan"], 2),
        ("cover", ["--boundary-thresholds", "0", "inf"], 2),
        ("cover", ["--state", "C", "--gate", "O"], 0),
        ("fuzz", ["--batch-size", 2**32], 2),
        ("fuzz", ["--steps", 2**32], 2),
        ("fuzz", ["--seed", 10**30, "--budget", 20], 0),
    ],
)
def test_odd_values_of_flags_are_no_crash(run, tmp_path, monkeypatch, command, flags, status):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", subjects.sequences(12))
    (tmp_path / "odd.json").write_text("[1, [2], null]")
    (tmp_path / "m.py").write_text("from subjects import Reader")
    assert run(command, "x.npy", "--model", "m.py:Reader", *flags)[0] == status


def test_a_pipe_that_lacks_a_sign_is_no_crash(tmp_path):
    np.save(tmp_path / "x.npy", subjects.sequences(12))
    (tmp_path / "m.py").write_text("from subjects import Reader")
    command = [sys.executable, "-m", "askance", "fuzz", "x.npy", "--model", "m.py:Reader"]
    settings = {"PYTHONIOENCODING": "cp1252", "PYTHONPATH": os.pathsep.join(sys.path)}
    printed = subprocess.check_output(command, cwd=tmp_path, env=os.environ | settings)
    assert rb"L\u221e" in printed
