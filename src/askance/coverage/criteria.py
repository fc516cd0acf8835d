"""Coverage criteria. Each is a finite set of conditions, which a test meets or does not."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from statistics import NormalDist
from string import ascii_lowercase
from typing import Protocol

import numpy as np

from askance.arrays import Array
from askance.coverage.observation import Observation

Values = Callable[[Observation], Array]


class Criterion(Protocol):
    def conditions(self) -> list[str]: ...

    def met(self, observation: Observation) -> Array:
        """Mark which conditions each test meets, as tests × conditions."""

    def losses(self, observation: Observation) -> Array:
        """Return, as tests × conditions, how far each is from being met; NaN if it cannot be."""


@dataclass(frozen=True)
class Ranges:
    """One condition per column (a step or a unit) and named range, met by a value inside it."""

    values: Values
    column: str
    columns: int
    ranges: dict[str, tuple[float, float]]
    closed: bool = False  # whether a value on an edge is inside

    def conditions(self) -> list[str]:
        return [
            f"{self.column} {n} {name}".strip() for name in self.ranges for n in range(self.columns)
        ]

    def met(self, observation: Observation) -> Array:
        losses = self.losses(observation)
        return losses <= 0 if self.closed else losses < 0

    def losses(self, observation: Observation) -> Array:
        values = self.values(observation).astype(np.float64)
        return np.hstack(
            [np.maximum(low - values, values - high) for low, high in self.ranges.values()]
        )


@dataclass(frozen=True)
class Words:
    """One condition per word of `length` symbols. A test's standardised values spell one word."""

    values: Values
    length: int
    symbols: int

    @property
    def _cuts(self) -> Array:
        return np.array([NormalDist().inv_cdf(j / self.symbols) for j in range(1, self.symbols)])

    def conditions(self) -> list[str]:
        return list(map("".join, product(ascii_lowercase[: self.symbols], repeat=self.length)))

    def met(self, observation: Observation) -> Array:
        values = self.values(observation)
        letters = np.searchsorted(self._cuts, values, side="right")
        words = (letters * self.symbols ** np.arange(self.length)[::-1]).sum(axis=1)
        met = np.zeros((len(values), self.symbols**self.length), bool)
        met[np.arange(len(values)), words] = ~np.isnan(values).any(axis=1)
        return met

    def losses(self, observation: Observation) -> Array:
        """Sum the distances from each value to the range of the symbol that is wanted."""
        values = self.values(observation)[:, :, None]
        edges = np.concatenate([[-np.inf], self._cuts, [np.inf]])
        distances = np.maximum(np.maximum(edges[:-1] - values, values - edges[1:]), 0)
        losses = np.zeros((len(values), 1))
        for place in range(self.length):
            losses = (losses[:, :, None] + distances[:, None, place]).reshape(len(values), -1)
        return losses


def in_window(values: Array, window: Sequence[int] | None, last: int | None = None) -> Array:
    """Keep the steps in `window`, ends included; else each row's `last` real steps, or all."""
    if window is not None:
        return values[:, window[0] : window[1] + 1]
    if last is None:
        return values
    ends = values.shape[1] - (~np.isnan(values))[:, ::-1].argmax(axis=1)
    padded = np.pad(values, ((0, 0), (last, 0)), constant_values=np.nan)
    return np.take_along_axis(padded, ends[:, None] + np.arange(last), axis=1)


def segment_means(values: Array, segments: int) -> Array:
    """Average each row's real steps over equal segments. A step on a border is shared."""
    real = ~np.isnan(values)
    counts = real.sum(axis=1, keepdims=True)
    packed = (
        values if real.all() else np.take_along_axis(values, np.argsort(~real, 1, kind="stable"), 1)
    )
    packed = np.pad(np.nan_to_num(packed).astype(np.float64), ((0, 0), (0, 1)))
    borders = counts * np.arange(segments + 1) / segments
    whole = borders.astype(int)
    before = np.take_along_axis(np.cumsum(packed, axis=1) - packed, whole, axis=1)
    totals = before + (borders - whole) * np.take_along_axis(packed, whole, axis=1)
    return np.asarray(np.diff(totals, axis=1) * segments / np.where(counts > 0, counts, np.nan))
