"""The blocked distance kernel under every score that compares a query with each reference trace.

−½‖q−r‖² = (q·r − ½‖r‖²) − ½‖q‖². The bracket, called closeness here, is one float32 matrix
product per tile. Float32 is twice as fast but can cancel badly, so each query's rounding error
is estimated afterwards, and the few that it could have misled are done again in float64.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from askance.arrays import Array, blocks, row_blocks, squared_norms
from askance.threads import even_blocks, in_parallel

# Maps a slice of rows to their float64 coordinates, so that no whole copy is ever made.
Coordinates = Callable[[slice], Array]

_TILE_QUERIES = 1536
_TILE_POINTS = 2048
_LEAST_QUERIES_PER_CORE = 48
_ROUNDING = 2.0**-24
# A quarter of the 1e-3 that LSA promises, as the estimate is one standard deviation.
_DENSITY_TOLERANCE = 2.5e-4
# Beyond this, float32 products could overflow; such queries end up in float64.
_LARGEST_COORDINATE = 1e15
# Terms this far below the largest add nothing, and their exponentials would be slow subnormals.
_NEGLIGIBLE_EXPONENT = -80.0


@dataclass(frozen=True)
class Points:
    """Float64 points near the origin, kept as two float32 halves.

    `high` has one more column, −½‖r‖², and goes into the matrix product as it is.
    """

    high: Array
    low: Array

    @classmethod
    def build(cls, count: int, width: int, coordinates: Coordinates) -> "Points":
        points = cls(np.empty((count, width + 1), np.float32), np.empty((count, width), np.float32))

        def fill(rows: slice) -> None:
            exact = coordinates(rows)
            points.high[rows, :-1] = exact
            points.high[rows, -1] = -0.5 * squared_norms(exact)
            np.subtract(exact, points.high[rows, :-1], out=points.low[rows], casting="same_kind")

        in_parallel(fill, blocks(count, 1024))
        return points

    def __len__(self) -> int:
        return len(self.low)

    def __getitem__(self, rows: slice) -> "Points":
        return Points(self.high[rows], self.low[rows])

    def exact(self, rows: Array | slice) -> Array:
        return np.asarray(np.add(self.high[rows][..., :-1], self.low[rows], dtype=np.float64))


def log_kernel_sums(points: Points, count: int, coordinates: Coordinates) -> Array:
    """log Σ_r exp(−½‖q−r‖²) for each of `count` queries, to within 1e-3."""
    sums = np.empty(count)

    def estimate(rows: slice) -> Array:
        queries = coordinates(rows)
        sums[rows], closest = _log_sums(points, queries, np.float32)
        # Every addition rounds in proportion to the running total; the closest point weighs most.
        totals = np.cumsum(queries * points.high[closest, :-1], axis=1)
        error = _ROUNDING * (0.5 * np.sqrt(squared_norms(totals)) - points.high[closest, -1])
        return np.flatnonzero(error > _DENSITY_TOLERANCE) + int(rows.start)

    def redo(rows: Array) -> None:
        sums[rows] = _log_sums(points, _gather(coordinates, rows), np.float64)[0]

    _estimate_then_redo(count, estimate, redo)
    return sums


def nearest(
    points: Points, count: int, coordinates: Coordinates, k: int, skip: Array | None = None
) -> tuple[Array, Array]:
    """The rows of each query's `k` nearest points, nearest first, and their exact distances.

    `skip` gives each query a (start, stop) range of rows to ignore. Where fewer than `k` points
    are left, the rest have infinite distance.
    """
    k = min(k, len(points))
    found, distances = np.empty((count, k), np.intp), np.empty((count, k))

    def search(rows: slice | Array, queries: Array, precision: Any) -> Array:
        # Spare candidates show whether rounding could have kept a nearer point out.
        skipped = None if skip is None else skip[rows]
        candidates, closeness = _closest(points, queries, k + 2 + k // 5, skipped, precision)
        squares = np.empty(candidates.shape)
        for part in row_blocks(np.broadcast_to(0, (*candidates.shape, 8 * queries.shape[1]))):
            squares[part] = squared_norms(points.exact(candidates[part]) - queries[part, None])
        squares[np.isinf(closeness)] = np.inf
        order = np.lexsort((candidates, squares))[:, :k]
        found[rows] = np.take_along_axis(candidates, order, axis=1)
        distances[rows] = np.sqrt(np.take_along_axis(squares, order, axis=1))
        own, farthest = squared_norms(queries), distances[rows][:, -1]
        error = _ROUNDING * (4 + np.sqrt(queries.shape[1])) * (np.sqrt(own) + farthest) ** 2
        left_out = own - 2 * closeness.min(axis=1)
        return np.flatnonzero(np.isfinite(left_out) & (farthest**2 + error > left_out))

    _estimate_then_redo(
        count,
        lambda rows: rows.start + search(rows, coordinates(rows), np.float32),
        lambda rows: search(rows, _gather(coordinates, rows), np.float64),
    )
    return found, distances


def _estimate_then_redo(
    count: int, estimate: Callable[[slice], Array], redo: Callable[[Array], object]
) -> None:
    def cut(count: int) -> list[slice]:
        return even_blocks(count, _LEAST_QUERIES_PER_CORE, _TILE_QUERIES)

    doubtful = np.concatenate([np.empty(0, np.intp), *in_parallel(estimate, cut(count))])
    if len(doubtful):
        in_parallel(redo, (doubtful[part] for part in cut(len(doubtful))))


def _gather(coordinates: Coordinates, rows: Array) -> Array:
    runs = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)
    return np.concatenate([coordinates(slice(run[0], run[-1] + 1)) for run in runs])


def _tiles(points: Points, queries: Array, precision: Any) -> Iterator[tuple[int, Array]]:
    """Closeness, queries × points, with each tile's first row. The caller may spoil the tile."""
    left = np.ones((len(queries), queries.shape[1] + 1), precision)
    limit = _LARGEST_COORDINATE if precision is np.float32 else np.inf
    np.clip(queries, -limit, limit, out=left[:, :-1], casting="same_kind")
    buffer = np.empty(len(queries) * min(_TILE_POINTS, len(points)), precision)
    for rows in blocks(len(points), _TILE_POINTS):
        right = points.high[rows]
        if precision is np.float64:
            exact = points.exact(rows)
            right = np.column_stack([exact, -0.5 * squared_norms(exact)])
        tile = buffer[: len(left) * len(right)].reshape(len(left), len(right))
        yield rows.start, np.matmul(left, right.T, out=tile)


