"""A table's columns in the types that pandas would read them as."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pyarrow
from pyarrow import compute, types

from askance.core.records import Field, Records
from askance.errors import AskanceError
from askance.inputs.tabular.number_columns import GAPS, as_arrow, parsed_numbers, with_gaps
from askance.inputs.tabular.table import Table

_GAPS_IN_NUMBERS = [*GAPS, "?", "-", "."]
_NUMBER = r"^[-+]?(\d[\d,]*\.?\d*|\.\d+|inf)([eE][-+]?\d+)?$"
_ZONED = re.compile(r"timestamp\[(\w+), tz=(.+)\]")
_USABLE = types.is_integer, types.is_floating, types.is_boolean, types.is_date, types.is_timestamp


def typed_column(table: Table, key: str) -> tuple[Any, Field]:
    """Return a column as numbers, truths, dates or texts, with null for each gap."""
    field, column = table.fields[key], as_arrow(table.columns[key])
    if table.holds_only_text:
        column = _from_text(table, key, column)
    elif types.is_dictionary(column.type):
        column = column.combine_chunks() if hasattr(column, "chunks") else column
        field = replace(
            field, categories=column.dictionary.to_pylist(), is_ordered=column.type.ordered
        )
        column = column.dictionary_decode()
    if types.is_decimal(column.type) or types.is_null(column.type) or column.type == "halffloat":
        column = column.cast("float64")
    elif "string" in str(column.type).split("_") or types.is_time(column.type):
        column = column.cast("string")
    elif not any(is_usable(column.type) for is_usable in _USABLE):
        raise AskanceError(
            f"{table.source} has {column.type} under {table.names[key]}, but a table's inputs are "
            "numbers, categories, dates and texts; leave that column out with --ignore."
        )
    if types.is_floating(column.type):
        column = compute.if_else(compute.is_nan(column), None, column)
    return column, replace(field, type=str(column.type))


def typed_records(table: Table, keys: Sequence[str]) -> tuple[Records, list[Field]]:
    columns, fields = zip(*(typed_column(table, key) for key in keys), strict=True)
    titles = [field.title for field in fields]
    return Records(pyarrow.table(list(columns), titles).combine_chunks()), list(fields)


def records_of(rows: Iterable[Mapping[str, Any]], fields: Sequence[Field]) -> Records:
    """Put rows, as `Records` yields them, back in their columns' types."""
    rows = list(rows)
    return records_of_columns([[row[f.title] for row in rows] for f in fields], fields)


def records_of_columns(columns: Iterable[Any], fields: Sequence[Field]) -> Records:
    typed = [
        pyarrow.array(cells).cast(_arrow_type(field.type), safe=False)
        for cells, field in zip(columns, fields, strict=True)
    ]
    return Records(pyarrow.table(typed, [field.title for field in fields]))


def share_of_numbers(table: Table, key: str) -> float:
    """Return how many of a CSV column's cells are numbers or gaps, as a share."""
    column = with_gaps(compute.utf8_trim_whitespace(table.columns[key]), _GAPS_IN_NUMBERS)
    others = compute.sum(compute.invert(compute.match_substring_regex(column, _NUMBER))).as_py()
    return 1 - int(others or 0) / table.row_count


def _arrow_type(name: str) -> Any:
    if zoned := _ZONED.fullmatch(name):
        return pyarrow.timestamp(*zoned.groups())
    return pyarrow.type_for_alias(name.replace("date32[day]", "date32"))


def _from_text(table: Table, key: str, column: Any) -> Any:
    trimmed = compute.utf8_trim_whitespace(column)
    if share_of_numbers(table, key) == 1:
        unsigned = compute.utf8_ltrim(with_gaps(trimmed, _GAPS_IN_NUMBERS), "+")
        if (numbers := parsed_numbers(table, key, unsigned)) is not None:
            return numbers.cast("float64", safe=False) if numbers.null_count else numbers
    lowered = compute.utf8_lower(with_gaps(trimmed, GAPS))
    if set(compute.unique(lowered)[:4].to_pylist()) <= {"true", "false", None}:
        return compute.equal(lowered, "true")
    return compute.if_else(lowered.is_null(), None, column)
