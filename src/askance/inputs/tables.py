"""Rows from CSV, JSON Lines and Parquet, keyed by column names in lower case."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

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


def json_records(text: str, source: str) -> tuple[Any, list[Any]]:
    """A `.json` file's document, and the list of records in it. JSON Lines have no document."""
    first, _, rest = text.strip().partition("\n")
    if first.rstrip().endswith("}") and first.startswith("{") and rest.lstrip().startswith("{"):
        # Hugging Face datasets writes JSON Lines under this extension.
        return None, []
    document = parse_json(text, source)
    records = document.get("data", [document]) if isinstance(document, dict) else document
    return document, records if isinstance(records, list) else [records]


def read_rows(path: Path, is_header: IsHeader) -> list[Row]:
    """Read a table. In a CSV, `is_header` tells the header from a title above it."""
    if extension(path) == ".parquet":
        from askance.inputs.parquet import read_parquet

        return number_rows(read_parquet(path).to_pylist(), str(path))
    if extension(path) in CSV_EXTENSIONS:
        return list(Csv(path, read_text(path), is_header).rows())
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


class CsvRecord(NamedTuple):
    """A row with something in it, and the lines of the file that it takes."""

    lines: slice
    cells: list[str]


class Csv:
    """A table's text, from its header down."""

    def __init__(self, path: Path, text: str, is_header: IsHeader) -> None:
        csv.field_size_limit(MAX_TEXT_BYTES - 1)
        self._path, self._file = path, io.StringIO(text, newline="")
        head = list(islice(self._file, MAX_TITLE_LINES))
        self._title_lines, self.separator = find_header(head, is_header) or _first_line(head)
        self._file.seek(0)
        self.records = self._records()
        self.header_record = next(self.records, CsvRecord(slice(0, 0), []))
        self.header = [column_key(name) for name in self.header_record.cells]
        counts = Counter(filter(None, self.header))
        if repeated := sorted(name for name, count in counts.items() if count > 1):
            raise AskanceError(f"{path} has two columns named {listing(repeated)}; rename one.")

    def rows(self) -> Iterator[Row]:
        for lines, cells in self.records:
            where = f"{self._path}, line {lines.start + 1},"
            if any(cell.strip() for cell in cells[len(self.header) :]):
                raise AskanceError(
                    f"{where} has {len(cells)} cells under {len(self.header)} column names; "
                    f"put quotes around any text that holds {self.separator!r}."
                )
            yield where, dict(zip(self.header, cells, strict=False))

    def _records(self) -> Iterator[CsvRecord]:
        start = self._title_lines
        reader = csv.reader(islice(self._file, start, None), delimiter=self.separator, strict=True)
        try:
            for cells in reader:
                lines = slice(start, start := self._title_lines + reader.line_num)
                if any(cell.strip() for cell in cells):
                    yield CsvRecord(lines, cells)
        except csv.Error as error:
            raise AskanceError(
                f"{self._path}, line {start + 1}, is not valid CSV ({error}); close every quote, "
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
