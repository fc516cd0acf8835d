"""Distance-based surprise adequacy."""

from collections.abc import Sequence

import numpy as np

from askance.arrays import Array, row_blocks, sample_rows
from askance.errors import AskanceError
from askance.scratch import gather
from askance.surprise.kernel import Coordinates, Points
from askance.surprise.scorer import Groups, Part, Scorer
from askance.surprise.search import Search
from askance.threads import in_parallel

# Where two classes hold the same trace, ‖a−b‖ is zero; it is raised to this share of the spread.
_LEAST_GAP = 1e-12


class DSA(Scorer):
    """‖x−a‖ / ‖a−b‖.

    a is the reference trace of x's predicted class nearest to x, and b the trace of any other
    class nearest to a. It needs at least two classes.
    """

    _catalogue_name = "dsa"

    def _fit(self, reference: Array, members: Sequence[Array | slice]) -> list[Part]:
        if len(members) < 2:
            raise AskanceError(
                "DSA compares classes, so it needs each trace's predicted class, and at least two "
                "of them; pass the classes, or use LSA, MDSA or KNN."
            )
        by_class = [np.arange(len(reference))[rows] for rows in members]
        order = np.concatenate(by_class)
        sample = reference[sample_rows(len(reference), 256, 0)].astype(np.float64)
        centre = sample.mean(axis=0)
        spread = np.abs(sample - centre).max() or _spread(reference, centre) or 1.0
        part = {"centre": centre, "spread": np.array(spread)}
        count, width = reference.shape
        points = Points.build(count, width, lambda rows: _place(part, reference[order[rows]]))
        return [{**part, **points.arrays(), "edges": np.cumsum([0, *map(len, by_class)])}]

    def _score(self, traces: Array, groups: Groups, search: Search) -> Array:
        anchors, distances = self._nearest_of_own_class(traces, groups, search)
        (part,), (distinct, anchor_of) = self.parts_, np.unique(anchors, return_inverse=True)
        points = Points.of(part)
        gaps = self._gaps(distinct, lambda rows: points.exact(distinct[rows]), search)
        return np.asarray(distances / gaps[anchor_of])

    def _nearest_of_own_class(
        self, traces: Array, groups: Groups, search: Search
    ) -> tuple[Array, Array]:
        (part,) = self.parts_
        points, edges = Points.of(part), part["edges"]
        anchors, distances = np.empty(len(traces), np.intp), np.empty(len(traces))

        def find_anchors(group: tuple[int, Array | slice]) -> None:
            number, rows = group
            own, queries = points[edges[number] : edges[number + 1]], gather(traces, rows)
            found, lengths = search.nearest(
                own, len(queries), lambda r: _place(part, queries[r]), 1
            )
            anchors[rows], distances[rows] = edges[number] + found[:, 0], lengths[:, 0]

        in_parallel(find_anchors, groups)
        return anchors, distances

    def _gaps(self, anchors: Array, queries: Coordinates, search: Search) -> Array:
        """Return each query's distance to the nearest trace outside its anchor's class."""
        (part,) = self.parts_
        points, edges = Points.of(part), part["edges"]
        classes = np.searchsorted(edges, anchors, side="right")
        own_class = np.column_stack([edges[classes - 1], edges[classes]])
        gaps = search.nearest(points, len(anchors), queries, 1, own_class)[1]
        return np.asarray(np.maximum(gaps[:, 0], _LEAST_GAP))


class Distrust(DSA):
    """‖x−a‖ / ‖x−c‖, with c the trace of any other class nearest to x itself.

    It is the inverse of the trust score of Jiang et al. (2018).
    """

    def _score(self, traces: Array, groups: Groups, search: Search) -> Array:
        anchors, distances = self._nearest_of_own_class(traces, groups, search)
        order, part = np.argsort(anchors), self.parts_[0]  # a class's rows are skipped together
        distances[order] /= self._gaps(
            anchors[order], lambda r: _place(part, traces[order[r]]), search
        )
        return distances


def _spread(reference: Array, centre: Array) -> float:
    return max(float(np.abs(reference[rows] - centre).max()) for rows in row_blocks(reference))


def _place(part: Part, traces: Array) -> Array:
    placed = traces - part["centre"]
    placed *= 1 / part["spread"]
    return np.asarray(placed)
