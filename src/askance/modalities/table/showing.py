"""A table's row as pages show it, with its unusual cells marked."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from askance.arrays import Array, blocks
from askance.core.inputs import Inputs
from askance.core.previews import Preview
from askance.core.records import plain_column
from askance.core.reviews import Shown
from askance.modalities.modality import ReviewRoom
from askance.modalities.previews import excerpt
from askance.modalities.table.profile import Holds, Usual, records_at, usual_in

_CELL_CHARACTERS, _CELLS_AT_ONCE = 200, 100_000
# Each cell takes this much of a review page's room beyond its text, as wide rows load slowly.
_CELL_COST = 50
_RARE_SHARE, _RARE_GAPS = 0.01, 0.05


def shown_rows(inputs: Inputs, rows: Array) -> Iterator[Preview]:
    """Yield each row's cells as text, and a word for each cell that is unusual."""
    usual = usual_in(inputs)
    for part in blocks(len(rows), max(1, _CELLS_AT_ONCE // len(usual))):
        columns = records_at(inputs, rows[part]).table.columns
        cells = [plain_column(column).to_pylist() for column in columns]
        texts = zip(*(map(cell_in_words, column) for column in cells), strict=True)
        marks = zip(*map(_marks, usual, columns, cells), strict=True)
        for row, words in zip(texts, marks, strict=True):
            yield {"cells": list(row), "marks": {str(n): w for n, w in enumerate(words) if w}}


def row_preview(inputs: Inputs, row: int) -> Preview:
    assert inputs.layout is not None
    return {"columns": inputs.layout.titles, **next(shown_rows(inputs, np.array([row])))}


def reviewed_rows(inputs: Inputs, rows: Array, room: ReviewRoom) -> Iterator[Shown]:
    assert inputs.layout is not None
    room.columns[:] = inputs.layout.titles
    for shown in shown_rows(inputs, rows):
        room.for_text -= sum(len(cell) + _CELL_COST for cell in shown["cells"])
        yield {"cells": shown["cells"], "marks": shown["marks"]}


def cell_in_words(cell: Any) -> str:
    if isinstance(cell, float):
        return f"{cell:.0f}" if cell.is_integer() and abs(cell) < 1e15 else f"{cell:.7g}"
    return "" if cell is None else excerpt(str(cell), _CELL_CHARACTERS)


def _marks(usual: Usual, column: Any, cells: list[Any]) -> list[str]:
    words = [""] * len(cells)
    if usual.is_measured:
        values, (_, low, _, high, _) = usual.measures(column), usual.percentiles
        below, above = ("early", "late") if usual.holds is Holds.DATES else ("low", "high")
        words = np.select([values < low, values > high], [below, above], "").tolist()
    elif usual.holds is Holds.CATEGORIES:
        # Among very many categories, every one has a small share.
        least = min(_RARE_SHARE, 0.2 / max(len(usual.shares), 1))
        shares = (usual.shares.get(cell, 0) for cell in cells)
        words = ["unseen" if not share else "rare" if share < least else "" for share in shares]
    gap = "missing" if usual.gap_share < _RARE_GAPS else ""
    return [gap if cell is None else word for cell, word in zip(cells, words, strict=True)]
