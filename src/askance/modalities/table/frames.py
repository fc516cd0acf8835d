"""A table's rows as the pandas data frame that a model takes."""

from typing import Any

import numpy as np

from askance.arrays import Array
from askance.core.inputs import Inputs
from askance.core.records import Field
from askance.errors import AskanceError, require_extra
from askance.modalities.table.profile import records_at


def frame_at(inputs: Inputs, rows: Array) -> Any:
    """Return rows under the names and in the types that their file or frame had."""
    assert inputs.layout is not None
    pandas = require_extra("pandas", "pandas", "Running a model on a table")
    columns = zip(inputs.layout.fields, records_at(inputs, rows).table.columns, strict=True)
    return pandas.DataFrame({f.name: _series(pandas, f, column) for f, column in columns})


def _series(pandas: Any, field: Field, column: Any) -> Any:
    if field.categories is not None:
        categories = [_restored(pandas, field, category) for category in field.categories]
        code_of = {str(category): code for code, category in enumerate(categories)}
        codes = [-1 if cell is None else code_of[str(cell)] for cell in column.to_pylist()]
        cells = pandas.Categorical.from_codes(codes, categories, field.is_ordered)
        return pandas.Series(cells, dtype=field.dtype)
    if field.dtype is not None and column.null_count and field.dtype != "object":
        return pandas.Series(column.to_pylist(), dtype=field.dtype)  # large integers stay exact
    series = column.to_pandas()
    series = series if field.dtype is None else series.astype(field.dtype)
    if series.dtype == object and column.null_count:
        series = series.where(series.notna(), None if field.gap_is_none else np.nan)
    return series


def _restored(pandas: Any, field: Field, category: Any) -> Any:
    if not isinstance(category, dict):
        return category
    if "interval" not in category:
        raise AskanceError(
            f"The categories of {field.title} could not be stored; make them texts or numbers, and "
            "run the first job again."
        )
    return pandas.Interval(*category["interval"])
