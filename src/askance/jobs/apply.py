"""`askance apply`."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from askance.core.cells import as_float, label_text
from askance.core.judgements import Judgements
from askance.core.summaries.common import Details, TableCells
from askance.core.summaries.others import ApplySummary
from askance.corrections.changes import Change, plan_edits
from askance.corrections.data_set import DataSet
from askance.corrections.opening import fitting_reading, open_data_set
from askance.decisions.merging import CONFLICTS
from askance.decisions.placing import place
from askance.digests import digest_of
from askance.errors import AskanceError, check_count, listing
from askance.inputs.classes import read_classes, users_classes
from askance.inputs.columns import Columns
from askance.inputs.judgements import read_several
from askance.inputs.label_cells import read_label_list
from askance.jobs.shared.arguments import with_plain_keywords
from askance.jobs.shared.finishing import Result, finishing
from askance.runs.folder import (
    SUMMARY,
    Run,
    make_summary,
    read_details,
    read_summary,
    run_folder,
    write_table,
)
from askance.tasks.catalogue import chosen_task, task_named, tasks_for
from askance.tasks.guessing import task_by_lists
from askance.tasks.task import Task

_OWN_FILES = (
    "summary.json",
    "details.json",
    "changes.csv",
    "disagreements.csv",
    CONFLICTS,
    "earlier",
)
_SHOWN_CHANGES = 500


@dataclass(frozen=True)
class Correction(Result):
    """A corrected copy of a data set.

    Attributes:
        data: The copy's path; or, of data in memory, the copy itself.
    """

    data: Any
    _changes: list[Change]
    summary: ApplySummary
    out: Path | None

    def __repr__(self) -> str:
        return f"<Correction of {len(self._changes):,} inputs>"

    def to_dict(self) -> TableCells:
        return {
            name: [getattr(change, name) for change in self._changes] for name in Change._fields
        }


@with_plain_keywords
def apply(
    data: Any,
    *,
    decisions: Any,
    classes: Any = None,
    id: str | None = None,
    text: str | None = None,
    label: str | None = None,
    question: str | None = None,
    context: str | None = None,
    answers: str | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    header: str | Sequence[str] | None = None,
    ignore: str | Sequence[str] | None = None,
    text_pair: str | None = None,
    task: str | None = None,
    seed: int = 0,
) -> Correction:
    """Write people's `decisions` into a copy of `data`, in its own format.

    Each keyword is a flag of `askance apply`; docs/review.md has the formats.

    Args:
        data: The file, image folder, data frame or array that holds the labels. It is not touched.
        decisions: From review.html or Label Studio, or a table of id and label; or a list of such.
        classes: The classes in order, where decisions name them and the data numbers them.
        id, text, label, question, context, answers: The names of a table's columns, where they
            differ from these.
        out: The folder for the copy and the report. A file or folder of `data` needs one.
        overwrite: Drop askance's earlier result in `out`, which otherwise moves to `earlier/`.
        header: The names of the columns, for a CSV file that has no header.
        ignore: Columns to leave out.
        text_pair: The column of each input's second text.
        task: "multilabel", "regress" or "generate", where the data and decisions do not show that.
        seed: The seed of a sampled run whose decisions have no fingerprints.
    """
    check_count("--seed", seed, 0)
    columns = Columns(id, text, label, question, context, answers, None, header, ignore, text_pair)
    path = Path(data) if isinstance(data, str | os.PathLike) else None
    name = "" if path is None else _name_of_copy(path, out)
    listed = [] if task else read_several(decisions, columns, lambda c, _: read_label_list(c))
    named = (
        chosen_task(task) if task else next((task_named(f.task) for f in listed if f.task), None)
    )
    columns.asks = True if named and named.is_generative else None
    held = open_data_set(data, columns)
    columns.check_found()
    settled = _settle_task(named, held, listed)
    files = read_several(decisions, columns, settled.read_target)
    held, notes = fitting_reading(held, files)
    held = replace(held, settled_task=settled)
    rows = held.rows("the data" if path is None else str(path))
    class_list = None if held.class_names is None else read_classes(held.class_names)
    if classes is not None:
        class_list = users_classes(classes)
    merged, edits, changes = plan_edits(
        held,
        [place(file, rows, seed) for file in files],
        class_list,
    )
    notes += merged.notes()
    had = set(rows.labels or filter(None, map(label_text, held.cells))) - {None}
    if new := sorted({change.after for change in changes if change.after} - had):
        if not had:
            notes.append("The data had no labels, so they are added; if it has, pass --label.")
        elif held.task.has_classes:
            notes.append(f"The labels {listing(new)} are new to the data; check their spelling.")
    if rejected := sum(s.decision == "wrong" and s.right is None for s in merged.by_id.values()):
        notes.append(
            f"{rejected:,} decisions call an answer wrong but give none, and change nothing."
        )
    if edits.removed and rows.go_by_position:
        notes.append(
            "Later rows have moved up; remove the same rows from files that go by position."
        )
    decided = sum(said.is_decided for said in merged.by_id.values())
    content: ApplySummary = {
        "inputs": {
            "source": rows.source,
            "count": len(held.ids),
            "sha256": digest_of([held.ids, held.cells]),
        },
        "copy": name or None,
        "relabelled": len(edits.cells),
        "removed": len(edits.removed),
        "confirmed": decided - len(changes),
        "undecided": len(merged.by_id) - decided,
        "disagreements": merged.disagreements,
        "conflicts": merged.conflict_rows(),
        "settings": {"seed": int(seed)},
        "notes": notes,
    }
    summary = make_summary("apply", content)
    copy = held.write(Path(), edits) if path is None else Path(out or "") / name
    result = Correction(copy, changes, summary, None if out is None else Path(out))
    if out is None:
        return result
    writes = ["changes.csv", *filter(None, [name])]
    with run_folder(
        out, "apply", overwrite, reads=[data, decisions, classes], writes=writes
    ) as run:
        copies = _copies_in(run, name, path)
        details: Details = {"changes": changes[:_SHOWN_CHANGES], "copies": copies}
        with finishing(run, summary, details, staying=copies) as draft:
            if path is not None:
                held.write(draft / name, edits)
            write_table(draft / "changes.csv", result.to_dict())
            for file, table in merged.tables().items():
                write_table(draft / file, table)
    return result


def _settle_task(named: Task | None, data: DataSet, files: list[Judgements]) -> Task:
    """Take the task that `--task` or a review names, else the one that the labels show."""
    suitable = list(tasks_for(data.target_role))
    if named is not None and named not in suitable:
        names = listing(each.name for each in suitable)
        raise AskanceError(f"--task {named.name} does not suit this data; choose from {names}.")
    if named is not None or suitable[0].grading is not None:
        return named or suitable[0]
    given = [labels for labels in map(read_label_list, data.cells) if labels is not None]
    decided = [said.right for file in files for said in file.by_id.values() if said.right]
    by_data, by_decisions = task_by_lists(given), task_by_lists(decided)
    guess = by_data if given else by_decisions
    if guess is not None and task_named(guess.task).has_several_labels:
        return task_named(guess.task)
    # Numbers are classes, such as half stars, for as long as no decision brings a new one.
    known = set(map(tuple, given))
    are_numbers = all(math.isfinite(as_float(part)) for label in known for part in label)
    is_new = not known.issuperset(map(tuple, decided)) or any(len(label) > 1 for label in known)
    guess = by_data or (by_decisions if are_numbers else None)
    if guess is not None and task_named(guess.task).takes_tolerance and is_new:
        return task_named(guess.task)
    return suitable[0]


def _copies_in(run: Run, name: str, original: Path | None) -> dict[str, str]:
    """Return the folder's copies with this one, each with the path from there to its original."""
    copies: dict[str, str] = {}
    if (run.folder / SUMMARY).exists():
        name_of_last = cast(ApplySummary, read_summary(run.folder))["copy"]
        # A folder from before several copies could share one does not say where its original is.
        copies = read_details(run.folder).get("copies", {name_of_last: ""} if name_of_last else {})
    copies = {other: source for other, source in copies.items() if (run.folder / other).exists()}
    if original is None:
        return copies
    source = Path(os.path.relpath(original.resolve(), run.folder.resolve())).as_posix()
    if copies.get(name, "") not in ("", source) and not run.overwrite:
        raise AskanceError(
            f"{run.folder / name} is the copy of another {name}, {run.folder / copies[name]}; "
            "choose another --out, or replace that copy with --overwrite."
        )
    return copies | {name: source}


def _name_of_copy(data: Path, out: Any) -> str:
    if out is None:
        raise AskanceError("Say where the corrected copy goes, with out=.")
    original, folder = data.resolve(), Path(out).resolve()
    if folder.is_relative_to(original) or any(
        place.is_relative_to(folder) for place in (original, data.absolute().parent.resolve())
    ):
        raise AskanceError(
            f"{data} and {out} lie one inside the other, and the original is never touched; "
            "choose a new folder as --out."
        )
    name = Path(os.path.normpath(data.absolute())).name
    return f"corrected-{name}" if name.lower() in _OWN_FILES or name.startswith(".") else name
