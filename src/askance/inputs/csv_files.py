"""The layout of a CSV file: its title lines, separator and header, and the lines of each row."""

import csv
import re
from collections.abc import Callable, Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from askance.errors import AskanceError
from askance.inputs.files import MAX_TEXT_BYTES, split_lines

IsHeader = Callable[[Collection[str]], bool]

CSV_EXTENSIONS = (".csv", ".tsv", ".txt")
MAX_TITLE_LINES = 50
_SEPARATORS = ",;\t|"
_HEAD_CHARACTERS = 1 << 24


def column_key(name: object) -> str:
    """Return a column's name as it is looked up: stripped, and in lower case."""
    return str(name).strip().casefold()


class CsvRecord(NamedTuple):
    """A row with something in it, and the lines of the file that it takes."""

    lines: slice
    cells: list[str]


class CsvFile:
    """A table's text. The header is the first line to pass the first test that any line passes.

    Attributes:
        has_header: Whether a line passed. If none did, the first stands in as the header.
        body_start: Where in `text` the rows begin.
    """

    def __init__(self, path: Path, text: str, *header_tests: IsHeader) -> None:
        csv.field_size_limit(MAX_TEXT_BYTES - 1)
        self.path, self.text = path, text
        head = text[:_HEAD_CHARACTERS]
        lines = list(islice(split_lines(head), MAX_TITLE_LINES))
        found = next(filter(None, (find_header(lines, test) for test in header_tests)), None)
        self.has_header = found is not None
        title_lines, self.separator = found or _first_line(lines)
        self.header = next(self._scan(head, title_lines), CsvRecord(slice(0, 0), []))
        self.body_start = sum(map(len, islice(split_lines(head), self.header.lines.stop)))

    def records(self) -> Iterator[CsvRecord]:
        """Yield the rows below the header. Refuse an open quote, and a row with too many cells."""
        width = len(self.header.cells)
        for record in self._scan(self.text, self.header.lines.stop):
            if any(cell.strip() for cell in record.cells[width:]):
                raise AskanceError(
                    f"{self.path}, line {record.lines.start + 1}, has {len(record.cells)} cells "
                    f"under {width} column names; put quotes around any text that holds "
                    f"{self.separator!r}."
                )
            yield record

    def _scan(self, text: str, first_line: int) -> Iterator[CsvRecord]:
        start, lines = first_line, islice(split_lines(text), first_line, None)
        reader = csv.reader(lines, delimiter=self.separator, strict=True)
        try:
            for cells in reader:
                taken = slice(start, start := first_line + reader.line_num)
                if any(cell.strip() for cell in cells):
                    yield CsvRecord(taken, cells)
        except csv.Error as error:
            raise AskanceError(
                f"{self.path}, line {start + 1}, is not valid CSV ({error}); close every quote, "
                "and double the quotes inside quoted text."
            ) from error


def find_header(lines: list[str], is_header: IsHeader) -> tuple[int, str] | None:
    """Return the number of the header's line and its separator, or None if there is none."""
    for number, line in enumerate(lines[:MAX_TITLE_LINES]):
        for separator in sorted(_SEPARATORS, key=line.count, reverse=True):
            cells = next(csv.reader([line], delimiter=separator), [])
            if is_header([column_key(cell) for cell in cells]):
                return number, separator
    return None


def _first_line(lines: list[str]) -> tuple[int, str]:
    """Pick a line and separator when no header fits, so that the error can list its columns."""
    first = next((number for number, line in enumerate(lines) if re.search(r"\w", line)), 0)
    return first, max(_SEPARATORS, key="".join(lines[first : first + 1]).count)
