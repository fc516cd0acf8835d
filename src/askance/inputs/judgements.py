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
from askance.inputs.records import cell_text, label_text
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


@dataclass(frozen=True)
class Judgement:
    """One input's right class, or its right answers; None if it has been given none yet."""

    right: list[str] | None
    remove: bool = False
    given: str | None = None  # the label that the data had when this was judged
    predicted: str | None = None  # what the model said then
    origin: Origin = field(default_factory=Origin)
    start: int | None = None  # where in its passage an answer was marked


@dataclass
class Judgements:
    """By id, in the order that they were labelled."""

    by_id: dict[str, Judgement] = field(default_factory=dict)
    disagreements: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    ids_by_source: list[list[str]] = field(default_factory=list)


def read_judgements(given: Any, columns: Columns, are_answers: bool) -> Judgements:
    """From one source or a list of them. Where two differ, the later one holds."""
    is_several = isinstance(given, list | tuple) and not any(
        isinstance(part, Mapping) and not isinstance(part.get("id", []), list) for part in given
    )
    found, changed = Judgements(), []
    for source in given if is_several else [given]:
        own: dict[str, Judgement] = {}
        for where, name, judgement in _judgements(
            _rows(source, columns, found), columns, are_answers
        ):
            earlier = own.get(name)
            if (
                earlier
                and None not in (earlier.right, judgement.right)
                and earlier.right != judgement.right
            ):
                raise AskanceError(
                    f"{where} labels the id {name} again, differently; keep one row."
                )
            own[name] = _merged(earlier, judgement)
        for name, judgement in own.items():
            earlier = found.by_id.get(name)
            if earlier and earlier.right is None:
                del found.by_id[name]
            found.by_id[name] = _merged(earlier, judgement)
            if earlier and earlier.right not in (None, found.by_id[name].right):
                changed.append(name)
        found.ids_by_source.append([name for name in own if own[name].right is not None])
    if changed:
        found.notes.append(f"Two files label {listing(changed)} differently; the later one holds.")
    if disputed := found.disagreements:
        found.notes.append(
            f"Annotators disagree on {len(disputed):,} inputs, which are left unlabelled: "
            + listing((f"{name} ({' / '.join(said)})" for name, said in disputed.items()), 20)
            + "."
        )
    return found


def _merged(earlier: Judgement | None, later: Judgement) -> Judgement:
    """A blank takes nothing away, and a label keeps the draw that it answered."""
    if earlier is None:
        return later
    labelled = earlier if later.right is None and not later.remove else later
    is_answered = earlier.right is not None and any(earlier.origin)
    return replace(
        labelled, origin=(earlier if is_answered or not any(later.origin) else later).origin
    )


def _rows(source: Any, columns: Columns, found: Judgements) -> list[Row]:
    if not isinstance(source, str | os.PathLike):
        return number_rows(_records(source), "The labels")
    if not (path := Path(source)).is_file():
        raise AskanceError(f"The file {path} does not exist; check the path.")
    if extension(path) != ".json":
        return read_rows(
            path,
            lambda names: _is_header(names, columns),
        )
    document, records = json_records(text := read_text(path), str(path))
    if document is None:
        return json_lines(text, str(path))
    if isinstance(document, dict) and "decisions" in document:
        records = check_format(document, path, "decisions file", FORMAT_VERSION)["decisions"]
    elif is_squad(records):
        squad = read_squad(records, None, str(path))
        pairs = zip(squad.ids, squad.answers or [], strict=False)
        records = [{"id": name, "label": answers} for name, answers in pairs]
    elif label_studio.is_export(records):
        records, disagreements, cancelled = label_studio.read_export(records, str(path))
        found.disagreements |= disagreements
        found.notes += [f"Skipped {cancelled:,} cancelled annotations in {path}."] * bool(cancelled)
    return number_rows(records, str(path))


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
    rows: list[Row], columns: Columns, are_answers: bool
) -> Iterable[tuple[str, str, Judgement]]:
    names = list(dict.fromkeys(name for _, row in rows for name in row))
    id_column, label_column = columns.find(names).get("id"), _label_column(names, columns)
    if rows and not _is_header(names, columns):
        raise AskanceError(
            f"{rows[0][0]} has the columns {listing(names, 20)}, but labels need an id and a label "
            "column; fill in selected.csv, or name yours with --id and --label."
        )
    for where, row in rows:
        cells = {
            name: unescaped(cell) if isinstance(cell, str) else cell for name, cell in row.items()
        }
        if (name := cell_text(cells.get(id_column or ""))) is None:
            raise AskanceError(f"{where} has no id; fill it in or drop the row.")
        decision = choose(
            f"{where} the decision", cell_text(cells.get("decision")) or "accept", DECISIONS
        )
        label = None if decision in ("skip", "remove") else cells.get(label_column or "")
        if are_answers:
            right = parse_answers(label, where)
        else:
            text = label_text(label[0] if isinstance(label, list) and label else label)
            right = None if text is None else [text]
        given, predicted, draw = (cell_text(cells.get(n)) for n in ("given", "prediction", "draw"))
        stratum, size, start = (
            label_text(cells.get(n)) for n in ("stratum", "stratum_size", "answer_start")
        )
        chance = _probability(cell_text(cells.get("inclusion_probability")), where)
        origin = Origin(chance, stratum, _whole_number(size), draw)
        remove = decision == "remove"
        yield where, name, Judgement(right, remove, given, predicted, origin, _whole_number(start))


def _whole_number(text: str | None) -> int | None:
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
