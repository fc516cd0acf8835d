"""A table's columns as floats. Cell by cell, 50,000 × 1,000 of them would not fit in memory."""

from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import pyarrow
from pyarrow import compute

from askance.arrays import Array
from askance.core.inputs import Column, ObjectColumn
from askance.errors import AskanceError
from askance.inputs.tabular.csv_files import is_number
from askance.inputs.tabular.table import Table

# What pandas takes for a gap in a CSV.
GAPS = ["", "NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "NULL", "null", "None"]
_TELLING_CELLS = 3


def holds_numbers(table: Table, key: str) -> bool:
    """Judge a column by its first cells, so that a typing error further down is reported as one."""
    column = table.columns[key]
    parts = (
        column[rows].to_pylist() for rows in (slice(_TELLING_CELLS), slice(_TELLING_CELLS, None))
    )
    filled = (cell for part in parts for cell in part if cell is not None and str(cell))
    return any(map(_is_number, islice(filled, _TELLING_CELLS)))


def column_numbers(table: Table, key: str) -> Array:
    """Return one float32 per row; or, from a column of lists, rows × entries."""
    column = as_arrow(table.columns[key])
    if hasattr(column.type, "value_type") and not pyarrow.types.is_dictionary(column.type):
        if column.null_count or len(compute.unique(compute.list_value_length(column))) > 1:
            raise AskanceError(f"{table.source} has lists of different lengths under {key}.")
        return np.asarray(compute.list_flatten(column)).reshape(table.row_count, -1)
    values = _as_floats(column)
    if values is None or column.null_count:
        row, cell = next((n, c) for n, c in enumerate(table.cells(key)) if not _is_number(c))
        raise AskanceError(
            f"{table.source}, row {row + 1}, has {cell or ''!r} under {table.names[key]}, where a "
            "number is needed; mend it."
        )
    return values


def numbers_or_gaps(table: Table, key: str) -> Array:
    """Return one float64 per row, with NaN for a blank. A percent sign is left off."""
    column = as_arrow(table.columns[key])
    with suppress(pyarrow.ArrowException):
        return np.asarray(column.cast(pyarrow.float64(), safe=False).to_numpy(False))
    with suppress(pyarrow.ArrowException):
        column = with_gaps(compute.utf8_trim(column, " \t%"), GAPS)
        column = compute.replace_substring(column, ",", ".")
        return np.asarray(column.cast(pyarrow.float64()).to_numpy(False))
    cells = enumerate(table.texts(key))
    row, cell = next(
        ((n, c) for n, c in cells if c and c not in GAPS and not _is_number(c)), (0, "")
    )
    raise AskanceError(
        f"{table.where(row)} has {cell!r} under {table.names[key]}, where a number is needed; "
        "mend it."
    )


def with_gaps(column: Any, spellings: list[str]) -> Any:
    """Return a column of texts with null for each of these spellings of a gap."""
    return compute.if_else(compute.is_in(column, pyarrow.array(spellings)), None, column)


def as_arrow(column: Column) -> Any:
    """Return a column as Arrow's, with its cells as text if they are of several types."""
    if not isinstance(column, ObjectColumn):
        return column
    cells = column.to_pylist()
    try:
        return pyarrow.array(cells)
    except (pyarrow.ArrowException, OverflowError):  # numbers beside texts, or huge ones
        return pyarrow.array([None if cell is None else str(cell) for cell in cells])


def _is_number(cell: object) -> bool:
    return cell is not None and _as_floats(as_arrow(ObjectColumn([cell]))) is not None


def _as_floats(column: Any) -> Array | None:
    try:
        if pyarrow.types.is_string(column.type) or pyarrow.types.is_large_string(column.type):
            # No probability or logit reaches a thousand, so a comma is a decimal one.
            column = compute.replace_substring(compute.utf8_trim_whitespace(column), ",", ".")
        elif pyarrow.types.is_boolean(column.type):
            return None
        return np.asarray(column.cast(pyarrow.float32(), safe=False))
    except pyarrow.ArrowException:
        return None


def written_numbers(table: Table, key: str) -> Array:
    """Read a CSV's column as whole numbers if it can, and else as float64, as pandas would."""
    column = parsed_numbers(table, key, compute.utf8_trim_whitespace(table.columns[key]))
    if column is not None and not column.null_count:
        return np.asarray(column)
    cells = table.cells(key)
    row = next((n for n, cell in enumerate(cells) if not is_number(cell or "")), 0)
    raise AskanceError(
        f"{table.where(row)} has {cells[row] or ''!r} under {table.names[key]}, where a number is "
        f"needed; mend it, or leave the column out with --ignore."
    )


def parsed_numbers(table: Table, key: str, column: Any) -> Any:
    """Return a column of trimmed texts as int64 or float64, or None if some are no numbers."""
    has_comma = compute.match_substring(column, ",")
    if compute.any(has_comma).as_py():
        with_comma = column.filter(has_comma)
        if compute.all(
            compute.match_substring_regex(with_comma, r"^-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$")
        ).as_py():
            raise AskanceError(
                f"{table.source} has {with_comma[0].as_py()} under {table.names[key]}, where the "
                "comma may mark thousands or decimals; write numbers as 1234.5."
            )
        column = compute.replace_substring(column, ",", ".")
    for number_type in (pyarrow.int64(), pyarrow.float64()):
        with suppress(pyarrow.ArrowException):
            return column.cast(number_type)
    return None
