"""Reading judgements from filled-in tables, review decisions and Label Studio's exports."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from askance.atomic import check_format
from askance.core.cells import cell_text, label_text
from askance.core.fingerprints import Fingerprint, hash_text
from askance.core.inputs import Target
from askance.core.judgements import DECISIONS, Judgement, Judgements, Origin, Outline
from askance.errors import AskanceError, choose, listing
from askance.inputs import label_studio
from askance.inputs.columns import Columns
from askance.inputs.files import extension, json_records, read_text
from askance.inputs.findings_files import as_decisions, heads_findings, task_of_findings
from askance.inputs.squad import is_squad, read_squad
from askance.inputs.tabular.objects import is_table, object_table
from askance.inputs.tabular.spreadsheets import unescaped
from askance.inputs.tabular.table import Table
from askance.inputs.tabular.tables import json_lines_table, read_table

FORMAT_VERSION = 1
_VERDICTS = {"right": "accept", "incorrect": "wrong"}
# Reads a cell as its task does. The second argument locates the cell in a message.
ReadTarget = Callable[[object, str], Target | None]


def read_several(sources: Any, columns: Columns, read_target: ReadTarget) -> list[Judgements]:
    """Read one source of judgements, or each of a list of them."""
    is_several = isinstance(sources, list | tuple) and not any(
        isinstance(part, Mapping) and not isinstance(part.get("id", []), list) for part in sources
    )
    if not is_several:
        return [read_judgements(sources, columns, read_target)]
    return [
        read_judgements(source, columns, read_target, f"Table {number} of labels")
        for number, source in enumerate(sources, 1)
    ]


def read_judgements(
    source: Any, columns: Columns, read_target: ReadTarget, name: str = "The table of labels"
) -> Judgements:
    """Read a file, or a table in memory, which messages call `name`."""
    found = Judgements(str(source) if isinstance(source, str | os.PathLike) else name)
    table, is_picked = _open(source, columns, found)
    if table.row_count and heads_findings(table.names):
        found.notes += as_decisions(table)
        found.task = task_of_findings(table.names)
    names = set(table.names) if table.row_count else set()
    found.label_names = table.class_names.get(_label_column(names, columns) or "")
    if label_studio.ID in names and "decision" in names:  # a table of the user's own
        table.columns["id"] = table.columns[label_studio.ID]
    elif label_studio.ID in names:
        records = label_studio.read_flat_export(table, _label_column(names, columns))
        table, is_picked = Table.of_records(records, found.source), True
    for where, row_id, said in _judgements(table, columns, read_target, is_picked):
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


def _open(source: Any, columns: Columns, found: Judgements) -> tuple[Table, bool]:
    """Return a source's table, and whether its labels were picked from a list, and not typed."""
    if is_table(source):
        return object_table(source, found.source), False
    if not isinstance(source, str | os.PathLike):
        return Table.of_records(_records(source), found.source), False
    if not (path := Path(source)).is_file():
        raise AskanceError(f"The file {path} does not exist; check the path.")
    if extension(path) != ".json":
        return read_table(path, lambda n: label_studio.ID in n or _is_header(n, columns)), False
    document, records = json_records(text := read_text(path), str(path))
    if document is None:
        return json_lines_table(text, str(path)), False
    if isinstance(document, dict) and "decisions" in document:
        check_format(document, path, "decisions file", FORMAT_VERSION)
        found.review_id, found.outline = (
            cell_text(document.get("subject")),
            _outline(document, path),
        )
        if isinstance(sketch := document.get("sketch"), list):
            found.sketch = list(map(str, sketch))
        found.task = cell_text(document.get("task"))
        found.has_labels_apart = bool(document.get("labels_apart"))
        if not isinstance(document["decisions"], list):
            raise AskanceError(f"{path} has no list of decisions; export it again.")
        return Table.of_records(document["decisions"], str(path)), True
    if label_studio.is_export(records):
        records, cancelled = label_studio.read_export(records, str(path))
        if cancelled:
            found.notes.append(f"Skipped {cancelled:,} cancelled annotations in {path}.")
        return Table.of_records(records, str(path)), True
    if is_squad(records):
        squad = read_squad(records, None, str(path))
        pairs = zip(squad.ids, squad.answers or [], strict=False)
        records = [{"id": name, "decision": "correct", "label": answers} for name, answers in pairs]
    return Table.of_records(records, str(path)), False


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
    """Return the rows of a dict of columns, of a dict or series of labels by id, or of a list."""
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
    return (says_something or heads_findings(names)) and "id" in columns.find(names)


def _judgements(
    table: Table, columns: Columns, read_target: ReadTarget, is_picked: bool
) -> Iterable[tuple[str, str, Judgement]]:
    names = list(table)
    id_column, label_column = columns.find(names).get("id"), _label_column(names, columns)
    if table.row_count and not _is_header(names, columns):
        raise AskanceError(
            f"{table.where(0)} has the columns {listing(names, 20)}, but labels need an id and "
            "a label column; fill in selected.csv, or name yours with --id and --label."
        )

    def read(where: str, cells: Mapping[str, Any]) -> Judgement:
        word = cell_text(cells.get("decision"))
        word = word and choose(f"{where} the decision", word, [*DECISIONS, *_VERDICTS])
        decision = word and _VERDICTS.get(word, word)
        label = None if decision in ("skip", "remove") else cells.get(label_column or "label")
        if word == "right" and not isinstance(label, list) and cell_text(label) is None:
            label = cells.get("prediction")
        starts, given = cells.get("answer_start"), cell_text(cells.get("given"))
        starts = map(_whole_number, starts if isinstance(starts, list) else [starts])
        return Judgement(
            read_target(label, where),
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

    for where, row in table.rows():
        cells = {n: unescaped(cell) if isinstance(cell, str) else cell for n, cell in row.items()}
        if (name := cell_text(cells.get(id_column or ""))) is None:
            raise AskanceError(f"{where} has no id; fill it in or drop the row.")
        said = read(where, cells)
        if isinstance(rivals := cells.get("rivals"), list) and rivals:
            others = Table.of_records(rivals, where[:-1]).rows()
            said = _in_dispute(said, [read(*rival) for rival in others])
        yield where, name, said


def _shown(cells: Mapping[str, Any]) -> Fingerprint | None:
    """Fingerprint the text or question that a file from before fingerprints shows."""
    text, context, question = (cell_text(cells.get(n)) for n in ("text", "context", "question"))
    if cell_text(cells.get("text_pair")):
        return None
    if context and question:
        return Fingerprint("qa", hash_text((context, question)), copies=None)
    return None if text is None else Fingerprint("text", hash_text(text), copies=None)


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
