"""`askance apply`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from askance.corrections.changes import Change, plan_edits
from askance.corrections.opening import open_data_set
from askance.errors import AskanceError, check_count, listing
from askance.inputs.classes import read_classes
from askance.inputs.columns import Columns
from askance.inputs.judgements import read_judgements
from askance.inputs.objects import declared_classes
from askance.inputs.records import label_text, row_numbers
from askance.jobs.finishing import Result, finishing
from askance.runs.cache import digest_of
from askance.runs.folder import make_summary, run_folder, write_table

_OWN_FILES = ("summary.json", "details.json", "changes.csv", "disagreements.csv", "earlier")
_SHOWN_CHANGES = 500


@dataclass(frozen=True)
class Correction(Result):
    """A corrected copy of a data set.

    Attributes:
        data: The copy's path; or, of data in memory, the copy itself.
    """

    data: Any
    _changes: list[Change]
    summary: dict[str, Any]
    out: Path | None

    def __repr__(self) -> str:
        return f"<Correction of {len(self._changes):,} inputs>"

    def to_dict(self) -> dict[str, Sequence[Any]]:
        return {
            name: [getattr(change, name) for change in self._changes] for name in Change._fields
        }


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
    seed: int = 0,
) -> Correction:
    """Write people's `decisions` into a copy of `data`, in its own format.

    The keywords are the flags of `askance apply`, which docs/review.md explains. A file needs
    `out`. Nothing here is random.
    """
    check_count("--seed", seed, 0)
    columns = Columns(id, text, label, question, context, answers)
    path = Path(data) if isinstance(data, str | os.PathLike) else None
    name = "" if path is None else _name_of_copy(path, out)
    held = open_data_set(data, columns)
    columns.check_found()
    judgements = read_judgements(decisions, columns, held.contexts is not None)
    classes = declared_classes(data) if classes is None else classes
    edits, changes = plan_edits(
        held, judgements.by_id, None if classes is None else read_classes(classes)
    )
    notes = list(judgements.notes)
    had = set(map(label_text, held.cells)) - {None}
    if new := sorted({change.after for change in changes if change.after} - had):
        if not had:
            notes.append("The data had no labels, so they are added; if it has, pass --label.")
        elif held.contexts is None:
            notes.append(f"The labels {listing(new)} are new to the data; check their spelling.")
    if edits.removed and held.ids == row_numbers(len(held.ids)):
        notes.append(
            "Later rows have moved up; remove the same rows from files that go by position."
        )
    decided = sum(j.right is not None or j.remove for j in judgements.by_id.values())
    content = {
        "inputs": {
            "source": "the data" if path is None else str(path),
            "count": len(held.ids),
            "sha256": digest_of([held.ids, held.cells]),
        },
        "copy": name or None,
        "relabelled": len(edits.cells),
        "removed": len(edits.removed),
        "confirmed": decided - len(changes),
        "undecided": len(judgements.by_id) - decided,
        "disagreements": judgements.disagreements,
        "settings": {"seed": int(seed)},
        "notes": notes,
    }
    summary = make_summary("apply", content)
    copy = held.write(Path(), edits) if path is None else Path(out or "") / name
    result = Correction(copy, changes, summary, None if out is None else Path(out))
    if out is None:
        return result
    with (
        run_folder(out, "apply", overwrite) as run,
        finishing(run, summary, {"changes": changes[:_SHOWN_CHANGES]}) as draft,
    ):
        if path is not None:
            held.write(draft / name, edits)
        write_table(draft / "changes.csv", result.to_dict())
        if disputed := judgements.disagreements:
            said = [" / ".join(labels) for labels in disputed.values()]
            write_table(draft / "disagreements.csv", {"id": list(disputed), "labels": said})
    return result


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
