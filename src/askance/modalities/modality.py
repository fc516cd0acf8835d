"""What askance asks of a type of input. The defaults suit items that are short texts."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from askance.arrays import Array
from askance.core.fingerprints import Contents, hash_text
from askance.core.inputs import Inputs
from askance.core.previews import Preview
from askance.core.reviews import Review, ReviewRow, Shown
from askance.duplicates.candidates import Pairs
from askance.errors import AskanceError
from askance.facets.facet import Facet
from askance.inputs.columns import Columns
from askance.inputs.tabular.table import Table
from askance.modalities.domains.domain import Domain, Intake
from askance.modalities.previews import excerpt
from askance.scratch import pick

# What a trace store keeps of its inputs, as JSON.
StoredItems = Mapping[str, Any]


@dataclass
class ReviewRoom:
    """The characters that a review page still has room for, and what its rows share."""

    for_text: int
    for_pictures: int
    most_pictures: int = 10_000
    pictures: int = 0
    contexts: dict[str, int] = field(default_factory=dict)
    columns: list[str] = field(default_factory=list)


class FeatureSet(NamedTuple):
    """Features that need no model. `source` is all that they depend on, for the cache."""

    name: str
    source: object
    build: Callable[[], Any]
    are_columns: bool = False  # of a table, which trees suit


class Modality(ABC):
    """A type of input.

    Attributes:
        name: Its name in the catalogue, in stores and in the hash of inputs.
        noun: What messages call such inputs.
        target_role: The column of what is right for them: "label" or "answers".
        domains: The ways in which `fuzz` can change them.
        recheck_roles: A name for each set of inputs that `rechecks` returns.
        recheck_in_words: Who speaks, where a report quotes a recheck; empty if it quotes none.
        batch_rows: The most inputs in one forward pass on a CPU.
        holds_numbers: Whether the items are one array, which a module can take as it is.
        is_text: Whether each item is a text or a pair of them, as a tokenizer takes it.
        points_to_files: Whether the items are paths, whose files may move.
        can_show_two_classes: Whether one input may rightly be of two unrelated classes.
        has_strong_features: Whether `features` are worth an expert even beside an encoder's.
        map_title: What `map_groups` groups by.
    """

    name: str
    noun: str
    target_role = "label"
    domains: tuple[Domain, ...] = ()
    recheck_roles: tuple[str, ...] = ()
    recheck_in_words = ""
    batch_rows = 64
    holds_numbers = False
    is_text = False
    points_to_files = False
    can_show_two_classes = False
    has_strong_features = False
    map_title = "By predicted class"

    @property
    def noun_in_reports(self) -> str:
        return self.noun

    # Reading

    @abstractmethod
    def read_table(self, table: Table, columns: Columns) -> Inputs | None:
        """Read a table's inputs, or return None if it holds none of this modality."""

    def read_path(self, path: Path, columns: Columns) -> Inputs | None:
        """Read a file or folder in a format of this modality's own, or return None."""
        return None

    def is_header(self, names: Collection[str], columns: Columns) -> bool:
        """Tell whether a CSV line with these cells heads such inputs, and is no title."""
        return False

    def readable(self, inputs: Inputs) -> Inputs:
        """Leave out, with a note, the inputs that cannot be opened."""
        return inputs

    def aligned(self, inputs: Inputs, like: Inputs) -> Inputs:
        """Return `inputs` with the parts of each item in the order that `like` has them."""
        return inputs

    # Storing

    def dump(self, inputs: Inputs) -> StoredItems:
        """Return what a trace store keeps of the items."""
        return {"items": inputs.all_items()}

    def load(self, stored: StoredItems, inputs: Inputs) -> Inputs:
        """Return `inputs`, which have no items yet, with those that `dump` kept."""
        return replace(inputs, items=stored["items"])

    # Showing

    def preview(
        self,
        inputs: Inputs,
        row: int,
        *,
        span: Sequence[int] | None = None,
        characters: int = 0,
        side: int = 192,
    ) -> Preview:
        """Show one input for a report.

        Args:
            span: The characters to mark in a passage.
            characters: How much text to keep on either side of `span`.
            side: The longest side of a picture, in pixels.
        """
        if inputs.items is None:
            return {"id": inputs.ids[row]}
        return {"id": inputs.ids[row], **self._preview(inputs, row, span, characters, side)}

    def _preview(
        self, inputs: Inputs, row: int, span: Sequence[int] | None, characters: int, side: int
    ) -> Preview:
        return {"text": excerpt(str(inputs.item(row)), 2 * characters)}

    def for_review(self, inputs: Inputs, rows: Array, room: ReviewRoom) -> Iterator[Shown]:
        """Show each input in full, and take what it needs from `room`."""
        return (self._for_review(inputs, row, room) for row in rows.tolist())

    def _for_review(self, inputs: Inputs, row: int, room: ReviewRoom) -> Shown:
        text = str(inputs.item(row))
        room.for_text -= len(text)
        return {"text": text}

    def for_label_studio(
        self, row: ReviewRow, review: Review, image_url: str | None
    ) -> dict[str, str]:
        """Return the fields of the Label Studio task that shows a review's row."""
        if "cells" in row:
            pairs = zip(review["columns"], row["cells"], strict=True)
            return {"text": "\n".join(f"{name}: {cell}" for name, cell in pairs)}
        return {"text": row.get("text", row["id"])}

    def label_studio_view(self, fields: Collection[str]) -> list[Element]:
        """Return the part of a labelling config that shows a task with these fields."""
        shown = "image" if "image" in fields else "text"
        return [Element(shown.title(), name="input", value=f"${shown}")]

    def for_table(self, inputs: Inputs, rows: Array) -> dict[str, list[str]]:
        """Return the columns that show these inputs in selected.csv."""
        return {self.name: list(map(str, inputs.items_at(rows)))}

    def map_groups(self, inputs: Inputs, rows: Array) -> list[str] | None:
        """Return each input's group on the map of traces, or None to go by predicted class."""
        return None

    # Comparing

    def facets(self, inputs: Inputs) -> list[Facet]:
        """Return the properties of the items by which slices and drift are put in words."""
        return []

    def named_groups(self, inputs: Inputs) -> list[str] | None:
        """Return the groups, if they have names of the user's own that no other column holds."""
        return None

    def lasting_groups(self, inputs: Inputs, rows: Array) -> list[str] | None:
        """Return the groups of some rows, under names that mean the same in another file."""
        return None if inputs.groups is None else list(pick(inputs.groups, rows))

    def duplicate_key(self, item: Any) -> bytes:
        """Return bytes that are equal for inputs which count as one."""
        return str(item).encode(errors="replace")

    def near_duplicates(self, parts: Sequence[Inputs]) -> Pairs | None:
        """Pair the nearly equal items of these parts, numbered as one list; None if none can be."""
        return None

    def contents(
        self, items: Any, lengths: Array | None = None, wanted: Array | None = None
    ) -> Contents:
        """Prepare to fingerprint `items`, of which only the rows `wanted` will be asked for."""
        return Contents(self.name, self.name, items, lambda: map(hash_text, items))

    def contents_in(self, table: Table, columns: Columns) -> list[Contents]:
        """Return whatever in `table` a job may have taken as such inputs, the likeliest first."""
        with suppress(AskanceError):
            if (inputs := self.read_table(table, columns)) is not None:
                return [self.contents(inputs.items, inputs.lengths)]
        return []

    def features(self, inputs: Inputs, class_count: int) -> list[FeatureSet]:
        """Return the features on which an audit can train experts without any model."""
        raise AskanceError(
            f"Auditing {self.noun} needs a model; pass --model, --encoder or --predictions."
        )

    def as_traces(self, inputs: Inputs, reference: Inputs) -> Array | None:
        """Return the inputs themselves as traces, on the scale of `reference`; or None."""
        return None

    # Feeding a model

    def opened(self, inputs: Inputs, rows: Array, *, may_reshape: bool = False) -> Any:
        """Return these inputs as a model's `encode` takes them.

        With `may_reshape`, an uncropped input may get another shape than its original has.
        """
        return inputs.items_at(rows)

    def as_numbers(self, opened: Any) -> Array | None:
        """Return opened inputs as one array for a model with no `encode`, or None if impossible."""
        return None

    def sizes(self, inputs: Inputs, rows: Array) -> Array:
        """Return how much work each input is, relative to the others."""
        return np.ones(len(rows), int) if inputs.lengths is None else inputs.lengths[rows]

    # Changing

    def rechecks(self, inputs: Inputs, spans: Array | None) -> list[Inputs]:
        """Return the inputs, changed in ways that should leave a right prediction as it is.

        `spans` are the characters of each predicted answer, where the task has such.
        """
        return []

    def uncropped(self, inputs: Inputs) -> Inputs | None:
        """Return the inputs so framed that no model crops them, or None if none does."""
        return None

    def mutable(self, inputs: Inputs, intake: Intake) -> Inputs:
        """Return the inputs in the form that their domains change."""
        return inputs

    def guess_domain(self, inputs: Inputs, vocabulary: Mapping[str, int] | None) -> Domain:
        """Choose how `fuzz` changes these inputs when `--kind` is not given."""
        if not self.domains:
            raise AskanceError(f"askance cannot mutate {self.noun}; use rank or audit on them.")
        return self.domains[0]
