"""Surprise coverage: how much of a range of scores a test set reaches."""

import numpy as np
from numpy.typing import ArrayLike

from askance.arrays import Array, as_numbers
from askance.errors import AskanceError, check_count


def surprise_coverage(
    scores: ArrayLike, *, buckets: int = 1000, bounds: tuple[float, float] | None = None
) -> float:
    """The share of `buckets` equal parts of `bounds` that hold a score.

    `bounds` defaults to the scores' own range; fix it to compare two test sets. Both ends belong
    to the range, and a score outside it covers nothing.
    """
    return len(_highest_per_bucket(_by_score(scores)[1], buckets, bounds)) / buckets


def coverage_order(
    scores: ArrayLike, *, buckets: int = 1000, bounds: tuple[float, float] | None = None
) -> Array:
    """Rows in coverage-first order: each bucket's most surprising input, then the rest by score."""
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
