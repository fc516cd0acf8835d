"""Writing decided labels in the way that a data set lists its others."""

import json
from collections.abc import Sequence
from typing import Any

from askance.core.classes import Classes, class_key, spellings_in_data
from askance.core.inputs import Target
from askance.core.judgements import Judgement
from askance.errors import AskanceError, listing
from askance.inputs.label_cells import listed_labels, read_label_list
from askance.tasks.editing import TargetCells
from askance.tasks.multilabel.label_sets import SEPARATOR, are_multi_hot, label_sets, spelled_out


class LabelsEditor:
    """The `Editor` of a column of lists, of rows of 0 and 1, or of labels between separators."""

    def __init__(self, data: TargetCells, classes: Classes | None) -> None:
        self._data, self._targets = data, list(map(read_label_list, data.cells))
        filled = [target for target in self._targets if target]
        self._example = next((c for c, t in zip(data.cells, self._targets, strict=True) if t), [""])
        self._has_lists = not filled or any(map(listed_labels, data.cells))
        self._is_hot = are_multi_hot(marks := [spelled_out(target, None) for target in filled])
        self._classes = classes or (Classes.numbered(len(marks[0])) if self._is_hot else None)
        labels = [] if self._is_hot else [n for each in filled for n in self._split(each)]
        self._spellings = {class_key(label): label for label in labels}
        self._are_numbers = self._is_hot or (bool(labels) and all(map(str.isdecimal, labels)))
        self._by_number = [] if self._classes is None else spellings_in_data(self._classes, labels)
        gaps = (SEPARATOR.search(each[0]) for each in filled if len(self._split(each)) > 1)
        self._separator = next((gap[0] if gap else " " for gap in gaps), ",")

    def read(self, row: int) -> Target | None:
        if (target := self._targets[row]) is None:
            return None
        return self.spell(target) if self._is_hot else self._split(target)

    def spell(self, right: Target, class_name: str | None = None) -> Target:
        if self._classes is None:
            labels = [self._spellings.get(class_key(n), n) for n in spelled_out(right, None)]
            if self._are_numbers and not all(map(str.isdecimal, labels)):
                raise _needs_classes(labels)
            return list(dict.fromkeys(labels))
        ((numbers, unknown),) = label_sets([right], self._classes)
        if unknown - set(self._spellings.values()):
            raise (
                _needs_classes(right)
                if self._classes.are_unnamed
                else self._classes.lacks(unknown, "decided labels")
            )
        return [*(self._by_number[n] for n in sorted(numbers)), *sorted(unknown)]

    def meaning(self, said: Judgement) -> frozenset[str]:
        try:
            return frozenset(self.spell(said.right or []))
        except AskanceError:  # a later file may mend a mistyped label
            return frozenset(said.right or [])

    def confirms(self, said: Judgement, before: Target, after: Target) -> bool:
        return set(map(class_key, before)) == set(map(class_key, after))

    def cell(self, row: int, right: Target, starts: Sequence[int]) -> Any:
        labels: list[Any] = list(right)
        if self._is_hot:
            labels = [int(spelling in right) for spelling in self._by_number]
        elif self._are_numbers:
            labels = list(map(int, labels))
        if not self._has_lists:
            return self._separator.join(map(str, labels)) or "[]"
        if self._data.holds_only_text or isinstance(self._example, str):
            return json.dumps(labels, ensure_ascii=False)
        return list(map(type(next(iter(self._example))), labels))

    def _split(self, target: Target) -> Target:
        return target if self._has_lists else spelled_out(target, self._classes)


def _needs_classes(labels: Target) -> AskanceError:
    return AskanceError(
        f"The data's labels are numbers, but {listing(labels)} was decided on; name the classes "
        "in order with --classes."
    )
