"""The blocked distance kernel under every score that compares a query with each reference trace.

−½‖q−r‖² = (q·r − ½‖r‖²) − ½‖q‖². The bracket, called closeness here, is one float32 matrix
product per tile. Float32 is twice as fast but can cancel badly, so each query's rounding error
is estimated afterwards, and the few that it could have misled are done again in float64.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from askance.arrays import Array, Arrays, blocks, row_blocks, squared_norms
from askance.scratch import scratch
from askance.threads import even_blocks, in_parallel

# Maps a slice of rows to their float64 coordinates, so that no whole copy is ever made.
Coordinates = Callable[[slice], Array]

_TILE_QUERIES = 1536
_TILE_POINTS = 2048
_LEAST_QUERIES_PER_CORE = 48
_ROUNDING = 2.0**-24
# Beyond this, float32 products could overflow; such queries end up in float64.
_LARGEST_COORDINATE = 1e15
# Terms this far below the largest add nothing, and their exponentials would be slow subnormals.
_NEGLIGIBLE_EXPONENT = -80.0


@dataclass(frozen=True)
class Points:
    """Float64 points near the origin, kept as two float32 halves.

    Attributes:
        high: It has one more column, −½‖r‖², and goes into the matrix product as it is.
        home: The fitted arrays that hold these, where an index of them is kept too.
        first: The row there at which these begin.
    """

    high: Array
    low: Array
    home: Arrays = field(default_factory=dict)
    first: int = 0

    @classmethod
    def of(cls, fitted: Arrays) -> "Points":
        return cls(fitted["high"], fitted["low"], fitted)

    def arrays(self) -> Arrays:
        return {"high": self.high, "low": self.low}

    @classmethod
    def build(cls, count: int, width: int, coordinates: Coordinates) -> "Points":
        points = cls(scratch((count, width + 1), np.float32), scratch((count, width), np.float32))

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
        return Points(self.high[rows], self.low[rows], self.home, self.first + rows.start)

    @property
    def address(self) -> tuple[int, int]:
        """The same for any two views of the same points, while one of them is kept alive."""
        return self.high.ctypes.data, len(self)

    def exact(self, rows: Array | slice) -> Array:
        return np.asarray(np.add(self.high[rows][..., :-1], self.low[rows], dtype=np.float64))


class Passes:
    """The float32 passes over all points, which take nearly all the time. These use NumPy."""

    # A quarter of the 1e-3 that LSA promises, as the estimate is one standard deviation.
    density_tolerance = 2.5e-4

    def log_sums(self, points: Points, queries: Array) -> tuple[Array, Array]:
        """Return each query's log kernel sum, and its closest point."""
        return _log_sums(points, queries, np.float32)

    def closest(
        self, points: Points, queries: Array, keep: int, skip: Array | None
    ) -> tuple[Array, Array]:
        """Return the `keep` closest points of each query, in no order, and their closeness."""
        return _closest(points, queries, keep, skip, np.float32)

    def cut(self, count: int) -> list[slice]:
        return even_blocks(count, _LEAST_QUERIES_PER_CORE, _TILE_QUERIES)


ON_CPU = Passes()


def log_kernel_sums(
    points: Points, count: int, coordinates: Coordinates, passes: Passes = ON_CPU
) -> Array:
    """Return log Σ_r exp(−½‖q−r‖²) for each of `count` queries, to within 1e-3."""
    sums = np.empty(count)

    def estimate(rows: slice) -> Array:
        queries = coordinates(rows)
        sums[rows], closest = passes.log_sums(points, queries)
        # Every addition rounds in proportion to the running total; the closest point weighs most.
        totals = np.cumsum(queries * points.high[closest, :-1], axis=1)
        error = _ROUNDING * (0.5 * np.sqrt(squared_norms(totals)) - points.high[closest, -1])
        return np.flatnonzero(error > passes.density_tolerance) + int(rows.start)

    def redo(rows: Array) -> None:
        sums[rows] = _log_sums(points, _gather(coordinates, rows), np.float64)[0]

    _estimate_then_redo(passes.cut(count), estimate, redo)
    return sums


