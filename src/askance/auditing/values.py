"""The chance that a number is wrong, from how far it lies from what the experts expect."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import betaln, expit, logit

from askance.arrays import Array

# Student's degrees of freedom, for the errors of right values and of wrong ones.
_OF_RIGHT, _OF_WRONG = 12, 3
_STEPS, _BIN_ROWS, _MOST_BINS, _UNEVEN = 30, 150, 10, 1.6
_USUAL_SHARE, _PRIOR_ROWS, _LUMP = 0.03, 30, 0.1


@dataclass(frozen=True)
class Scale:
    """A scale that is even among the usual values, and logarithmic far out."""

    middle: Array
    unit: Array

    @classmethod
    def of(cls, values: Array) -> "Scale":
        low, middle, high = np.percentile(values, [15, 50, 85], axis=0)
        spread = np.where(high > low, high - low, values.std(axis=0))
        # Prices and the like err by a factor, so their scale is logarithmic throughout.
        is_skewed = (high > 3 * low) & (low > 0) & (high - middle > 1.5 * (middle - low))
        unit = np.where(is_skewed, low / 100, np.where(spread > 0, 2 * spread, 1))
        return cls(np.where(is_skewed, 0, middle), unit)

    def apply(self, values: Array) -> Array:
        return np.asarray(np.arcsinh((values - self.middle) / self.unit))

    def undo(self, scaled: Array) -> Array:
        return np.asarray(self.middle + self.unit * np.sinh(scaled))


class Expected(NamedTuple):
    """For each input, its likely value, the deviation, and the log-odds against its own."""

    values: Array
    deviations: Array
    log_odds: Array


def expect(experts: Sequence[Array], given: Array) -> Expected:
    """Fit a mixture in which a wrong value's error is far wider than a right one's."""
    from scipy.optimize import nnls

    said, weights = np.column_stack(experts), np.ones(len(given))
    expected, share = np.median(said, axis=1), _USUAL_SHARE
    least, counts = 1e-4 * (given.std() or 1), np.unique(given, return_counts=True)[1]
    # Among counts, ratings or many zeros, the exact hits would pass for the only right values.
    is_lumpy = counts.max() >= max(_LUMP * len(given), 3)
    deviations = np.full(len(given), max(1.48 * np.median(np.abs(given - expected)), least))
    for _ in range(_STEPS):
        errors = given - expected
        # A wrong value may be any other input's.
        wide = np.maximum(np.sqrt(2 * expected.var() + deviations**2), 2 * deviations)
        log_odds = logit(share) + _log_density(errors, wide, _OF_WRONG)
        log_odds -= _log_density(errors, deviations, _OF_RIGHT)
        right = expit(-log_odds)
        share = (len(given) - right.sum() + _USUAL_SHARE * _PRIOR_ROWS) / (len(given) + _PRIOR_ROWS)
        weights = right * (_OF_RIGHT + 1) / (_OF_RIGHT + (errors / deviations) ** 2)
        deviations = np.maximum(_deviations(expected, weights * errors**2, right), least)
        if is_lumpy:
            squares = np.minimum(errors**2, np.percentile(errors**2, 99))
            plain = _deviations(expected, squares, np.ones(len(given)))
            deviations = np.maximum(deviations, np.maximum(plain, np.sqrt(squares.mean()) / 2))
        middles = np.average(said, axis=0, weights=weights), np.average(given, weights=weights)
        roots = np.sqrt(weights) / deviations
        shares = nnls((said - middles[0]) * roots[:, None], (given - middles[1]) * roots)[0]
        expected = middles[1] + (said - middles[0]) @ shares
    return Expected(expected, deviations, log_odds)


def _deviations(expected: Array, squares: Array, right: Array) -> Array:
    """Return the errors' deviation; at each expected value, if it clearly differs among those."""
    overall = np.sqrt(squares.sum() / right.sum())
    bins = np.array_split(np.argsort(expected), np.clip(len(right) // _BIN_ROWS, 1, _MOST_BINS))
    each = np.sqrt([(squares[b].sum() + overall**2) / (right[b].sum() + 1) for b in bins])
    if each.max() <= _UNEVEN * each.min():
        return np.full(len(right), overall)
    return np.asarray(np.interp(expected, [expected[b].mean() for b in bins], each))


def _log_density(errors: Array, scales: Array, freedom: int) -> Array:
    tails = (freedom + 1) / 2 * np.log1p((errors / scales) ** 2 / freedom)
    return np.asarray(-np.log(scales * np.sqrt(freedom)) - betaln(0.5, freedom / 2) - tails)
