"""An audit's findings.csv, filtered or filled in, as decisions."""

from collections.abc import Collection, Mapping
from typing import Any

from askance.core.cells import cell_text
from askance.core.inputs import ObjectColumn
from askance.inputs.label_cells import listed_labels
from askance.inputs.tabular.spreadsheets import unescaped
from askance.inputs.tabular.table import Table

_TAKEN = ("accept", "right")
_KEPT_DIGITS = 14  # of a number, by any spreadsheet


def heads_findings(names: Collection[str]) -> bool:
    return "id" in names and "suggested" in names


def task_of_findings(names: Collection[str]) -> str | None:
    return "multilabel" if {"add", "drop"} <= set(names) else None


def as_decisions(table: Table) -> list[str]:
    """Give findings the columns of decisions, and return notes.

    With no column of decisions or labels, every suspect row takes its suggestion.
    """
    rows = [
        {n: unescaped(c) if isinstance(c, str) else c for n, c in r.items()}
        for _, r in table.rows()
    ]
    # Classes that the data numbers are named here.
    spelled = {
        cell_text(row.get(name)): row[f"{name}_label"]
        for row in rows
        for name in ("given", "suggested")
        if f"{name}_label" in row
    }
    is_filtered = not table.names.keys() & {"decision", "label"}
    decided = [_decided(row, spelled, is_filtered) for row in rows]
    for key in ("decision", "label", "given"):
        table.put(key, ObjectColumn([each[key] for each in decided]))
    if is_filtered and any(row.get("kind") == "fine" for row in rows):
        return [
            f"{table.source} still has rows that are fine, so it may not have been filtered. Every "
            "suggestion in it is taken, which can make a model worse."
        ]
    return []


def _decided(
    row: Mapping[str, Any], spelled: Mapping[Any, Any], is_filtered: bool
) -> dict[str, Any]:
    given, suggested, label = (
        spelled.get(cell_text(cell), cell) if spelled else cell
        for cell in map(row.get, ("given", "suggested", "label"))
    )
    decision = (cell_text(row.get("decision")) or "").casefold() or None
    if is_filtered and (row.get("kind") != "fine" or suggested != given):
        decision = "accept"
    if decision == "keep":
        decision, label = "correct", given
    elif decision in _TAKEN and cell_text(label) is None:
        label = suggested
    first = listed_labels(given) if listed_labels(given) is not None else [given]
    was = cell_text(next(iter(first or []), None))
    if "expected" in row and len(was or "") > _KEPT_DIGITS:
        was = None
    return {"decision": decision, "label": label, "given": was and was.split(" · ")[0]}
