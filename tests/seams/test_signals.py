"""What every signal promises."""

import numpy as np
import pytest
import subjects
from generators import logged, tiny, word_questions
from seams.toys import Weights

import askance
from askance.jobs.rank import signals
from askance.ranking.signals.catalogue import SIGNALS

NAMES = [*SIGNALS, "size"]
POINTS, MATRIX = subjects.points(50), np.random.default_rng(0).normal(size=(4, 3))
EVERYTHING = {
    "model": Weights(MATRIX),
    "expert": Weights(MATRIX + 0.3 * np.eye(4, 3)),
    "reference": subjects.points(60, 1),
}


ANSWERS = [row | {"logprobs": [-0.1 * n, -0.3]} for n, row in enumerate(logged(50))]
WRITTEN = "cocoa", "degree", "dissimilarity", "semantic_entropy", "token_loss"


def rank(name, step=1, **options):
    """Rank 50 inputs, forwards or backwards, in a run that has the signal `name`."""
    if name == "token_entropy":
        rows = [{"question": r["question"], "answers": "w1"} for r in word_questions(50)]
        return askance.rank(rows[::step], model=tiny("t5"), max_tokens=3, **options)
    if name in (*WRITTEN, "nothing"):
        dropped = ("id", "samples", "logprobs") if name == "nothing" else ("id",)
        rows = [{key: c for key, c in row.items() if key not in dropped} for row in ANSWERS]
        return askance.rank(predictions=rows[::step], **options)
    task, labels = "regress" if name == "extremity" else "classify", np.arange(50) % 3
    return askance.rank(POINTS[::step], labels=labels, task=task, **EVERYTHING, **options)


@pytest.fixture(params=NAMES)
def name(request):
    return request.param


@pytest.fixture
def evidence(monkeypatch, name):
    seen, measure_all = [], signals.measure_all
    monkeypatch.setattr(signals, "measure_all", lambda e: seen.append(e) or measure_all(e))
    rank(name)
    return seen[0]


def test_no_signal_is_shown_a_target(evidence):
    assert (evidence.outputs.inputs.labels, evidence.outputs.inputs.answers) == (None, None)


def test_there_is_a_finite_value_for_each_input_and_chances_keep_its_order(name, evidence):
    measured = SIGNALS[name].measure(evidence)
    for values in (measured.values, measured.risk, *measured.features.values()):
        assert values.shape == (50,)
        assert np.isfinite(values).all()
    assert (np.diff(measured.risk[np.argsort(measured.values)]) >= 0).all()
    assert measured.chances is None or 0 <= measured.chances.min() <= measured.chances.max() <= 1


def test_an_inputs_risk_does_not_depend_on_its_place(name):
    forwards, backwards = (rank(name, step, by=name) for step in (1, -1))
    assert forwards.summary["settings"]["by"] == name
    by_row = [r.risk[np.array(r.ids, int).argsort()] for r in (forwards, backwards)]
    np.testing.assert_allclose(by_row[0], by_row[1][::-1], atol=1e-5)
