"""Writing a decided number in the type and the spelling of a data set's other numbers."""

from collections.abc import Sequence
from functools import partial
from math import isclose, isfinite
from typing import Any

from askance.core.cells import cell_text
from askance.core.inputs import Target
from askance.core.judgements import Judgement
from askance.inputs.label_cells import listed_labels, read_label_list
from askance.tasks.editing import TargetCells
from askance.tasks.regress.predictions import numbers_in


class NumberEditor:
    """The `Editor` of a column with a number, or a list of them, in each cell."""

    def __init__(self, data: TargetCells) -> None:
        self._data = data
        filled = [cell for cell in data.cells if read_label_list(cell)]
        self._example = next(iter(filled), 0.0)
        self._has_lists = listed_labels(self._example) is not None
        self._has_commas = not self._has_lists and any("," in str(cell) for cell in filled)

    def read(self, row: int) -> Target | None:
        target = read_label_list(self._data.cells[row])
        return self.spell(target) if target and all(map(isfinite, numbers_in(target))) else target

    def spell(self, right: Target, class_name: str | None = None) -> Target:
        return [str(cell_text(number)) for number in numbers_in(right)]

    def meaning(self, said: Judgement) -> tuple[float, ...]:
        return tuple(numbers_in(said.right or []))

    def confirms(self, said: Judgement, before: Target, after: Target) -> bool:
        """A spreadsheet keeps only 15 digits."""
        old, new = numbers_in(before), numbers_in(after)
        return len(old) == len(new) and all(map(partial(isclose, rel_tol=1e-13), old, new))

    def cell(self, row: int, right: Target, starts: Sequence[int]) -> Any:
        numbers = numbers_in(right)
        is_text = self._data.holds_only_text or isinstance(self._example, str)
        if self._has_lists or len(numbers) > 1:
            return f"[{', '.join(right)}]" if is_text else numbers
        if is_text:
            return right[0].replace(".", ",") if self._has_commas else right[0]
        is_whole = isinstance(self._example, int) and numbers[0].is_integer()
        return int(numbers[0]) if is_whole else numbers[0]
