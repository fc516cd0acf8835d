"""What each column of a table holds, and what is usual in it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from itertools import islice
from typing import Any

import numpy as np
from pyarrow import compute, types

from askance.arrays import Array
from askance.core.inputs import Inputs
from askance.core.records import Field, Layout, Records, plain_column
from askance.inputs.tabular.typed_columns import records_of_columns

NAME = "table"
_DATE_PART = r"^\s*(?P<date>\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4})(?:[ T]\d.*)?\s*$"
_DATE_FORMATS = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%Y", "%d-%m-%Y")
_MOST_PLAIN_CATEGORIES, _SAMPLED_CELLS, _MOST_DECIMALS = 50, 200, 6
_ROWS_PER_CODE = 10
_EARLIEST_DAY = -170_000  # about the year 1500; an earlier one is a year of two digits


class Holds(Enum):
    NUMBERS = "numbers"
    CATEGORIES = "categories"
    DATES = "dates"
    TEXTS = "free text"


@dataclass(frozen=True)
class Usual:
    """One column. A date counts as its days since 1970.

    Attributes:
        percentiles: The 0th, 0.5th, 50th, 99.5th and 100th, of numbers or dates.
        decimals: How many decimals its numbers have; None if they are not rounded.
        codes: The few whole numbers of a column that has no others between them.
        shares: Each category's share of the rows, the commonest first.
    """

    title: str
    holds: Holds
    gap_share: float
    percentiles: Sequence[float] = (0, 0, 0, 0, 0)
    deviation: float = 0
    decimals: int | None = 0
    date_format: str | None = None
    codes: Sequence[float] = ()
    shares: dict[Any, float] = field(default_factory=dict)

    @property
    def is_measured(self) -> bool:
        return self.holds in (Holds.NUMBERS, Holds.DATES)

    def is_like(self, other: "Usual") -> bool:
        """Tell whether two columns hold cells of one type. A few rows may look like free text."""
        types_of = [
            {type(value) for value in islice(each.shares, 1)} or {str} for each in (self, other)
        ]
        is_same = (self.is_measured, self.date_format) == (other.is_measured, other.date_format)
        return is_same and types_of[0] == types_of[1]

    def measures(self, column: Any) -> Array:
        """Return a column like this one as floats, with NaN for a gap or any other cell."""
        if self.date_format is not None:
            return _days(plain_column(column).cast("string"), self.date_format)
        if types.is_string(plain_column(column).type):
            return np.full(len(column), np.nan)
        values = column.cast("float64", safe=False).to_numpy(zero_copy_only=False)
        return np.where(np.isfinite(values), values, np.nan)


def layout_of(items: Records | Array, fields: Sequence[Field]) -> Layout:
    """Return the layout in which `items` are what is usual."""

    def describe() -> list[Usual]:
        columns = as_records(items, fields).table.columns
        return list(map(_usual, columns, fields))

    return Layout(fields, describe)


def as_records(items: Any, fields: Sequence[Field]) -> Records:
    """Return a table's rows, which a table of only numbers holds as an array."""
    return items if isinstance(items, Records) else records_of_columns(items.T, fields)


def as_table(inputs: Inputs) -> Inputs:
    """Return the numbers of a table as its rows."""
    return replace(inputs, modality=NAME, items=records_at(inputs, np.arange(len(inputs))))


def records_at(inputs: Inputs, rows: Array) -> Records:
    assert inputs.layout is not None
    return as_records(inputs.items_at(rows), inputs.layout.fields)


def usual_in(inputs: Inputs) -> list[Usual]:
    assert inputs.layout is not None
    usual: list[Usual] = (
        inputs.layout.usual or layout_of(inputs.all_items(), inputs.layout.fields).usual
    )
    return usual


def judged_by(inputs: Inputs, reference: Inputs) -> Inputs:
    """Take what is usual in each column from the reference, if it has the same columns."""
    layout, theirs = inputs.layout, reference.layout
    if layout is None or theirs is None or len(layout.fields) != len(theirs.fields):
        return inputs

    def describe() -> list[Usual]:
        pairs = zip(usual_in(inputs), usual_in(reference), strict=True)
        return [
            replace(other, title=own.title) if own.is_like(other) else own for own, other in pairs
        ]

    return replace(inputs, layout=Layout(layout.fields, describe))


def _usual(column: Any, declared: Field) -> Usual:
    title, gaps = declared.title, column.null_count / len(column)
    filled = plain_column(column).drop_null()
    is_text = types.is_string(filled.type)
    if not len(filled):
        return Usual(title, Holds.CATEGORIES, gaps)
    if declared.categories is None and not is_text and not types.is_boolean(filled.type):
        return _measured(Usual(title, Holds.NUMBERS, gaps), filled)
    for date_format in _DATE_FORMATS if is_text and declared.categories is None else []:
        if all((_days(cells, date_format) > _EARLIEST_DAY).all() for cells in (filled[:1], filled)):
            return _measured(Usual(title, Holds.DATES, gaps, date_format=date_format), filled)
    counts = compute.value_counts(filled)
    if is_text and declared.categories is None and _is_free_text(filled, len(counts)):
        return Usual(title, Holds.TEXTS, gaps)
    pairs = zip(counts.field(0).to_pylist(), counts.field(1).to_pylist(), strict=True)
    shares = {value: n / len(column) for value, n in sorted(pairs, key=lambda pair: -pair[1])}
    return Usual(title, Holds.CATEGORIES, gaps, shares=shares)


def _is_free_text(filled: Any, distinct: int) -> bool:
    """Tell whether most cells differ, and are either many or sentences."""
    words = np.mean([len(cell.split()) for cell in filled[:_SAMPLED_CELLS].to_pylist()])
    return 2 * distinct > len(filled) and bool(distinct > _MOST_PLAIN_CATEGORIES or words > 3)


def _measured(usual: Usual, filled: Any) -> Usual:
    values = usual.measures(filled)
    if not len(values := values[~np.isnan(values)]):
        return usual
    slack = 2e-7 if filled.type == "float" else 1e-14
    fitting = (
        n for n in range(_MOST_DECIMALS + 1) if np.allclose(values.round(n), values, slack, 0)
    )
    with np.errstate(over="ignore", invalid="ignore"):
        return Usual(
            usual.title,
            usual.holds,
            usual.gap_share,
            np.percentile(values, [0, 0.5, 50, 99.5, 100]).tolist(),
            float(np.nan_to_num(values.std())),
            next(fitting, None),
            usual.date_format,
            () if usual.date_format else _codes(values),
        )


def _codes(values: Array) -> list[float]:
    distinct = np.unique(values)
    are_few = 1 < len(distinct) <= min(_MOST_PLAIN_CATEGORIES, len(values) / _ROWS_PER_CODE)
    # Without gaps between them, any whole number in their range is one of them anyway.
    is_sparse = are_few and not (distinct % 1).any() and (np.diff(distinct) > 1).mean() > 0.5
    return distinct.tolist() if is_sparse else []


def _days(texts: Any, date_format: str) -> Array:
    dates = compute.struct_field(compute.extract_regex(texts, _DATE_PART), 0)
    seconds = compute.strptime(dates, date_format, "s", error_is_null=True).cast("int64")
    return np.asarray(seconds.to_numpy(zero_copy_only=False), np.float64) / 86_400
