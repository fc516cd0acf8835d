"""What every task promises. A new one adds a model, its inputs and a wrong target to `CASES`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import subjects
from generators import tiny, word_questions
from seams.toys import Weights

import askance
from askance.modalities.domains.noise import SERIES
from askance.ranking.evidence import Views
from askance.runs.store import open_store
from askance.tasks.catalogue import TASKS, task_of
from askance.tasks.editing import TargetCells

MATRIX, POINTS = np.random.default_rng(0).normal(size=(4, 3)), subjects.points(12)
QUESTIONS = [{"context": f"a1 b{n} c2 d0", "question": "Which?"} for n in range(3, 15)]
CASES = {
    "classify": (lambda: Weights(MATRIX), POINTS, lambda right: str((int(right) + 1) % 3)),
    "regress": (lambda: Weights(MATRIX, "regress"), POINTS, lambda right: "700 0 0"),
    "multilabel": (
        lambda: Weights(MATRIX, "multilabel"),
        POINTS,
        lambda right: "[]" if right != "[]" else "1",
    ),
    "count": (lambda: Weights(MATRIX, "count"), POINTS, lambda right: str(int(right) + 1)),
    "qa": (subjects.word_picker, QUESTIONS, lambda right: "d0"),
    "generate": (lambda: tiny("t5"), word_questions(12), lambda right: "something else"),
}


@pytest.fixture(params=CASES)
def task(request):
    return TASKS[request.param]


@pytest.fixture
def outputs(task, plain_pages):
    make, inputs, _ = CASES[task.name]
    return open_store(Path(askance.trace(inputs, model=make(), out="store")))


def test_every_task_is_here_under_its_own_name():
    assert {name: task.name for name, task in TASKS.items()} == {name: name for name in CASES}


def test_each_prediction_is_text_and_depends_on_its_own_row_alone(task, outputs):
    assert task_of(outputs) is task
    whole, rows = task.predictions(outputs), np.array([7, 2, 3])
    assert [type(value) for value in whole.values] == [str] * 12
    assert task.predictions(outputs.take(rows)).values == [whole.values[row] for row in rows]
    for row, value in enumerate(whole.values):
        assert [first.text for first in whole.candidates(row)[:1]] in ([], [value])


def test_a_planted_wrong_target_is_the_only_miss(task, outputs):
    predictions = task.predictions(outputs)
    targets = {row: task.read_target(predictions.values[row], "") for row in (1, 4, 9)}
    targets[4] = task.read_target(CASES[task.name][2](predictions.values[4]), "")
    verdicts = task.judge(predictions, targets)
    assert (verdicts.rows.tolist(), verdicts.exact.tolist()) == ([1, 4, 9], [True, False, True])
    assert (verdicts.f1 is not None) == task.has_f1


def test_doubt_comes_with_confidence_and_ignores_the_targets(task, outputs):
    labelled = replace(outputs.inputs, labels=["1"] * 12, answers=[["d0"]] * 12)
    doubts = [
        task.doubt(Views(each, task.predictions(each)))
        for each in (outputs, replace(outputs, inputs=labelled))
    ]
    assert (doubts[0] is None) == (task.predictions(outputs).confidence is None)
    if doubts[0] is not None:
        assert np.isfinite(doubts[0].alone).all()
        np.testing.assert_array_equal(doubts[0].alone, doubts[1].alone)
        np.testing.assert_allclose(doubts[0].with_experts, doubts[0].alone)


@pytest.mark.parametrize("text", ["7", 'a "quoted", word', "Zoë"])
def test_a_target_survives_a_csv_cell_and_a_data_set(task, text):
    text = f"{len(text)}.5" if task.takes_tolerance else text
    assert task.read_target(task.write_target([text]), "here") == [text]
    assert task.read_target(" ", "here") is None
    cells = TargetCells(
        ["a", "b"], [task.write_target(["1.5"]), "2"], [text, text], holds_only_text=True
    )
    written = task.editor(cells, None).cell(0, [text], ())
    assert task.editor(replace(cells, cells=[written, "2"]), None).read(0) == [text]


def test_the_oracle_passes_an_unchanged_output_and_fails_some_other(task, outputs):
    if task.is_generative:
        with pytest.raises(askance.AskanceError, match="cannot fuzz"):
            task.oracle(np.empty(0), {}, None)
        return
    before = task.compared(outputs, False)
    settings = {"tolerance": task.tolerances(before, None, SERIES, []), "are_logits": True}
    oracle = task.oracle(before, settings, None)
    assert (oracle.margins(before, before) <= 0).all()
    assert (oracle.margins(before, before[::-1]) > 0).any()
    assert len(oracle.describe(before)) == 12
