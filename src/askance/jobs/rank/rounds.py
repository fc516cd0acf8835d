"""Gathering the labels of every round of a ranking, so that they only ever accumulate."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from askance.core.classes import Classes, spellings_in_data
from askance.core.inputs import Inputs
from askance.core.judgements import Judgement, Judgements, Origin
from askance.core.summaries.common import TableCells
from askance.decisions.merging import Merged, merge
from askance.decisions.placing import place
from askance.decisions.rows import Rows
from askance.errors import AskanceError
from askance.inputs.columns import Columns
from askance.inputs.judgements import read_judgements, read_several
from askance.jobs.rank.options import RankOptions
from askance.runs.folder import SUMMARY, Run, read_summary
from askance.runs.listing import LABELLED
from askance.tasks.task import Task


@dataclass(frozen=True)
class Rounds:
    """The files of `--labelled`, with each label under the id that its input has now."""

    files: list[Judgements]
    rows: Rows
    task: Task

    @classmethod
    def read(
        cls, labelled: Any, columns: Columns, rows: Rows, task: Task, options: RankOptions
    ) -> "Rounds":
        files = read_several(labelled, columns, task.read_target)
        for file in files if not task.is_generative else []:
            if any(said.decision == "wrong" for said in file.by_id.values()):
                raise AskanceError(
                    f"{file.source} has the decision wrong, which is for generated answers alone; "
                    f"give the right {task.words.target} under label, with the decision correct."
                )
        placed = [place(f, rows, options.seed, skip_unknown=bool(options.sample)) for f in files]
        return cls(placed, rows, task)

    def with_earlier(self, run: Run, inputs_hash: str) -> list[Judgements]:
        """Put the run folder's own labelled.csv before the files, as this run will replace it."""
        files, path = self.files, run.folder / LABELLED
        if not path.exists() or run.inputs_among([LABELLED]):
            return files
        earlier = read_judgements(path, Columns(), self.task.read_target)
        try:
            earlier = place(earlier, self.rows, seed=0, skip_unknown=True, any_data=True)
        except AskanceError:
            fits = False
        else:
            fits = earlier.is_verified or _ranked_hash(run) in (None, inputs_hash)
        if not fits:
            note = (
                f"{path} held labels of other inputs, which are not used. "
                "It is kept under earlier/."
            )
            return [Judgements(str(path), notes=[note]), *files]
        passed = {name for file in files for name, said in file.by_id.items() if said.is_decided}
        if more := sum(s.is_decided and name not in passed for name, s in earlier.by_id.items()):
            earlier.notes.append(f"{more:,} labels of earlier rounds, from {path}, count too.")
        return [earlier, *files]


def _ranked_hash(run: Run) -> str | None:
    is_finished = (run.folder / SUMMARY).exists()
    return read_summary(run.folder)["inputs"]["sha256"] if is_finished else None


def join_rounds(files: list[Judgements], classes: Classes | None, inputs: Inputs) -> Merged:
    """Join the files. Where the classes are known, every label gets its `class_name`."""
    if classes is None:
        return _merge(files, lambda said: frozenset(map(str.casefold, said.right or [])))
    find = _class_finder(classes, inputs)

    def meaning(said: Judgement) -> int | str:
        label, number = (said.right or [""])[0], find(said)
        return next(iter(classes.meanings(label)), label) if number is None else number

    merged = _merge(files, meaning)
    _name_classes(merged, classes, find)
    return merged


def _merge(files: list[Judgements], meaning: Callable[[Judgement], Hashable]) -> Merged:
    merged = merge(files, meaning, is_undone_by_dispute=False)
    # When the same files are passed again, labelled.csv only repeats how their conflict ended.
    merged.conflicts = [
        conflict
        for conflict in merged.conflicts
        if Path(conflict.earlier_file).name != LABELLED
        or conflict.earlier != merged.by_id[conflict.id].in_words()
    ]
    return merged


def _class_finder(classes: Classes, inputs: Inputs) -> Callable[[Judgement], int | None]:
    """Return a function that gives a judgement's class, where the judgement settles it alone.

    Among classes named 1 to 5, the label 3 could be a name or a number.
    """
    spelled = {label: n for n, label in enumerate(spellings_in_data(classes, inputs.labels or []))}

    def find(said: Judgement) -> int | None:
        label = (said.right or [""])[0]
        if (named := classes.told_by_name(label, said.class_name)) is not None:
            return named
        if said.is_data_spelling and label in spelled:
            return spelled[label]
        meanings = classes.meanings(label)
        return meanings[0] if len(meanings) == 1 else None

    return find


def _name_classes(
    merged: Merged, classes: Classes, find: Callable[[Judgement], int | None]
) -> None:
    """Give each label its class's name, if it has one. Rounds may use names or numbers."""
    labels = {name: said.right[0] for name, said in merged.by_id.items() if said.right}
    distinct = list(dict.fromkeys(labels.values()))
    try:
        together = classes.look_up(distinct)
    except AskanceError:
        together = {}
    for name, label in labels.items():
        number = find(said := merged.by_id[name])
        number = together.get(label) if number is None else number
        if number is None:
            number = classes.look_up([label], "--labelled labels").get(label)
        title = None if number is None else classes.titles[number]
        merged.by_id[name] = replace(said, class_name=title)


def labelled_table(merged: Merged, rows: Rows, task: Task) -> TableCells:
    """Return every label so far as one table, for the next round."""
    begun = {said.origin.draw for said in merged.by_id.values() if said.right is not None}
    # An estimate needs a draw's blank rows too, but only once the draw has a label.
    listed = {name: said for name, said in merged.by_id.items() if said.origin.draw in begun}
    entries = listed.values()
    return {
        "id": list(listed),
        "label": list(map(partial(_label, task), entries)),
        **(_verdicts(list(entries)) if task.is_generative else {}),
        **{name: [getattr(said.origin, name) for said in entries] for name in Origin._fields},
        **({"class_name": [said.class_name for said in entries]} if task.has_classes else {}),
        "fingerprint": [rows.fingerprint(n) or said.fingerprint for n, said in listed.items()],
    }


def _label(task: Task, said: Judgement) -> str:
    is_blank = said.right is None or (said.decision == "wrong" and not said.right)
    return "" if is_blank else task.write_target(said.right or [])


def _verdicts(entries: list[Judgement]) -> TableCells:
    """Return the columns that say which generated answers were rejected."""
    return {
        "decision": ["wrong" if said.decision == "wrong" else "" for said in entries],
        "prediction": [said.predicted if said.decision == "wrong" else "" for said in entries],
    }
