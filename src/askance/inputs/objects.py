"""Data frames and Hugging Face data sets, known by their methods so that none is imported."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from askance.errors import AskanceError, listing


def library_of(given: object) -> str:
    return type(given).__module__.partition(".")[0]


def is_table(given: object) -> bool:
    has_columns = hasattr(type(given), "columns") or hasattr(type(given), "column_names")
    return has_columns and library_of(given) in ("pandas", "polars", "pyarrow", "datasets")


def arrow_table(given: Any, role: str) -> Any:
    """A table object as a PyArrow table; None for anything else."""
    if not is_table(given):
        return None
    import pyarrow

    if isinstance(given, Mapping):
        raise AskanceError(f"The {role} hold the splits {listing(given)}; pass one of them.")
    if library_of(given) == "datasets":
        batches = given.with_format("arrow").iter(batch_size=10_000)
        return (
            pyarrow.concat_tables(batches)
            if not hasattr(given, "data")
            else given.with_format("arrow")[:]
        )
    if library_of(given) == "pandas":
        return pyarrow.Table.from_pandas(_with_index(given), preserve_index=False)
    return pyarrow.table(given)


def table_records(given: Any, role: str) -> list[dict[str, Any]] | None:
    """A table object's rows; None for anything else."""
    if not is_table(given):
        return None
    if library_of(given) == "pandas":  # whose columns may mix types, as Arrow's may not
        frame = _with_index(given)
        return list(frame.astype(object).where(frame.notna(), None).to_dict("records"))
    records: list[dict[str, Any]] = arrow_table(given, role).to_pylist()
    for name in _class_columns(given):
        for record in records:  # a split without labels has −1 throughout
            record[name] = None if record[name] == -1 else record[name]
    return records


def declared_classes(given: Any) -> list[str] | None:
    """The names that a Hugging Face data set gives its classes."""
    columns = list(_class_columns(given).values())
    return columns[0] if len(columns) == 1 else None


def listed(given: Any) -> Any:
    """A column of texts, or a list of pictures, as a list of rows. Anything else stays as it is."""
    is_column = library_of(given) in ("pandas", "polars", "datasets") and not is_table(given)
    if is_column or (
        isinstance(given, np.ndarray) and given.dtype.kind in "OU" and given.ndim == 1
    ):
        given = list(given)
    if isinstance(given, list | tuple) and given and library_of(given[0]) == "PIL":
        return [{"image": picture} for picture in given]
    return given


def _class_columns(given: Any) -> dict[str, list[str]]:
    features = getattr(given, "features", None) if library_of(given) == "datasets" else None
    return {name: kind.names for name, kind in (features or {}).items() if hasattr(kind, "names")}


def _with_index(frame: Any) -> Any:
    """A named index is a column like any other, most often the ids."""
    is_column = frame.index.name is not None and frame.index.name not in frame.columns
    return frame.reset_index() if is_column else frame
