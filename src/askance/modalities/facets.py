"""A table's columns as facets."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from askance.core.cells import as_float, cell_text
from askance.core.inputs import Inputs
from askance.core.records import plain_column
from askance.facets.bookkeeping import counts_rows
from askance.facets.facet import Categories, Facet, Numbers, Words
from askance.modalities.table.profile import Holds, judged_by, records_at, usual_in

MOST_COLUMNS = 200
_TELLING_CELLS = 1000


def column_facets(inputs: Inputs) -> list[Facet]:
    """Return a facet for each of the columns that a model takes."""
    columns = records_at(inputs, np.arange(len(inputs))).table.columns
    facets: list[Facet] = []
    for usual, column in zip(usual_in(inputs)[:MOST_COLUMNS], columns, strict=False):
        if usual.is_measured:
            facets.append(Numbers(usual.title, usual.measures(column), usual.holds is Holds.DATES))
            continue
        cells = plain_column(column).to_pylist()
        if usual.holds is Holds.TEXTS:
            facets.append(Words(usual.title, [str(cell or "") for cell in cells]))
        else:
            facets.append(Categories(usual.title, _as_texts(cells)))
    return facets


def joined_columns(parts: Sequence[Inputs]) -> list[Facet]:
    """Return the columns of tables that follow one another, without any that count the rows."""
    first, *others = (column_facets(judged_by(part, parts[0])) for part in parts)
    kept = [number for number, facet in enumerate(first) if not counts_rows(facet)]
    kept = [n for n in kept if all(_can_match(first[n], each[n]) for each in others)] or [0]
    return [reduce(_followed, [each[n] for each in others], first[n]) for n in kept]


def _can_match(first: Facet, second: Facet) -> bool:
    """Tell whether two files' column is of one type, and does not just name each file's split."""
    if isinstance(first, Numbers) != isinstance(second, Numbers):
        return False
    ours, theirs = set(first.values), set(second.values)
    return len(ours) > 1 or len(theirs) > 1 or ours == theirs


def _followed(first: Facet, second: Facet) -> Facet:
    if isinstance(first, Numbers) == isinstance(second, Numbers):
        return first.followed_by(second)
    return Categories(first.title, _as_texts([*first.values, *second.values]))


def other_facets(inputs: Inputs) -> list[Facet]:
    """Return the columns that are no input, such as a source or a price, where they can group."""
    names = [
        name for name in inputs.other_columns.columns if name and "unnamed" not in name.lower()
    ]
    found = (_facet(name, inputs.other_columns.cells(name)) for name in names[:MOST_COLUMNS])
    return [facet for facet in found if facet is not None]


def _facet(name: str, cells: list[Any]) -> Facet | None:
    if not all(isinstance(cell, str | int | float | None) for cell in cells):
        return None
    texts = _as_texts(cells)
    telling = list(filter(None, texts[:_TELLING_CELLS]))
    if telling and all(math.isfinite(as_float(text)) for text in set(telling)):
        numbers = {text: as_float(text) for text in set(texts)}
        values = np.array([numbers[text] for text in texts])
        return Numbers(name, np.where(np.isfinite(values), values, np.nan))
    return Categories(name, texts) if 2 * len(set(telling)) <= len(telling) else None


def _as_texts(cells: list[Any]) -> list[str | None]:
    spelled = {cell: cell_text(cell) for cell in set(cells)}
    return [spelled.get(cell) for cell in cells]
