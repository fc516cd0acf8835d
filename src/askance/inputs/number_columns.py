"""A table's columns as floats. Cell by cell, 50,000 × 1,000 of them would not fit in memory."""

from itertools import islice
from typing import Any

import numpy as np
import pyarrow
from pyarrow import compute

from askance.arrays import Array
from askance.core.cells import cell_text
from askance.core.inputs import Column
from askance.errors import AskanceError
from askance.inputs.table import ObjectColumn, Table

_TELLING_CELLS = 3


def holds_numbers(table: Table, key: str) -> bool:
    """Judge a column by its first cells, so that a typing error further down is reported as one."""
    column = table.columns[key]
    cells = (cell for row in range(table.row_count) for cell in column[row : row + 1].to_pylist())
    filled = islice((cell for cell in cells if cell_text(cell)), _TELLING_CELLS)
    return any(map(_is_number, filled))


def column_numbers(table: Table, key: str) -> Array:
    """Return one float32 per row; or, from a column of lists, rows × entries."""
    column = _as_arrow(table.columns[key])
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


def _as_arrow(column: Column) -> Any:
    if not isinstance(column, ObjectColumn):
        return column
    cells = column.to_pylist()
    try:
        return pyarrow.array(cells)
    except pyarrow.ArrowException:  # numbers beside texts
        return pyarrow.array([None if cell is None else str(cell) for cell in cells])


def _is_number(cell: object) -> bool:
    return cell is not None and _as_floats(_as_arrow(ObjectColumn([cell]))) is not None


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
