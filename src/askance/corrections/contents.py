"""Finding the inputs among a table's columns. `apply` is not always told which they are."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from askance.core.inputs import Question
from askance.decisions.fingerprints import Contents, Likeness
from askance.errors import AskanceError
from askance.inputs.columns import Columns, feature_columns, numbers_from_rows
from askance.inputs.images import is_picture, picture_file
from askance.inputs.tables import Row, number_rows

_SAMPLED_ROWS = 200
_LETTER = re.compile(r"[^\W\d]")
_TWO_WORDS = re.compile(r"[^\W\d]\W* +\w")


def table_contents(records: Sequence[Mapping[Any, Any]], columns: Columns) -> list[Contents]:
    """Return whatever a job may have taken as these rows' inputs, the likeliest first."""
    if not (rows := number_rows(records, "The data")):
        return []
    present = list(dict.fromkeys(name for _, row in rows for name in row))
    roles, found = columns.find(present), []

    def texts(name: str) -> list[str]:
        return [str(row.get(name, "")) for _, row in rows]

    if {"question", "context"} <= roles.keys():
        questions = map(Question, texts(roles["context"]), texts(roles["question"]))
        found.append(Contents("qa", list(questions)))
    if "text" in roles:
        found.append(Contents("text", texts(roles["text"])))
    for name in present:
        if name in (roles.get(role) for role in ("id", "label", "text")):
            continue
        first = next((row[name] for _, row in rows if row.get(name) is not None), None)
        if isinstance(first, str):
            cells = texts(name)
            found.append(Contents("text", cells, likeness=_likeness(cells)))
        elif is_picture(first):
            with suppress(AskanceError):
                files = [picture_file(row.get(name), where) for where, row in rows]
                found.append(Contents("image", files))
    with suppress(ValueError, TypeError):
        rows = _with_numbers(rows, [name for name in present if name not in roles.values()])
        if features := feature_columns(rows, present, roles):
            numbers = numbers_from_rows(rows, features, "The data")
            found.append(Contents("array", numbers, likeness=Likeness.UNLIKE))
    return found


def _with_numbers(rows: list[Row], names: list[str]) -> list[Row]:
    """Read as numbers what a CSV holds as text. Raises ValueError at a cell that is none."""
    texts = [name for name in names if isinstance(rows[0][1].get(name), str)]
    return [(where, row | {n: float(row.get(n) or "") for n in texts}) for where, row in rows]


def _likeness(cells: list[str]) -> Likeness:
    sample = cells[:_SAMPLED_ROWS]
    distinct = {cell for cell in sample if _LETTER.search(cell[:1000])}
    if 2 * sum(bool(_TWO_WORDS.search(cell[:1000])) for cell in distinct) > len(sample):
        return Likeness.SENTENCES
    return Likeness.DISTINCT if 2 * len(distinct) > len(sample) else Likeness.UNLIKE
