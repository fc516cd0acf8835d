"""Finding the inputs among a table's columns. `apply` is not always told which they are."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from askance.decisions.fingerprints import Contents
from askance.errors import AskanceError
from askance.inputs.columns import Columns, feature_columns, numbers_from_rows
from askance.inputs.images import is_picture, picture_file
from askance.inputs.records import Question
from askance.inputs.tables import number_rows

_SAMPLED_ROWS = 200
_TWO_WORDS = re.compile(r"[^\W\d]\W* +\w")


def table_contents(records: Sequence[Mapping[Any, Any]], columns: Columns) -> list[Contents]:
    """Return whatever a job may have taken as these rows' inputs, the likeliest first."""
    rows = number_rows(records, "The data")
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
            found.append(Contents("text", cells, is_guess=not _are_sentences(cells)))
        elif is_picture(first):
            with suppress(AskanceError):
                files = [picture_file(row.get(name), where) for where, row in rows]
                found.append(Contents("image", files))
    if features := feature_columns(rows, present, roles):
        with suppress(AskanceError):
            numbers = numbers_from_rows(rows, features, "The data")
            found.append(Contents("array", numbers, is_guess=True))
    return found


def _are_sentences(cells: list[str]) -> bool:
    """Tell a column of texts from one of names, dates or the odd remark."""
    sample = cells[:_SAMPLED_ROWS]
    return 2 * len({cell for cell in sample if _TWO_WORDS.search(cell[:1000])}) > len(sample)
