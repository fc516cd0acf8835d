"""The distance kernel's float32 passes over only the part of the reference near each query.

k-means cuts the points into cells, and a query visits those with the nearest centres.
Within a cell the work is one matrix product for all the queries that visit it.
"""

import threading
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from askance.arrays import Array, blocks, sample_rows, squared_norms
from askance.surprise.kernel import Passes, Points, keep_closest, left_factor, tile_log_sums
from askance.threads import even_blocks, in_parallel

# Below this many points, or queries, the index costs more than it saves.
LEAST_POINTS, LEAST_QUERIES = 5000, 500
_VISITED, _TRAINING_PER_CELL, _ROUNDS = 6, 40, 6
# Finer cells leave less to search, until their products are too small to be quick.
_POINTS_PER_CELL, _LEAST_CELLS, _MOST_CELLS = 300, 128, 256
_FAR_SAMPLE = 512
_QUERIES_AT_ONCE, _TILE_POINTS = 8192, 2048


def _spherical_means(sample: Array, count: int) -> Array:
    """Return unit centres by k-means on directions.

    By distance, in many dimensions, one cell near the origin would take most points. faiss would
    do this too, but its OpenMP runtime crashes beside PyTorch's on macOS.
    """
    generator, centres = np.random.default_rng(0), np.zeros((count, sample.shape[1]), np.float32)
    for _ in range(_ROUNDS + 1):
        if centres.any():
            members = np.arange(count)[:, None] == (sample @ centres.T).argmax(axis=1)
            centres = members.astype(np.float32) @ sample
        empty = ~centres.any(axis=1)
        centres[empty] = sample[generator.choice(len(sample), empty.sum(), replace=False)]
        centres /= np.maximum(np.linalg.norm(centres, axis=1, keepdims=True), 1e-30)
    return centres


def _cut_into_cells(points: Points) -> tuple[Array, Array]:
    """Return the centres, as columns, and each point's cell."""
    count = min(max(len(points) // _POINTS_PER_CELL, _LEAST_CELLS), _MOST_CELLS)
    sample = sample_rows(len(points), count * _TRAINING_PER_CELL, 0)
    centres = _spherical_means(points.high[sample, :-1], count).T

    def assign(rows: slice) -> Array:
        return np.asarray((points.high[rows, :-1] @ centres).argmax(axis=1), np.int16)

    return centres, np.concatenate(in_parallel(assign, blocks(len(points), _TILE_POINTS)))


@dataclass(frozen=True)
class _Cells:
    centres: Array
    of_point: Array
    members: list[Array]

    @classmethod
    def of(cls, points: Points) -> "_Cells":
        """Return the points' cells, which are built once and then kept, and saved, with them."""
        rows = f"{points.first}:{points.first + len(points)}"
        keys = f"centres {rows}", f"cells {rows}"
        if keys[1] not in points.home:
            points.home.update(zip(keys, _cut_into_cells(points), strict=True))
        centres, of_point = (points.home[key] for key in keys)
        ends = np.cumsum(np.bincount(of_point, minlength=centres.shape[1]))[:-1]
        return cls(centres, of_point, np.split(np.argsort(of_point, kind="stable"), ends))

    def visits(self, left: Array, skip: Array | None = None) -> Array:
        """Mark the cells that each query visits. None has only points that are skipped."""
        farness = -(left[:, :-1] @ self.centres)
        if skip is not None:
            for cell, members in enumerate(self.members):
                if len(members):
                    farness[(skip[:, 0] <= members[0]) & (members[-1] < skip[:, 1]), cell] = np.inf
        visits = np.zeros(farness.shape, bool)
        np.put_along_axis(visits, farness.argpartition(_VISITED)[:, :_VISITED], True, axis=1)
        return visits

    def tiles(self, points: Points, left: Array, visits: Array) -> Iterator[tuple[Array, ...]]:
        """Yield each tile of closeness, after the rows of its queries and of its points."""
        for members, visited in zip(self.members, visits.T, strict=True):
            if len(visitors := np.flatnonzero(visited)):
                own = left[visitors]
                for part in blocks(len(members), _TILE_POINTS):
                    yield visitors, members[part], own @ points.high[members[part]].T


class Approximate(Passes):
    # Redoing even one query reads every point, which is not worth it for a slight rounding error.
    density_tolerance = 0.05

    def __init__(self) -> None:
        self._built: dict[tuple[int, int], tuple[Points, _Cells]] = {}
        self._building = threading.Lock()

    def cut(self, count: int) -> list[slice]:
        return even_blocks(count, LEAST_QUERIES, _QUERIES_AT_ONCE)

    def prepare(self, points: Points) -> _Cells:
        with self._building:
            if points.address not in self._built:
                self._built[points.address] = points, _Cells.of(points)
            return self._built[points.address][1]

    def log_sums(self, points: Points, queries: Array) -> tuple[Array, Array]:
        """Sum near cells in full, and let a random sample of the points stand for the rest."""
        cells, left = self.prepare(points), left_factor(queries)
        visits, sample = cells.visits(left), sample_rows(len(points), _FAR_SAMPLE, 1)
        far = left @ points.high[sample].T
        peak, closest = far.max(axis=1), sample[far.argmax(axis=1)]
        far[visits[:, cells.of_point[sample]]] = -np.inf
        sums = tile_log_sums(far, peak) + np.log(len(points) / len(sample))
        for rows, members, tile in cells.tiles(points, left, visits):
            columns = tile.argmax(axis=1)
            highest = tile[np.arange(len(tile)), columns]
            closest[rows] = np.where(highest > peak[rows], members[columns], closest[rows])
            peak[rows] = np.maximum(peak[rows], highest)
            sums[rows] = np.logaddexp(sums[rows], tile_log_sums(tile, highest))
        return sums - 0.5 * squared_norms(queries), closest

    def closest(
        self, points: Points, queries: Array, keep: int, skip: Array | None
    ) -> tuple[Array, Array]:
        cells, left = self.prepare(points), left_factor(queries)
        kept, closeness = np.zeros((len(left), keep), np.intp), np.full((len(left), keep), -np.inf)
        for rows, members, tile in cells.tiles(points, left, cells.visits(left, skip)):
            if skip is not None:
                tile[(skip[rows, :1] <= members) & (members < skip[rows, 1:])] = -np.inf
            own = kept[rows], closeness[rows]
            keep_closest(tile, members, *own)
            kept[rows], closeness[rows] = own
        if len(short := np.flatnonzero(np.isinf(closeness).any(axis=1))):
            skipped = None if skip is None else skip[short]
            kept[short], closeness[short] = super().closest(points, queries[short], keep, skipped)
        return kept, closeness
