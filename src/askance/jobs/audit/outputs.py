"""What every audit writes, whatever its task: findings, duplicates, outliers and the review."""

from pathlib import Path

import numpy as np

from askance.arrays import Array
from askance.core.inputs import Inputs
from askance.core.summaries.audit import AuditSummary
from askance.core.summaries.common import Details, TableCells
from askance.decisions.rows import Rows
from askance.jobs.shared.duplicates import Duplicates
from askance.jobs.shared.reviewing import MAX_ROWS, make_review
from askance.modalities.catalogue import modality_of
from askance.runs.folder import write_table
from askance.runs.review import save_review
from askance.scratch import pick
from askance.tasks.auditing import Audited
from askance.tasks.task import Task

_SHOWN, _CHARACTERS, _SIDE = 24, 200, 144


def outliers_of(audited: Audited) -> Array:
    return np.empty(0, int) if audited.neighbours is None else audited.neighbours.outliers()


def audit_details(audited: Audited, duplicates: Duplicates | None) -> Details:
    details = audited.details()
    details["outliers"] = [
        _shown(audited.inputs, r) for r in outliers_of(audited)[:_SHOWN].tolist()
    ]
    if duplicates is not None:
        places = np.unique(np.linspace(0, len(duplicates.found), _SHOWN, False).astype(int))
        details["duplicates"] = [
            {
                "input": _shown(duplicates.inputs, each.row),
                "other": _shown(duplicates.side(each), each.other),
                "where": each.where,
                "similarity": each.similarity,
            }
            for each in (pick(duplicates.found, places) if duplicates.found else [])
        ]
    return details


def _shown(inputs: Inputs, row: int) -> Details:
    targets = inputs.answers or inputs.label_lists
    label = " · ".join(targets[row] or []) if targets else inputs.labels and inputs.labels[row]
    shown = modality_of(inputs).preview(inputs, row, characters=_CHARACTERS, side=_SIDE)
    return {**shown, "label": label}


def write_audit(
    folder: Path,
    audited: Audited,
    main: TableCells,
    duplicates: Duplicates | None,
    summary: AuditSummary,
    *,
    task: Task,
    whole: Rows,
) -> None:
    tables = audited.tables(main)
    tables["findings"]["fingerprint"] = list(map(whole.fingerprint, main["id"]))
    tables["duplicates"] = (duplicates or Duplicates(audited.inputs, None, [])).table()
    if audited.neighbours is not None:
        rows = outliers_of(audited)
        tables["outliers"] = {
            "id": pick(audited.inputs.ids, rows),
            "remoteness": audited.neighbours.remoteness()[rows].round(2).tolist(),
        }
    for name, table in tables.items():
        write_table(folder / f"{name}.csv", table)
    review = make_review(
        summary,
        audited.inputs,
        whole,
        task=task,
        classes=audited.classes,
        rows=audited.order[:MAX_ROWS].tolist(),
        about=audited.remarks,
        surest=audited.order[np.array(audited.found.kinds)[audited.order] == "fine"][::-1],
    )
    save_review(folder, review)
