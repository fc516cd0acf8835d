"""Each input's nearest others: what they are labelled, and how far off they lie."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import diags_array, issparse

from askance.arrays import Array, blocks, sample_rows, squared_norms
from askance.threads import in_parallel

_NEIGHBOURS, _TELLING, _MOST_CANDIDATES, _ROWS_AT_ONCE = 15, 3, 20_000, 256
# A commoner term says little of likeness, and is most of the work.
_COMMON_TERM, _FEW_TEXTS = 0.05, 200
_OUTLYING, _LEAST_TO_TELL = 3.5, 30


class Neighbours(NamedTuple):
    """Rows × neighbours, nearest first, none of them in the row's own fold."""

    rows: Array
    distances: Array

    @property
    def are_telling(self) -> bool:
        """Whether there are so many inputs that the neighbours are near ones."""
        return len(self.rows) >= 6 * _NEIGHBOURS

    def votes(self, given: Array, class_count: int) -> Array:
        """Return the share of each row's neighbours that has each label."""
        votes = np.full((len(given), class_count), 1 / class_count, np.float32)
        for column in self.rows.T:
            votes[np.arange(len(given)), given[column]] += 1
        return np.asarray(votes / (self.rows.shape[1] + 1))

    def remoteness(self) -> Array:
        """Return by how many deviations each row lies farther out than the usual one."""
        gaps = self.distances[:, :_TELLING].mean(axis=1)
        if len(gaps) < _LEAST_TO_TELL or not (usual := np.percentile(gaps, 75)):
            return np.zeros(len(gaps))
        middle, high = np.percentile(logs := np.log(gaps + usual / 2), [50, 84])
        return np.asarray((logs - middle) / max(high - middle, 0.02))

    def outliers(self) -> Array:
        """Return the rows that lie far from all others, the farthest first."""
        remoteness = self.remoteness()
        return np.argsort(-remoteness, kind="stable")[: np.sum(remoteness > _OUTLYING)]


def find_neighbours(features: Any, folds: Array, seed: int) -> Array:
    """Return the rows and the distances of `Neighbours` as one array."""
    if issparse(features):
        features = _rarer_terms(features)
    candidates = sample_rows(len(folds), _MOST_CANDIDATES, seed)
    count = min(_NEIGHBOURS, len(candidates) - np.bincount(folds[candidates]).max())
    found = np.empty((2, len(folds), count))
    for fold in np.unique(folds):
        rows, others = np.flatnonzero(folds == fold), candidates[folds[candidates] != fold]
        places, distances = _nearest(features[rows], features[others], count)
        found[:, rows] = others[places], distances
    return found


def _rarer_terms(terms: Any) -> Any:
    holders = np.bincount(terms.indices, minlength=terms.shape[1])
    kept = terms[:, holders <= max(_COMMON_TERM * terms.shape[0], _FEW_TEXTS)]
    lengths = np.sqrt(np.asarray(kept.multiply(kept).sum(axis=1)).ravel())
    return (diags_array(1 / np.where(lengths > 0, lengths, 1)) @ kept).tocsr()


def _nearest(queries: Any, others: Any, count: int) -> tuple[Array, Array]:
    is_sparse = issparse(others)
    across, halves = (others.T.tocsr(), 0) if is_sparse else (others.T, squared_norms(others) / 2)

    def search(rows: slice) -> tuple[Array, Array]:
        products = queries[rows] @ across
        apart = halves - (products.toarray() if is_sparse else products)
        places = np.argpartition(apart, count - 1, axis=1)[:, :count]
        places = np.take_along_axis(places, np.take_along_axis(apart, places, 1).argsort(1), 1)
        least = np.take_along_axis(apart, places, 1)
        if is_sparse:  # texts that share nothing are all equally far by their cosine
            return places, 1 / (0.01 - least) - 0.99
        return places, np.sqrt(np.maximum(2 * least + squared_norms(queries[rows])[:, None], 0))

    places, distances = zip(
        *in_parallel(search, blocks(queries.shape[0], _ROWS_AT_ONCE)), strict=True
    )
    return np.concatenate(places), np.concatenate(distances)
