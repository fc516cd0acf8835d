"""Lining up the inputs, targets and experts' files of an audit, and settling its task."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array, sample_rows
from askance.core.cells import row_numbers, rows_of
from askance.core.classes import Classes
from askance.core.fingerprints import Contents, hash_arrays
from askance.core.inputs import Inputs
from askance.core.logs import Log
from askance.core.models import ModelSettings
from askance.core.outputs import Outputs
from askance.errors import AskanceError, listing
from askance.inputs.columns import Columns
from askance.inputs.logs import read_logs
from askance.inputs.predictions import SavedPredictions, read_saved_predictions
from askance.jobs.shared.duplicates import can_compare
from askance.jobs.shared.logs import answered, as_outputs, inputs_in_log, lined_up, logs_beside
from askance.modalities.array import inputs_without_items
from askance.modalities.catalogue import modality_of
from askance.modalities.reading import add_labels, read_inputs
from askance.runs.store import is_store, read_manifest
from askance.tasks.catalogue import task_named, usual_task
from askance.tasks.guessing import Guess, task_by_labels, task_by_log
from askance.tasks.logged import LogRequest
from askance.tasks.task import Task
from askance.tracing.sources import aligned, inputs_of, open_source, open_whole

# Ratings in half stars are classes; prices are not.
_MOST_FRACTIONAL = 20


@dataclass(frozen=True)
class Opened:
    """All the inputs with their targets, in the order that predictions without ids follow.

    Attributes:
        saved, logs: The experts' files: as scores of classes, or as logs for another task.
        guess: The task, where the targets or those files show that it is not the usual one.
    """

    inputs: Inputs
    saved: list[SavedPredictions] = field(default_factory=list)
    logs: list[Log] = field(default_factory=list)
    guess: Guess | None = None


@dataclass(frozen=True)
class Files:
    """The keywords of `audit` that name its targets and saved predictions."""

    data: Any
    predictions: Any
    labels: Any
    logits: bool
    columns: Columns

    def open(self, asked: Task | None) -> Opened:
        if self.data is None and self.predictions is None:
            raise AskanceError("Give a labelled table or image folder to audit, or --predictions.")
        inputs = None
        if is_store(self.data):
            inputs = inputs_of(open_whole(self.data, self.columns, "inputs", self.labels))
        elif self.data is not None:
            inputs = read_inputs(self.data, self.columns, labels=self.labels, keep_unreadable=True)
        has_answers = inputs is not None and modality_of(inputs).target_role != "label"
        if has_answers or (asked is not None and not asked.has_classes) or self.columns.asks:
            return self._as_logs(inputs)
        if asked is None and inputs is not None and (guess := _by_labels(inputs)):
            return replace(self._as_logs(inputs), guess=guess)
        try:
            opened = self._as_classes(inputs)
        except AskanceError:
            if asked is None and (other := self._of_another_task(inputs)):
                return other
            raise
        is_odd = any(_are_values(part) for part in opened.saved) or _by_labels(opened.inputs)
        return (asked is None and is_odd and self._of_another_task(inputs)) or opened

    def _as_classes(self, inputs: Inputs | None) -> Opened:
        saved = []
        if self.predictions is not None:
            saved = read_saved_predictions(self.predictions, self.columns, self.logits)
        if inputs is None:
            ids = next((part.ids for part in saved if part.ids), row_numbers(len(saved[0].values)))
            inputs = inputs_without_items(saved[0].source, ids)
            inputs = (
                inputs if self.labels is None else add_labels(inputs, self.labels, self.columns)
            )
        return Opened(_with_labels(inputs, saved), saved)

    def _as_logs(self, inputs: Inputs | None) -> Opened:
        logs = []
        if inputs is None:
            read = read_logs(self.predictions, self.columns, self.logits)
            inputs, logs = inputs_in_log(read, self.columns, self.labels), read.logs
        elif self.predictions is not None:
            logs = logs_beside(inputs, self.predictions, self.columns, self.logits).logs
        logs, inputs = lined_up(logs, inputs)
        if modality_of(inputs).target_role != "label" and not (inputs.answers and inputs.items):
            raise AskanceError(f"{inputs.source} has no answers; name their column with --answers.")
        return Opened(inputs, logs=logs)

    def _of_another_task(self, inputs: Inputs | None) -> Opened | None:
        with suppress(AskanceError):
            if self.predictions is not None:
                opened = self._as_logs(inputs)
                guess = task_by_log(opened.logs[0], opened.inputs)
                return None if task_named(guess.task).has_classes else replace(opened, guess=guess)
        return None


def _by_labels(inputs: Inputs) -> Guess | None:
    is_few = inputs.has_fractional_labels and len(inputs.distinct_labels) <= _MOST_FRACTIONAL
    return None if is_few and not inputs.label_lists else task_by_labels(inputs)


def _are_values(saved: SavedPredictions) -> bool:
    """Tell whether what was taken for the probabilities of two classes has a negative one."""
    return saved.values.shape[1] == 2 and not saved.are_logits and bool(saved.values.min() < -0.01)


def _with_labels(inputs: Inputs, saved: Sequence[SavedPredictions]) -> Inputs:
    inputs.check_labels()
    for part in saved:
        if part.labels is not None and not any(inputs.labels or []):
            rows = rows_of(inputs.ids, part.ids, len(part.values), part.name)
            inputs = replace(inputs, labels=np.array(part.labels, object)[rows].tolist())
    if not any(inputs.labels or []):
        raise _lacks_labels(inputs)
    return inputs


def _lacks_labels(inputs: Inputs) -> AskanceError:
    return AskanceError(
        f"{inputs.source} has no labels; name their column with --label, put images in a "
        "folder per class, or pass --labels."
    )


def likely_task(opened: Opened, models: list[Any], settings: ModelSettings) -> Guess:
    """Go by the targets and the logs; else by the experts that declare a task; else the usual."""
    inputs, usual = opened.inputs, usual_task(modality_of(opened.inputs))
    if opened.guess is not None:
        return opened.guess
    if opened.logs:
        return task_by_log(opened.logs[0], inputs)
    for each in models if usual.grading is not None else []:
        told = read_manifest(Path(each)) if is_store(each) else each.describe(inputs, settings)
        if task_named(told.task).is_generative:
            return Guess(told.task, "as an expert writes its answers")
    return Guess(usual.name, f"as the inputs come with {usual.words.target}s")


def declare_none(models: list[Any], opened: Opened, settings: ModelSettings) -> bool:
    """Tell whether no model says what it is for, so that the targets may."""
    live = (each for each in models if not is_store(each))
    return not any(each.describe(opened.inputs, settings).task_source for each in live)


def with_targets(opened: Opened, task: Task, classes: Classes | None) -> Inputs:
    """Have a task with other targets than classes check them, or find them in other columns."""
    if task.has_classes or task.grading is not None:
        return opened.inputs
    names = opened.logs[0].class_names if opened.logs else None
    inputs = task.with_targets(opened.inputs, names if classes is None else classes.names)
    if not task.targets(inputs):
        raise _lacks_labels(inputs)
    return inputs


def usable_rows(
    inputs: Inputs, task: Task, sample: int | None, seed: int, abstain: bool
) -> tuple[Inputs, Array]:
    """Return the inputs to audit, and their rows among all the inputs.

    That a question has no answer is a label only to experts that may `abstain`.
    """
    is_labelled = np.zeros(len(inputs), bool)
    for row, target in task.targets(inputs).items():
        if task.takes_tolerance:
            target = task.read_target(target, f"The id {inputs.ids[row]}") or []
        is_labelled[row] = any(target) or abstain or task.has_several_labels
    rows = np.flatnonzero(is_labelled)
    rows = rows[sample_rows(len(rows), sample, seed)]
    kept = inputs if len(rows) == len(inputs) else inputs.take(rows)
    if blank := [inputs.ids[row] for row in np.flatnonzero(~is_labelled)]:
        kept = kept.with_notes(f"Left out {len(blank):,} with no label: {listing(blank)}.")
    if len(readable := modality_of(kept).readable(kept)) < len(kept):
        return readable, rows[np.isin(kept.ids, readable.ids)]
    return kept, rows


def logged_outputs(
    logs: list[Log], task: Task, everything: Inputs, kept: Inputs, classes: Classes | None
) -> tuple[list[Outputs], Inputs]:
    """Return the logs as outputs, and those of the inputs `kept` that they all have a row for."""
    if not logs:
        return [], kept
    logs, kept = answered(logs, everything, kept, is_first_tested=False)
    reader = task if task.grading is None else task_named("generate")
    return as_outputs(reader, LogRequest(logs, kept, classes, None))[0], kept


def open_reference(reference: Any, inputs: Inputs, columns: Columns) -> tuple[Inputs, Inputs]:
    """Return the inputs and another split, in forms that can be compared."""
    if inputs.items is None:
        raise AskanceError(
            "--reference looks for the inputs in another split; give them as INPUTS."
        )
    if inputs.layout is not None:
        columns = replace(columns, features=inputs.layout.titles)
    other = inputs_of(open_source(reference, columns, "reference", sample=None, seed=0))
    inputs, other = map(inputs_of, aligned(inputs, other))
    if not can_compare(inputs, other):
        raise AskanceError(
            f"{other.source} holds other things than {inputs.source}, or in another shape; give "
            "another split of the same data as --reference."
        )
    return inputs, other


def stand_in_for_inputs(saved: Sequence[SavedPredictions], inputs: Inputs) -> Contents | None:
    """Return the first expert's predictions, which tell rows apart where there are no inputs."""
    if not saved or inputs.items is not None:
        return None
    part = saved[0]
    rows = rows_of(inputs.ids, part.ids, len(part.values), part.name)
    values = part.values if part.ids is None else part.values[rows]
    return Contents("prediction", "prediction", values, lambda: hash_arrays(values))
