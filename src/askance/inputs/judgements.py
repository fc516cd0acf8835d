"""What people said of inputs: filled-in tables, review decisions and Label Studio's exports."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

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


@dataclass(frozen=True)
class Judgement:
    """One input's right class, or its right answers; None if it has been given none yet."""

    right: list[str] | None
    remove: bool = False
    given: str | None = None  # the label that the data had when this was judged
    # How the input came to be labelled.
    draw: str | None = None
    stratum: str | None = None
    probability: float | None = None
    start: int | None = None  # where in its passage an answer was marked


@dataclass
class Judgements:
    """By id, in the order first met."""

    by_id: dict[str, Judgement] = field(default_factory=dict)
    disagreements: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    ids_by_source: list[list[str]] = field(default_factory=list)


def read_judgements(given: Any, columns: Columns, are_answers: bool) -> Judgements:
    """From one source or a list of them. Where two differ, the later one holds."""
    is_several = isinstance(given, list | tuple) and not any(
        isinstance(part, Mapping) and "id" in part for part in given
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
            found.by_id[name] = _merged(earlier, judgement)
            if earlier and earlier.right not in (None, found.by_id[name].right):
                changed.append(name)
        found.ids_by_source.append(list(own))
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
    is_answered = earlier.right is not None and earlier.probability is not None
    drawn = earlier if is_answered or later.probability is None else later
    return replace(labelled, draw=drawn.draw, stratum=drawn.stratum, probability=drawn.probability)


def _rows(source: Any, columns: Columns, found: Judgements) -> list[Row]:
    if not isinstance(source, str | os.PathLike):
        records = table_records(source, "labels")
        if records is None and isinstance(source, Mapping):
            records = [{"id": name, "label": label} for name, label in source.items()]
        return number_rows(records if records is not None else source, "The labels")
    if not (path := Path(source)).is_file():
        raise AskanceError(f"The file {path} does not exist; check the path.")
    if extension(path) != ".json":
        return read_rows(
            path,
            lambda names: _label_column(names, columns) is not None and "id" in columns.find(names),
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


def _label_column(names: Collection[str], columns: Columns) -> str | None:
    roles = columns.find(names)
    return "label" if "label" in names else roles.get("label") or roles.get("answers")


def _judgements(
    rows: list[Row], columns: Columns, are_answers: bool
) -> Iterable[tuple[str, str, Judgement]]:
    names = list(dict.fromkeys(name for _, row in rows for name in row))
    id_column, label_column = columns.find(names).get("id"), _label_column(names, columns)
    if rows and (
        id_column is None or (label_column is None and "inclusion_probability" not in names)
    ):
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
        yield (
            where,
            name,
            Judgement(
                right,
                decision == "remove",
                cell_text(cells.get("given")),
                cell_text(cells.get("draw")),
                label_text(cells.get("stratum")),
                _probability(cell_text(cells.get("inclusion_probability")), where),
                start
                if isinstance(start := cells.get("answer_start"), int) and start >= 0
                else None,
            ),
        )


def _probability(text: str | None, where: str) -> float | None:
    if text is None:
        return None
    try:
        # Nothing here reaches a thousand, so a comma is a decimal one.
        value = float(text.replace(",", ".").removesuffix("%")) / (100 if text[-1] == "%" else 1)
    except ValueError:
        value = 0
    if not 0 < value <= 1:
        raise AskanceError(
            f"{where} has the inclusion_probability {text!r}; it must be above 0 and up to 1, as "
            "askance wrote it."
        )
    return value
