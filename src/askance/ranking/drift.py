"""Each input's nearest reference inputs, and how far the whole set lies from the reference."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from askance.arrays import Array, sample_rows, squared_norms
from askance.core.measures import Auroc
from askance.core.summaries.rank import Drift
from askance.surprise.knn import NEIGHBOURS, index_directions, nearest_directions
from askance.surprise.scorer import Part
from askance.surprise.search import Search

_HELD_OUT, _MEASURED = 2000, 5000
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

    def drift(self, traces: Array, reference: Array) -> Drift:
        """Measure the distance from the reference, which alone cannot tell drift from overfitting.

        With none, `auroc` is 0.5 and `share_far` 0.05; with no overlap, both are 1.
        """
        of_inputs = self.distances.mean(axis=1)
        direction = _chance_above(of_inputs, self.usual)
        sizes = (
            t[sample_rows(len(t), _MEASURED, 0)].astype(np.float64) for t in (traces, reference)
        )
        larger = _chance_above(*(coarse(np.sqrt(squared_norms(each))) for each in sizes))
        return {
            "auroc": max(direction, larger, 1 - larger),
            "share_far": float(np.mean(of_inputs > np.percentile(self.usual, 95))),
            "direction": direction,
            "scale": max(larger, 1 - larger),
            "detected": None,
        }


def _chance_above(first: Array, second: Array) -> float:
    together = np.concatenate([first, second])
    return Auroc(together, np.arange(len(together)) < len(first))()


def coarse(lengths: Array) -> Array:
    """Round lengths to steps of 1%, as those of normalised traces differ only by noise."""
    return np.asarray(np.exp(np.round(np.log(np.maximum(lengths, 1e-300)), 2)))


@dataclass(frozen=True)
class ReferenceIndex:
    """The reference's directions, with each group's rows together."""

    part: Part
    order: Array
    groups: Array  # in that order

    @classmethod
    def of(cls, reference: Array, groups: Sequence[str] | None) -> "ReferenceIndex":
        codes = np.unique(np.array(groups or []), return_inverse=True)[1]
        if codes.max(initial=0) + 1 < _LEAST_GROUPS:
            codes = np.arange(len(reference))
        order = np.argsort(codes, kind="stable")
        return cls(index_directions(reference, order), order, codes[order])

    def nearest(self, traces: Array, search: Search) -> tuple[Array, Array]:
        rows, distances = nearest_directions(self.part, traces, NEIGHBOURS, search)
        return self.order[rows], distances

    def usual_distances(self, reference: Array, seed: int, search: Search) -> Array:
        """Return, sorted, how far some reference traces lie from the rest of the reference.

        Each trace ignores its own group, or its article would make it look usual.
        """
        held_out = sample_rows(len(reference), _HELD_OUT, seed)
        groups = self.groups[held_out]
        skip = np.column_stack(
            [self.groups.searchsorted(groups, side) for side in ("left", "right")]
        )
        traces = reference[self.order[held_out]]
        distances = nearest_directions(self.part, traces, NEIGHBOURS, search, skip)[1]
        return np.sort(distances.mean(1, where=np.isfinite(distances)))
