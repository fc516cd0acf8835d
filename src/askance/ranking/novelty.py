"""How unfamiliar each input is, against the known ones: in words, in columns, and in traces."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, combinations

import numpy as np

from askance.arrays import Array, squared_norms
from askance.facets.facet import Facet, Words
from askance.surprise.knn import NEIGHBOURS

_MOST_COLUMNS, _PERCENTILES, _LEAST_COUNT, _MOST_BINS = 40, (20, 40, 60, 80), 5, 50


def rarity_of_words(facet: Words, known: Array, others: Array) -> Array:
    """Return how rare the words of the rows `others` are among the rows `known`."""
    counts = Counter(chain.from_iterable(facet.sets[row] for row in known))
    sets = (facet.sets[row] for row in others)
    return np.array([-np.log1p([counts[w] for w in ws]).sum() / max(len(ws), 1) for ws in sets])


def rarity_of_pairs(facets: Sequence[Facet], known: Array, others: Array) -> Array:
    """Return how much rarer each row's pairs of values are than the values alone would make them.

    A row can be strange though each of its cells is usual, as after a join on the wrong key.
    """
    binned = (facet.binned(_LEAST_COUNT, _PERCENTILES) for facet in facets[:_MOST_COLUMNS])
    columns = [np.minimum(each.bins, _MOST_BINS - 1) for each in binned]
    rarity = np.zeros(len(others))
    for first, second in combinations(columns, 2):
        cells = _MOST_BINS * first + second
        found = np.bincount(cells[known], minlength=_MOST_BINS**2).reshape(_MOST_BINS, -1)
        expected = np.outer(found.sum(axis=1), found.sum(axis=0)) / len(known)
        rarity += np.maximum(np.log((expected + 1) / (found + 1)), 0).ravel()[cells[others]] ** 2
    return rarity


def distance_of_directions(traces: Array, known: Array, others: Array) -> Array:
    """Return each trace's mean distance from the nearest known ones, all at unit length."""
    lengths = np.sqrt(squared_norms(traces))
    unit = traces / np.where(lengths > 0, lengths, 1)[:, None]
    # Without their common part, float32 keeps the digits in which directions differ.
    unit = (unit - unit[known].mean(axis=0)).astype(np.float32)
    near, far = unit[known], unit[others]
    squares = squared_norms(far)[:, None] + squared_norms(near) - 2 * far @ near.T
    count = min(NEIGHBOURS, len(near))
    nearest = np.partition(squares, count - 1, axis=1)[:, :count]
    return np.asarray(np.sqrt(np.maximum(nearest, 0), dtype=np.float64).mean(axis=1).round(3))
