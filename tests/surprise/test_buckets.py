import numpy as np
import pytest
from dnn_tip.prioritizers import cam
from dnn_tip.surprise import SurpriseCoverageMapper

from askance import AskanceError, coverage_order, surprise_coverage


def test_worked_coverage_and_order():
    scores = [0.5, 9.0, 0.7, 10.0, 4.0, 12.0, -1.0]
    assert surprise_coverage(scores, buckets=5, bounds=(0, 10)) == 3 / 5
    assert coverage_order(scores, buckets=5, bounds=(0, 10)).tolist() == [3, 4, 2, 5, 1, 0, 6]


def test_bounds_default_to_the_scores_own_range():
    assert surprise_coverage([-5, 5], buckets=4) == 0.5
    assert surprise_coverage([2, 2], buckets=4) == 0.25
    assert surprise_coverage([], buckets=4) == 0


def test_agrees_with_dnn_tip():
    # In falling order, where dnn-tip's tie-break by position equals ours by score.
    scores = np.sort(np.random.default_rng(0).gamma(2, size=80))[::-1].copy()
    profiles = SurpriseCoverageMapper(25, 6).get_coverage_profile(scores)
    assert surprise_coverage(scores, buckets=25, bounds=(0, 6)) == profiles.any(axis=0).mean()
    assert coverage_order(scores, buckets=25, bounds=(0, 6)).tolist() == list(cam(scores, profiles))


def test_reversed_bounds_are_an_error():
    with pytest.raises(AskanceError, match="low below high"):
        surprise_coverage([1], bounds=(2, 1))
