"""Lining up the inputs, targets and features of an audit."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array, sample_rows
from askance.core.cells import row_numbers, rows_of
from askance.core.fingerprints import Contents, hash_arrays
from askance.core.inputs import Inputs
from askance.core.logs import Log
from askance.core.models import ModelSettings
from askance.core.outputs import Outputs
from askance.errors import AskanceError, listing
from askance.inputs.columns import Columns
from askance.inputs.logs import read_logs
from askance.inputs.predictions import SavedPredictions, read_saved_predictions
from askance.jobs.shared.logs import answered, as_outputs, inputs_in_log, lined_up, logs_beside
from askance.modalities.array import inputs_without_items
from askance.modalities.catalogue import modality_of
from askance.modalities.reading import add_labels, read_inputs
from askance.runs.store import is_store, read_manifest
from askance.tasks.auditing import AuditRequest
from askance.tasks.catalogue import task_named, task_of, usual_task
from askance.tasks.logged import LogRequest
from askance.tasks.task import Task
from askance.tracing.sources import inputs_of, open_whole


def open_audited(
    data: Any, predictions: Any, labels: Any, columns: Columns, logits: bool
) -> tuple[Inputs, list[SavedPredictions], list[Log]]:
    """Read all the inputs with their targets, and the experts' saved scores or logged answers.

    The inputs are in the order that predictions without ids follow.
    """
    if data is None and predictions is None:
        raise AskanceError("Give a labelled table or image folder to audit, or --predictions.")
    if data is None and columns.asks:
        read = read_logs(predictions, columns, logits)
        return _with_answers(inputs_in_log(read, columns, labels), read.logs)
    inputs = None
    if is_store(data):
        inputs = inputs_of(open_whole(data, columns, "inputs", labels))
    elif data is not None:
        inputs = read_inputs(data, columns, labels=labels, keep_unreadable=True)
    if inputs is not None and modality_of(inputs).target_role != "label":
        logs = [] if predictions is None else logs_beside(inputs, predictions, columns, logits).logs
        return _with_answers(inputs, logs)
    saved = [] if predictions is None else read_saved_predictions(predictions, columns, logits)
    if inputs is None:
        ids = next((part.ids for part in saved if part.ids), row_numbers(len(saved[0].values)))
        inputs = inputs_without_items(saved[0].source, ids)
        inputs = inputs if labels is None else add_labels(inputs, labels, columns)
    return _with_labels(inputs, saved), saved, []


def _with_answers(
    inputs: Inputs, logs: list[Log]
) -> tuple[Inputs, list[SavedPredictions], list[Log]]:
    logs, inputs = lined_up(logs, inputs)
    if inputs.answers is None or inputs.items is None:
        raise AskanceError(f"{inputs.source} has no answers; name their column with --answers.")
    return inputs, [], logs


def logged_answers(logs: list[Log], everything: Inputs, kept: Inputs) -> list[Outputs]:
    if not logs:
        return []
    logs, _ = answered(logs, everything, kept, is_first_tested=False)
    return as_outputs(task_named("generate"), LogRequest(logs, kept, None, None))[0]


def likely_task(request: AuditRequest, settings: ModelSettings) -> Task:
    """Return the usual task for the inputs, unless any expert writes its answers."""
    usual = usual_task(modality_of(request.inputs))
    if usual.grading is None:
        return usual
    names = [
        read_manifest(Path(each)).task
        if is_store(each)
        else each.describe(request.inputs, settings).task
        for each in request.models
    ]
    tasks = [*map(task_named, names), *map(task_of, request.logs)]
    return next((task for task in tasks if task.is_generative), usual)


def _with_labels(inputs: Inputs, saved: Sequence[SavedPredictions]) -> Inputs:
    inputs.check_labels()
    for part in saved:
        if part.labels is not None and not any(inputs.labels or []):
            rows = rows_of(inputs.ids, part.ids, len(part.values), part.name)
            inputs = replace(inputs, labels=np.array(part.labels, object)[rows].tolist())
    if not any(inputs.labels or []):
        raise AskanceError(
            f"{inputs.source} has no labels; name their column with --label, put images in a "
            "folder per class, or pass --labels."
        )
    return inputs


def usable_rows(
    inputs: Inputs, sample: int | None, seed: int, abstain: bool
) -> tuple[Inputs, Array]:
    """Return the inputs to audit, and their rows among all the inputs.

    That a question has no answer is a label only to experts that may `abstain`.
    """
    labels: list[Any] = inputs.labels or inputs.answers or []
    is_labelled = np.array([label is not None and (bool(label) or abstain) for label in labels])
    rows = np.flatnonzero(is_labelled)
    rows = rows[sample_rows(len(rows), sample, seed)]
    kept = inputs if len(rows) == len(inputs) else inputs.take(rows)
    if blank := [inputs.ids[row] for row in np.flatnonzero(~is_labelled)]:
        kept = kept.with_notes(f"Left out {len(blank):,} with no label: {listing(blank)}.")
    if len(readable := modality_of(kept).readable(kept)) < len(kept):
        return readable, rows[np.isin(kept.ids, readable.ids)]
    return kept, rows


def stand_in_for_inputs(saved: Sequence[SavedPredictions], inputs: Inputs) -> Contents | None:
    """Return the first expert's predictions, which tell rows apart where there are no inputs."""
    if not saved or inputs.items is not None:
        return None
    part = saved[0]
    rows = rows_of(inputs.ids, part.ids, len(part.values), part.name)
    values = part.values if part.ids is None else part.values[rows]
    return Contents("prediction", "prediction", values, lambda: hash_arrays(values))
