"""Rows from CSV, JSON Lines and Parquet, keyed by column names in lower case."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from askance.errors import AskanceError, listing
from askance.inputs.files import MAX_TEXT_BYTES, extension, parse_json, read_text

# A row, with the words that locate it in a message.
Row = tuple[str, dict[str, Any]]
IsHeader = Callable[[Collection[str]], bool]

CSV_EXTENSIONS = (".csv", ".tsv", ".txt")
TABLE_EXTENSIONS = (*CSV_EXTENSIONS, ".jsonl", ".ndjson", ".parquet")
_SEPARATORS = ",;\t|"
MAX_TITLE_LINES = 50


def column_key(name: object) -> str:
    return str(name).strip().casefold()


def read_rows(path: Path, is_header: IsHeader) -> list[Row]:
    """Read a table. In a CSV, `is_header` tells the header from a title above it."""
    if extension(path) == ".parquet":
        return number_rows(_parquet_records(path), str(path))
    if extension(path) in CSV_EXTENSIONS:
        return list(_csv_rows(path, is_header))
    return json_lines(read_text(path), str(path))


def number_rows(records: Iterable[object], source: str) -> list[Row]:
    return [_row(f"{source}, row {number},", record) for number, record in enumerate(records, 1)]


def json_lines(text: str, source: str) -> list[Row]:
    rows = []
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if line.strip():
            where = f"{source}, line {number},"
            rows.append(_row(where, parse_json(line, where)))
    return rows


def _row(where: str, record: object) -> Row:
    if not isinstance(record, Mapping):
        raise AskanceError(f'{where} has no named columns; write it like {{"text": "…"}}.')
    return where, {column_key(name): value for name, value in record.items()}


def _parquet_records(path: Path) -> list[object]:
    import pyarrow
    from pyarrow import parquet

    try:
        return list(parquet.read_table(path).to_pylist())
    except (pyarrow.ArrowException, OSError) as error:
        raise AskanceError(f"{path} is not readable Parquet ({error}); write it again.") from error


def _csv_rows(path: Path, is_header: IsHeader) -> Iterator[Row]:
    csv.field_size_limit(MAX_TEXT_BYTES - 1)
    file = io.StringIO(read_text(path), newline="")
    head = list(islice(file, MAX_TITLE_LINES))
    title_lines, separator = find_header(head, is_header) or _first_line(head)
    file.seek(0)
    reader = csv.reader(islice(file, title_lines, None), delimiter=separator, strict=True)
    line = title_lines + 1
    try:
        header = [column_key(name) for name in next(reader, [])]
        if repeated := sorted({name for name in header if name and header.count(name) > 1}):
            raise AskanceError(f"{path} has two columns named {listing(repeated)}; rename one.")
        line += reader.line_num
        for cells in reader:
            where, line = f"{path}, line {line},", title_lines + reader.line_num + 1
            if any(cell.strip() for cell in cells[len(header) :]):
                raise AskanceError(
                    f"{where} has {len(cells)} cells under {len(header)} column names; "
                    f"put quotes around any text that holds {separator!r}."
                )
            if any(cell.strip() for cell in cells):
                yield where, dict(zip(header, cells, strict=False))
    except csv.Error as error:
        raise AskanceError(
            f"{path}, line {line}, is not valid CSV ({error}); close every quote, "
            "and double the quotes inside quoted text."
        ) from error


def find_header(lines: list[str], is_header: IsHeader) -> tuple[int, str] | None:
    """The header's line and separator."""
    for number, line in enumerate(lines[:MAX_TITLE_LINES]):
        for separator in sorted(_SEPARATORS, key=line.count, reverse=True):
            cells = next(csv.reader([line], delimiter=separator), [])
            if is_header([column_key(cell) for cell in cells]):
                return number, separator
    return None


def _first_line(lines: list[str]) -> tuple[int, str]:
    """What to take as the header when none fits, so that the error can list its columns."""
    first = next((number for number, line in enumerate(lines) if re.search(r"\w", line)), 0)
    return first, max(_SEPARATORS, key="".join(lines[first : first + 1]).count)
