"""Images and series: a true L∞ or L2 ball around each original, within the data's valid range."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.errors import AskanceError
from askance.fuzzing.space import Shrinker

NORMS = ("linf", "l2")
_HALVINGS = 6
_ROUNDING_ROOM = 2e-5


def feature_deviations(inputs: Array, real: Array | None) -> Array:
    """Return each feature's standard deviation over all real steps; 1 for a constant one."""
    steps = inputs.reshape(-1, *inputs.shape[2:]) if real is None else inputs[real]
    deviations = steps.std(axis=0, dtype=np.float64)
    return np.where(deviations > 0, deviations, 1)


@dataclass
class Ball:
    """The arrays within a radius of each original.

    `unit` is what a distance of 1 means: a number, or one per feature.
    """

    originals: Array
    lengths: Array | None
    radius: float
    norm: str
    bounds: tuple[float, float]
    unit: Array
    is_series: bool
    real: Array | None = None  # originals × steps, False on padding

    @cached_property
    def _floats(self) -> Any:
        return np.float64 if self.originals.dtype == np.float64 else np.float32

    @cached_property
    def _strengths(self) -> Array:
        """In a series each feature is disturbed in proportion to its own spread."""
        if not self.is_series:
            return np.ones((), self._floats)
        spreads = feature_deviations(self.originals, self.real) / self.unit
        return np.asarray(spreads / spreads.max(), self._floats)

    def part(self, rows: slice) -> "Ball":
        lengths, real = (None if v is None else v[rows] for v in (self.lengths, self.real))
        part = replace(self, originals=self.originals[rows], lengths=lengths, real=real)
        part._strengths = self._strengths
        return part

    def mutate(self, owners: Array, parents: Array, generator: np.random.Generator) -> Array:
        """Add noise; and to a series also drift, spikes and stuck sensors."""
        count = len(owners)
        reach = self.radius / (np.sqrt(parents[0].size) if self.norm == "l2" else 1)
        # At a radius of 0.05 this is testRNN's later variance, from 0.005 to 0.02.
        sizes = reach * np.sqrt(generator.uniform(2, 8, count))
        moves = generator.standard_normal(parents.shape, self._floats)
        moves *= self._per_row(sizes.astype(self._floats))
        moves *= (self._strengths * self.unit).astype(self._floats)
        if self.is_series:
            for row in np.flatnonzero(generator.random(count) < 0.75):
                steps = slice(None) if self.real is None else self.real[owners[row]]
                moves[row, steps] = self._fault(parents[row, steps], generator)
        # A quarter stay nearer, so that the report can show how failures grow with the radius.
        near = np.flatnonzero(generator.random(count) < 0.25)
        shares = self._per_row(generator.random(len(near)))
        moves[near] = self._within(moves[near] / self.unit, self.radius) * self.unit * shares
        moves += parents
        return moves

    def _fault(self, series: Array, generator: np.random.Generator) -> Array:
        values, steps = series.reshape(len(series), -1).astype(float), len(series)
        move, feature = np.zeros_like(values), generator.integers(values.shape[1])
        size = np.broadcast_to(self.radius * self._strengths * self.unit, series.shape[1:]).ravel()[
            feature
        ]
        start, sign = generator.integers(steps), generator.choice([-1, 1])
        match generator.choice(["drift", "spike", "stuck"]):
            case "drift":
                move[start:, feature] = sign * size * np.linspace(0, 1, steps - start + 1)[1:]
            case "spike":
                move[start, feature] = sign * size
            case "stuck":  # only for as long as the true value stays within the radius
                held = values[start, feature] - values[start:, feature]
                gaps = np.abs(held) if self.norm == "linf" else np.sqrt(np.cumsum(held**2))
                limit = self.radius * np.broadcast_to(self.unit, series.shape[1:]).ravel()[feature]
                move[start:, feature] = held * np.logical_and.accumulate(gaps <= limit)
        return move.reshape(series.shape)

    def step(self, owners: Array, inputs: Array, directions: Array, size: Any) -> Array:
        """Make the steepest move of that length along `directions`, unrounded, inside the ball."""
        slopes = self._without_padding(owners, directions * self.unit)
        if self.norm == "l2":  # pushing against the edge of the range would waste length
            slopes *= np.where(slopes > 0, inputs < self.bounds[1], inputs > self.bounds[0])
            moves = slopes / self._per_row(np.maximum(self._norms(slopes), 1e-300))
        else:
            moves = np.sign(slopes)
        return self._project(owners, inputs + moves * self.unit * size)

    def admit(self, owners: Array, inputs: Any) -> tuple[Array, Array]:
        originals = self.originals[owners]
        shapes = (
            {inputs.shape[1:]} if isinstance(inputs, np.ndarray) else set(map(np.shape, inputs))
        )
        if odd := shapes - {originals.shape[1:]}:
            raise AskanceError(
                f"The mutator returned shape {odd.pop()} for an input of shape "
                f"{originals.shape[1:]}; keep the shape."
            )
        placed = self._project(owners, np.asarray(inputs))
        if originals.dtype.kind != "f":  # towards the original, so as to stay within the ball
            placed = originals + np.trunc((placed - originals) * (1 + 1e-4))
        placed = placed.astype(originals.dtype, copy=False)
        distances = self._norms(np.subtract(placed, originals, dtype=np.float64) / self.unit)
        for _ in range(3 * (placed.dtype.kind == "f")):  # rounding may have carried some outside
            if len(rows := np.flatnonzero(distances > self.radius)):
                placed[rows] = np.nextafter(placed[rows], originals[rows])
                moves = np.subtract(placed[rows], originals[rows], dtype=np.float64)
                distances[rows] = self._norms(moves / self.unit)
        return placed, np.where(distances <= self.radius, distances, np.inf)

    def shrink(self, owner: int, failure: Any) -> Shrinker:
        """Bisect the line from the original to the failure."""
        original = self.originals[owner].astype(self._floats)
        passes, fails = 0.0, 1.0
        for _ in range(_HALVINGS):
            middle = (passes + fails) / 2
            failed = yield original + middle * (failure - original)
            passes, fails = (passes, middle) if failed else (middle, fails)

    def _project(self, owners: Array, inputs: Array) -> Array:
        originals = self.originals[owners].astype(self._floats, copy=False)
        unit = self.unit.astype(self._floats)
        moves = self._without_padding(owners, np.subtract(inputs, originals, dtype=self._floats))
        moves = self._within(moves / unit, self.radius * (1 - _ROUNDING_ROOM)) * unit
        placed = np.clip(originals + moves, *self._safe_bounds)
        if self.real is not None:  # padding may lie outside the range, and stays as it is
            placed = np.where(self._real(owners), placed, originals)
        return np.asarray(placed)

    @cached_property
    def _safe_bounds(self) -> tuple[Any, Any]:
        low, high = (self._floats(bound) for bound in self.bounds)
        low = low if float(low) >= self.bounds[0] else np.nextafter(low, high)
        return low, high if float(high) <= self.bounds[1] else np.nextafter(high, low)

    def _within(self, moves: Array, radius: float) -> Array:
        if self.norm == "linf":
            return np.asarray(np.clip(moves, -radius, radius))
        shares = radius / np.maximum(self._norms(moves), radius)
        return np.asarray(moves * self._per_row(shares.astype(moves.dtype)))

    def _norms(self, moves: Array) -> Array:
        flat = moves.reshape(len(moves), self.originals[0].size)
        if self.norm == "linf":
            return np.asarray(np.abs(flat).max(axis=1))
        return np.asarray(np.sqrt(np.einsum("ij,ij->i", flat, flat, dtype=np.float64)))

    def _real(self, owners: Array) -> Array:
        assert self.real is not None
        real = self.real[owners]
        return np.asarray(real.reshape(real.shape + (1,) * (self.originals.ndim - 2)))

    def _without_padding(self, owners: Array, moves: Array) -> Array:
        return moves if self.real is None else moves * self._real(owners)

    def _per_row(self, values: Array) -> Array:
        return values.reshape(len(values), *(1,) * (self.originals.ndim - 1))
