"""Which inputs to label."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from askance.arrays import Array, blocks, squared_norms

_CANDIDATES_PER_PICK, _MOST_COMPARISONS = 10, 1 << 36
_LEADERS, _LEAST_WIDTH = 1024, 128
_LABELS_PER_STRATUM, _MOST_STRATA = 25, 12
# Every input keeps this share of the mean sampling effort, in case its risk is misjudged.
_EVEN_SHARE = 0.3


@dataclass(frozen=True)
class Selection:
    rows: Array
    probabilities: Array  # of each row's being picked
    strata: Array | None = None  # counted from 1, safest first
    stratum_sizes: Array | None = None


def candidates(risk: Array, open_rows: Array, count: int, width: int) -> Array:
    """Return the rows that `pick_errors` should choose among, riskiest first."""
    most = max(count, min(_CANDIDATES_PER_PICK * count, _MOST_COMPARISONS // (count * width)))
    return np.asarray(open_rows[np.argsort(-risk[open_rows], kind="stable")[:most]])


def pick_errors(
    chances: Array, traces: Array, count: int, advance: Callable[[int], None] = lambda _: None
) -> Array:
    """Take, one by one, the input likeliest to show an error that no earlier pick shows.

    An input's worth is its chance of error, times 1 − s², where s is its highest cosine with a
    pick. A copy of a pick is thus worth nothing. `traces` are centred, and riskiest first.
    """
    count, chances = min(count, len(traces)), np.maximum(chances, 1e-12)
    unit = _directions(traces, count)
    likeness, left, picks = np.zeros(len(unit), np.float32), np.arange(len(unit)), list[int]()
    while len(picks) < count:
        # Worth only falls, so the leaders can be picked from alone, until the best of them drops
        # below the next. The others then meet all those picks in one product.
        worth = _worth(chances[left], likeness[left])
        ahead = np.argsort(-worth, kind="stable")[: _LEADERS + 1]
        leaders = left[np.sort(ahead[:_LEADERS])]
        bar = (worth[ahead[-1]], -left[ahead[-1]]) if len(ahead) > _LEADERS else (-1.0, 0)
        own, near, open_chances = unit[leaders], likeness[leaders], chances[leaders]
        is_taken, new = np.zeros(len(leaders), bool), list[int]()
        while len(new) < min(count - len(picks), len(leaders)):
            values = np.where(is_taken, -1, _worth(open_chances, near))
            if (values[best := values.argmax()], -leaders[best]) < bar:
                break
            is_taken[best] = True
            new.append(int(leaders[best]))
            np.maximum(near, own @ own[best], out=near)
        picks += new
        left, picked = left[~np.isin(left, new, kind="table")], unit[new]
        for rows in (left[part] for part in blocks(len(left), _LEADERS)):
            likeness[rows] = np.maximum(likeness[rows], (picked @ unit[rows].T).max(axis=0))
        advance(len(new))
    return np.array(picks, np.intp)


def _worth(chances: Array, likeness: Array) -> Array:
    return np.asarray(chances * np.maximum(1 - likeness**2, 0))


def _directions(traces: Array, count: int) -> Array:
    """Scale traces to unit length. For a huge selection, first project them to fewer columns."""
    width = max(2 * _MOST_COMPARISONS // (count * len(traces)), _LEAST_WIDTH)
    if traces.shape[1] > width:
        traces = traces @ np.random.default_rng(0).standard_normal((traces.shape[1], width))
    lengths = np.sqrt(squared_norms(traces))
    return np.asarray(traces / np.where(lengths > 0, lengths, 1)[:, None], np.float32)


def draw_for_accuracy(
    chances: Array, open_rows: Array, count: int, generator: np.random.Generator
) -> Selection:
    """Draw a stratified sample, densest where the outcome is least sure (Neyman's allocation).

    It is shuffled, so that the rows labelled first are a fair sample too.
    """
    order = open_rows[np.argsort(chances[open_rows], kind="stable")]
    count = min(count, len(order))
    spread = np.sqrt(chances[order] * (1 - chances[order]))
    effort = np.cumsum((1 - _EVEN_SHARE) * spread / (spread.mean() or 1) + _EVEN_SHARE)
    number = int(np.clip(count // _LABELS_PER_STRATUM, 1, _MOST_STRATA))
    edges = np.searchsorted(effort, effort[-1] * np.arange(1, number) / number)
    strata = [stratum for stratum in np.split(order, edges) if len(stratum)]
    sizes = np.array([len(stratum) for stratum in strata])
    # Equal effort means equal counts; what a small stratum cannot take goes to the others.
    taken, left = np.zeros(len(strata), int), count
    for place, stratum in enumerate(np.argsort(sizes, kind="stable")):
        taken[stratum] = min(sizes[stratum], left // (len(strata) - place))
        left -= taken[stratum]
    rows = [generator.choice(s, n, replace=False) for s, n in zip(strata, taken, strict=True)]
    shuffled = generator.permutation(count)
    of_row = np.repeat(np.arange(len(strata)), taken)[shuffled]
    return Selection(
        np.concatenate(rows)[shuffled], (taken / sizes)[of_row], of_row + 1, sizes[of_row]
    )
