"""Clusters of traces, as a facet whose groups are named by their examples."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from askance.arrays import Array, row_blocks, sample_rows, squared_norms
from askance.facets.facet import FINE_PERCENTILES, Binned, Categories, Condition

_ROWS_PER_CLUSTER, _MOST_CLUSTERS, _FITTED_ROWS, _STEPS, _NAMING = 40, 30, 4000, 12, 2


@dataclass(frozen=True)
class Clusters(Categories):
    """`values` is each input's cluster, and `examples` has the rows nearest to each centre."""

    examples: Sequence[Sequence[int]] = ()

    def binned(self, least: int, percentiles: Sequence[float] = FINE_PERCENTILES) -> Binned:
        whole = super().binned(least)
        kept = sum(condition.relation == "is" for condition in whole.conditions)
        return whole._replace(conditions=whole.conditions[:kept], spans=whole.spans[:kept])

    def named(self, condition: Condition) -> Sequence[int]:
        return self.examples[condition.value]


def cluster_traces(traces: Array, seed: int) -> Clusters | None:
    """Cluster the traces by k-means on their directions from the mean; None if they are too few."""
    if (count := min(len(traces) // _ROWS_PER_CLUSTER, _MOST_CLUSTERS)) < 2:
        return None
    sample = traces[sample_rows(len(traces), _FITTED_ROWS, seed)]
    middle = sample.mean(axis=0, dtype=np.float64)
    points = _unit(sample - middle)
    centres = _spread_out(points, count, np.random.default_rng(seed))
    for _ in range(_STEPS):
        nearest = (points @ centres.T).argmax(axis=1)
        centres = _unit(np.eye(count, dtype=np.float32)[nearest].T @ points)
    parts = [(_unit(traces[rows] - middle) @ centres.T) for rows in row_blocks(traces)]
    clusters = np.concatenate([part.argmax(axis=1) for part in parts])
    closeness = np.concatenate([part.max(axis=1) for part in parts])
    examples: list[list[int]] = [[] for _ in range(count)]
    for cluster in Counter(clusters.tolist()):
        rows = np.flatnonzero(clusters == cluster)
        examples[cluster] = rows[np.argsort(-closeness[rows], kind="stable")[:_NAMING]].tolist()
    return Clusters("its trace", clusters.tolist(), examples)


def _spread_out(points: Array, count: int, generator: np.random.Generator) -> Array:
    """Pick first centres that lie far apart, as k-means++ does."""
    picks, gaps = [], np.full(len(points), 2.0)
    for _ in range(count):
        picks.append(generator.choice(len(points), p=gaps / gaps.sum()))
        gaps = np.clip(1 - points @ points[picks[-1]], 1e-9, gaps)
    return points[picks]


def _unit(rows: Array) -> Array:
    lengths = np.sqrt(squared_norms(rows))
    return np.asarray(rows / np.where(lengths > 0, lengths, 1)[:, None], np.float32)