def _log_sums(points: Points, queries: Array, precision: Any) -> tuple[Array, Array]:
    everyone = np.arange(len(queries))
    peak, closest = np.full(len(queries), -np.inf), np.zeros(len(queries), np.intp)
    sums = np.full(len(queries), -np.inf)
    for first, tile in _tiles(points, queries, precision):
        columns = tile.argmax(axis=1)
        highest = tile[everyone, columns]
        closest = np.where(highest > peak, first + columns, closest)
        peak = np.maximum(peak, highest)
        for rows in blocks(len(tile), 64):  # four passes, while these rows are in the cache
            part = tile[rows]
            part -= highest[rows, None]
            np.exp(np.clip(part, _NEGLIGIBLE_EXPONENT, 0, out=part), out=part)
            sums[rows] = np.logaddexp(
                sums[rows], highest[rows] + np.log(np.einsum("ij->i", part), dtype=np.float64)
            )
    if precision is np.float64:  # take the largest term from the differences, where none cancels
        return sums - peak - 0.5 * squared_norms(queries - points.exact(closest)), closest
    return sums - 0.5 * squared_norms(queries), closest


def _closest(
    points: Points, queries: Array, keep: int, skip: Array | None, precision: Any
) -> tuple[Array, Array]:
    """The `keep` closest points of each query, in no order, and their closeness."""
    kept = np.zeros((len(queries), keep), np.intp)
    closeness = np.full((len(queries), keep), -np.inf)
    runs = [] if skip is None else _equal_runs(skip)
    for first, tile in _tiles(points, queries, precision):
        for rows, start, stop in runs:
            if start < first + tile.shape[1] and stop > first:
                tile[rows, max(start - first, 0) : stop - first] = -np.inf
        # Few queries gain from any one tile, so peeling off maxima beats a partial sort.
        gaining = np.arange(len(queries))
        while len(gaining):
            is_most = 2 * len(gaining) > len(tile)  # then a copy of their rows costs more
            columns = tile.argmax(axis=1)[gaining] if is_most else tile[gaining].argmax(axis=1)
            worst = closeness[gaining].argmin(axis=1)
            gains = tile[gaining, columns] > closeness[gaining, worst]
            gaining, columns, worst = gaining[gains], columns[gains], worst[gains]
            kept[gaining, worst] = first + columns
            closeness[gaining, worst] = tile[gaining, columns]
            tile[gaining, columns] = -np.inf
    return kept, closeness


def _equal_runs(ranges: Array) -> list[tuple[slice, int, int]]:
    changes = np.flatnonzero((ranges[1:] != ranges[:-1]).any(axis=1)) + 1
    edges = [0, *changes.tolist(), len(ranges)]
    return [(slice(a, b), int(ranges[a, 0]), int(ranges[a, 1])) for a, b in pairwise(edges)]
