"""From whatever a black box returns to the arrays of a task's form."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from askance.arrays import Array, Arrays, untensored
from askance.core.cells import label_text
from askance.core.classes import Classes
from askance.core.models import Form
from askance.errors import AskanceError, listing


def named_scores(output: Any) -> list[dict[str, float]] | None:
    """Return each row's scores by class, if the output names its classes."""
    if isinstance(output, Mapping) and all(np.ndim(column) == 1 for column in output.values()):
        output = [dict(zip(output, row, strict=True)) for row in zip(*output.values(), strict=True)]
    if hasattr(output, "columns") and hasattr(output, "to_dict"):
        output = output.to_dict("records")
    if not isinstance(output, list) or not output:
        return None
    rows = []
    for row in output:
        entries = [row] if isinstance(row, Mapping) and "label" in row else row
        if isinstance(entries, list) and entries and isinstance(entries[0], Mapping):
            entries = {entry["label"]: entry["score"] for entry in entries}  # a pipeline's
        if not isinstance(entries, Mapping):
            return None
        rows.append({str(label_text(name)): float(score) for name, score in entries.items()})
    return rows


def as_form(output: Any, count: int, form: Form, classes: Sequence[str] | None) -> Arrays:
    """Read the output for `count` inputs."""
    if form is not Form.VALUES and (named := named_scores(output)) is not None:
        output = _in_order(named, classes or [], is_exclusive=form is Form.CLASS_SCORES)
    if form is Form.LABEL_SCORES and classes and _lists_labels(output):
        marked = np.zeros((len(output), len(classes)), bool)
        for row, labels in zip(marked, output, strict=True):
            row[class_numbers(list(labels), classes)] = True
        output = marked
    if output is None or isinstance(output, Iterator | Mapping):
        raise AskanceError(
            f"The model returned {type(output).__name__}; have it return an array or a list, with "
            "a row for each input."
        )
    values = np.asarray(untensored(output.toarray() if hasattr(output, "toarray") else output))
    if values.dtype == object and values.size and isinstance(values.flat[0], float):
        values = values.astype(np.float64)
    values = values[None] if count == 1 and values.shape[:1] != (1,) else values
    if values.shape[:1] != (count,) or (form is not Form.VALUES and np.squeeze(values[0]).ndim > 1):
        raise AskanceError(
            f"For {count} inputs the model returned shape {values.shape}, but askance needs one "
            "row of scores or values per input; have it return that."
        )
    values, are_scores = values.reshape(count, -1), values.dtype.kind == "f"
    if form is Form.CLASS_SCORES and values.shape[1] == 1 and not are_scores:
        return _bare_classes(values[:, 0], classes)
    arrays: Arrays = {"scores": values.astype(np.float64)}
    is_percent = form is Form.CLASS_SCORES and values.shape[1] > 1 and values.min() >= 0
    if is_percent and np.allclose(values.sum(axis=1), 100, atol=1):
        arrays["scores"] /= arrays["scores"].sum(axis=1, keepdims=True)
    if form is Form.LABEL_SCORES and not are_scores and np.isin(values, (0, 1)).all():
        arrays["bare"] = np.ones(count, bool)
    return arrays


def class_numbers(labels: Any, classes: Sequence[str]) -> Array:
    """Return the place of each predicted class among `classes`."""
    known = Classes(list(classes), [None] * len(classes))
    return known.numbers([str(label_text(label)) for label in np.ravel(labels).tolist()], "outputs")


def _bare_classes(labels: Array, classes: Sequence[str] | None) -> Arrays:
    if not classes:
        raise AskanceError(
            "The model returns classes and no scores. Have it return probabilities, which rank "
            "far better; or list every class, as in askance.Model(function, classes=[...])."
        )
    scores = np.zeros((len(labels), len(classes)))
    scores[np.arange(len(labels)), class_numbers(labels, classes)] = 1
    return {"scores": scores, "bare": np.ones(len(labels), bool)}


def _lists_labels(output: Any) -> bool:
    return isinstance(output, list) and all(
        isinstance(row, list | tuple | set) and all(isinstance(n, str) for n in row)
        for row in output
    )


def _in_order(rows: list[dict[str, float]], classes: Sequence[str], is_exclusive: bool) -> Array:
    """Put named scores in the order of `classes`. Those left out share what is left of 1."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    if len(classes) < 2 and is_exclusive:
        raise AskanceError(
            f"The model scores only the class {listing(names)}; have it score all, or list them "
            "as in askance.Model(function, classes=[...])."
        )
    place = dict(zip(names, class_numbers(names, classes).tolist(), strict=True))
    scores = np.zeros((len(rows), len(classes)))
    for filled, row in zip(scores, rows, strict=True):
        if is_exclusive and len(row) < len(classes):
            filled[:] = max(1 - sum(row.values()), 0) / (len(classes) - len(row))
        filled[[place[name] for name in row]] = list(row.values())
    return scores
