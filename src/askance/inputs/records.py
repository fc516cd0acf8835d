"""The one shape that every reader produces."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from askance.arrays import Array, row_blocks, sample_rows
from askance.errors import AskanceError, listing
from askance.scratch import gather

Kind = Literal["qa", "text", "image", "array"]
KIND_NAMES: dict[Kind, str] = {
    "qa": "questions",
    "text": "texts",
    "image": "images",
    "array": "arrays",
}


class Question(NamedTuple):
    """One input of extractive question answering."""

    context: str
    question: str


@dataclass(frozen=True)
class Inputs:
    """Inputs in file order. Every list and array has one entry per id."""

    kind: Kind
    source: str
    ids: list[str]
    # Questions, texts, image paths or one array; None for a store whose array has moved.
    items: Sequence[Any] | Array | None
    lengths: Array | None = None
    # Right answers: None where unknown, and empty for an unanswerable question.
    answers: list[list[str] | None] | None = None
    labels: list[str | None] | None = None
    # Inputs that are not independent of one another, such as an article's questions.
    groups: list[str] | None = None
    # Classes that came with ready-made traces.
    predictions: list[str] | None = None
    declares_unanswerable: bool = False
    uncropped: bool = False  # images are shown whole, inside a margin that a crop may take
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.ids:
            raise AskanceError(f"{self.source} holds no inputs; give it at least one.")
        if len(set(self.ids)) < len(self.ids):
            repeated = [name for name, count in Counter(self.ids).items() if count > 1]
            raise AskanceError(
                f"{self.source} repeats the ids {listing(repeated)}; give every input its own."
            )

    def __len__(self) -> int:
        return len(self.ids)

    def items_at(self, rows: Array) -> Any:
        if self.items is None:
            raise AskanceError(
                f"The array that was traced from {self.source} is no longer there as it was, "
                "so no other model can run on it; pass the array itself instead of its store."
            )
        return pick(self.items, rows)

    def take(self, rows: Array) -> "Inputs":
        per_input = "ids", "items", "lengths", "answers", "labels", "groups", "predictions"
        return replace(self, **{name: pick(getattr(self, name), rows) for name in per_input})

    def sample(self, size: int | None, seed: int) -> "Inputs":
        rows = sample_rows(len(self), size, seed)
        return self if len(rows) == len(self) else self.take(rows)

    @cached_property
    def digest(self) -> str:
        """A hash of what a model sees. Answers stay out, so adding them reruns nothing."""
        digest = hashlib.sha256(json.dumps([self.kind, self.ids]).encode())
        digest.update(b"uncropped" * self.uncropped)
        for part in (self.items, self.lengths):
            if isinstance(part, np.ndarray):
                digest.update(f"{part.dtype}{part.shape}".encode())
                for rows in row_blocks(part):
                    digest.update(part[rows].tobytes())
            elif part is not None:
                for item in part:
                    digest.update(_content(item))
        return digest.hexdigest()


def _content(item: object) -> bytes:
    if not isinstance(item, Path):
        return json.dumps(item).encode()
    try:
        return item.read_bytes()
    except OSError as error:
        raise AskanceError(
            f"{item} is no longer there; pass the folder where it is now."
        ) from error


def pick(values: Any, rows: Array) -> Any:
    """The entries of a list or array at `rows`."""
    if values is None:
        return None
    if isinstance(values, np.ndarray):
        return gather(values, rows)
    return [values[row] for row in rows.tolist()]


class IdIndex:
    """Finds rows by id. Where no id is spelled exactly so, "3.0" and "3" are one id."""

    def __init__(self, ids: Sequence[str]) -> None:
        self._ids, self._rows = ids, {name: row for row, name in enumerate(ids)}

    @cached_property
    def _rows_by_number(self) -> dict[str | None, int | None]:
        rows: dict[str | None, int | None] = {}
        for row, number in enumerate(map(label_text, self._ids)):
            rows[number] = None if number in rows else row
        return rows

    def find(self, name: str) -> int | None:
        row = self._rows.get(name)
        return self._rows_by_number.get(label_text(name)) if row is None else row


def row_numbers(count: int) -> list[str]:
    return [str(row) for row in range(count)]


def cell_text(value: object) -> str | None:
    """An id or label as text, so that 3, 3.0 and " 3" agree; None when blank."""
    if isinstance(value, float | np.floating):
        if np.isnan(value):
            return None
        value = int(value) if float(value).is_integer() else value
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    return None if value is None else str(value).strip() or None


def label_text(value: object) -> str | None:
    """As `cell_text`; and "3.0", which pandas and NumPy write for 3, is "3"."""
    text = cell_text(value)
    is_float = text and re.fullmatch(r"-?\d+\.\d+(e[+-]\d+)?", text) and float(text).is_integer()
    return cell_text(float(text)) if text and is_float else text
