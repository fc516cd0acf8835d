"""Inputs with their ids and targets, in the one shape that every reader produces."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from askance.arrays import Array, row_blocks, sample_rows
from askance.core.cells import are_fractional, row_numbers
from askance.core.records import Layout, Records
from askance.errors import AskanceError, listing
from askance.scratch import pick

# The right class as a list of one; or the right labels, values or answers, which may be none.
Target = list[str]
_PER_INPUT = (
    *("ids", "items", "lengths", "prompts", "groups"),
    *("answers", "labels", "label_lists", "predictions"),
)


class Question(NamedTuple):
    """A question, and its passage, which is empty if it has none."""

    context: str
    question: str


class TextPair(NamedTuple):
    """Two texts that a model reads together, such as a premise and a hypothesis."""

    text: str
    text_pair: str


class Column(Protocol):
    """A table's column: Arrow's, or one of Python objects that reads alike."""

    def __getitem__(self, rows: slice) -> "Column": ...

    def take(self, rows: Array) -> "Column": ...

    def to_pylist(self) -> list[Any]: ...


@dataclass(frozen=True)
class ObjectColumn:
    """A column of JSON values or Python objects, which may mix types as Arrow's may not.

    With a `key`, `entries` are whole records, so that a sparse column takes no memory.
    """

    entries: Sequence[Any]
    key: str | None = None

    def __getitem__(self, rows: slice) -> "ObjectColumn":
        return replace(self, entries=self.entries[rows])

    def take(self, rows: Array) -> "ObjectColumn":
        return replace(self, entries=pick(self.entries, rows))

    def to_pylist(self) -> list[Any]:
        if self.key is None:
            return list(self.entries)
        return [record.get(self.key) for record in self.entries]


@dataclass(frozen=True)
class OtherColumns:
    """The columns of a table that are no input, id or target, by their names in the file.

    Attributes:
        rows: The table's row for each input; None if those are all of its rows, in order.
    """

    columns: Mapping[str, Column] = field(default_factory=dict)
    rows: Array | None = None

    def cells(self, name: str) -> list[Any]:
        """Return one column's cell for each input."""
        cells = self.columns[name].to_pylist()
        return cells if self.rows is None else list(pick(cells, self.rows))

    def take(self, rows: Array) -> "OtherColumns":
        return replace(self, rows=rows if self.rows is None else self.rows[rows])

    def compacted(self) -> "OtherColumns":
        """Copy these rows' cells, so that the rest of a large table can be freed."""
        return OtherColumns({name: ObjectColumn(self.cells(name)) for name in self.columns})

    def __reduce__(self) -> tuple[Any, ...]:
        """Send none to an engine's workers, which need none. A cell may hold any object."""
        return OtherColumns, ()


@dataclass(frozen=True)
class Inputs:
    """Inputs in file order. Every list and array has one entry per id.

    Attributes:
        modality: The name of their modality, which is part of their hash.
        items: Questions, texts, image paths, `Records` or one array; None if only ids are known.
        answers: For questions; None where unknown, and empty for an unanswerable one.
        groups: Inputs that are not independent of one another, such as an article's questions.
        predictions: Classes that came with ready-made traces.
        uncropped: Whether images are shown whole, inside a margin that a crop may take.
        notes: What was left out or changed in reading them.
        reading: Sentences on how they were read, such as from which columns.
        label_names: The class that each number stands for, where the data set declares that.
        label_error: Why the data's labels cannot be used, for a job that needs them to say.
        labels_of_whole: Every label of the set that these are a part of.
        feature_names: The table's column for each of an array's columns.
        layout: The columns, where the items are a table's rows or its numbers.
        label_lists: Each input's labels, where the data gives them as lists.
        prompts: What a generative model is asked, where the user has worded that. They are no part
            of the hash, so that runs with two templates are of the same inputs.
    """

    modality: str
    source: str
    ids: list[str]
    items: Sequence[Any] | Array | None
    lengths: Array | None = None
    answers: list[Target | None] | None = None
    labels: list[str | None] | None = None
    groups: list[str] | None = None
    predictions: list[str] | None = None
    declares_unanswerable: bool = False
    uncropped: bool = False
    notes: tuple[str, ...] = ()
    reading: tuple[str, ...] = ()
    label_names: list[str] | None = None
    label_error: str | None = None
    labels_of_whole: frozenset[str] | None = None
    feature_names: list[str] | None = None
    layout: Layout | None = field(default=None, repr=False)
    label_lists: list[Target | None] | None = None
    prompts: list[str] | None = field(default=None, repr=False)
    other_columns: OtherColumns = field(default_factory=OtherColumns, repr=False)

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

    def item(self, row: int) -> Any:
        return self.items_at(np.array([row]))[0]

    def all_items(self) -> Any:
        return self.items_at(np.arange(len(self)))

    def holding(self, items: Any, lengths: Array | None = None) -> "Inputs":
        """Return other items, such as mutants, as inputs of this modality and source."""
        ids = row_numbers(len(items))
        return Inputs(self.modality, self.source, ids, items, lengths, layout=self.layout)

    @cached_property
    def distinct_labels(self) -> frozenset[str]:
        """Every label, also of the inputs that a sample left out."""
        listed = chain.from_iterable(filter(None, self.label_lists or ()))
        return self.labels_of_whole or frozenset(filter(None, self.labels or listed))

    @property
    def has_fractional_labels(self) -> bool:
        return are_fractional(self.distinct_labels)

    def check_labels(self) -> None:
        if self.label_error is not None:
            raise AskanceError(self.label_error)

    def may_abstain(self, asked: bool | None) -> bool:
        """Tell whether "no answer" is a prediction: as `--unanswerable` or else the file says."""
        return self.declares_unanswerable if asked is None else asked

    def without_targets(self) -> "Inputs":
        return replace(self, labels=None, answers=None, label_lists=None, labels_of_whole=None)

    def with_notes(self, *notes: str) -> "Inputs":
        return replace(self, notes=(*self.notes, *notes))

    def rows_of(self, ids: Sequence[str]) -> Array:
        """Return the row of each of `ids`, which are all among these inputs."""
        row_of = {name: row for row, name in enumerate(self.ids)}
        return np.array([row_of[name] for name in ids])

    def take(self, rows: Array) -> "Inputs":
        picked = {name: pick(getattr(self, name), rows) for name in _PER_INPUT}
        others = self.other_columns.take(rows)
        return replace(self, **picked, labels_of_whole=self.distinct_labels, other_columns=others)

    def sample(self, size: int | None, seed: int) -> "Inputs":
        rows = sample_rows(len(self), size, seed)
        if len(rows) == len(self):
            return self
        sample = self.take(rows)
        return replace(sample, other_columns=sample.other_columns.compacted())

    @cached_property
    def digest(self) -> str:
        """Hash what a model sees. Targets stay out, so adding them reruns nothing."""
        digest = hashlib.sha256(json.dumps([self.modality, self.ids]).encode())
        if self.uncropped:
            digest.update(b"uncropped")
        for part in (self.items, self.lengths):
            if isinstance(part, np.ndarray):
                digest.update(f"{part.dtype}{part.shape}".encode())
                for rows in row_blocks(part):
                    digest.update(part[rows].tobytes())
            elif isinstance(part, Records):
                digest.update(repr(self.layout and self.layout.fields).encode())
                for content in part.contents():
                    digest.update(content)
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
