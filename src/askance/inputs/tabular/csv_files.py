"""The layout of a CSV file: its title lines, separator and header, and the lines of each row."""

import csv
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from askance.errors import AskanceError, listing
from askance.inputs.files import MAX_CELL_CHARACTERS, split_lines

IsHeader = Callable[[Collection[str]], bool]

CSV_EXTENSIONS = (".csv", ".tsv", ".txt")
MAX_TITLE_LINES = 50
_MOST_STRAY_QUOTES = 2
_SEPARATORS = ",;\t|"
_HEAD_CHARACTERS, _SAMPLED_CHARACTERS = 1 << 24, 1 << 20
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)(e[-+]?\d+)?|nan", re.IGNORECASE)
_QUOTED = re.compile(r'"[^"\t]*"')
# Room for a column for each of the most classes that there may be.
MAX_TABLE_COLUMNS = 60_000


def check_width(path: Path, columns: int) -> None:
    if columns > MAX_TABLE_COLUMNS:
        raise AskanceError(
            f"{path} has {columns:,} columns, over the limit of {MAX_TABLE_COLUMNS:,}; check that "
            "its rows and columns are not swapped, or save its numbers as a .npy."
        )


def column_key(name: object) -> str:
    """Return a column's name as it is looked up: stripped, and in lower case."""
    return str(name).strip().casefold()


class CsvRecord(NamedTuple):
    """A row with something in it, and the lines of the file that it takes."""

    lines: slice
    cells: list[str]


class CsvFile:
    """A table's text. The header is the first line to pass the first test that any line passes.

    Args:
        names: The columns' names, for a file whose first line passes no test.
        is_strict: Whether to refuse loose quotes, which takes a slow pass over the file.

    Attributes:
        has_header: Whether a line passed. If none did, `names` or the first line is the header.
        has_quoting: Whether quotes enclose cells. In many TSV files they are plain characters.
        body_start: Where in `text` the rows begin.
    """

    def __init__(
        self,
        path: Path,
        text: str,
        *header_tests: IsHeader,
        names: Sequence[str] = (),
        is_strict: bool = True,
    ) -> None:
        # Other cells may be longer than a text, but not so long as to slow a refusal.
        csv.field_size_limit(_HEAD_CHARACTERS)
        self.path, self.text, self.is_strict, self.has_quoting = path, text, is_strict, True
        head = text[:_HEAD_CHARACTERS]
        lines = list(islice(split_lines(head), MAX_TITLE_LINES))
        first, separator = _first_line(lines)
        check_width(path, len(next(csv.reader(lines[first : first + 1], delimiter=separator), [])))
        words = "".join(lines[first : first + 1]).split()
        if len(words) > 2 and separator not in lines[first] and all(map(is_number, words)):
            raise AskanceError(
                f"{path} separates its numbers with spaces; save it with commas or tabs."
            )
        searched = lines[: first + 1] if names else lines
        found = next(filter(None, (find_header(searched, test) for test in header_tests)), None)
        self.has_header = found is not None
        title_lines, self.separator = found or (first, separator)
        if self.separator == "\t" and '"' in text:
            self.has_quoting = not self._are_quotes_plain(title_lines)
        self.header = next(self._scan(head, title_lines), CsvRecord(slice(0, 0), []))
        if names and not self.has_header:
            self.header = CsvRecord(slice(first, first), self._named(names, self.header.cells))
        self.body_start = sum(map(len, islice(split_lines(head), self.header.lines.stop)))

    def _named(self, names: Sequence[str], first_row: list[str]) -> list[str]:
        """Return a name for each column. Columns of numbers at the end need none of the user's."""
        if len(names) > len(first_row) or not all(map(is_number, first_row[len(names) :])):
            raise AskanceError(
                f"--header names {len(names)} columns, but {self.path} has {len(first_row)}, "
                f"which begin with {listing(first_row)}; give each a name."
            )
        return [*names, *(f"column {n + 1}" for n in range(len(names), len(first_row)))]

    def _are_quotes_plain(self, first_line: int) -> bool:
        """Tell whether every line is a whole row as it stands, and would not be with quoting."""
        lines = islice(split_lines(self.text), first_line, None)
        tabs = [line.count("\t") for line in lines if line.strip()]
        if len(set(tabs)) != 1 or not tabs[0]:
            return False
        try:
            return [len(row.cells) - 1 for row in self._scan(self.text, first_line)] != tabs
        except AskanceError:
            return True

    def swallowed_lines(self, spans: Iterable[slice]) -> slice | None:
        """Find a quoted cell that holds several lines, which look like whole rows."""
        long = [span for span in spans if span.stop - span.start > 1]
        if len(long) > _MOST_STRAY_QUOTES:  # then two lines may well look like rows by chance
            long = [span for span in long if span.stop - span.start > 2]
        lines, width = list(split_lines(self.text)) if long else [], len(self.header.cells)
        for taken in long if width > 1 else []:
            whole = sum(line.count(self.separator) == width - 1 for line in lines[taken])
            if whole >= 0.8 * len(lines[taken]):
                return taken
        return None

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
        reader = csv.reader(
            lines,
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.has_quoting else csv.QUOTE_NONE,
            strict=self.is_strict,
        )
        try:
            for cells in reader:
                taken = slice(start, start := first_line + reader.line_num)
                if any(cell.strip() for cell in cells):
                    yield CsvRecord(taken, cells)
        except csv.Error as error:
            if "field limit" in str(error):
                raise AskanceError(
                    f"{self.path}, line {start + 1}, has a cell far over the limit of "
                    f"{MAX_CELL_CHARACTERS:,} characters; cut it into several inputs, or close "
                    "its open quote."
                ) from error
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


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell.strip()) is not None


def _first_line(lines: list[str]) -> tuple[int, str]:
    """Pick the first line with anything on it, and the separator that most lines have alike."""
    first = next((number for number, line in enumerate(lines) if re.search(r"\w", line)), 0)
    filled = [_QUOTED.sub("", line[:_SAMPLED_CHARACTERS]) for line in lines[first:] if line.strip()]

    def evenness(separator: str) -> tuple[int, bool]:
        counts = [line.count(separator) for line in filled]
        # A tie goes against the comma, which may be a decimal one.
        if not counts or not counts[0]:
            return 0, separator == ","
        return counts.count(counts[0]), separator != ","

    return first, max(_SEPARATORS, key=evenness)
