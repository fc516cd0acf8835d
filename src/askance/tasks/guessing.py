"""Guessing a task that nothing declares, from its labels or its logged predictions."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from askance.core.cells import as_float
from askance.core.inputs import Inputs, Target
from askance.core.logs import Log
from askance.inputs.label_cells import listed_labels
from askance.tasks.classify.matching import placeholders

_TELLING_ROWS = 2000


class Guess(NamedTuple):
    """A task's name, and the reason for it as in "as the labels are fractional"."""

    task: str
    reason: str


def task_by_labels(inputs: Inputs) -> Guess | None:
    if inputs.has_fractional_labels:
        return Guess("regress", "as the labels are fractional")
    return (
        Guess("multilabel", "as the labels are lists")
        if _are_sets(inputs.label_lists or [])
        else None
    )


def task_by_cells(cells: Sequence[Any]) -> Guess | None:
    """Guess from a column of labels or predictions."""
    lists = [listed_labels(cell) for cell in cells]
    if _are_fractional(
        n for cell, listed in zip(cells, lists, strict=True) for n in listed or [cell]
    ):
        return Guess("regress", "as they are fractional")
    return Guess("multilabel", "as they are lists") if _are_sets(lists) else None


def task_by_log(log: Log, inputs: Inputs) -> Guess:
    classes = Guess("classify", "as the log holds classes or their scores")
    by_labels = task_by_labels(inputs)
    labels = inputs.distinct_labels - placeholders(inputs.distinct_labels, None)
    if log.values is not None and (log.class_names or log.listed is not None or log.are_logits):
        by_labels = None if inputs.has_fractional_labels else by_labels
    cells = (log.predicted or [])[:_TELLING_ROWS]
    if by_labels is not None:
        return by_labels
    if (
        log.values is not None
        and log.values.shape[1] == 1
        and not (log.class_names or log.are_logits)
    ):
        is_unit = log.listed is not None or not ((log.values < 0) | (log.values > 1)).any()
        if not is_unit or (len(labels) > 2 and log.listed is None):
            return Guess("regress", "as the predictions are no probabilities of two classes")
    if (guess := task_by_cells(cells)) is None:
        return classes
    numbers = np.array([as_float(cell) for cell in cells if cell is not None])
    if log.are_logits:
        return Guess("classify", "as --logits is given")
    if ((numbers >= 0) & (numbers <= 1)).all() and 0 < len(labels) <= 2:
        return Guess("classify", "as the predictions lie from 0 to 1 and the labels are two")
    return Guess(guess.task, guess.reason.replace("they", "the predictions"))


def _are_fractional(cells: Iterable[Any]) -> bool:
    numbers = np.array([as_float(cell) for cell in cells if cell not in (None, "", "[]")])
    return (
        bool(np.isfinite(numbers).mean() > 0.9 and (numbers[np.isfinite(numbers)] % 1).any())
        if len(numbers)
        else False
    )


def _are_sets(lists: Sequence[Target | None]) -> bool:
    """Tell whether some list has other than one label. One-hot rows each have one."""
    filled = [labels for labels in lists if labels is not None]
    is_hot = len({len(labels) for labels in filled}) == 1 and {
        n for each in filled for n in each
    } == {"0", "1"}
    return any(
        (labels.count("1") if is_hot and len(labels) > 1 else len(labels)) != 1 for labels in filled
    )
