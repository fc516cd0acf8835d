"""Logs in a job: their inputs, their rows, and the outputs that they stand for."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.core.cells import IdIndex, label_text, row_numbers
from askance.core.classes import class_key
from askance.core.fingerprints import Contents, hash_arrays, hash_text
from askance.core.inputs import Inputs
from askance.core.logs import Log
from askance.core.manifests import Identity, Manifest
from askance.core.outputs import Outputs
from askance.digests import digest_of
from askance.errors import AskanceError, listing
from askance.inputs.answers import known_answers, parse_answers
from askance.inputs.columns import Columns
from askance.inputs.label_cells import labels_in
from askance.inputs.logs import Logs, read_logs
from askance.inputs.tabular.table import Table
from askance.modalities.array import inputs_without_items
from askance.modalities.catalogue import modality_of
from askance.modalities.from_tables import with_labels_and_groups
from askance.modalities.question import QUESTION
from askance.modalities.reading import add_labels, inputs_in
from askance.tasks.logged import Logged, LogRequest
from askance.tasks.task import Task

_MOST_OTHER_LABELS, _MOST_OTHER_QUESTIONS = 0.4, 0.1


def is_the_log(inputs: Any, predictions: Any) -> bool:
    """Tell whether INPUTS only names the first log again."""
    first = predictions[0] if isinstance(predictions, list | tuple) and predictions else predictions
    if isinstance(inputs, str | os.PathLike) and isinstance(first, str | os.PathLike):
        return Path(inputs).resolve() == Path(first).resolve()
    return inputs is first


def inputs_in_log(read: Logs, columns: Columns, labels: Any) -> Inputs:
    """Return the inputs that the first log holds, or else only its ids and labels."""
    first, table = read.logs[0], read.rest
    inputs = inputs_without_items(first.name, first.ids or row_numbers(len(first)))
    if table is not None and columns.asks:
        columns.check_in(table)
        inputs = inputs_in(table, columns) or QUESTION.unseen(table, columns)
    elif table is not None:
        columns.check_in(table, has_labels_apart=labels is not None)
        inputs = _inputs_in(table, columns) or with_labels_and_groups(
            replace(inputs, source=table.source), table, columns, [columns.id_key(table)]
        ).with_notes(*table.notes)
    if labels is not None:
        inputs = add_labels(inputs, labels, columns)
        columns.check_found()
    return inputs


def _inputs_in(table: Table, columns: Columns) -> Inputs | None:
    """Read the log's other columns. Even a lone text that nobody named is worth showing."""
    if (inputs := inputs_in(table, columns)) is not None:
        return inputs
    spare = columns.spare_keys(table)
    return inputs_in(table, replace(columns, features=spare)) if spare else None


def logs_beside(inputs: Inputs, predictions: Any, columns: Columns, logits: bool) -> Logs:
    """Read the logs of inputs that have a file of their own, which `--header` is for."""
    asks = True if modality_of(inputs) is QUESTION else columns.asks
    return read_logs(predictions, replace(columns, header=None, asks=asks), logits)


def lined_up(logs: list[Log], inputs: Inputs) -> tuple[list[Log], Inputs]:
    """Give each log a row for each input, in their order, and give the inputs any logged labels."""
    lined = []
    for log in logs:
        if log.ids is None or log.ids == inputs.ids:
            if len(log) != len(inputs):
                raise AskanceError(
                    f"{log.name} has {len(log):,} rows, but there are {len(inputs):,} inputs; give "
                    "it one row for each, in their order, or an id column."
                )
            lined.append(log)
        else:
            rows = list(map(IdIndex(log.ids).find, inputs.ids))
            missing = [name for name, row in zip(inputs.ids, rows, strict=True) if row is None]
            extra, examples = len(log) - len(inputs) + len(missing), listing(log.ids[:2])
            if log.generations is not None and 0 < len(missing) < len(inputs):
                # A batch keeps its failed requests in another file.
                log, rows = log.with_lost_answer(), [len(log) if r is None else r for r in rows]
            elif missing:
                raise AskanceError(
                    f"{log.name} lacks the ids {listing(missing)}, and has such as "
                    f"{examples}; give it a row for each input."
                )
            lined.append(log.take(np.array(rows)))
            if extra:
                inputs = inputs.with_notes(
                    f"Left out {extra:,} rows of {log.name} that are no inputs."
                )
        inputs = _with_logged_labels(inputs, lined[-1])
    return lined, inputs


def _with_logged_labels(inputs: Inputs, log: Log) -> Inputs:
    """Take a log's labels if the inputs have none; or refuse a log whose rows seem shuffled."""
    if log.generations is not None:
        return _with_logged_answers(inputs, log)
    if log.labels is None:
        return inputs
    if not (inputs.labels or inputs.label_lists or inputs.label_error):
        return replace(inputs, **labels_in(log.labels, lambda row: f"{log.name}, row {row + 1},"))
    if log.ids is None and inputs.labels and inputs.labels != log.labels:
        pairs = [
            (class_key(ours), class_key(theirs))
            for ours, theirs in zip(inputs.labels, map(label_text, log.labels), strict=True)
            if ours and theirs
        ]
        are_alike = {ours for ours, _ in pairs} == {theirs for _, theirs in pairs}
        if are_alike and (other := sum(a != b for a, b in pairs)) > _MOST_OTHER_LABELS * len(pairs):
            raise AskanceError(
                f"{log.name} has other labels than {inputs.source} in {other:,} rows, so its rows "
                "seem to be in another order; sort them alike, or add ids."
            )
    return inputs


