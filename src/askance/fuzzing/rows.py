"""Rows of a table, changed a few cells at a time. A row travels as the JSON of its cells."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, Protocol

import numpy as np

from askance.arrays import Array
from askance.fuzzing.space import Shrinker

Row = dict[str, Any]
_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+")
_EPOCH = datetime(1970, 1, 1)
_SECOND_CELL_CHANCE, _HALVINGS, _ROUNDING = 0.3, 5, 1e-9


class Rule(Protocol):
    """How one column's cells may change. A gap never does."""

    def cost(self, original: Any, cell: Any) -> float:
        """Return the distance between two cells; infinity if `cell` is not valid."""

    def moved(self, original: Any, room: float, generator: np.random.Generator) -> Any:
        """Return a valid cell within the distance `room`, which may be `original` itself."""

    def between(self, near: Any, far: Any) -> Any:
        """Return a cell halfway between two, or one of them if there is none."""


@dataclass(frozen=True)
class Categories:
    """Any other of the column's values lies at the distance 1."""

    values: Sequence[Any]

    def cost(self, original: Any, cell: Any) -> float:
        return 1 if cell in self.values else np.inf

    def moved(self, original: Any, room: float, generator: np.random.Generator) -> Any:
        return self.values[int(generator.integers(len(self.values)))] if room >= 1 else original

    def between(self, near: Any, far: Any) -> Any:
        return far


@dataclass(frozen=True)
class Numbers:
    """A number moves in `unit`s. It keeps its column's decimals, and stays in its range."""

    unit: float
    low: float
    high: float
    decimals: int | None

    def cost(self, original: Any, cell: Any) -> float:
        if not isinstance(cell, int | float | np.number) or cell != self._rounded(cell, original):
            return np.inf
        is_inside = min(self.low, original) <= cell <= max(self.high, original)
        return float(abs(cell - original) / self.unit) if is_inside else np.inf

    def moved(self, original: Any, room: float, generator: np.random.Generator) -> Any:
        reach = room * self.unit
        if not np.isfinite(original):
            return original
        if self.decimals is not None:
            reach = np.floor(reach * 10**self.decimals + _ROUNDING) / 10**self.decimals
        # Failures lie at the edge more often than inside.
        step = reach * generator.choice([-1, 1]) * min(1.0, generator.uniform(0, 1.5))
        inside = np.clip(original + step, min(self.low, original), max(self.high, original))
        return self._rounded(inside, original)

    def between(self, near: Any, far: Any) -> Any:
        return self._rounded((near + far) / 2, near)

    def _rounded(self, value: Any, like: Any) -> Any:
        if not np.isfinite(value) or self.decimals is None:
            return float(value)
        return round(value) if isinstance(like, int) else round(float(value), self.decimals)


@dataclass(frozen=True)
class Dates:
    """A date moves by whole days, and keeps its spelling and its time of day."""

    days: Numbers
    spelling: str

    def cost(self, original: Any, cell: Any) -> float:
        try:
            is_valid = cell == self._on(original, self._day(cell))
            return self.days.cost(self._day(original), self._day(cell)) if is_valid else np.inf
        except ValueError:
            return np.inf

    def moved(self, original: Any, room: float, generator: np.random.Generator) -> Any:
        try:
            return self._on(original, self.days.moved(self._day(original), room, generator))
        except ValueError:  # the reference spells its dates otherwise
            return original

    def between(self, near: Any, far: Any) -> Any:
        return self._on(near, self.days.between(self._day(near), self._day(far)))

    def _day(self, cell: Any) -> int:
        found = _DATE.search(str(cell))
        return (datetime.strptime(found[0] if found else "", self.spelling) - _EPOCH).days

    def _on(self, original: str, day: int) -> str:
        if day == self._day(original):
            return original
        return _DATE.sub((_EPOCH + timedelta(day)).strftime(self.spelling), original, count=1)


def as_text(row: Mapping[str, Any]) -> str:
    return json.dumps(row, ensure_ascii=False, default=lambda value: value.item())


@dataclass
class Rows:
    """The distance is the sum over the changed cells. Only columns that have a rule change."""

    originals: Array
    radius: float
    rules: Mapping[str, Rule]
    lengths: Array | None = None

    def part(self, rows: slice) -> "Rows":
        return replace(self, originals=self.originals[rows])

    def mutate(self, owners: Array, parents: Array, generator: np.random.Generator) -> Array:
        mutants = []
        for text, parent in zip(self.originals[owners], parents, strict=True):
            original, row = json.loads(text), json.loads(parent)
            if generator.random() < _SECOND_CELL_CHANCE:
                row = self._changed(original, row, generator.random(), generator)
            mutants.append(as_text(self._changed(original, row, 1, generator)))
        return np.array(mutants, object)

    def admit(self, owners: Array, inputs: Any) -> tuple[Array, Array]:
        texts, distances = [], []
        for text, offered in zip(self.originals[owners], inputs, strict=True):
            original = json.loads(text)
            row = json.loads(offered) if isinstance(offered, str) else dict(offered)
            # An equal cell keeps its spelling, so that an unchanged row is the same text.
            row = {n: c if row.get(n, c) == c else row[n] for n, c in original.items()}
            distance = self._distance(original, row)
            is_near = distance <= self.radius + _ROUNDING
            texts.append(as_text(row) if is_near else text)
            distances.append(distance if is_near else np.inf)
        return np.array(texts, object), np.array(distances)

    def shrink(self, owner: int, failure: Any) -> Shrinker:
        """Put back each cell that the failure can do without, and halve the others' moves."""
        original, row = json.loads(self.originals[owner]), json.loads(failure)
        for name in _changes(original, row):
            trial = row | {name: original[name]}
            if trial != original and (yield as_text(trial)):
                row = trial
        for name in _changes(original, row):
            near = original[name]
            for _ in range(_HALVINGS):
                if (cell := self.rules[name].between(near, row[name])) in (near, row[name]):
                    break
                if (yield as_text(row | {name: cell})):
                    row[name] = cell
                else:
                    near = cell

    def _changed(
        self, original: Row, row: Row, share: float, generator: np.random.Generator
    ) -> Row:
        """Change one cell, by up to `share` of what the other changes leave of the radius."""
        if not (names := [name for name in self.rules if original[name] is not None]):
            return row
        name = names[generator.integers(len(names))]
        for start in (row | {name: original[name]}, original):
            room = share * max(self.radius - self._distance(original, start), 0)
            if (cell := self.rules[name].moved(original[name], room, generator)) != original[name]:
                return start | {name: cell}
        return row

    def _distance(self, original: Row, row: Row) -> float:
        return sum(
            self.rules[name].cost(original[name], row[name])
            if name in self.rules and None not in (original[name], row[name])
            else np.inf
            for name in _changes(original, row)
        )


def _changes(original: Row, row: Row) -> list[str]:
    return [name for name, cell in original.items() if row[name] != cell]
