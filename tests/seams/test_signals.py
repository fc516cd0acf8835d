"""What every signal promises."""

import numpy as np
import pytest
import subjects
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


def everything_for(name):
    return EVERYTHING | {"task": "regress" if name == "extremity" else "classify"}


@pytest.fixture(params=NAMES)
def name(request):
    return request.param


@pytest.fixture
def evidence(monkeypatch, name):
    seen, measure_all = [], signals.measure_all
    monkeypatch.setattr(signals, "measure_all", lambda e: seen.append(e) or measure_all(e))
    askance.rank(POINTS, labels=np.arange(50) % 3, **everything_for(name))
    return seen[0]


def test_no_signal_is_shown_a_target(evidence):
    assert evidence.outputs.inputs.labels is None


def test_there_is_a_finite_value_for_each_input_and_chances_keep_its_order(name, evidence):
    measured = SIGNALS[name].measure(evidence)
    for values in (measured.values, measured.risk, *measured.features.values()):
        assert values.shape == (50,)
        assert np.isfinite(values).all()
    assert (np.diff(measured.risk[np.argsort(measured.values)]) >= 0).all()
    assert measured.chances is None or 0 <= measured.chances.min() <= measured.chances.max() <= 1


def test_an_inputs_risk_does_not_depend_on_its_place(name):
    forwards, backwards = (
        askance.rank(p, by=name, **everything_for(name)) for p in (POINTS, POINTS[::-1])
    )
    assert forwards.summary["settings"]["by"] == name
    by_row = [r.risk[np.array(r.ids, int).argsort()] for r in (forwards, backwards)]
    np.testing.assert_allclose(by_row[0], by_row[1][::-1], atol=1e-5)