def nearest(
    points: Points,
    count: int,
    coordinates: Coordinates,
    k: int,
    skip: Array | None = None,
    passes: Passes = ON_CPU,
) -> tuple[Array, Array]:
    """Return the rows of each query's `k` nearest points, in order, and their exact distances.

    `skip` gives each query a (start, stop) range of rows to ignore. Where fewer than `k` points
    are left, the rest have infinite distance.
    """
    k = min(k, len(points))
    found, distances = np.empty((count, k), np.intp), np.empty((count, k))

    def search(rows: slice | Array, queries: Array, closest: Callable[..., Any]) -> Array:
        # Spare candidates show whether rounding could have kept a nearer point out.
        skipped = None if skip is None else skip[rows]
        candidates, closeness = closest(points, queries, k + 2 + k // 5, skipped)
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
        passes.cut(count),
        lambda rows: rows.start + search(rows, coordinates(rows), passes.closest),
        lambda rows: search(
            rows, _gather(coordinates, rows), partial(_closest, precision=np.float64)
        ),
    )
    return found, distances


def _estimate_then_redo(
    parts: list[slice], estimate: Callable[[slice], Array], redo: Callable[[Array], object]
) -> None:
    doubtful = np.concatenate([np.empty(0, np.intp), *in_parallel(estimate, parts)])
    if len(doubtful):
        in_parallel(redo, (doubtful[part] for part in ON_CPU.cut(len(doubtful))))


def _gather(coordinates: Coordinates, rows: Array) -> Array:
    runs = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)
    return np.concatenate([coordinates(slice(run[0], run[-1] + 1)) for run in runs])


def left_factor(queries: Array, precision: Any = np.float32) -> Array:
    """Add a column of ones to queries, which `Points.high` is then multiplied with."""
    left = np.ones((len(queries), queries.shape[1] + 1), precision)
    limit = _LARGEST_COORDINATE if precision is np.float32 else np.inf
    np.clip(queries, -limit, limit, out=left[:, :-1], casting="same_kind")
    return left


def _tiles(points: Points, queries: Array, precision: Any) -> Iterator[tuple[int, Array]]:
    """Yield tiles of closeness, queries × points, with their first rows. Callers may spoil them."""
    left = left_factor(queries, precision)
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
        sums = np.logaddexp(sums, tile_log_sums(tile, highest))
    if precision is np.float64:  # take the largest term from the differences, where none cancels
        return sums - peak - 0.5 * squared_norms(queries - points.exact(closest)), closest
    return sums - 0.5 * squared_norms(queries), closest


def _closest(
    points: Points, queries: Array, keep: int, skip: Array | None, precision: Any
) -> tuple[Array, Array]:
    kept = np.zeros((len(queries), keep), np.intp)
    closeness = np.full((len(queries), keep), -np.inf)
    runs = [] if skip is None else _equal_runs(skip)
    for first, tile in _tiles(points, queries, precision):
        for rows, start, stop in runs:
            if start < first + tile.shape[1] and stop > first:
                tile[rows, max(start - first, 0) : stop - first] = -np.inf
        keep_closest(tile, np.arange(first, first + tile.shape[1]), kept, closeness)
    return kept, closeness


def tile_log_sums(tile: Array, highest: Array) -> Array:
    """Return log Σ exp of each row, given its maximum. This spoils the tile."""
    totals = np.empty(len(tile))
    for rows in blocks(len(tile), 64):  # four passes, while these rows are in the cache
        part = tile[rows]
        part -= highest[rows, None]
        np.exp(np.clip(part, _NEGLIGIBLE_EXPONENT, 0, out=part), out=part)
        totals[rows] = np.einsum("ij->i", part)
    return np.asarray(highest + np.log(totals))


def keep_closest(tile: Array, point_rows: Array, kept: Array, closeness: Array) -> None:
    """Let the tile's points displace farther ones in `kept` and `closeness`. It spoils the tile."""
    # Few queries gain from any one tile, so peeling off maxima beats a partial sort.
    gaining = np.arange(len(tile))
    while len(gaining):
        is_most = 2 * len(gaining) > len(tile)  # then a copy of their rows costs more
        columns = tile.argmax(axis=1)[gaining] if is_most else tile[gaining].argmax(axis=1)
        worst = closeness[gaining].argmin(axis=1)
        gains = tile[gaining, columns] > closeness[gaining, worst]
        gaining, columns, worst = gaining[gains], columns[gains], worst[gains]
        kept[gaining, worst] = point_rows[columns]
        closeness[gaining, worst] = tile[gaining, columns]
        tile[gaining, columns] = -np.inf


def _equal_runs(ranges: Array) -> list[tuple[slice, int, int]]:
    changes = np.flatnonzero((ranges[1:] != ranges[:-1]).any(axis=1)) + 1
    edges = [0, *changes.tolist(), len(ranges)]
    return [(slice(a, b), int(ranges[a, 0]), int(ranges[a, 1])) for a, b in pairwise(edges)]
