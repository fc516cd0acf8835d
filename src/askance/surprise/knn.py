"""Surprise as the distance to the nearest reference traces."""

from collections.abc import Sequence

import numpy as np

from askance.arrays import Array, sample_rows, squared_norms
from askance.errors import check_count
from askance.scratch import gather
from askance.surprise.kernel import Points
from askance.surprise.scorer import Part, PartScorer
from askance.surprise.search import Search

NEIGHBOURS = 10


class KNN(PartScorer):
    """Mean Euclidean distance to the `k` nearest reference traces, all scaled to unit length.

    With fewer than `k` reference traces, the mean is over those. A trace of zeros stays zero.
    """

    _catalogue_name = "knn"

    def __init__(self, *, k: int = NEIGHBOURS) -> None:
        check_count("k", k)
        self.k = k

    def _fit(self, reference: Array, members: Sequence[Array | slice]) -> list[Part]:
        return [index_directions(gather(reference, rows)) for rows in members]

    def _score_part(self, part: Part, traces: Array, search: Search) -> Array:
        return np.asarray(nearest_directions(part, traces, self.k, search)[1].mean(axis=1))


def index_directions(reference: Array, order: Array | None = None) -> Part:
    """Ready `reference` for `nearest_directions`, with its rows in `order` if that is given."""
    # Any point amid the traces keeps float32 from cancelling, and a few rows find one.
    centre = _unit(reference[sample_rows(len(reference), 256, 0)]).mean(axis=0)
    count, width = reference.shape
    points = Points.build(
        count, width, lambda rows: _unit(reference[rows if order is None else order[rows]]) - centre
    )
    return {"centre": centre, **points.arrays()}


def nearest_directions(
    index: Part, traces: Array, k: int, search: Search, skip: Array | None = None
) -> tuple[Array, Array]:
    points = Points.of(index)
    return search.nearest(
        points, len(traces), lambda rows: _unit(traces[rows]) - index["centre"], k, skip
    )


def _unit(traces: Array) -> Array:
    unit = traces.astype(np.float64)
    lengths = np.sqrt(squared_norms(unit))
    unit /= np.where(lengths > 0, lengths, 1)[:, None]
    return unit
