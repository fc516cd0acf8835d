"""Which classes the experts take for which."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from askance.arrays import Array
from askance.auditing.expert_checks import swapped_classes
from askance.auditing.pooling import Panel
from askance.wordnet.hierarchy import Hierarchy
from askance.wordnet.relations import OVERLAPPING

# Two classes overlap in practice if each is taken for the other this often, on this many inputs,
# and this many times more than two classes usually are.
_OVERLAP_RATE = 0.15
_OVERLAP_INPUTS = 3
_OVERLAP_EXCESS = 3


@dataclass(frozen=True)
class Confusions:
    """Each (label, top answer) pair that differs, counted over all experts, largest first."""

    given: Array
    predicted: Array
    counts: Array
    rates: Array  # as a share of all answers on inputs with that label


def count_confusions(panel: Panel) -> Confusions:
    given, width = panel.given.astype(np.int64), panel.class_count
    answers = np.array([opinion.top_classes[:, 0] for opinion in panel.opinions])
    pairs, counts = np.unique((given * width + answers)[answers != given], return_counts=True)
    order = np.argsort(-counts, kind="stable")
    labels, predicted = np.divmod(pairs[order], width)
    sizes = np.bincount(given, minlength=width)[labels] * len(answers)
    return Confusions(labels, predicted, counts[order], counts[order] / sizes)


class MixedPair(NamedTuple):
    """Two classes, and the inputs of either that the experts together take for the other."""

    a: int
    b: int
    rows: Array


def mixed_pairs(panel: Panel) -> list[MixedPair]:
    """List each pair once, with the most inputs first."""
    rows = np.flatnonzero((panel.lead > 0) & (panel.rival != panel.given))
    low, high = np.sort([panel.given[rows], panel.rival[rows]], axis=0).astype(np.int64)
    order = np.argsort(keys := low * panel.class_count + high, kind="stable")
    starts = np.unique(keys[order], return_index=True)[1]
    pairs = [
        MixedPair(int(low[part[0]]), int(high[part[0]]), rows[part])
        for part in np.split(order, starts)[1:]
    ]
    return sorted(pairs, key=lambda pair: -len(pair.rows))


def overlapping_pairs(
    panel: Panel, confusions: Confusions, hierarchy: Hierarchy
) -> dict[frozenset[int], str]:
    """Find the pairs of classes that can both be right for one input, each with the reason."""
    experts = len(panel.opinions)
    usual = confusions.counts.sum() / (experts * len(panel.given) * (panel.class_count - 1))
    is_frequent = confusions.rates >= max(_OVERLAP_RATE, _OVERLAP_EXCESS * usual)
    is_frequent &= confusions.counts >= _OVERLAP_INPUTS * experts
    ends = confusions.given[is_frequent].tolist(), confusions.predicted[is_frequent].tolist()
    rates = dict(zip(zip(*ends, strict=True), confusions.rates[is_frequent], strict=True))
    # Swapped columns are a fault of the expert, and excuse no label.
    swaps = (swapped_classes(o.top_classes[:, 0], panel.given) for o in panel.opinions)
    swapped = {frozenset(ring) for rings in swaps for ring in rings}
    pairs = {
        frozenset((a, b)): f"the experts take each for the other {min(rate, rates[b, a]):.0%} of "
        "the time or more."
        for (a, b), rate in rates.items()
        if (b, a) in rates and frozenset((a, b)) not in swapped
    }
    for entry in reversed(hierarchy.relations):
        if entry.relation in OVERLAPPING:
            pairs[frozenset(entry[:2])] = (
                f"in WordNet, {entry.evidence[0].lower()}{entry.evidence[1:]}"
            )
    return pairs
