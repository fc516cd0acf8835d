"""From a table's rows to questions, texts, pictures or arrays."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any

import numpy as np

from askance.arrays import Array, as_numbers
from askance.core.cells import cell_text, label_text, row_numbers
from askance.core.inputs import Inputs, Kind, Question
from askance.errors import AskanceError, listing
from askance.inputs.answers import known_answers, parse_answers
from askance.inputs.images import is_picture, picture_file
from askance.inputs.tables import Row, column_key

_DEFAULT_NAMES = {
    "text": ("text", "smiles"),
    "answers": ("answers", "answer"),
    "group": ("group", "title"),
}


@dataclass
class Columns:
    """The user's name for each column; None means the usual one."""

    id: str | None = None
    text: str | None = None
    label: str | None = None
    question: str | None = None
    context: str | None = None
    answers: str | None = None
    group: str | None = None

    def __post_init__(self) -> None:
        self._seen: set[str] = set()

    def check_found(self) -> None:
        """After all files are read: each column that the user named must be in one of them."""
        for role, given in asdict(self).items():
            if given and column_key(given) not in self._seen:
                raise AskanceError(f"No table has a column {given!r} for --{role}; check the name.")

    def find(self, present: Collection[str]) -> dict[str, str]:
        """The column that plays each role, for the roles that have one."""
        found: dict[str, str] = {}
        self._seen.update(present)
        for role, given in asdict(self).items():
            named = [column_key(given)] if given else []
            for name in [*named, *_DEFAULT_NAMES.get(role, (role,))]:
                if name in present:
                    found.setdefault(role, name)
        return found

    def is_header(self, names: Collection[str]) -> bool:
        found = self.find(names)
        return "text" in found or {"question", "context"} <= found.keys()


def inputs_from_rows(rows: list[Row], columns: Columns, source: str, *, strict: bool) -> Inputs:
    """`strict` requires every column that the user named; a reference may go without."""
    if not rows:
        raise AskanceError(f"{source} holds no rows; give it a header and at least one input.")
    present = list(dict.fromkeys(name for _, row in rows for name in row))
    for role, given in asdict(columns).items():
        if strict and given and column_key(given) not in present:
            raise AskanceError(
                f"{source} has no column {given!r} for --{role}; "
                f"its columns are {listing(present, 20)}."
            )
    found = columns.find(present)
    pictures = next((name for name in present if is_picture(rows[0][1].get(name))), None)
    features = feature_columns(rows, present, found)
    if not (columns.is_header(present) or pictures or features):
        raise AskanceError(
            f"{source} has the columns {listing(present, 20)}, but needs either text, or question "
            "and context; name yours with --text, or with --question and --context."
        )

    def optional(role: str) -> list[str | None]:
        return [cell_text(row.get(found.get(role, role))) for _, row in rows]

    def required(role: str) -> list[str]:
        for where, row in rows:
            value = row.get(found[role])
            if not isinstance(value, str | int | float) or (role == "id" and not cell_text(value)):
                raise AskanceError(f"{where} has no {found[role]}; fill it in or drop the row.")
        return [str(row[found[role]]) for _, row in rows]

    ids = row_numbers(len(rows))
    if "id" in found:
        required("id")
        ids = [str(name) for name in optional("id")]
    if {"question", "context"} <= found.keys() and not (columns.text and "text" in found):
        contexts = required("context")
        column = found.get("answers", "answers")
        answers = [parse_answers(row.get(column), where) for where, row in rows]
        passages = {text: f"passage {n}" for n, text in enumerate(dict.fromkeys(contexts), 1)}
        return Inputs(
            "qa",
            source,
            ids,
            list(map(Question, contexts, required("question"))),
            answers=known_answers(answers),
            groups=[g or passages[c] for g, c in zip(optional("group"), contexts, strict=True)],
        )
    labels = list(map(label_text, optional("label")))
    groups = [group or "" for group in optional("group")] if columns.group else []
    kind: Kind = "text"
    items: Any
    if pictures and not (columns.text and "text" in found):
        kind, items = "image", [picture_file(row.get(pictures), where) for where, row in rows]
    elif "text" in found:
        items = required("text")
    else:
        kind, items = "array", numbers_from_rows(rows, features, source)
    return Inputs(
        kind,
        source,
        ids,
        items,
        labels=labels if any(labels) else None,
        groups=groups if any(groups) else None,
    )


def feature_columns(rows: list[Row], present: list[str], roles: dict[str, str]) -> list[str]:
    """Return the columns that play no role, if all of them hold numbers; and otherwise none."""
    rest = [name for name in present if name not in roles.values()]
    are_numbers = all(isinstance(rows[0][1].get(name), Real | list | np.ndarray) for name in rest)
    return rest if are_numbers else []


def numbers_from_rows(rows: list[Row], features: list[str], source: str) -> Array:
    table: Any = [[row.get(name) for name in features] for _, row in rows]
    is_one_array = len(features) == 1 and np.ndim(table[0][0])
    return as_numbers([cells[0] for cells in table] if is_one_array else table, source)
