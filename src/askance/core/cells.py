"""Ids and labels as text, however a file or frame has typed them."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np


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
