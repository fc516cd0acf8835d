"""Writing a decided target in the spelling and the shape of a data set's other targets."""

from collections.abc import Collection, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol

from askance.core.classes import Classes, class_key, spellings_in_data
from askance.core.inputs import Target
from askance.core.judgements import Judgement
from askance.errors import AskanceError
from askance.inputs.classes import read_classes
from askance.inputs.label_cells import read_labels
from askance.tasks.classify.matching import match_spellings
from askance.wordnet.lexicon import imagenet_synsets


@dataclass(frozen=True)
class TargetCells:
    """A data set's column of targets, as the data holds it.

    Attributes:
        contexts: Each row's passage, where the data has such a column.
        holds_only_text: Whether every cell must be text, as in a CSV file.
    """

    ids: list[str]
    cells: Sequence[Any]
    contexts: Sequence[str] | None
    holds_only_text: bool


class Editor(Protocol):
    """Reads and writes one data set's targets."""

    def read(self, row: int) -> Target | None:
        """Return a row's present target."""

    def spell(self, right: Target, class_name: str | None = None) -> Target:
        """Return a decided target as the data would spell it."""

    def meaning(self, said: Judgement) -> Hashable:
        """Return a value that is equal for judgements which agree."""

    def confirms(self, said: Judgement, before: Target, after: Target) -> bool:
        """Tell whether a judgement leaves the target as it is."""

    def cell(self, row: int, right: Target, starts: Sequence[int]) -> Any:
        """Return a row's new cell. `starts` says where answers were marked in the passage."""


class LabelEditor:
    """The `Editor` of a column with one label in each cell."""

    def __init__(self, data: TargetCells, classes: Classes | None) -> None:
        self._labels = read_labels(data.cells, lambda row: f"The id {data.ids[row]}")
        self._cells = dict(zip(self._labels, data.cells, strict=True))
        self._cells.pop(None, None)
        self._spellings = {class_key(str(label)): str(label) for label in self._cells}
        if classes is not None and not classes.are_unnamed:
            classes = match_spellings(classes, set(self._spellings.values())).classes
        self._classes = classes = classes or _evident_classes(self._spellings)
        self._by_number = [] if classes is None else spellings_in_data(classes, self._labels)
        self._only_text = data.holds_only_text

    def read(self, row: int) -> Target | None:
        label = self._labels[row]
        return None if label is None else [self._spellings[class_key(label)]]

    def spell(self, right: Target, class_name: str | None = None) -> Target:
        label = self._spellings.get(class_key(right[0]))
        if self._classes is not None:
            if (named := self._classes.told_by_name(right[0], class_name)) is not None:
                label = self._by_number[named]
            elif label is None:
                label = self._by_number[self._classes.numbers(right[:1], "decided labels")[0]]
        return [label or right[0]]

    def meaning(self, said: Judgement) -> str:
        right = said.right or [""]
        with suppress(AskanceError):  # a later file may mend a mistyped label
            right = self.spell(right, said.class_name)
        return class_key(right[0])

    def confirms(self, said: Judgement, before: Target, after: Target) -> bool:
        return before == after

    def cell(self, row: int, right: Target, starts: Sequence[int]) -> Any:
        (label,), example = right, next(iter(self._cells.values()), "")
        if label in self._cells:
            return (
                label if self._only_text and "[" not in self._cells[label] else self._cells[label]
            )
        if isinstance(example, list):
            return [type(example[0])(label)]
        if isinstance(example, bool):
            return label.casefold() in ("true", "1")
        if not self._cells or not all(map(_is_number, self._spellings)):
            return label
        if not _is_number(label):
            raise AskanceError(
                f"The data's labels are numbers, but {label!r} was decided on; name the classes "
                "in order with --classes."
            )
        return label if isinstance(example, str) else type(example)(label)


def _evident_classes(labels: Collection[str]) -> Classes | None:
    if labels and set(labels) <= {"false", "true"}:
        return read_classes(["False", "True"])
    if labels and set(labels) <= set(imagenet_synsets()):
        return read_classes("imagenet")
    return None


def _is_number(label: str) -> bool:
    return label.removeprefix("-").isdecimal()
