"""Rows of a table as inputs: their cells, and what their columns are."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from askance.arrays import Array, blocks

_ROWS_AT_ONCE = 16_384


@dataclass(frozen=True)
class Field:
    """One column, with all that a data frame needs to have it as the file did.

    Attributes:
        name: As the file or frame has it, which may be a number.
        type: Arrow's name for the type of its cells.
        dtype: The type in pandas, where the source declares one.
        categories: All of a categorical column's values, in their order.
        gap_is_none: Whether a column of objects has None for a gap, and not NaN.
    """

    name: Any
    type: str = "string"
    dtype: str | None = None
    categories: Sequence[Any] | None = None
    is_ordered: bool = False
    gap_is_none: bool = False

    @property
    def title(self) -> str:
        return str(self.name).strip()


@dataclass
class Layout:
    """The columns of inputs that came from a table.

    Attributes:
        describe: Works out what is usual in each column. It is slow, and `usual` keeps its result.
    """

    fields: Sequence[Field]
    describe: Callable[[], Any] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Spare an engine's workers the whole table that `describe` holds."""
        return Layout, (self.fields,)

    def as_floats(self) -> "Layout":
        return Layout([Field(field.name, "double") for field in self.fields])

    def stored(self) -> list[Any]:
        """Return the fields as JSON can hold them."""
        return list(
            json.loads(json.dumps(list(map(asdict, self.fields)), default=_stored_category))
        )

    @cached_property
    def titles(self) -> list[str]:
        return [field.title for field in self.fields]

    @cached_property
    def usual(self) -> Any:
        return None if self.describe is None else self.describe()


class Records(Sequence[dict[str, Any]]):
    """Rows in an Arrow table. Each is a dict of JSON's values, with a date as ISO text."""

    def __init__(self, table: Any) -> None:
        self.table = table

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, row: Any) -> Any:
        if isinstance(row, slice):
            return Records(self.table[row])
        return next(iter(Records(self.table.slice(range(len(self))[row], 1))))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for part in blocks(len(self), _ROWS_AT_ONCE):
            columns = [plain_column(column).to_pylist() for column in self.table[part].columns]
            for cells in zip(*columns, strict=True):
                yield dict(zip(self.table.column_names, cells, strict=True))

    def take(self, rows: Array) -> "Records":
        return Records(self.table.take(rows))

    def contents(self) -> Iterator[bytes]:
        """Yield the bytes that a hash is made of."""
        for name, column in zip(self.table.column_names, self.table.columns, strict=True):
            yield f"{name} {column.type}".encode()
            for part in blocks(len(self), _ROWS_AT_ONCE):
                cells = plain_column(column[part]).to_numpy(zero_copy_only=False)
                yield repr(cells.tolist()).encode() if cells.dtype == object else cells.tobytes()


def plain_column(column: Any) -> Any:
    """Return an Arrow column with its dates as ISO text."""
    return column.cast("string") if str(column.type).startswith(("date", "timestamp")) else column


def _stored_category(value: Any) -> dict[str, Any]:
    """Spell a category that is no JSON value. Only pandas' intervals can be made again."""
    if type(value).__name__ == "Interval":
        with suppress(TypeError):
            return {
                "interval": json.loads(
                    json.dumps([value.left, value.right, value.closed], default=np.generic.item)
                )
            }
    return {"lost": str(value)}
