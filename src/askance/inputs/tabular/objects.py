"""Data frames and Hugging Face data sets, known by their methods so that none is imported."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from askance.core.inputs import Column, ObjectColumn
from askance.core.records import Field
from askance.errors import AskanceError, listing
from askance.inputs.tabular.csv_files import column_key
from askance.inputs.tabular.table import Table


def library_of(data: object) -> str:
    return type(data).__module__.partition(".")[0]


def is_table(data: object) -> bool:
    has_columns = hasattr(type(data), "columns") or hasattr(type(data), "column_names")
    return has_columns and library_of(data) in ("pandas", "polars", "pyarrow", "datasets")


def arrow_table(data: Any, role: str) -> Any:
    """Convert a table object of any library but pandas to an Arrow table."""
    import pyarrow

    if isinstance(data, Mapping):
        raise AskanceError(f"There are the splits {listing(data)} in {role}; pass one of them.")
    if library_of(data) != "datasets":
        return pyarrow.table(data)
    if hasattr(data, "data"):
        return data.with_format("arrow")[:]
    return pyarrow.concat_tables(data.with_format("arrow").iter(batch_size=10_000))


def object_table(data: Any, source: str) -> Table:
    """Return the table of a data frame or data set, which messages call `source`."""
    if library_of(data) == "pandas":
        frame = _with_index(data)
        table = Table(source, [(name, _column(cells)) for name, cells in frame.items()], len(frame))
        table.index_keys |= {column_key(name) for name in frame.columns if name not in data.columns}
        table.fields |= {column_key(name): _field(name, cells) for name, cells in frame.items()}
        return table
    table = Table.of_arrow(arrow_table(data, source), source)
    for name, class_names in _class_columns(data).items():
        table.declare_classes(name, class_names)
    return table


def _field(name: Any, cells: Any) -> Field:
    if cells.dtype == "category":
        return Field(name, categories=cells.cat.categories.tolist(), is_ordered=cells.cat.ordered)
    types = set(map(type, cells)) if cells.dtype == object else set()
    if {int, str} <= types <= {int, str, float, type(None)}:
        # Arrow holds such a column as texts, and each must become what it was.
        return Field(name, dtype="object", categories=cells.dropna().unique().tolist())
    gaps = cells[cells.isna()] if cells.dtype == object else []
    return Field(name, dtype=str(cells.dtype), gap_is_none=next(iter(gaps), 0) is None)


def _column(cells: Any) -> Column:
    """Convert a pandas column. One of anything but plain numbers may mix types."""
    import pyarrow

    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biuf":
        with suppress(pyarrow.ArrowException):  # Arrow lacks some of NumPy's types
            column: Column = pyarrow.array(cells)
            return column
    entries = cells.astype(object).where(cells.notna(), None).tolist()
    return ObjectColumn([cell.item() if isinstance(cell, np.generic) else cell for cell in entries])


def listed(data: Any) -> Any:
    """Turn a column of texts, or a list of pictures, into a list of rows. Leave anything else."""
    is_column = library_of(data) in ("pandas", "polars", "datasets") and not is_table(data)
    if is_column or (isinstance(data, np.ndarray) and data.dtype.kind in "OU" and data.ndim == 1):
        data = list(data)
    if isinstance(data, list | tuple) and data and library_of(data[0]) == "PIL":
        return [{"image": picture} for picture in data]
    return data


def _class_columns(data: Any) -> dict[str, list[str]]:
    features = getattr(data, "features", None) if library_of(data) == "datasets" else None
    entries = {name: getattr(each, "feature", each) for name, each in (features or {}).items()}
    return {name: each.names for name, each in entries.items() if hasattr(each, "names")}


def _with_index(frame: Any) -> Any:
    """Make a named index, which most often holds the ids, a column like any other."""
    is_column = frame.index.name is not None and frame.index.name not in frame.columns
    return frame.reset_index() if is_column else frame
