import numpy as np
import pytest
import subjects
from hypothesis import given
from hypothesis import strategies as st

import askance
from askance import AskanceError
from askance.coverage.criteria import segment_means
from askance.coverage.observation import Observation
from askance.coverage.tally import Tally, minimal_suite
from askance.coverage.thresholds import CRITERIA, Thresholds


def observation(positive, negative, gate=None, final=None, real=None, backwards=False):
    positive, everywhere = np.array(positive, float), np.ones(np.shape(positive), bool)
    gate = 0 * positive if gate is None else np.array(gate)
    final = np.zeros((len(positive), 2)) if final is None else np.array(final)
    real = everywhere if real is None else np.array(real, bool)
    return Observation.of(positive, np.array(negative, float), gate, final, real, real, backwards)


def met(thresholds, name, seen):
    criterion = next(iter(thresholds.criteria([name], True).values()))
    return [np.array(criterion.conditions())[row].tolist() for row in criterion.met(seen)]


def test_changes_by_hand():
    seen = observation([[1, 3, 3]], [[-1, -3, 0]])
    assert (seen.change.tolist(), seen.net_change.tolist()) == ([[2, 4, 3]], [[0, 0, 3]])
    back = observation([[1, 3, 9]], [[0, 0, 0]], real=[[1, 1, 0]], backwards=True)
    np.testing.assert_array_equal(back.change, [[2, 3, np.nan]])


def test_threshold_criteria_by_hand():
    seen = observation([[1, 3, 3]], [[-1, -3, 0]], gate=[[0.25, 0.5, 0.75]], final=[[0.75, 0]])
    given = Thresholds(cell=3, gate=0.5, stepwise=3, boundary=(0.25, 0.75)).calibrated(seen, "", 3)
    expected = {
        "neuron": ["unit 0"],
        "neuron_tails": ["unit 0 high"],
        "cell": ["step 1"],
        "gate": ["step 2"],
        "stepwise": ["step 1", "step 2"],
        "boundary": ["step 0 low", "step 2 high"],
    }
    assert {name: met(given, name, seen)[0] for name in expected} == expected


def test_words_follow_the_calibration_or_each_tests_own_window():
    known = observation([[0, 0, 0], [2, 2, 2]], np.zeros((2, 3)))  # mean 1, deviation 1
    seen = observation(
        [[9, 0.5, 1.42], [9, 1.44, 5], [9, 9, 9]],
        np.zeros((3, 3)),
        real=[[1] * 3, [1] * 3, [1, 1, 0]],
    )
    fitted = Thresholds(symbols=3, sequence_window=(1, 2)).calibrated(known, "", 3)
    assert met(fitted, "sequence", seen) == [["ab"], ["cc"], []]
    own = Thresholds(symbols=3, sequence_window=(1, 2), variant="code").calibrated(known, "", 3)
    assert met(own, "sequence", seen) == [["ac"], ["ac"], []]


@given(st.integers(1, 17), st.integers(0, 4), st.integers(0, 99))
def test_segments_share_a_step_in_proportion_and_ignore_padding(length, before, seed):
    values = np.random.default_rng(seed).normal(size=length)
    padded = np.pad(values, (before, 2), constant_values=np.nan)[None]
    np.testing.assert_allclose(segment_means(padded, 5)[0], values.repeat(5).reshape(5, -1).mean(1))


@given(st.integers(0, 99), st.sampled_from(["papers", "code"]))
def test_a_loss_is_zero_or_less_just_where_its_condition_is_met(seed, variant):
    values = np.random.default_rng(seed).uniform(-1, 1, (4, 20, 7))
    real = np.arange(7) < 1 + np.arange(20)[:, None] % 7
    seen = observation(*values, real=real)
    thresholds = Thresholds(variant=variant, cell=1, gate=0).calibrated(seen, "", 7)
    for criterion in thresholds.criteria(list(CRITERIA), True).values():
        assert criterion.met(seen).shape == (20, len(criterion.conditions()))
        np.testing.assert_array_equal(criterion.losses(seen) <= 0, criterion.met(seen))


