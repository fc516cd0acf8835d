"""A run says what it understood before its long work, and notes what it changed or guessed."""

import json

import numpy as np
import pytest
import subjects
import torch
from torch import nn

import askance
from askance import AskanceError


def said(result, key="understood"):
    return " ".join(result.summary[key])


def watched(module):
    """The number of inputs in each of the module's runs."""
    sizes = []
    module.register_forward_pre_hook(lambda _, arguments: sizes.append(len(arguments[0])))
    return sizes


@pytest.mark.parametrize("command", ["rank", "trace", "audit", "fuzz"])
def test_the_first_lines_come_before_the_model_runs(
    run, text_folder, tmp_path, monkeypatch, command
):
    rows = [{"text": f"w{n} w7", "label": ["bad", "good"][n % 2], "by": "x"} for n in range(12)]
    arguments = command, subjects.write_csv(tmp_path / "t.csv", rows), "--model", text_folder
    with monkeypatch.context() as patch:
        patch.setattr(nn.Embedding, "forward", lambda *_: 1 / 0)
        status, printed, _ = run(*arguments, "--out", tmp_path / "run")
    assert status != 0
    for part in ("Read 12 texts", "inputs from text", "Ignored: by", "classif"):
        assert part in printed
    assert run(*arguments, "--out", tmp_path / "run")[1].startswith(printed)
    understood = json.loads((tmp_path / "run/summary.json").read_text())["understood"]
    assert printed.strip().splitlines() == understood
    assert "Ignored: by" in (tmp_path / "run/report.html").read_text()


def test_a_bare_forecaster_is_said_to_be_taken_for_a_classifier():
    inputs, model = subjects.sequences(20), subjects.Reader(outputs=4)
    for job in (askance.fuzz, askance.rank):
        assert "taken for a classifier. --task regress" in said(job(inputs, model=model))
    told = askance.fuzz(inputs, model=model, task="regress")
    assert "taken for a regressor, as --task says" in said(told)


def test_fractional_labels_mean_regression():
    options = {"model": subjects.Reader(outputs=1), "reference": subjects.sequences(30, 1)}
    ranking = askance.rank(subjects.sequences(20), labels=np.linspace(0, 3, 20), **options)
    assert ranking.summary["model"]["task"] == "regress"
    assert "the labels are fractional" in said(ranking)


@pytest.mark.parametrize(
    ("expert", "message"),
    [
        (askance.Model(nn.Linear(4, 3), task="regress"), "is for another task"),
        (askance.Model(nn.Linear(4, 2), classes=["a", "b"]), "has 2 classes and the model has 3"),
    ],
)
def test_an_expert_is_checked_before_the_model_runs(expert, message):
    sizes = watched(module := subjects.perceptron())
    with pytest.raises(AskanceError, match=message):
        askance.rank(subjects.points(50), model=askance.Model(module, classes="xyz"), expert=expert)
    assert sizes == []


def test_an_expert_that_names_no_classes_costs_one_input():
    sizes = watched(module := subjects.perceptron())
    with pytest.raises(AskanceError, match="has 5 classes"):
        askance.rank(subjects.points(50), model=module, expert=nn.Linear(4, 5))
    assert sizes == [1]


def test_labels_of_other_classes_stop_an_audit_before_the_model_runs():
    sizes = watched(module := subjects.perceptron())
    with pytest.raises(AskanceError, match="p, q are not among"):
        askance.audit(
            subjects.points(8), labels=[*"pq"] * 4, model=askance.Model(module, classes="xyz")
        )
    assert sizes == []


def test_one_output_from_0_to_1_is_noted_and_the_advice_works():
    inputs = np.linspace(0.1, 0.9, 20, dtype=np.float32)[:, None]
    assert "taken for a probability" in said(askance.rank(inputs, model=nn.Identity()), "notes")
    told = askance.rank(inputs, model=askance.Model(nn.Identity(), decode=torch.sigmoid))
    assert set(told.predictions) == {"1"}


@pytest.mark.parametrize("job", [askance.rank, askance.audit, askance.fuzz])
@pytest.mark.parametrize("batch_first", [True, False])
def test_outputs_that_depend_on_their_batch_are_warned_of(job, batch_first):
    (model := subjects.Reader()).lstm.batch_first = batch_first
    options = {"labels": np.arange(40) % 3} if job is askance.audit else {}
    try:
        message = said(job(subjects.sequences(40), model=model, **options), "notes")
    except AskanceError as refusal:
        message = str(refusal)
    assert ("batch_first" in message) is not batch_first


def test_a_resumed_run_still_warns_of_its_batches(tmp_path):
    (model := subjects.Reader()).lstm.batch_first = False
    calls = iter(range(99))
    hook = model.register_forward_hook(lambda *_: 1 / 0 if next(calls) == 5 else None)
    options = {"inputs": subjects.sequences(80), "model": model, "batch_size": 10, "out": tmp_path}
    with pytest.raises(AskanceError, match="division by zero"):
        askance.trace(**options)
    hook.remove()
    for _ in ("resumed", "reused"):
        assert said(askance.trace(**options), "notes").count("batch_first") == 1


def test_constant_trace_columns_are_noted():
    traces, reference = subjects.points(40), subjects.points(60, 1)
    assert "constant" not in said(askance.rank(traces, reference=reference), "notes")
    reference[:, 2] = 1
    assert "constant" in said(askance.rank(traces, reference=reference), "notes")


def test_cut_questions_and_texts_are_noted(qa_folder, text_folder):
    rows = subjects.questions(4)
    assert "cut" not in said(askance.rank(rows, model=qa_folder, window=32), "notes")
    rows[1]["question"] = subjects.sentence(30, 0)
    assert "1 questions" in said(askance.rank(rows, model=qa_folder, window=32), "notes")
    texts = ["w1", subjects.sentence(600, 0)]
    assert "longer than 512 tokens" in said(askance.rank(texts, model=text_folder), "notes")
