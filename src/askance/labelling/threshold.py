"""The most predictions that can be accepted while their error rate stays under a limit.

This is Learn then Test (Angelopoulos et al., 2021). Cuts are tested from the safest on, each at the
level that the cut before it passed at. A few cuts also have a share of the level of their own, so
one early error does not end the search (the fallback procedure; Wiens, 2003).
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import betaincc, betaincinv

from askance.arrays import Array
from askance.labelling.sample import Sample

CONFIDENCE = 0.9
_LEVEL = 1 - CONFIDENCE
_MOST_LABELS = 1_000_000


class Cuts(NamedTuple):
    """Each way to accept the labelled inputs whose risk is `below` some value, safest first.

    Attributes:
        kept, wrong: Their weight, and that of their errors.
        worth: How many plain labels they are worth if none is wrong.
        shape: The two parameters of the beta distribution that bounds their error rate.
    """

    below: Array
    kept: Array
    wrong: Array
    worth: Array
    shape: tuple[Array, Array]

    def bounds(self, numbers: Array) -> Array:
        """Return the error rate that each of these cuts, taken alone, surely stays under."""
        return np.asarray(betaincinv(self.shape[0][numbers], self.shape[1][numbers], CONFIDENCE))


def cuts_of(sample: Sample) -> Cuts:
    """List the cuts between distinct risks.

    Weighted errors are bounded as by Fay and Feuer (1997), as if one more had the largest weight.
    With equal weights, that is the exact binomial bound.
    """
    order = np.argsort(sample.risk, kind="stable")
    risk, wrong, weights = (values[order] for values in sample)
    following = np.append(risk[1:], np.inf)
    ends = np.flatnonzero(risk < following)
    kept, found, squares = (
        np.cumsum(each)[ends] for each in (weights, weights * wrong, weights**2 * wrong)
    )
    largest = np.maximum.accumulate(weights)[ends]
    unit = (squares + largest**2) / (found + largest)
    shape = (found + largest) / unit, np.maximum(kept - found, 1e-9 * largest) / unit
    return Cuts(following[ends], kept, found, kept / largest, shape)


def accept(cuts: Cuts, risk: Array, limit: float) -> Array:
    """Mark the inputs whose risk is under the widest cut that keeps to `limit`."""
    cut = widest_cut(cuts, limit)
    return np.asarray(risk < (-np.inf if cut is None else cuts.below[cut]))


def widest_cut(cuts: Cuts, limit: float) -> int | None:
    """Return the number of the last cut that is shown to keep to `limit`; None if none is."""
    p_values, shares = betaincc(*cuts.shape, limit), _starts(cuts.worth, limit)
    passed, carried, place = None, 0.0, 0
    for start, end in zip(shares, [*list(shares)[1:], len(p_values)], strict=True):
        level = shares[start] + (carried if place == start else 0)
        fails = np.flatnonzero(p_values[start:end] > level)
        place, carried = start + int(fails[0]) if len(fails) else end, level
        passed = place - 1 if place > start else passed
    return passed


def _starts(worth: Array, limit: float) -> dict[int, float]:
    """Share the level among a few cuts, which are chosen without looking at any verdict."""
    if len(worth) == 0:
        return {}
    starts: list[int] = []
    size = 1.5 * least_labels(limit)
    while size <= worth[-1] / 1.3:
        starts.append(int(np.argmax(worth >= size)))
        size *= 1.6
    starts = list(dict.fromkeys(starts)) or [
        int(np.argmax(worth >= min(least_labels(limit), worth.max())))
    ]
    return dict.fromkeys(starts, _LEVEL / len(starts))


def least_labels(limit: float) -> int:
    """Return how many labels show an error rate under `limit`, if none of them is wrong."""
    return math.ceil(math.log(_LEVEL) / math.log1p(-limit))


def labels_needed(cuts: Cuts, count: int, limit: float) -> int | None:
    """Estimate how many labels would pass a cut, if they are like these `count`; None if none."""
    rates = cuts.wrong / cuts.kept
    # A tiny group is free of errors by luck.
    promising = (rates < limit) & (cuts.worth >= min(5, cuts.worth.max()))
    total = max(count + 1, least_labels(limit))
    while promising.any() and total < _MOST_LABELS:
        worth = cuts.worth[promising] * total / count
        # Where none is wrong yet, expect a quarter of the limit.
        wrong = np.maximum(rates[promising], limit / 4) * worth
        if betaincc(wrong + 1, worth - wrong, limit).min() <= _LEVEL / 3:
            return total
        total = math.ceil(1.1 * total)
    return None
