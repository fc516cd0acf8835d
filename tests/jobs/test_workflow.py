"""The jobs feeding each other, and gates."""

import os
import subprocess
import sys

import numpy as np
import pytest
import subjects
import torch
from torch import nn

import askance
from askance import AskanceError


def test_qa_models_find_planted_wrong_answers(tmp_path):
    rows = [
        {"id": str(n), "context": "a0 b6 c1", "question": "?", "answers": ["b6"]} for n in range(30)
    ]
    rows[4]["answers"], rows[9]["answers"], rows[12]["answers"] = ["c1"], ["z"], ["a0 b6"]
    audit = askance.audit(rows, model=[subjects.word_picker()] * 2, out=tmp_path)
    assert (audit.ids[:2], audit.suggested[:2]) == (["9", "4"], ["b6", "b6"])
    assert audit.kinds == ["wrong_label"] * 2 + ["fine"] * 28
    assert "not in the passage" in (tmp_path / "report.html").read_text()


def test_a_flip_between_overlapping_classes_is_no_failure(tmp_path):
    names = ["dog", "poodle", "banana"]
    model = askance.Model(nn.Identity(), classes=names)
    inputs = np.float32([[0.52, 0.5, 0], [0.52, 0, 0.5]])
    assert askance.fuzz(inputs, model=model).originals.count("0") == 1
    taxonomy = askance.taxonomy(names, out=tmp_path / "classes")
    run = askance.fuzz(inputs, model=model, taxonomy=taxonomy, out=tmp_path / "run")
    assert run.originals == ["1"]
    assert askance.replay(run.out, model=model).still_fails == [True]


def test_fuzzing_starts_from_the_riskiest(tmp_path):
    inputs, options = subjects.points(300), {"model": subjects.perceptron()}
    ranking = askance.rank(inputs, map_points=0, out=tmp_path, **options)
    risky = askance.fuzz(inputs, ranking=tmp_path, top=20, **options)
    assert set(risky.originals) <= set(ranking.ids[:20])
    assert len(risky) > len(askance.fuzz(inputs, sample=20, **options)) + 5


def test_a_hugging_face_classifier_really_flips_on_its_failures(text_folder):
    texts = [subjects.sentence(10, n) for n in range(20)]
    run = askance.fuzz(texts, model=text_folder)
    before, after = (
        dict(zip(r.ids, r.predictions, strict=True))
        for r in (askance.rank(t, model=text_folder) for t in (texts, list(run.inputs)))
    )
    assert len(run) > 0
    assert all(before[name] != after[str(n)] for n, name in enumerate(run.originals))


def test_a_qa_model_is_fuzzed_through_its_questions(qa_folder, tmp_path):
    rows = [
        row | {"question": subjects.sentence(8, n)} for n, row in enumerate(subjects.questions(8))
    ]
    askance.fuzz(rows, model=qa_folder, budget=200, out=tmp_path)
    table = subjects.read_csv(tmp_path / "failures.csv")
    assert table
    assert all(set(row["before"].split()).isdisjoint(row["after"].split()) for row in table)
    assert askance.replay(tmp_path, model=qa_folder).still_fails == [
        row["effect"] != "mends" for row in table
    ]


def test_a_report_says_what_a_new_model_fixed_and_broke(tmp_path):
    inputs, labels = np.float32([[2, 1, 0]] * 3 + [[0, 2, 1]] * 2 + [[0, 1, 2]]), [0, 0, 2, 1, 1, 1]
    old, new = (askance.Model(nn.Identity(), decode=d) for d in (None, lambda x: x.flip(1)))
    runs = [
        askance.rank(inputs, model=model, labels=labels, out=tmp_path / name)
        for name, model in (("old", old), ("new", new))
    ]
    report = askance.report(runs, out=tmp_path / "both")
    changes = dict(zip(*(report.to_dict()[name] for name in ("id", "change")), strict=True))
    assert changes == {"0": "broke", "1": "broke", "2": "fixed", "5": "changed"}
    assert report.summary["comparisons"][0]["p_value"] == 1
    assert (
        "1 wrong prediction is gone, and 2 are new" in (tmp_path / "both/report.html").read_text()
    )
    with pytest.raises(AskanceError, match="holds no finished run"):
        askance.report([tmp_path])


def test_only_originals_that_both_runs_searched_are_compared(tmp_path):
    options = {"inputs": subjects.points(60), "model": subjects.perceptron(), "radius": 2}
    runs = [askance.fuzz(sample=20, seed=n, out=tmp_path / str(n), **options) for n in (0, 1)]
    pair = askance.report(runs).summary["comparisons"][0]
    assert set(runs[0].originals) != set(runs[1].originals)
    assert (0 < pair["compared"] < 20, pair["fixed"], pair["broke"]) == (True, 0, 0)


@pytest.fixture
def files(tmp_path, monkeypatch):
    probs, labels, _ = subjects.noisy_predictions()
    arrays = {"near": subjects.points(200) + 9, "known": subjects.points(200, 1) + 9}
    arrays |= {"far": -arrays["near"], "probs": probs, "labels": labels}
    for name, array in (arrays | {"steps": subjects.sequences(20)}).items():
        np.save(tmp_path / name, array)
    (tmp_path / "m.py").write_text(
        "import subjects, torch\n"
        "def old(): return subjects.Reader()\n"
        "def constant(): return torch.nn.Sequential(old(), torch.nn.Threshold(99, 0))\n"
        "def new():\n"
        "    known = torch.tensor(__import__('numpy').load('steps.npy'))\n"
        "    nearest = lambda x: known[torch.cdist(x.flatten(1), known.flatten(1)).argmin(1)]\n"
        "    model = old()\n"
        "    model.register_forward_pre_hook(lambda _, given: nearest(given[0]))\n"
        "    return model\n"
    )
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("command", "passing", "failing"),
    [
        ("rank --reference known.npy --max-drift 0.7 --map-points 0", "near.npy", "far.npy"),
        ("audit --predictions probs.npy --labels labels.npy --max-suspect", "0.1", "0.01"),
        ("cover steps.npy --model m.py:old --min-coverage", "0", "1"),
        ("fuzz steps.npy --model m.py:old --max-failures", "20", "0"),
    ],
)
def test_gates_set_the_exit_status_and_still_write_the_report(
    run, files, command, passing, failing
):
    assert run(*command.split(), passing, "--out", "passed")[0] == 0
    status, printed, _ = run(*command.split(), failing, "--out", "failed")
    assert (status, "failed/report.html" in printed) == (1, True)
    assert run(*command.split(), passing, "--seed", "-1")[0] == 2


def test_stored_failures_replay_as_pytest_cases(files, request):
    count = len(askance.fuzz("steps.npy", model="m.py:old", out="run"))

    def outcome(**environment):
        command = [sys.executable, "-m", "pytest", "-q", "--tb=line", "run/test_failures.py"]
        environment |= os.environ | {"PYTHONPATH": str(request.config.rootpath / "tests")}
        return subprocess.run(command, env=environment, capture_output=True, text=True).stdout

    assert f"{count} failed" in outcome()
    assert "now gets another prediction" in outcome(ASKANCE_MODEL="m.py:constant")
    assert f"{count} passed" in outcome(ASKANCE_MODEL="m.py:new")


def test_a_bad_gate_is_refused_before_any_work():
    with pytest.raises(AskanceError, match="a share from 0 to 1"):
        askance.audit("absent.csv", max_suspect=5)
    assert not askance.fuzz(torch.eye(2) * 0.01, model=nn.Identity(), max_failures=0).passed
