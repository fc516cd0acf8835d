"""Which inputs to label."""

from dataclasses import dataclass

import numpy as np

from askance.arrays import Array, squared_norms

_CANDIDATES_PER_PICK, _MOST_COMPARISONS = 10, 1 << 36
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


def pick_errors(chances: Array, traces: Array, count: int) -> Array:
    """Take, one by one, the input likeliest to show an error that no earlier pick shows.

    An input's worth is its chance of error, times 1 − s², where s is its highest cosine with a
    pick. A copy of a pick is thus worth nothing. `traces` are centred, and riskiest first.
    """
    lengths = np.sqrt(squared_norms(traces))
    unit = (traces / np.where(lengths > 0, lengths, 1)[:, None]).astype(np.float32)
    likeness, picks = np.zeros(len(unit), np.float32), list[int]()
    chances = np.maximum(chances, 1e-12)
    for _ in range(min(count, len(unit))):
        worth = chances * np.maximum(1 - likeness**2, 0)
        worth[picks] = -1
        picks.append(int(worth.argmax()))
        np.maximum(likeness, unit @ unit[picks[-1]], out=likeness)
    return np.array(picks, np.intp)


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
