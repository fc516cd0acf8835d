"""Surprise coverage: how much of a range of scores a test set reaches."""

import numpy as np
from numpy.typing import ArrayLike

from askance.arrays import Array, as_numbers
from askance.errors import AskanceError, check_count


def surprise_coverage(
    scores: ArrayLike, *, buckets: int = 1000, bounds: tuple[float, float] | None = None
) -> float:
    """Return the share of equal parts of a range that hold a score.

    Args:
        scores: One surprise score for each input.
        buckets: How many parts the range has.
        bounds: The range, by default the scores' own; fix it to compare two test sets. Both ends
            belong to it, and a score outside it covers nothing.
    """
    return len(_highest_per_bucket(_by_score(scores)[1], buckets, bounds)) / buckets


def coverage_order(
    scores: ArrayLike, *, buckets: int = 1000, bounds: tuple[float, float] | None = None
) -> Array:
    """Order rows for coverage: each bucket's most surprising input, and then the rest by score.

    Args:
        scores, buckets, bounds: As for `surprise_coverage`.
    """
    order, descending = _by_score(scores)
    firsts = _highest_per_bucket(descending, buckets, bounds)
    return np.concatenate([order[firsts], np.delete(order, firsts)])


def _by_score(scores: ArrayLike) -> tuple[Array, Array]:
    values = as_numbers(scores, "scores").astype(np.float64)
    if values.ndim != 1:
        raise AskanceError(f"scores has shape {values.shape}; give one score per input.")
    order = np.argsort(-values, kind="stable")
    return order, values[order]


def _highest_per_bucket(
    descending: Array, buckets: int, bounds: tuple[float, float] | None
) -> Array:
    check_count("buckets", buckets)
    if bounds is not None and not -np.inf < bounds[0] < bounds[1] < np.inf:
        raise AskanceError(f"bounds is {bounds}; give finite (low, high), with low below high.")
    if not len(descending):
        return np.empty(0, np.intp)
    low, high = (descending[-1], descending[0]) if bounds is None else bounds
    inside = np.flatnonzero((low <= descending) & (descending <= high))
    inner_edges = np.linspace(low, high, buckets + 1)[1:-1]
    numbers = np.searchsorted(inner_edges, descending[inside], side="right")
    return np.sort(inside[np.unique(numbers, return_index=True)[1]])
