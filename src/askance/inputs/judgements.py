"""What people said of inputs: filled-in tables, review decisions and Label Studio's exports."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from askance.errors import AskanceError, choose, listing
from askance.inputs import label_studio
from askance.inputs.answers import parse_answers
from askance.inputs.columns import Columns
from askance.inputs.files import extension, read_text
from askance.inputs.objects import table_records
from askance.inputs.records import Question, cell_text, label_text
from askance.inputs.spreadsheets import unescaped
from askance.inputs.squad import is_squad, read_squad
from askance.inputs.tables import Row, json_lines, json_records, number_rows, read_rows
from askance.runs.atomic import check_format

FORMAT_VERSION = 1
DECISIONS = ("accept", "correct", "skip", "remove")


class Origin(NamedTuple):
    """How an input came to be labelled, in the columns of selected.csv."""

    inclusion_probability: float | None = None
    stratum: str | None = None
    stratum_size: int | None = None
    draw: str | None = None


class Outline(NamedTuple):
    """How many rows the judged data had, and the labels of some, by row number."""

    rows: int
    labels: dict[int, str]


@dataclass(frozen=True)
class Judgement:
    """What was said of one input.

    Attributes:
        right: Its right class, or its right answers; None if it has been given none yet.
        decision: One of `DECISIONS`; None where a table gives only a label.
        class_name: The name of the right class, for a label that could be a name or a number.
        is_data_spelling: Whether `right` was picked from the data's own labels, and not typed.
        starts: Where in their passage the answers were marked.
        disputed: The opinions, in words, where one file holds several.
        given: The labels that the data had when the input was judged.
        predicted: What the model said then.
        shown: The input itself, where a file that askance wrote has it.
    """

    right: list[str] | None
    decision: str | None = None
    class_name: str | None = None
    is_data_spelling: bool = False
    starts: tuple[int, ...] = ()
    disputed: tuple[str, ...] = ()
    given: tuple[str, ...] = ()
    predicted: str | None = None
    fingerprint: str | None = None
    shown: str | Question | None = None
    origin: Origin = field(default_factory=Origin)

    @property
    def remove(self) -> bool:
        return self.decision == "remove"

    @property
    def is_decided(self) -> bool:
        return self.right is not None or self.remove

    def in_words(self) -> str:
        return "remove" if self.remove else "; ".join(self.right or []) or "no answer"

    def followed_by(self, later: "Judgement") -> "Judgement":
        """Join two judgements. A blank takes nothing away, and a label keeps its own draw."""
        is_answered = self.right is not None and any(self.origin)
        return replace(
            later if later.is_decided else self,
            origin=(self if is_answered or not any(later.origin) else later).origin,
            given=tuple(dict.fromkeys(self.given + later.given)),
        )


@dataclass
class Judgements:
    """One file's judgements by id, in the order that they were made.

    Attributes:
        subject: For a review, the hash of its job and inputs.
        outline, sketch, has_labels_apart: For a review, what it says of the whole data set.
        is_verified: Whether each has been matched to its row by content.
    """

    source: str
    by_id: dict[str, Judgement] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    subject: str | None = None
    outline: Outline | None = None
    sketch: list[str] | None = None
    has_labels_apart: bool = False
    is_verified: bool = False


def read_several(given: Any, columns: Columns, are_answers: bool) -> list[Judgements]:
    """Read one source of judgements, or each of a list of them."""
    is_several = isinstance(given, list | tuple) and not any(
        isinstance(part, Mapping) and not isinstance(part.get("id", []), list) for part in given
    )
    if not is_several:
        return [read_judgements(given, columns, are_answers)]
    return [
        read_judgements(source, columns, are_answers, f"Table {number} of labels")
        for number, source in enumerate(given, 1)
    ]


def read_judgements(
    source: Any, columns: Columns, are_answers: bool, name: str = "The table of labels"
) -> Judgements:
    """Read a file, or a table in memory, which messages call `name`."""
    found = Judgements(str(source) if isinstance(source, str | os.PathLike) else name)
    rows, is_picked = _rows(source, columns, found)
    names = {name for _, row in rows for name in row}
    if label_studio.ID in names and "decision" in names:  # a table of the user's own
        rows = [(where, row | {"id": row.get(label_studio.ID)}) for where, row in rows]
    elif label_studio.ID in names:
        records = label_studio.read_flat_export(rows, names, _label_column(names, columns))
        rows, is_picked = number_rows(records, found.source), True
    for where, row_id, said in _judgements(rows, columns, are_answers, is_picked):
        if (earlier := found.by_id.get(row_id)) is None:
            found.by_id[row_id] = said
        elif None not in (earlier.right, said.right) and earlier.right != said.right:
            raise AskanceError(f"{where} labels the id {row_id} again, differently; keep one row.")
        elif earlier.is_decided and said.is_decided and earlier.remove != said.remove:
            found.by_id[row_id] = _in_dispute(earlier, [said])
        elif not earlier.disputed:
            found.by_id[row_id] = earlier.followed_by(said)
    return found


def _in_dispute(said: Judgement, rivals: list[Judgement]) -> Judgement:
    opinions = tuple(opinion.in_words() for opinion in [said, *rivals])
    return replace(said, right=None, decision="skip", disputed=opinions)


def _rows(source: Any, columns: Columns, found: Judgements) -> tuple[list[Row], bool]:
    """Return a source's rows, and whether their labels were picked from a list, and not typed."""
    if not isinstance(source, str | os.PathLike):
        return number_rows(_records(source), found.source), False
    if not (path := Path(source)).is_file():
        raise AskanceError(f"The file {path} does not exist; check the path.")
    if extension(path) != ".json":
        return read_rows(path, lambda n: label_studio.ID in n or _is_header(n, columns)), False
    document, records = json_records(text := read_text(path), str(path))
    if document is None:
        return json_lines(text, str(path)), False
    if isinstance(document, dict) and "decisions" in document:
        check_format(document, path, "decisions file", FORMAT_VERSION)
        found.subject, found.outline = cell_text(document.get("subject")), _outline(document, path)
        if isinstance(sketch := document.get("sketch"), list):
            found.sketch = list(map(str, sketch))
        found.has_labels_apart = bool(document.get("labels_apart"))
        if not isinstance(document["decisions"], list):
            raise AskanceError(f"{path} has no list of decisions; export it again.")
        return number_rows(document["decisions"], str(path)), True
    if label_studio.is_export(records):
        records, cancelled = label_studio.read_export(records, str(path))
        if cancelled:
            found.notes.append(f"Skipped {cancelled:,} cancelled annotations in {path}.")
        return number_rows(records, str(path)), True
    if is_squad(records):
        squad = read_squad(records, None, str(path))
        pairs = zip(squad.ids, squad.answers or [], strict=False)
        records = [{"id": name, "decision": "correct", "label": answers} for name, answers in pairs]
    return number_rows(records, str(path)), False


