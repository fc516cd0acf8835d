"""From decisions to edits, each in the spelling and the shape of the data's other labels."""

from collections import Counter
from typing import NamedTuple

from askance.core.classes import Classes
from askance.core.judgements import Judgements
from askance.corrections.data_set import DataSet, Edits
from askance.decisions.merging import Merged, merge
from askance.errors import AskanceError, listing


class Change(NamedTuple):
    id: str
    change: str  # "relabelled" or "removed"
    before: str
    after: str


def plan_edits(
    data: DataSet, files: list[Judgements], classes: Classes | None
) -> tuple[Merged, Edits, list[Change]]:
    """Join placed files of decisions, and work out what they change."""
    editor = data.task.editor(data.target_cells(), classes)
    merged = merge(files, editor.meaning, is_undone_by_dispute=True)
    row_of = {name: row for row, name in enumerate(data.ids)}
    if repeated := [n for n, count in Counter(data.ids).items() if count > 1 and n in merged.by_id]:
        raise AskanceError(f"The data repeats the ids {listing(repeated)}; give every row its own.")
    cells, removed, changes = {}, set(), []
    for name, said in sorted(merged.by_id.items(), key=lambda entry: row_of[entry[0]]):
        if not said.is_decided:
            continue
        before = editor.read(row := row_of[name])
        after = None if said.right is None else editor.spell(said.right, said.class_name)
        if after is not None and before is not None and editor.confirms(said, before, after):
            continue
        if said.given and not any(editor.spell([g])[0] in (before or []) for g in said.given):
            raise AskanceError(
                f"The id {name} was labelled {said.given[0]!r} when it was judged, but the data "
                f"has {listing(before or ['none'])}; give the data as it was then, and its "
                "--label. Pass several reviewers' files together, each with --decisions."
            )
        if after is None:
            removed.add(row)
        else:
            cells[row] = editor.cell(row, after, said.starts)
        change = "removed" if after is None else "relabelled"
        changes.append(Change(name, change, " · ".join(before or []), " · ".join(after or [])))
    return merged, Edits(cells, frozenset(removed)), changes
