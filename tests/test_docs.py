"""The docs' commands and code run, on small stand-ins for the files and models that they name."""

import json
import re
import shlex
from pathlib import Path

import generators
import numpy as np
import pytest
import subjects
import tabular
import typer

import askance
from askance.cli.app import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# A command with any of these, which have no stand-in, is only parsed. Their own tests run them.
NOT_HERE = re.compile(r"DATA|photos|\.h5|sensors|examples/|cuda|ray|--address|--server|demo")
# The stand-in model is fragile. The other gates hold.
FAILS_ITS_GATE = re.compile(r"--min-coverage|--max-failures")
MODELS = """import subjects
def build(): return subjects.Reader()
def retrained(): return subjects.Reader(seed=1)
"""


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("askance ")]


@pytest.fixture
def stand_ins(tmp_path, monkeypatch, qa_folder, text_folder):
    monkeypatch.chdir(tmp_path)
    subjects.write_squad(Path("dev.json"), rows := subjects.questions(12))
    subjects.write_squad(Path("train.json"), subjects.questions(14, seed=1))
    Path("questions.jsonl").write_text("\n".join(map(json.dumps, rows)))
    texts = [(subjects.sentence(6, n), ["bad", "good"][n % 2]) for n in range(20)]
    table = [
        {"text": text, "label": label, "review": text, "stars": label} for text, label in texts
    ]
    subjects.write_csv(Path("reviews.csv"), table)
    decisions = {"format_version": 1, "decisions": [{"id": "0", "label": "good"}]}
    Path("decisions.json").write_text(json.dumps(decisions))
    probs, labels, _ = subjects.noisy_predictions(40)
    for name, array in {"a": probs[0], "b": probs[1], "labels": labels}.items():
        np.save(name, array)
    for seed, name in enumerate(["digits", "train", "tests", "more_tests"]):
        np.save(name, subjects.sequences(20, seed))
    Path("classes.txt").write_text(
        "\n".join(["cat", "dog", "fox", "hen", "owl", "ant", "bee", "cow", "pig", "rat"])
    )
    log = [{"text": text, "prediction": label, "confidence": 0.9} for text, label in texts]
    for name in ("log.csv", "monday.csv"):
        subjects.write_csv(Path(name), log)
    subjects.write_csv(
        Path("labelled_log.csv"),
        [{"text": t, "prediction": "bad", "confidence": 0.9, "label": n} for t, n in texts],
    )
    for seed, name in enumerate(["loans.csv", "past_loans.csv"]):
        tabular.loans(40, seed).to_csv(name, index=False)
    Path("loan_model.py").write_text("from tabular import pipeline as build")
    Path("my_model.py").write_text(MODELS)
    for seed, name in enumerate(["answers.jsonl", "second.jsonl"]):
        said = zip(rows, generators.logged(12, seed), strict=True)
        generators.write_lines(name, [log | {"question": row["question"]} for row, log in said])
    subjects.save(Path("WRITER"), *generators.tiny("t5"))
    qa_names = ["MODEL", "READER", "distilbert/distilbert-base-cased-distilled-squad"]
    return dict.fromkeys(qa_names, qa_folder) | {"CLASSIFIER": text_folder}


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.stem)
def test_commands(page, stand_ins, run):
    for name, *arguments in commands(page):
        typer.main.get_command(app).commands[name].make_context(name, list(arguments))
        if not NOT_HERE.search(line := " ".join([name, *arguments])):
            status, _, errors = run(name, *(stand_ins.get(word, word) for word in arguments))
            assert status == (1 if FAILS_ITS_GATE.search(line) else 0), (line, errors)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.stem)
def test_code(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"askance": askance, "model": subjects.Reader()}
    names |= {"inputs": subjects.sequences(20), "train": subjects.sequences(40, 1)}
    names |= {"traces": subjects.points(9), "reference": subjects.points(40, 1)}
    given = set(names) | {"__builtins__"}
    exec("\n".join(blocks(page, "python")), names)
    assert set(names) > given


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (path or page.name)
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_the_api_page_lists_every_public_name():
    listed = re.findall(r"`(\w+)`", (ROOT / "docs/api.md").read_text(encoding="utf-8"))
    assert set(askance.__all__) <= set(listed)