def _outline(document: dict[str, Any], path: Path) -> Outline | None:
    if (outline := document.get("outline")) is None:
        return None
    try:
        count = int(outline["count"])
        labels = {int(row): str(label) for row, label in outline["labels"].items() if label}
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise AskanceError(f"{path} has been changed ({error}); export it again.") from error
    return Outline(count, {row: label for row, label in labels.items() if 0 <= row < count})


def _records(source: Any) -> Any:
    """From a table object, a dict of columns, a dict or series of labels by id, or rows."""
    if (records := table_records(source, "labels")) is not None:
        return records
    if not hasattr(source, "items"):
        return source
    if isinstance(source.get("id"), list):
        return [dict(zip(source, row, strict=True)) for row in zip(*source.values(), strict=True)]
    plain = (
        (name, label.tolist() if hasattr(label, "tolist") else label)
        for name, label in source.items()
    )
    return [{"id": name, "label": label} for name, label in plain]


def _label_column(names: Collection[str], columns: Columns) -> str | None:
    roles = columns.find(names)
    return "label" if "label" in names else roles.get("label") or roles.get("answers")


def _is_header(names: Collection[str], columns: Columns) -> bool:
    says_something = _label_column(names, columns) is not None or "decision" in names
    return says_something and "id" in columns.find(names)


def _judgements(
    rows: list[Row], columns: Columns, are_answers: bool, is_picked: bool
) -> Iterable[tuple[str, str, Judgement]]:
    names = list(dict.fromkeys(name for _, row in rows for name in row))
    id_column, label_column = columns.find(names).get("id"), _label_column(names, columns)
    if rows and not _is_header(names, columns):
        raise AskanceError(
            f"{rows[0][0]} has the columns {listing(names, 20)}, but labels need an id and a label "
            "column; fill in selected.csv, or name yours with --id and --label."
        )

    def read(where: str, cells: Mapping[str, Any]) -> Judgement:
        word = cell_text(cells.get("decision"))
        decision = word and choose(f"{where} the decision", word, DECISIONS)
        label = None if decision in ("skip", "remove") else cells.get(label_column or "label")
        if are_answers:
            right = parse_answers(label, where)
        else:
            text = label_text(label[0] if isinstance(label, list) and label else label)
            right = None if text is None else [text]
        starts, given = cells.get("answer_start"), cell_text(cells.get("given"))
        starts = map(_whole_number, starts if isinstance(starts, list) else [starts])
        return Judgement(
            right,
            decision,
            class_name=label_text(cells.get("class_name")),
            is_data_spelling=is_picked,
            starts=tuple(start for start in starts if start is not None),
            given=() if given is None else (given,),
            predicted=cell_text(cells.get("prediction")),
            fingerprint=cell_text(cells.get("fingerprint")),
            # A table of the user's own may have any text under these names.
            shown=_shown(cells) if is_picked or "draw" in cells else None,
            origin=_origin(cells, where),
        )

    for where, row in rows:
        cells = {n: unescaped(cell) if isinstance(cell, str) else cell for n, cell in row.items()}
        if (name := cell_text(cells.get(id_column or ""))) is None:
            raise AskanceError(f"{where} has no id; fill it in or drop the row.")
        said = read(where, cells)
        if isinstance(rivals := cells.get("rivals"), list) and rivals:
            said = _in_dispute(said, [read(*rival) for rival in number_rows(rivals, where[:-1])])
        yield where, name, said


def _shown(cells: Mapping[str, Any]) -> str | Question | None:
    text, context, question = (cell_text(cells.get(n)) for n in ("text", "context", "question"))
    return Question(context, question) if context and question else text


def _origin(cells: Mapping[str, Any], where: str) -> Origin:
    return Origin(
        _probability(cell_text(cells.get("inclusion_probability")), where),
        label_text(cells.get("stratum")),
        _whole_number(cells.get("stratum_size")),
        cell_text(cells.get("draw")),
    )


def _whole_number(cell: object) -> int | None:
    text = label_text(cell)
    return int(text) if text and text.isdecimal() else None


def _probability(text: str | None, where: str) -> float | None:
    if text is None:
        return None
    try:
        # Nothing here reaches a thousand, so a comma is a decimal one.
        value = float(text.replace(",", ".").removesuffix("%")) / (100 if text[-1] == "%" else 1)
    except ValueError:
        value = -1
    if not 0 <= value <= 1:  # a small one may have been rounded to 0
        raise AskanceError(
            f"{where} has the inclusion_probability {text!r}; it must be from 0 up to 1, as "
            "askance wrote it."
        )
    return value
