"""Ids and labels as text, however a file or frame has typed them."""

import math
import re
from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np

from askance.arrays import Array
from askance.errors import AskanceError, listing


class IdIndex:
    """Finds rows by id. Where no id is spelled exactly so, "3.0", "003" and "3" are one id."""

    def __init__(self, ids: Sequence[str]) -> None:
        self._ids, self._rows = ids, {name: row for row, name in enumerate(ids)}

    @cached_property
    def _rows_by_number(self) -> dict[str | None, int | None]:
        rows: dict[str | None, int | None] = {}
        for row, number in enumerate(map(_as_number, self._ids)):
            rows[number] = None if number in rows else row
        return rows

    def find(self, name: str) -> int | None:
        row = self._rows.get(name)
        return self._rows_by_number.get(_as_number(name)) if row is None else row


def _as_number(name: str) -> str | None:
    """Spell an id as a spreadsheet or a data frame hands it back."""
    text = label_text(name)
    return text.lstrip("0") or "0" if text and text.isdecimal() else text


def row_numbers(count: int) -> list[str]:
    return [str(row) for row in range(count)]


def cell_text(value: object) -> str | None:
    """Return an id or label as text, so that 3, 3.0 and " 3" agree; None if it is blank."""
    if isinstance(value, float | np.floating):
        if np.isnan(value):
            return None
        value = int(value) if float(value).is_integer() else value
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    return None if value is None else str(value).strip() or None


def label_text(value: object) -> str | None:
    """Return a label as `cell_text` does, but "3" for the "3.0" that pandas and NumPy write."""
    text = cell_text(value)
    is_float = text and re.fullmatch(r"-?\d+\.\d*(e[+-]\d+)?", text) and float(text).is_integer()
    return cell_text(float(text)) if text and is_float else text


def as_float(cell: object) -> float:
    """Return a cell's number, or NaN if it holds none. A lone comma is a decimal one."""
    text = str(cell).strip()
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):  # this one could as well mark thousands
        return math.nan
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan


def are_fractional(labels: Collection[str]) -> bool:
    """Tell whether labels are numbers, and not all whole ones."""
    numbers = [n for n in map(as_float, labels) if math.isfinite(n)]
    # Among many numbers, a few words stand for "no label".
    return len(numbers) > 0.9 * len(labels) and not all(n.is_integer() for n in numbers)


def rows_of(ids: list[str], file_ids: list[str] | None, count: int, name: str) -> Array:
    """Find each of `ids` in a file of `count` rows: by its ids, or else in order."""
    if file_ids is None:
        if count != len(ids):
            raise AskanceError(
                f"{name} has {count:,} rows, but there are {len(ids):,} inputs; give it one row "
                "for each, in their order."
            )
        return np.arange(count)
    rows = list(map(IdIndex(file_ids).find, ids))
    missing = [key for key, row in zip(ids, rows, strict=True) if row is None]
    extra = [file_ids[row] for row in set(range(len(file_ids))) - set(rows)]
    if missing or extra:
        found = {"lacks the ids": missing, "has the unknown ids": sorted(extra)}
        faults = [f"{fault} {listing(names)}" for fault, names in found.items() if names]
        raise AskanceError(f"{name} {', and '.join(faults)}; give it one row for each input.")
    return np.array(rows)
