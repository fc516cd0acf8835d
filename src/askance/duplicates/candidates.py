"""The few pairs that are worth comparing, by locality-sensitive hashing."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from askance.arrays import Array, blocks

SIGNATURE_WIDTH, _BAND = 72, 3
_NEXT_IN_BUCKET, _MOST_PER_ROW, _PAIRS_AT_ONCE = 2, 4, 1 << 16
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Pairs(NamedTuple):
    """Pairs of rows, the earlier first, and how alike they are from 0 to 1."""

    first: Array
    second: Array
    similarity: Array


def candidate_pairs(
    signatures: Array, least_shared: float, more_keys: Sequence[Array] = ()
) -> tuple[Array, Array]:
    """Pair the rows that have a band of their signatures in common, or one of `more_keys`.

    A row meets only the next few in its bucket, so a large bucket costs no more than its size.
    """
    count, found = len(signatures), [np.empty(0, np.int64)]
    keys = [*(_mixed(signatures[:, band]) for band in blocks(SIGNATURE_WIDTH, _BAND)), *more_keys]
    for key, following in zip(keys, [*keys[1:], keys[0]], strict=True):
        order = np.lexsort((following, key))
        for step in range(1, _NEXT_IN_BUCKET + 1):
            ends = np.sort([order[:-step], order[step:]], axis=0)
            first, second = ends[:, key[ends[0]] == key[ends[1]]]
            is_alike = _shared(signatures, first, second) >= least_shared
            found.append(first[is_alike] * count + second[is_alike])
    first, second = np.divmod(np.unique(np.concatenate(found)), count)
    order = np.lexsort((-_shared(signatures, first, second), second))
    first, second = first[order], second[order]
    is_best = np.arange(len(second)) - second.searchsorted(second) < _MOST_PER_ROW
    return first[is_best], second[is_best]


def _mixed(columns: Array) -> Array:
    key = np.zeros(len(columns), np.uint64)
    for column in columns.T:
        key = (key + column.astype(np.uint64)) * _MIXER
    return key


def _shared(signatures: Array, first: Array, second: Array) -> Array:
    parts = blocks(len(first), _PAIRS_AT_ONCE)
    shares = [(signatures[first[p]] == signatures[second[p]]).mean(axis=1) for p in parts]
    return np.concatenate([np.empty(0), *shares])
