"""Parquet files, data frames and Hugging Face data sets."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from askance.atomic import replacing
from askance.corrections.contents import table_contents
from askance.corrections.data_set import DataSet, Edits
from askance.corrections.rows import Roles
from askance.errors import AskanceError
from askance.inputs.columns import Columns
from askance.inputs.objects import arrow_table, library_of, table_records


def from_parquet(path: Path, columns: Columns) -> DataSet:
    from pyarrow import parquet

    from askance.inputs.parquet import read_parquet

    table = read_parquet(path)
    roles = Roles.among(table.column_names, columns)

    def write(target: Path, edits: Edits) -> None:
        with replacing(target) as file:
            parquet.write_table(_edited(table, roles.label, edits), file)

    return _data_set(table, roles, write)


def from_object(given: Any, columns: Columns) -> DataSet:
    if library_of(given) == "pandas":
        rows = table_records(given, "data") or [{}]
        roles = Roles.among(rows[0], columns)
        return roles.data_set(rows, lambda _, edits: _edited_frame(given, roles.label, edits))
    table = arrow_table(given, "data")
    roles = Roles.among(table.column_names, columns)

    def write(_: Path, edits: Edits) -> Any:
        edited = _edited(table, roles.label, edits)
        return edited if library_of(given) == "pyarrow" else type(given)(edited)

    return _data_set(table, roles, write)


def _data_set(table: Any, roles: Roles, write: Callable[[Path, Edits], Any]) -> DataSet:
    """Convert the inputs, which may be large, only if they are asked for."""
    wanted = [name for name in table.column_names if name in (roles.id, roles.label, roles.context)]
    held = roles.data_set(table.select(wanted).to_pylist() if wanted else [{}] * len(table), write)
    return replace(held, read_contents=lambda: table_contents(table.to_pylist(), roles.columns))


def _edited(table: Any, name: str, edits: Edits) -> Any:
    import pyarrow

    place = table.schema.get_field_index(name)
    cells = table[name].to_pylist() if place >= 0 else [None] * len(table)
    for row, cell in edits.cells.items():
        cells[row] = cell
    kind = table[name].type if place >= 0 and table[name].null_count < len(table) else None
    try:
        column = pyarrow.array(cells, kind)
    except (pyarrow.ArrowException, OverflowError) as error:
        raise AskanceError(
            f"A new label does not fit the column {name} ({error}); mend it."
        ) from error
    table = (
        table.set_column(place, name, column) if place >= 0 else table.append_column(name, column)
    )
    return table.filter([row not in edits.removed for row in range(len(table))])


def _edited_frame(frame: Any, name: Any, edits: Edits) -> Any:
    copy = frame.copy()
    cells = list(copy[name]) if name in copy else [None] * len(copy)
    copy[name] = [edits.cells.get(row, cell) for row, cell in enumerate(cells)]
    if name in frame and frame[name].notna().any():
        kind = frame[name].dtype
        if kind == "category":
            new = set(edits.cells.values()) - set(kind.categories)
            kind = frame[name].cat.add_categories(sorted(new)).dtype
        if (typed := copy[name].astype(kind)).dropna().tolist() == copy[name].dropna().tolist():
            copy[name] = typed  # unless a new label does not fit that type
    return copy.iloc[[row for row in range(len(copy)) if row not in edits.removed]]
