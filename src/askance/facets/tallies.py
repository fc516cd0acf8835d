"""Sums over the inputs that meet each condition, and how far such sums are from chance."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.special import xlogy

from askance.arrays import Array
from askance.facets.facet import FINE_PERCENTILES, Condition, Facet


class Tallies:
    """Every condition of some facets, numbered in one list.

    Attributes:
        owners: The number of each condition's facet.
    """

    def __init__(
        self, facets: Sequence[Facet], least: int, percentiles: Sequence[float] = FINE_PERCENTILES
    ) -> None:
        parts = [facet.binned(least, percentiles) for facet in facets]
        starts = np.cumsum([0, *(part.width for part in parts)])
        self.conditions: list[Condition] = [each for part in parts for each in part.conditions]
        self.owners = np.repeat(np.arange(len(parts)), [len(part.conditions) for part in parts])
        spans = np.array([span for part in parts for span in part.spans], int).reshape(-1, 2)
        self._spans = spans + starts[self.owners, None]
        rows = np.concatenate([part.rows for part in parts])
        bins = np.concatenate([part.bins + n for part, n in zip(parts, starts, strict=False)])
        shape = len(facets[0].values), int(starts[-1])
        self._in_bin = csr_array((np.ones(len(rows)), (rows, bins)), shape)
        self._by_bin = self._in_bin.tocsc()

    def sums(self, values: Array, among: Array | None = None) -> Array:
        """Sum each column of `values` for every condition, over the rows that `among` marks."""
        in_bin = self._in_bin if among is None else self._in_bin[np.flatnonzero(among)]
        by_bin = in_bin.T @ (values if among is None else values[among])
        running = np.concatenate([np.zeros((1, values.shape[1])), by_bin.cumsum(axis=0)])
        return np.asarray(running[self._spans[:, 1]] - running[self._spans[:, 0]])

    def holds(self, number: int) -> Array:
        """Mark the rows that meet a condition."""
        start, end = self._by_bin.indptr[self._spans[number]]
        marked = np.zeros(self._in_bin.shape[0], bool)
        marked[self._by_bin.indices[start:end]] = True
        return marked


def misfit(count: Array, found: Array, expected: Array) -> Array:
    """Return the log-likelihood ratio of `found` in `count` trials, against `expected`."""
    count = np.maximum(count, 1e-9)
    found, expected = np.clip(found, 0, count), np.clip(expected, 1e-9 * count, (1 - 1e-9) * count)
    rest = count - found
    return np.asarray(xlogy(found, found / expected) + xlogy(rest, rest / (count - expected)))
