"""The one shape of a table, whichever file or frame it came from."""

import copy
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from askance.arrays import Array
from askance.core.cells import cell_text
from askance.core.inputs import Column, ObjectColumn
from askance.core.records import Field
from askance.errors import AskanceError, listing
from askance.inputs.files import check_length
from askance.inputs.tabular.csv_files import column_key
from askance.scratch import pick

# A row's cells by column key, with the words that locate the row in a message.
Row = tuple[str, dict[str, Any]]
# pandas writes its index as a column with no name, or with one that starts like these.
_INDEX_NAMES = ("unnamed: ", "__index_level_")
_NULLABLE = re.compile(r"(U?Int|Float)\d+|boolean")


class Table:
    """Columns by key, which is a name in lower case. Iterating gives the keys.

    Args:
        line_numbers: For a file of lines, returns the line on which each row begins.

    Attributes:
        names: The user's own spelling of each key.
        repeated: The keys that several columns have. The last of those columns counts.
        fields: What is declared of each column beyond its cells, and its exact name.
        index_keys: The columns that were a data frame's index.
        class_names: For a column of class numbers, the names that the data set declares.
        holds_only_text: Whether a number is written as text here, as in a CSV file.
        notes: What may have been read otherwise than it was meant.
        reading: Sentences on how the file was laid out.
    """

    def __init__(
        self,
        source: str,
        columns: Sequence[tuple[object, Column]],
        row_count: int,
        line_numbers: Callable[[], Sequence[int]] | None = None,
    ) -> None:
        self.source, self.row_count = source, row_count
        self.names = {column_key(name): str(name).strip() for name, _ in columns}
        self.columns = {column_key(name): column for name, column in columns}
        self.fields = {column_key(name): Field(name) for name, _ in columns}
        counts = Counter(column_key(name) for name, _ in columns)
        self.repeated = sorted(
            key for key, count in counts.items() if count > 1 and not _is_index(key)
        )
        self.index_keys = {key for key in self.names if _is_index(key)}
        self.class_names: dict[str, list[str]] = {}
        self.holds_only_text = False
        self.notes: list[str] = []
        self.reading: list[str] = []
        self._line_numbers: Callable[[], Sequence[int]] | None = line_numbers and cache(
            line_numbers
        )

    @classmethod
    def of_arrow(cls, arrow: Any, source: str) -> "Table":
        """Make a table of Arrow's, with what pandas or `datasets` noted in its schema."""
        table = cls(source, list(zip(arrow.column_names, arrow.columns, strict=True)), len(arrow))
        noted = arrow.schema.metadata or {}
        with suppress(KeyError, ValueError, TypeError):  # no such note, or not in its usual form
            described = json.loads(noted[b"pandas"])
            for column in described["columns"]:
                if _NULLABLE.fullmatch(dtype := column["numpy_type"]):
                    table.fields[column_key(column["name"])] = Field(column["name"], dtype=dtype)
            indexes = described["index_columns"]
            table.index_keys |= {column_key(name) for name in indexes if isinstance(name, str)}
        with suppress(KeyError, ValueError, TypeError, AttributeError):
            for name, feature in json.loads(noted[b"huggingface"])["info"]["features"].items():
                feature = (
                    feature[0] if isinstance(feature, list) else feature.get("feature", feature)
                )
                if feature.get("_type") == "ClassLabel":
                    table.declare_classes(name, list(map(str, feature["names"])))
        return table

    @classmethod
    def of_records(
        cls, records: Iterable[object], source: str, lines: Sequence[int] | None = None
    ) -> "Table":
        """Make a table of mappings, which began on `lines` if they come from JSON Lines."""
        keyed, names = [], dict[str, object]()
        for row, record in enumerate(records):
            if not isinstance(record, Mapping):
                place = f"line {lines[row]}" if lines else f"row {row + 1}"
                raise AskanceError(
                    f'{source}, {place}, has no named columns; write it like {{"text": "…"}}.'
                )
            keyed.append(cells := {column_key(name): cell for name, cell in record.items()})
            if not cells.keys() <= names.keys():
                names |= {column_key(name): name for name in record}
        columns = [(name, ObjectColumn(keyed, key)) for key, name in names.items()]
        return cls(source, columns, len(keyed), None if lines is None else lambda: lines)

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def drop(self, keys: Iterable[str]) -> None:
        for key in self.names.keys() & set(keys):
            del self.names[key], self.columns[key]

    def put(self, key: str, column: Column, instead_of: str | None = None) -> None:
        """Add a column that was made from others."""
        self.drop(filter(None, [instead_of]))
        self.names[key], self.columns[key], self.fields[key] = key, column, Field(key)

    def take(self, rows: Array) -> "Table":
        """Return a table of only these rows."""
        part, lines = copy.copy(self), self._line_numbers
        part.row_count, part.names = len(rows), dict(self.names)
        part.columns = {key: column.take(rows) for key, column in self.columns.items()}
        part._line_numbers = lines and (lambda: pick(lines(), rows))
        return part

    def declare_classes(self, name: str, class_names: list[str]) -> None:
        """Name the classes of a column of numbers. A split without labels has −1 throughout."""
        if (key := column_key(name)) in self.columns:
            self.class_names[key] = class_names
            self.columns[key] = ObjectColumn([None if n == -1 else n for n in self.cells(key)])

    def check_distinct(self, remedy: str = "rename one") -> None:
        if self.repeated:
            raise AskanceError(
                f"{self.source} has two columns named {listing(self.repeated)}; {remedy}."
            )

    def where(self, row: int) -> str:
        """Return the words that locate a row in a message."""
        if self._line_numbers is None:
            return f"{self.source}, row {row + 1},"
        return f"{self.source}, line {self._line_numbers()[row]},"

    def cells(self, key: str | None) -> list[Any]:
        """Return a column's cells; all None if there is no such column."""
        return self.columns[key].to_pylist() if key in self.columns else [None] * self.row_count

    def first_cell(self, key: str) -> Any:
        return self.columns[key][:1].to_pylist()[0]

    def first_filled(self, key: str | None) -> Any:
        """Return a column's first cell that is not None, if there is any."""
        if key is None or key not in self.columns:
            return None
        if (first := self.first_cell(key)) is not None:
            return first
        return next((cell for cell in self.cells(key) if cell is not None), None)

    def texts(self, key: str | None) -> list[str | None]:
        """Return a column's cells as stripped text, with None for each blank one."""
        return list(map(cell_text, self.cells(key)))

    def required_texts(self, key: str) -> list[str]:
        """Return a column's cells as they are written, and refuse a row that has none."""
        cells = self.cells(key)
        for row, cell in enumerate(cells):
            if cell is None:
                raise self.lacks(row, key)
            if not isinstance(cell, str | int | float):
                raise AskanceError(
                    f"{self.where(row)} has a {type(cell).__name__} as its {key}; give one text in "
                    'each row. For a data frame, that is to_json(orient="records").'
                )
        check_length(texts := list(map(str, cells)), self.where)
        return texts

    def lacks(self, row: int, what: str) -> AskanceError:
        return AskanceError(f"{self.where(row)} has no {what}; fill it in or drop the row.")

    def rows(self) -> Iterator[Row]:
        columns = {key: self.cells(key) for key in self}
        for row in range(self.row_count):
            yield self.where(row), {key: cells[row] for key, cells in columns.items()}


def _is_index(key: str) -> bool:
    return not key or key.startswith(_INDEX_NAMES)
