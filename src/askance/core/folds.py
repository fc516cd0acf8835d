"""Folds in which no input is judged by a model that saw it, or a copy of it."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from askance.arrays import Array

FOLDS = 5


def repeated_rows(keys: Iterable[Hashable]) -> list[Array]:
    """Return the rows of each key that occurs more than once."""
    rows = defaultdict(list)
    for row, key in enumerate(keys):
        rows[key].append(row)
    return [np.array(same) for same in rows.values() if len(same) > 1]


def assign_folds(labels: Array, together: Sequence[Array], seed: int) -> Array:
    """Give each row a fold. Each set in `together` shares one, and classes are dealt out evenly."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count, none = len(labels), [np.empty(0, np.intp)]
    ends = (
        np.concatenate([r[:-1] for r in together] + none),
        np.concatenate([r[1:] for r in together] + none),
    )
    _, unit_of = connected_components(
        coo_array((np.ones(len(ends[0])), ends), (count, count)), False
    )
    firsts = np.unique(unit_of, return_index=True)[1]
    order = np.lexsort((np.random.default_rng(seed).random(len(firsts)), labels[firsts]))
    fold_of_unit = np.empty(len(firsts), np.intp)
    fold_of_unit[order] = np.arange(len(firsts)) % FOLDS
    return np.asarray(fold_of_unit[unit_of])