def _with_logged_answers(inputs: Inputs, log: Log) -> Inputs:
    """Take a log's right answers if the inputs have none; or refuse a log of other questions."""
    if log.questions is not None and inputs.items is not None:
        pairs = zip(inputs.all_items(), log.questions, strict=True)
        # A logged prompt may hold more than its question.
        plain = ((_plain(item.question), _plain(logged)) for item, logged in pairs if logged)
        others = [row for row, (a, b) in enumerate(plain) if a not in b and b not in a]
        if len(others) > _MOST_OTHER_QUESTIONS * len(inputs):
            raise AskanceError(
                f"{log.name} has other questions than {inputs.source} in {len(others):,} rows, so "
                "its rows seem to be in another order; sort them alike, or give both the same ids."
            )
    if inputs.answers is not None or log.labels is None:
        return inputs
    answers = [parse_answers(c, f"{log.name}, row {n},") for n, c in enumerate(log.labels, 1)]
    return replace(inputs, answers=known_answers(answers))


def _plain(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def answered(
    logs: list[Log], whole: Inputs, used: Inputs, is_first_tested: bool
) -> tuple[list[Log], Inputs]:
    """Narrow the logs of `whole` to the inputs `used`, and leave out those with a blank row.

    An expert's missing answer costs no input, as a generator can be judged without it.
    """
    if len(used) < len(whole):
        rows = whole.rows_of(used.ids)
        logs = [log.take(rows) for log in logs]
    blanks = [log.blank_rows() for log in logs]
    for number, (log, blank) in enumerate(zip(logs, blanks, strict=True)):
        failure = next(filter(None, (each.get("failure") for each in log.generations or [])), None)
        cause = f" The first cause: {failure.rstrip('.')}." if failure else ""
        if blank.all():
            raise AskanceError(
                f"Every row of {log.name} lacks a prediction or a number; fill those in.{cause}"
            )
        if log.generations is not None and (number or not is_first_tested):
            blank[:] = False
        if blank.any():
            ids = listing(used.ids[row] for row in np.flatnonzero(blank))
            used = used.with_notes(
                f"Left out {blank.sum():,} inputs whose row in {log.name} has a blank: {ids}."
                + cause
            )
    if not (is_blank := np.any(blanks, axis=0)).any():
        return logs, used
    rows = np.flatnonzero(~is_blank)
    return [log.take(rows) for log in logs], used.take(rows)


def logged_contents(log: Log, inputs: Inputs) -> Contents | None:
    """Return the predictions, which tell rows apart where there are neither inputs nor ids."""
    if inputs.items is not None or log.ids is not None:
        return None
    if (values := log.values) is not None:
        return Contents("prediction", "prediction", values, lambda: hash_arrays(values))
    rows = list(
        zip(
            log.predicted or [],
            [""] * len(log) if log.confidence is None else log.confidence,
            strict=True,
        )
    )
    return Contents(
        "prediction", "prediction", rows, lambda: (hash_text(f"{a} {b}") for a, b in rows)
    )


def as_outputs(task: Task, request: LogRequest) -> tuple[list[Outputs], list[str]]:
    """Return each log as a model's outputs, and how each was read, in words."""
    read = list(zip(request.logs, task.read_logs(request), strict=True))
    said = [
        _in_words(log, logged, is_expert=bool(n or request.model))
        for n, (log, logged) in enumerate(read)
    ]
    return [_outputs(log, logged, task, request.inputs) for log, logged in read], said


def _in_words(log: Log, logged: Logged, is_expert: bool) -> str:
    source = f", from {listing(log.columns, 4)}" if log.columns else ""
    rows = "in their order" if log.ids is None else "by id"
    role = "The log of the expert" if is_expert else "The log of the model under test,"
    name = log.name if is_expert else f"{log.name},"
    return f"{role} {name} holds {logged.in_words}{source}. Its rows are matched {rows}."


def outputs_of_scores(
    task: Task, inputs: Inputs, scores: Array, classes: list[str] | None, are_logits: bool
) -> Outputs:
    """Return a model's bare scores in the form that a task reads."""
    logged = Logged({"scores": scores}, "", classes, are_logits)
    return _outputs(Log(name="the model", values=scores), logged, task, inputs)


def _outputs(log: Log, logged: Logged, task: Task, inputs: Inputs) -> Outputs:
    # Of the log itself, so that --classes or --task may change in a later round.
    said = digest_of([log.values, log.listed, log.predicted, log.confidence, log.spread])
    # Row numbers alone would make two logs of one length the same inputs.
    is_nameless = inputs.items is None and log.ids is None
    identity: Identity = {
        "model": said,
        "classes": logged.classes,
        "inputs": digest_of([inputs.digest, said]) if is_nameless else inputs.digest,
        "encoding": "",
        "layer": None,
        "pooling": None,
        "window": None,
        "overlap": None,
        "outputs_only": True,
    }
    manifest = Manifest(
        len(inputs),
        [],
        identity,
        log.name,
        task.stored_name,
        gives_logits=logged.are_logits or None,
    )
    return Outputs(inputs, logged.arrays, manifest)
