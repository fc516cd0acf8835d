"""What inputs of any modality take from a table, beside their items."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from askance.core.cells import row_numbers
from askance.core.inputs import Inputs, OtherColumns
from askance.errors import listing
from askance.inputs.columns import Columns
from askance.inputs.label_cells import labels_in
from askance.inputs.tabular.csv_files import column_key
from askance.inputs.tabular.table import Table


def table_ids(table: Table, columns: Columns) -> list[str]:
    """Return the ids in a table's id column, or its row numbers if it has none."""
    if (key := columns.id_key(table)) is None:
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
    inputs = Inputs(modality, table.source, table_ids(table, columns), items)
    return with_labels_and_groups(inputs, table, columns, [*keys, columns.id_key(table)])


def with_labels_and_groups(
    inputs: Inputs, table: Table, columns: Columns, taken: Iterable[str | None]
) -> Inputs:
    """Add a table's labels, its groups, and its columns that are not `taken`."""
    roles = columns.find(table.names)
    groups = table.texts(roles.get("group")) if columns.group else []
    # A blank says that an input belongs with no other.
    filled = [group or f"only {name}" for group, name in zip(groups, inputs.ids, strict=False)]
    return replace(
        inputs,
        **labels_in(table.cells(roles["label"]) if "label" in roles else [], table.where),
        label_names=table.class_names.get(roles.get("label", "")),
        groups=filled if any(groups) else None,
        other_columns=other_columns(table, [*taken, roles.get("label")]),
    )


def columns_in_words(table: Table, columns: Columns, inputs: Inputs) -> str:
    """Say which of a table's columns became what."""
    roles, unused = columns.find(table.names), list(inputs.other_columns.columns)
    keys = {
        "ids": columns.id_key(table),
        "labels": roles.get("label"),
        "answers": roles.get("answers"),
    }
    used = {part: key for part, key in keys.items() if key and table.names[key] not in unused}
    if inputs.groups and "group" in roles:
        used["groups"] = roles["group"]
    spare = {*unused, *(table.names[key] for key in used.values())}
    parts = [f"inputs from {listing(name for name in table.names.values() if name not in spare)}"]
    parts += [f"{part} from {table.names[key]}" for part, key in used.items()]
    if "ids" not in used:
        parts.append("ids are row numbers")
    ignored = [
        n or "(no name)" for n in unused if column_key(n) not in used.values()
    ] + columns.ignored
    return f"Columns: {'; '.join(parts)}." + (f" Ignored: {listing(ignored)}." if ignored else "")


def unnamed_keys(table: Table, columns: Columns) -> list[str]:
    """Return the columns that may be inputs, although no flag or usual name says so."""
    roles = columns.find(table.names)
    return [key for key in table if key not in map(roles.get, ("id", "label", "text"))]


def written_cells(table: Table, key: str) -> list[str]:
    """Return a column's cells as they are written, and an empty text where a row has none."""
    return ["" if cell is None else str(cell) for cell in table.cells(key)]
