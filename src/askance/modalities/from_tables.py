"""What inputs of any modality take from a table, beside their items."""

from collections.abc import Iterable
from typing import Any

from askance.core.cells import label_text, row_numbers
from askance.core.inputs import Inputs, OtherColumns
from askance.inputs.columns import Columns
from askance.inputs.table import Table


def table_ids(table: Table, columns: Columns) -> list[str]:
    """Return the ids in a table's id column, or its row numbers if it has none."""
    if (key := columns.find(table.names).get("id")) is None:
        return row_numbers(table.row_count)
    table.required_texts(key)
    ids = table.texts(key)
    if None in ids:
        raise table.lacks(ids.index(None), key)
    return list(map(str, ids))


def other_columns(table: Table, taken: Iterable[str | None]) -> OtherColumns:
    """Return the columns of `table` whose keys are not `taken`."""
    spare = table.names.keys() - set(taken)
    return OtherColumns({table.names[key]: table.columns[key] for key in table if key in spare})


def with_ids_and_labels(
    modality: str, table: Table, columns: Columns, items: Any, keys: Iterable[str]
) -> Inputs:
    """Join `items`, read from the columns `keys`, to the table's ids, labels and groups."""
    roles = columns.find(table.names)
    labels = list(map(label_text, table.texts(roles.get("label"))))
    groups = [group or "" for group in table.texts(roles.get("group"))] if columns.group else []
    return Inputs(
        modality,
        table.source,
        table_ids(table, columns),
        items,
        labels=labels if any(labels) else None,
        groups=groups if any(groups) else None,
        other_columns=other_columns(table, [*keys, roles.get("id"), roles.get("label")]),
    )


def unnamed_keys(table: Table, columns: Columns) -> list[str]:
    """Return the columns that may be inputs, although no flag or usual name says so."""
    roles = columns.find(table.names)
    return [key for key in table if key not in map(roles.get, ("id", "label", "text"))]


def first_filled(table: Table, key: str) -> object:
    """Return a column's first cell that is not None, if it has any."""
    if (first := table.first_cell(key)) is not None:
        return first
    return next((cell for cell in table.cells(key) if cell is not None), None)


def written_cells(table: Table, key: str) -> list[str]:
    """Return a column's cells as they are written, and an empty text where a row has none."""
    return ["" if cell is None else str(cell) for cell in table.cells(key)]
