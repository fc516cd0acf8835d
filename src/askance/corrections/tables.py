"""Parquet files, data frames and Hugging Face data sets."""

from pathlib import Path
from typing import Any

from askance.atomic import replacing
from askance.corrections.data_set import DataSet, Edits
from askance.corrections.rows import Roles
from askance.errors import AskanceError
from askance.inputs.columns import Columns
from askance.inputs.tabular.objects import arrow_table, library_of, object_table
from askance.inputs.tabular.table import Table


def from_parquet(path: Path, columns: Columns) -> DataSet:
    from pyarrow import parquet

    from askance.inputs.tabular.parquet import read_parquet

    table = read_parquet(path)
    cells = Table.of_arrow(table, str(path))
    roles = Roles.among(cells, columns)

    def write(target: Path, edits: Edits) -> None:
        with replacing(target) as file:
            parquet.write_table(_edited(table, roles.target_among(table.column_names), edits), file)

    return roles.data_set(cells, write)


def from_shards(folder: Path, shards: list[Path], columns: Columns) -> DataSet:
    from pyarrow import parquet

    from askance.inputs.tabular.parquet import read_parquet, read_shards

    whole = read_shards(folder, shards)
    cells = Table.of_arrow(whole, str(folder))
    roles = Roles.among(cells, columns)
    name = roles.target_among(whole.column_names)
    if any(part.startswith(f"{name}=") for shard in shards for part in shard.parts):
        raise AskanceError(
            f"{folder} is partitioned by {name}; write it as one Parquet file first."
        )

    def write(target: Path, edits: Edits) -> None:
        start = 0
        for shard in shards:
            table = read_parquet(shard)
            with replacing(target / shard.relative_to(folder)) as file:
                parquet.write_table(_edited(table, name, edits.within(start, len(table))), file)
            start += len(table)

    return roles.data_set(cells, write)


def from_object(data: Any, columns: Columns) -> DataSet:
    is_frame = library_of(data) == "pandas"
    table = None if is_frame else arrow_table(data, "data")
    cells = object_table(data, "The data")
    roles = Roles.among(cells, columns)

    def write(_: Path, edits: Edits) -> Any:
        if table is None:
            return _edited_frame(data, roles.target_among(data.columns), edits)
        edited = _edited(table, roles.target_among(table.column_names), edits)
        return edited if library_of(data) == "pyarrow" else type(data)(edited)

    return roles.data_set(cells, write)


def _edited(table: Any, name: str, edits: Edits) -> Any:
    import pyarrow

    place = table.schema.get_field_index(name)
    cells = table[name].to_pylist() if place >= 0 else [None] * len(table)
    for row, cell in edits.cells.items():
        cells[row] = cell
    cell_type = table[name].type if place >= 0 and table[name].null_count < len(table) else None
    is_whole = cell_type is not None and pyarrow.types.is_integer(cell_type)
    if is_whole and any(isinstance(cell, float) for cell in edits.cells.values()):
        cell_type = pyarrow.float64()  # Arrow would cut the fraction off
    try:
        column = pyarrow.array(cells, cell_type)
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
    has_lists = any(isinstance(cell, list) for cell in edits.cells.values())
    if name in frame and frame[name].notna().any() and not has_lists:
        cell_type = frame[name].dtype
        if cell_type == "category":
            new = set(edits.cells.values()) - set(cell_type.categories)
            cell_type = frame[name].cat.add_categories(sorted(new)).dtype
        if (typed := copy[name].astype(cell_type)).dropna().tolist() == copy[
            name
        ].dropna().tolist():
            copy[name] = typed  # unless a new label does not fit that type
    return copy.iloc[[row for row in range(len(copy)) if row not in edits.removed]]
