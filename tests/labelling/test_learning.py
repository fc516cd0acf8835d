import numpy as np
import pytest
from scipy.special import expit

from askance.core.measures import calibration_error
from askance.labelling.learning import Learner, quality

COUNT = 20_000
EVERYONE = np.arange(COUNT)


def learned(true_log_odds, default, signals, rows):
    wrong = np.random.default_rng(1).random(COUNT) < expit(true_log_odds)
    learner = Learner.of(default, signals)
    risk = learner.predict(learner.fit(rows, wrong[rows]), EVERYONE)
    return (quality(values, wrong, EVERYONE % 2) for values in (risk, expit(default)))


def test_calibration_error_by_hand():
    risk, wrong = np.array([0.1, 0.1, 0.9, 0.9]), np.array([0, 1, 1, 1], bool)
    assert calibration_error(risk, wrong) == pytest.approx((0.4 + 0.1) / 2)


def test_a_useful_signal_is_found_among_noise():
    default, useful, *noise = np.random.default_rng(0).normal(size=(8, COUNT))
    signals = dict(enumerate([*noise, useful]))
    after, before = learned(default + 1.5 * useful - 1, default - 1, signals, np.arange(500))
    assert after["auroc"] > before["auroc"] + 0.12
    assert after["calibration_error"] < 0.04


def test_noise_alone_does_no_harm():
    default, *noise = np.random.default_rng(0).normal(-2, 2, size=(8, COUNT))
    after, before = learned(default, default, dict(enumerate(noise)), np.arange(100))
    assert after["auroc"] > before["auroc"] - 0.005


def test_labels_picked_for_risk_leave_the_safe_inputs_safe():
    default = np.random.default_rng(0).normal(-2, 2, COUNT)
    after, _ = learned(default, default, {}, np.argsort(-default)[:500])
    assert after["calibration_error"] < 0.03


def test_an_overconfident_model_is_calibrated():
    truth = np.random.default_rng(0).normal(-2, 1.5, COUNT)
    after, before = learned(truth, 4 * truth, {}, np.arange(500))
    assert before["calibration_error"] > 0.1
    assert after["calibration_error"] < 0.03
