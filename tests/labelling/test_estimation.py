import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from askance.labelling.estimation import Stratum, estimate_accuracy
from askance.labelling.selection import draw_for_accuracy, pick_errors


def test_strata_are_weighted_by_their_size():
    estimate = estimate_accuracy([[Stratum(900, 50, 5), Stratum(100, 50, 30)]])
    assert estimate["accuracy"] == pytest.approx(1 - (0.9 * 0.1 + 0.1 * 0.6))


def test_one_stratum_gives_the_published_jeffreys_interval():
    # Brown, Cai and DasGupta (2001), table 5: 10 of 30.
    estimate = estimate_accuracy([[Stratum(1e9, 30, 20)]])
    assert estimate["random_interval"] == pytest.approx([0.186, 0.511], abs=1e-3)
    assert estimate["interval"] == pytest.approx([0.186, 0.511], abs=5e-3)


@given(st.integers(1, 400), st.integers(1, 500), st.sampled_from([0, 0.3, 1, 30]))
def test_a_draw_stands_for_every_open_input(inputs, count, power):
    generator = np.random.default_rng(0)
    chances, open_rows = generator.random(2 * inputs) ** power, np.arange(inputs) * 2
    draw = draw_for_accuracy(chances, open_rows, count, generator)
    assert len(set(draw.rows) & set(open_rows)) == len(draw.rows) == min(count, inputs)
    assert np.sum(1 / draw.probabilities) == pytest.approx(inputs)


@pytest.mark.parametrize("risk_is_right", [True, False])
def test_the_interval_holds_the_truth_even_if_the_risk_misleads(risk_is_right):
    generator = np.random.default_rng(0)
    chances = generator.beta(0.3, 1.2, 4000)
    wrong = generator.random(4000) < (chances if risk_is_right else chances[::-1])
    estimates = []
    for _ in range(300):
        draw = draw_for_accuracy(chances, np.arange(4000), 300, generator)
        parts = [draw.strata == stratum for stratum in np.unique(draw.strata)]
        strata = [
            Stratum(np.sum(1 / draw.probabilities[p]), p.sum(), wrong[draw.rows[p]].sum())
            for p in parts
        ]
        estimates.append(estimate_accuracy([strata]))
    truth, (low, high) = 1 - wrong.mean(), np.transpose([e["interval"] for e in estimates])
    assert np.mean([e["accuracy"] for e in estimates]) == pytest.approx(truth, abs=0.005)
    assert np.mean((low <= truth) & (truth <= high)) > 0.92
    assert (np.mean(high - low) < 0.85 * np.ptp(estimates[0]["random_interval"])) == risk_is_right


@pytest.mark.parametrize("count", [20, 40, 100])
def test_no_errors_in_a_few_labels_is_no_surer_than_plain_sampling(count):
    estimate = estimate_accuracy([[Stratum(1e6, count, 0)]])
    assert estimate["interval"] == pytest.approx(estimate["random_interval"], abs=0.01)


def test_copies_of_a_pick_give_way_to_a_safer_input():
    traces = np.array([[1, 0], [1, 0], [2, 0.01], [0, 1.0]])
    assert pick_errors(np.array([0.9, 0.9, 0.8, 0.3]), traces, 2).tolist() == [0, 3]


@pytest.mark.parametrize("seed", range(6))
def test_picking_among_the_leaders_is_the_plain_greedy_choice(seed, monkeypatch):
    monkeypatch.setattr("askance.labelling.selection._LEADERS", 7)
    generator = np.random.default_rng(seed)
    chances, traces = np.sort(generator.random(90))[::-1], generator.normal(size=(90, 12))
    if seed % 2:  # many ties, and copies
        chances, traces = chances.round(1) + 0.1, np.eye(12)[generator.integers(12, size=90)]
    unit, expected = traces / np.linalg.norm(traces, axis=1, keepdims=True), []
    for _ in range(90):
        likeness = (unit @ unit[expected].T).max(axis=1, initial=0)
        expected.append(
            np.where(np.isin(range(90), expected), -1, chances * (1 - likeness**2)).argmax()
        )
    steps = []
    assert pick_errors(chances, traces, 99, steps.append).tolist() == expected and sum(steps) == 90
