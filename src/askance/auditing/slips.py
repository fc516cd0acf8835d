"""Estimating the share of labels that are wrong, with no verdict on any.

An expert's own mistakes die away as it grows surer, and wrong labels do not. So the share is where
its disagreement with the labels levels off. Sureness counts only by its rank, since an expert that
trained on such labels has learned to expect the wrong ones.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, ndtri

from askance.arrays import Array

_RATES = np.geomspace(1e-5, 0.6, 160)
_HEIGHTS, _SLOPES = np.linspace(-3, 3, 13), np.geomspace(0.5, 40, 16)
_BINS_PER_UNIT, _BINS, _USUAL_RATE = 8, 28, 0.15
_OWN_ERRORS, _UNLIKELY_SHARES, _ENOUGH_LABELS = (0.125, 0.15), np.array([0.1, 0.3]), 25
# People also slip more on hard inputs, which never levels off. So a label that the experts dispute
# this surely counts in any case, up to these shares of its class and of all.
_SURE, _MOST_OF_CLASS, _MOST_OF_ALL = 0.9, 0.1, 0.04
_FEW = 60


def slip_rate(
    given: Array, answers: Array, sureness: Array, class_count: int, at_random: float | None = None
) -> float:
    """Return the share of wrong labels. `sureness` is the log-odds for each of `answers`.

    `at_random` is from `rate_at_random`, where the experts score every class.
    """
    disputed = answers != given
    rate = _level(disputed, _ranks_by_answer(answers, sureness), class_count)
    # A weak expert also levels off at classes that it cannot tell apart.
    if weakness := np.interp((disputed.mean() - rate) / (1 - rate), _OWN_ERRORS, [0, 1]):
        if at_random is None or class_count == 2:
            at_random = _level(disputed, _ranks_by_answer(0 * answers, sureness), class_count)
        # That share runs a little high, and misses slips between like classes altogether.
        of_weak = max((3 * at_random + min(at_random, rate)) / 4, rate / 5)
        rate += weakness * (of_weak - rate)
    surely = np.bincount(given, disputed & (expit(sureness) >= _SURE))
    least = np.minimum(surely, _MOST_OF_CLASS * np.bincount(given)).sum() / len(given)
    # A few labels cannot show where it levels off, so there the experts are believed.
    of_few = min(disputed.mean(), 0.5) / (1 + (len(given) / _FEW) ** 2)
    return float(min(max(rate, of_few, min(least, _MOST_OF_ALL)), _RATES[-1]))


def rate_at_random(of_labels: Array, of_classes: Array) -> float:
    """Return the share of labels that are random, from how many are of all but impossible classes.

    Both hold log-probabilities: of every label, and of every class in some of the rows.
    """
    others, enough = of_classes.shape[1] - 1, min(_ENOUGH_LABELS, len(of_labels) // 20)
    low, high = np.quantile(of_classes, _UNLIKELY_SHARES * others / (others + 1))
    cut = np.clip(np.partition(of_labels, enough)[enough], low, high) + 1e-4
    return float(others * np.mean(of_labels <= cut) / np.mean(of_classes <= cut) / (others + 1))


def _level(disputed: Array, ranks: Array, class_count: int) -> float:
    """Fit a falling curve above a level, and return the median of the belief in that level."""
    heights = ndtri((1 + ranks) / 2)
    bins = np.minimum(heights * _BINS_PER_UNIT, _BINS - 1).astype(int)
    counts, misses = np.bincount(bins), np.bincount(bins, disputed)
    middles = np.bincount(bins, heights) / np.maximum(counts, 1)
    own = expit(_HEIGHTS[:, None, None] - _SLOPES[:, None] * middles).reshape(-1, len(counts))
    rates = _RATES[:, None, None]
    expected = rates + np.maximum(1 - rates * class_count / (class_count - 1), 0) * own
    fit = np.log(expected) @ misses + np.log1p(-expected) @ (counts - misses)
    belief = np.exp(fit - fit.max()).sum(axis=1) * _RATES * np.exp(-_RATES / _USUAL_RATE)
    return float(np.interp(0.5, (belief.cumsum() - belief / 2) / belief.sum(), _RATES))


def _ranks_by_answer(answers: Array, sureness: Array) -> Array:
    """Return each row's place among those with its answer, from 0 to 1. Ties share a place."""
    order = np.lexsort((sureness, answers))
    said, sure = answers[order], sureness[order]
    ties = np.cumsum(np.append(True, (np.diff(said) != 0) | (np.diff(sure) != 0)))
    middles = (ties.searchsorted(ties) + ties.searchsorted(ties, "right")) / 2
    ranks = np.empty(len(order))
    ranks[order] = (middles - said.searchsorted(said)) / np.bincount(said)[said]
    return ranks


def shift_for(mean_chance: Callable[[float], float], rate: float) -> float:
    """Return the shift of log-odds at which `mean_chance`, which grows with it, is `rate`."""
    low, high = -100.0, 100.0
    for _ in range(30):
        shift = (low + high) / 2
        low, high = (shift, high) if mean_chance(shift) < rate else (low, shift)
    return shift
