"""Each input's nearest reference inputs, and how far the whole set lies from the reference."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from askance.arrays import Array, sample_rows
from askance.ranking.measures import Auroc
from askance.surprise.knn import NEIGHBOURS, index_directions, nearest_directions

_HELD_OUT = 2000
# With fewer, leaving one group out thins the reference enough to look like drift.
_LEAST_GROUPS = 20


@dataclass(frozen=True)
class Neighbourhood:
    rows: Array  # inputs × neighbours, nearest first
    distances: Array
    usual: Array  # sorted mean distances of reference traces from the rest of the reference

    @property
    def remoteness(self) -> Array:
        """Per input, the share of held-out reference traces that lie closer to the rest."""
        closer: Array = np.searchsorted(self.usual, self.distances.mean(axis=1))
        return closer / len(self.usual)

    def drift(self) -> dict[str, float]:
        """`auroc` is 0.5 with no drift and 1 with no overlap; `share_far` is 0.05 with none."""
        own = self.distances.mean(axis=1)
        together = np.concatenate([own, self.usual])
        return {
            "auroc": Auroc(together, np.arange(len(together)) < len(own))(),
            "share_far": float(np.mean(own > np.percentile(self.usual, 95))),
        }


def find_neighbours(
    traces: Array, reference: Array, groups: Sequence[str] | None, seed: int
) -> Neighbourhood:
    """A held-out reference trace ignores its own group, or its article would make it look usual."""
    codes = np.unique(np.array(groups or []), return_inverse=True)[1]
    if codes.max(initial=0) + 1 < _LEAST_GROUPS:
        codes = np.arange(len(reference))
    order = np.argsort(codes, kind="stable")
    index, ordered = index_directions(reference, order), codes[order]
    rows, distances = nearest_directions(index, traces, NEIGHBOURS)
    held_out = sample_rows(len(reference), _HELD_OUT, seed)
    skip = np.column_stack([ordered.searchsorted(ordered[held_out], s) for s in ("left", "right")])
    _, usual = nearest_directions(index, reference[order[held_out]], NEIGHBOURS, skip)
    return Neighbourhood(order[rows], distances, np.sort(usual.mean(1, where=np.isfinite(usual))))