def test_the_tally_counts_hits_and_remembers_who_was_first():
    first, second = (
        observation([[5, 5], [5, 5]], np.zeros((2, 2))),
        observation([[0, 0], [5, 0]], np.zeros((2, 2))),
    )
    tally = Tally(Thresholds(cell=1).calibrated(first, "", 2).criteria(["cell"], True), 2)
    assert (tally.add(first).tolist(), tally.add(second).tolist()) == ([0], [1])
    assert (tally.hits["cell"].tolist(), tally.coverage(3), tally.coverage()) == (
        [3, 1],
        {"cell": 0.5},
        {"cell": 1},
    )


@given(st.integers(0, 999))
def test_a_minimal_suite_keeps_the_coverage_and_has_no_spare_test(seed):
    table = np.random.default_rng(seed).random((25, 30)) < 0.15
    suite = table[minimal_suite(table)]
    np.testing.assert_array_equal(suite.any(axis=0), table.any(axis=0))
    assert ((suite.sum(axis=0) == 1) & suite).any(axis=1).all()


def test_the_greedy_first_choice_is_dropped_when_it_proves_spare():
    table = np.array([[0, 1, 1, 1, 1, 0], [1, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 1]], bool)
    assert minimal_suite(table) == [1, 2]


def test_stored_thresholds_measure_two_suites_alike(tmp_path):
    model, inputs = subjects.Reader(), subjects.sequences(80)
    options = {"reference": subjects.sequences(200, 1), "symbols": 3, "temporal_window": (1, 5)}
    whole = askance.cover(inputs, model=model, out=tmp_path, **options)
    halves = [askance.cover(part, model=model, thresholds=tmp_path) for part in np.split(inputs, 2)]
    for name, hits in whole.hits.items():
        np.testing.assert_array_equal(halves[0].hits[name] + halves[1].hits[name], hits)
    suite = askance.cover(
        inputs[list(map(int, whole.suites["cell"]))], model=model, thresholds=tmp_path
    )
    assert suite.coverage == whole.summary["coverage"]["criteria"]["cell"]["suite_coverage"]
    assert len(subjects.read_csv(tmp_path / "conditions.csv")) == sum(map(len, whole.hits.values()))
    assert whole.summary["notes"] == []
    assert "flatters" in askance.cover(inputs, model=model).summary["notes"][0]
    with pytest.raises(AskanceError, match="are for lstm with 8 units"):
        askance.cover(inputs, model=subjects.Reader(units=5), thresholds=tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sequence_window": (2, 6)}, "not within the layer's 6 steps"),
        ({"symbols": 9}, "more than 20,000 words"),
        ({"thresholds": "any", "cell_threshold": 1}, "fixes every threshold"),
        ({"criteria": "branch"}, "'branch' is unknown"),
        ({"model": subjects.perceptron()}, "no LSTM, GRU or RNN"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(AskanceError, match=message):
        askance.cover(subjects.sequences(5), **{"model": subjects.Reader()} | options)


def test_stored_thresholds_pad_texts_as_the_first_run_did(tmp_path):
    options = {
        "model": subjects.Reader(tokens=201),
        "vocabulary": subjects.WORDS,
        "padding": "left",
    }
    options["model"].forward = lambda ids, read=options["model"].forward: read(ids)
    texts = [subjects.sentence(length, length) for length in (2, 3, 9, 12)]
    whole = askance.cover(texts, cell_threshold=0, out=tmp_path, **options).hits["cell"]
    halves = [
        askance.cover(part, thresholds=tmp_path, **options) for part in (texts[:2], texts[2:])
    ]
    np.testing.assert_array_equal(halves[0].hits["cell"] + halves[1].hits["cell"], whole)
