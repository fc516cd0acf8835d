"""Guessing a task that nothing declares, from its labels or its logged predictions."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from askance.core.cells import are_fractional, as_float
from askance.core.inputs import Inputs, Target
from askance.core.logs import Log
from askance.inputs.label_cells import read_label_list
from askance.tasks.classify.matching import placeholders

_TELLING_ROWS, _MOST_CLASSES = 2000, 100


class Guess(NamedTuple):
    """A task's name, and the reason for it as in "as the labels are fractional"."""

    task: str
    reason: str


def task_by_labels(inputs: Inputs) -> Guess | None:
    if inputs.has_fractional_labels:
        return Guess("regress", "as the labels are fractional")
    if _are_sets(inputs.label_lists or []):
        return Guess("multilabel", "as the labels are lists")
    return None


def task_by_lists(lists: Sequence[Target | None], what: str = "labels") -> Guess | None:
    """Guess from a column of labels or predictions, each cell read as a list."""
    if are_fractional([entry for entries in lists for entry in entries or []]):
        return Guess("regress", f"as the {what} are fractional")
    return Guess("multilabel", f"as the {what} are lists") if _are_sets(lists) else None


def task_by_log(log: Log, inputs: Inputs) -> Guess:
    """Guess from the labels, and else from the log."""
    if log.generations is not None:
        reason, count = "as it holds answers to questions", len(set(log.predicted or []))
        if count <= min(_MOST_CLASSES, len(log) / 10):
            reason += f". Only {count} answers occur; if they are classes, pass --task classify"
        return Guess("generate", reason)
    by_labels = task_by_labels(inputs)
    labels = inputs.distinct_labels - placeholders(inputs.distinct_labels, None)
    scores_classes = bool(log.class_names) or log.listed is not None or log.are_logits
    if by_labels is not None and not (scores_classes and inputs.has_fractional_labels):
        return by_labels
    is_lone = log.values is not None and log.values.shape[1] == 1 and not scores_classes
    if is_lone and (len(labels) > 2 or not _lie_in_unit(log.values)):
        return Guess("regress", "as the predictions are no probabilities of two classes")
    cells = (log.predicted or [])[:_TELLING_ROWS]
    if (guess := task_by_lists(list(map(read_label_list, cells)), "predictions")) is None:
        return Guess("classify", "as the log holds classes or their scores")
    if log.are_logits and log.values is None:
        return Guess("classify", "as --logits is given")
    if 0 < len(labels) <= 2 and _lie_in_unit(list(map(as_float, cells))):
        return Guess("classify", "as the predictions lie from 0 to 1 and the labels are two")
    return guess


def _lie_in_unit(numbers: Any) -> bool:
    return bool(np.all((np.asarray(numbers) >= 0) & (np.asarray(numbers) <= 1)))


def _are_sets(lists: Sequence[Target | None]) -> bool:
    """Tell whether some list has other than one label. One-hot rows each have one."""
    filled = [labels for labels in lists if labels is not None]
    widths, entries = {len(labels) for labels in filled}, set(chain.from_iterable(filled))
    if len(widths) == 1 and min(widths) > 1 and entries == {"0", "1"}:
        return any(labels.count("1") != 1 for labels in filled)
    return bool(widths - {1})
