"""The one shape that every reader produces."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from askance.arrays import Array, row_blocks, sample_rows
from askance.errors import AskanceError, listing
from askance.scratch import pick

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
