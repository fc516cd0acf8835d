"""Wide tables of numbers, read by column. Row by row, 50,000 × 1,000 would not fit in memory."""

import io
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow
from pyarrow import compute, csv

from askance.arrays import Array
from askance.core.cells import cell_text
from askance.errors import AskanceError, listing
from askance.inputs.files import extension, read_text
from askance.inputs.parquet import read_parquet
from askance.inputs.tables import MAX_TITLE_LINES, IsHeader, column_key, find_header


class Frame:
    """Columns by their names in lower case; `names` keeps the user's own spelling."""

    def __init__(self, path: Path, header_tests: Sequence[IsHeader], table: Any = None) -> None:
        """`table` is a PyArrow table that stands in for the file.

        In a CSV, the header is the first line to pass the first test that any line passes.
        """
        self.source = str(path)
        try:
            if table is None:
                is_parquet = extension(path) == ".parquet"
                table = read_parquet(path) if is_parquet else _read_csv(path, header_tests)
        except (pyarrow.ArrowException, OSError) as error:
            raise AskanceError(
                f"{path} cannot be read as a table ({str(error)[:200]}); give every row as many "
                "cells as the header."
            ) from error
        # pandas writes its index as a column with no name, or with one of these.
        kept = [
            (name.strip(), column)
            for name, column in zip(table.column_names, table.columns, strict=True)
            if name.strip() and not name.startswith(("Unnamed: ", "__index_level_"))
        ]
        self.names = {column_key(name): name for name, _ in kept}
        if len(self.names) < len(kept):
            keys = [column_key(name) for name, _ in kept]
            repeated = sorted({key for key in keys if keys.count(key) > 1})
            raise AskanceError(
                f"{path} has two columns named {listing(repeated)}; rename one, or head the "
                "columns with class numbers and pass --classes."
            )
        self._columns = {column_key(name): column for name, column in kept}
        self._rows: int = table.num_rows

    def __len__(self) -> int:
        return self._rows

    def texts(self, key: str) -> list[str | None]:
        return [cell_text(value) for value in self._columns[key].to_pylist()]

    def holds_numbers(self, key: str) -> bool:
        """Judged by the first cells, so that a typing error further down is reported as one."""
        column = self._columns[key].drop_null()
        return any(
            _as_floats(column[row : row + 1]) is not None for row in range(min(len(column), 3))
        )

    def numbers(self, key: str) -> Array:
        """One float per row; or, from a column of lists, rows × entries."""
        column = self._columns[key]
        if hasattr(column.type, "value_type") and not pyarrow.types.is_dictionary(column.type):
            if column.null_count or len(compute.unique(compute.list_value_length(column))) > 1:
                raise AskanceError(f"{self.source} has lists of different lengths under {key}.")
            return np.asarray(compute.list_flatten(column)).reshape(len(self), -1)
        values = _as_floats(column)
        if values is None or column.null_count:
            row = next(r for r in range(len(self)) if not _is_number(column[r : r + 1]))
            raise AskanceError(
                f"{self.source}, row {row + 1}, has {column[row].as_py() or ''!r} under "
                f"{self.names[key]}, where a number is needed; mend it."
            )
        return values


def _is_number(cell: Any) -> bool:
    return not cell.null_count and _as_floats(cell) is not None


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


def _read_csv(path: Path, header_tests: Sequence[IsHeader]) -> Any:
    text = read_text(path)
    lines = list(islice(io.StringIO(text[: 1 << 24], newline=""), MAX_TITLE_LINES))
    header = next(filter(None, (find_header(lines, test) for test in header_tests)), None)
    if header is None:
        raise AskanceError(f"{path} has no header; name its columns in a first row.")
    title_lines, separator = header
    parsing = csv.ParseOptions(
        delimiter=separator,
        newlines_in_values=True,
        invalid_row_handler=lambda row: "error" if row.text.strip(f" \t{separator}") else "skip",
    )
    names = csv.read_csv(io.BytesIO(f"{lines[title_lines]}\n".encode()), parse_options=parsing)
    # All as text: ids such as 007 must not become numbers.
    types = dict.fromkeys(names.column_names, pyarrow.string())
    table = csv.read_csv(
        pyarrow.BufferReader(text[sum(map(len, lines[:title_lines])) :].encode()),
        csv.ReadOptions(block_size=1 << 24),
        parsing,
        csv.ConvertOptions(column_types=types, strings_can_be_null=True, null_values=[""]),
    )
    is_empty = np.all([np.asarray(column.is_null()) for column in table.columns], axis=0)
    return table.filter(pyarrow.array(~is_empty)) if is_empty.any() else table
