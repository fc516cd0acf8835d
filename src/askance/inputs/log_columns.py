"""The columns of a table that hold what a model said."""

import json
import re
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.core.cells import as_float, cell_text, label_text, row_numbers
from askance.core.classes import check_class_count, class_key
from askance.core.logs import Log
from askance.errors import AskanceError, listing
from askance.inputs.columns import Columns
from askance.inputs.label_cells import listed_labels
from askance.inputs.predictions import CLASS_PREFIX, CLASS_SUFFIX
from askance.inputs.tabular.number_columns import holds_numbers, numbers_or_gaps
from askance.inputs.tabular.table import Table

PREDICTION = (
    "prediction",
    "predictions",
    "predicted",
    "pred",
    "y_pred",
    "predicted_label",
    "predicted_class",
    "pred_label",
    "prediction_label",
    "predict",
)
CONFIDENCE = ("confidence", "prediction_score", "max_prob", "prob_max")
_SPREAD = "prediction_std"
_SCORE_LISTS = ("probs", "probabilities", "proba", "probability", "logits")
_LONE_SCORES = ("prob", "proba", "probability", "score", "logit")
# Other prefixes, as in p_value or class_size, may begin the name of an input.
_SURE_PREFIX = re.compile(r"^(pred_)?(prob|probs|proba|probability|logit|logits)[_ :.]", re.I)
_OTHER_MARKS = CLASS_PREFIX, CLASS_SUFFIX, re.compile(r"^(p(?=\d+$)|pred_)", re.I)
# In probability_score, "score" is no class.
_NO_CLASS_NAMES = ("score", "max", "top", "top1", "value", "pred", "predicted", "prediction")
_NO_PREDICTION = {"nan", "null", "<na>", "#n/a"}
_NO_CLASSES = {"fold", "split", "index", "row", "confidence"}
_TELLING_ROWS = 200


def heads_log(names: Collection[str]) -> bool:
    """Tell whether a table with these keys has a model's outputs under a name that says so."""
    named = (*PREDICTION, "probs", "probabilities", "logits", "top1_class")
    return any(name in named or _SURE_PREFIX.match(name) for name in names)


def has_class_scores(table: Table, columns: Columns) -> bool:
    """Tell whether a table scores classes, beside any prediction."""
    if "top1_class" in table.names or any(_holds_lists(table, key) for key in _SCORE_LISTS):
        return True
    predicted = texts_or_lists(table.cells(next((k for k in PREDICTION if k in table.names), None)))
    return bool(_class_keys(table, columns.find(table.names).values(), predicted, logits=False))


def take_log(table: Table, roles: Collection[str], logits: bool) -> Log:
    """Read the model's outputs, and drop their columns from `table`. `roles` hold no outputs."""
    key = next((name for name in PREDICTION if name in table.names), None)
    log, keys = Log(name=Path(table.source).name, are_logits=logits), list[str]()
    if key is not None:
        log = replace(log, predicted=_prediction_cells(table, key))
    if key is not None and _are_chances(log.predicted or []):
        log = _with_score_lists(replace(log, predicted=None), table, key)
    elif "top1_class" in table.names:
        log, keys = _with_top_answers(log, table)
    elif listed := next((name for name in _SCORE_LISTS if _holds_lists(table, name)), None):
        log, keys = _with_score_lists(log, table, listed), [listed]
    elif keys := _class_keys(table, roles, log.predicted, logits):
        log, keys = _with_class_columns(log, table, keys)
    elif key is None:
        raise AskanceError(
            f"{table.source} has the columns {listing(table.names.values(), 20)}, but a log needs "
            "a prediction column, with a confidence if there is one; or a column for each class, "
            "named like prob_cat; or top1_class and top1_prob."
        )
    if (sure := next((name for name in CONFIDENCE if name in table.names), None)) is not None:
        if log.values is None:
            log, keys = replace(log, confidence=read_confidence(table, sure)), [sure]
        table.drop([] if keys == [sure] else [sure])
    if _SPREAD in table.names:
        log = replace(log, spread=numbers_or_gaps(table, _SPREAD))
    keys = [name for name in (key, *keys, _SPREAD) if name in table.names]
    log = replace(log, columns=tuple(table.names[name] for name in keys if name))
    table.drop(filter(None, keys))
    return log


def texts_or_lists(cells: list[Any]) -> list[Any]:
    """Return each cell as text, unless it is a list."""
    return [c if isinstance(c, list | tuple | set | np.ndarray) else cell_text(c) for c in cells]


def _prediction_cells(table: Table, key: str) -> list[Any]:
    cells = table.cells(key)
    if isinstance(first := next(filter(None, cells), None), Mapping):
        raise AskanceError(
            f"{table.source} has records with {listing(first)} under {table.names[key]}; put the "
            "prediction itself there, and its probability under confidence."
        )
    cells = texts_or_lists(cells)
    counts = Counter(cell for cell in cells if isinstance(cell, str))
    blank = {cell for cell in counts if cell.casefold() in _NO_PREDICTION}
    # R writes a gap as NA, which could also be a class.
    blank |= {cell for cell in ("NA", "N/A") if 0 < counts[cell] <= max(1, len(cells) / 20)}
    return [None if isinstance(c, str) and c in blank else c for c in cells] if blank else cells


def _are_chances(cells: list[Any]) -> bool:
    """Tell whether the predictions are lists of probabilities, as a model's server returns them."""
    rows = [listed_labels(cell) or [] for cell in cells[:_TELLING_ROWS] if cell is not None]
    numbers = [np.array(list(map(as_float, row))) for row in rows]
    sum_to_one = all(
        len(row) > 1 and row.min() >= 0 and abs(row.sum() - 1) < 0.02 for row in numbers
    )
    return sum_to_one and any((row % 1).any() for row in numbers)


def _class_keys(
    table: Table, roles: Collection[str], predicted: list[Any] | None, logits: bool
) -> list[str]:
    """Return the columns that each score a class."""
    taken = {*roles, *table.index_keys, *PREDICTION, *CONFIDENCE}
    free = [key for key in table if key not in taken]
    head = [str(label_text(cell)) for cell in (predicted or [])[:_TELLING_ROWS] if cell is not None]
    names = set(map(class_key, head))
    sure = [key for key in free if _SURE_PREFIX.match(key) and holds_numbers(table, key)]
    if len(sure) > 1 or (sure and (predicted is None or _scores_a_class(table, sure[0], names))):
        return sure
    check_class_count(len(free))
    numeric = [key for key in free if key not in _NO_CLASSES and holds_numbers(table, key)]
    for pattern in _OTHER_MARKS:
        marked = list(filter(pattern.search, numeric))
        if len(marked) > 1 and (predicted is None or logits or _sum_to_one(table, marked)):
            return marked
    if predicted is None:
        return numeric if len(numeric) > 1 else _lone_score(table, numeric)
    # Beside a prediction, numbers are inputs unless they are plainly its classes' probabilities.
    for keys in (numeric, [key for key in numeric if key in names]):
        if len(keys) > 1 and names <= set(keys) and _sum_to_one(table, keys):
            return keys
    return []


def _scores_a_class(table: Table, key: str, predicted: set[str]) -> bool:
    """Tell whether the one column named like prob_fraud is a class's, and no input."""
    name = _SURE_PREFIX.sub("", key)
    has_confidence = any(column in table.names for column in CONFIDENCE)
    is_likely = name in predicted or not (has_confidence or name in _NO_CLASS_NAMES)
    return is_likely and len(predicted) <= 2


def _lone_score(table: Table, numeric: list[str]) -> list[str]:
    """Return a column that is the second class's score. A pipeline's own "score" is not."""
    keys = [key for key in numeric if key in _LONE_SCORES]
    if keys and "label" in table.names and keys != ["logit"]:
        scores, classes = numbers_or_gaps(table, keys[0]), set(table.texts("label")) - {None}
        if ((scores >= 1 / max(len(classes), 2)) & (scores <= 1)).all():
            raise AskanceError(
                f"{table.source} has a label and a {keys[0]} that is never low, as a Hugging Face "
                "pipeline writes them. If the label is what the model said, name these columns "
                "prediction and confidence; if it is the truth, name the other like prob_cat."
            )
    return keys


def _sum_to_one(table: Table, keys: list[str]) -> bool:
    head = table.take(np.arange(min(table.row_count, _TELLING_ROWS)))
    sums = sum(numbers_or_gaps(head, key) for key in keys)
    return bool(np.mean(np.abs(sums - 1) < 0.1) > 0.5)


def _with_class_columns(log: Log, table: Table, keys: list[str]) -> tuple[Log, list[str]]:
    check_class_count(len(keys))
    names: Any = [table.names[key] for key in keys]
    for pattern in (_SURE_PREFIX, *_OTHER_MARKS):
        if all(map(pattern.search, names)):
            names = [pattern.sub("", name, count=1) for name in names]
            break
    if set(names) == set(row_numbers(len(keys))) and len(keys) > 1:  # an order, and no names
        keys, names = [keys[n] for n in np.argsort(list(map(int, names)))], None
    elif keys[0] in _LONE_SCORES:
        names = None
    values = np.empty((table.row_count, len(keys)))
    for place, key in enumerate(keys):
        values[:, place] = numbers_or_gaps(table, key)
    are_logits = log.are_logits or all(key.startswith("logit") for key in keys)
    if not are_logits and len(keys) > 1 and np.mean(np.abs(values.sum(axis=1) - 100) < 2) > 0.5:
        values /= 100
    return replace(log, values=values, class_names=names, are_logits=are_logits), keys


def _with_top_answers(log: Log, table: Table) -> tuple[Log, list[str]]:
    ranks = [n for n in range(1, len(table.names) + 1) if f"top{n}_class" in table.names]
    if absent := [f"top{n}_prob" for n in ranks if f"top{n}_prob" not in table.names]:
        raise AskanceError(f"{table.source} lacks the column {absent[0]}; add it.")
    values = np.column_stack([numbers_or_gaps(table, f"top{n}_prob") for n in ranks])
    listed = np.array([[name or "" for name in table.texts(f"top{n}_class")] for n in ranks]).T
    values /= 100 if np.mean(values[:, 0] > 1) > 0.5 else 1
    # A row with fewer answers repeats its first, with no probability.
    values[listed[:, 0] == "", 0] = np.nan
    values[:, 1:][listed[:, 1:] == ""] = 0
    listed = np.where(listed == "", listed[:, :1], listed)
    keys = [f"top{n}_{part}" for n in ranks for part in ("class", "prob")]
    return replace(log, values=values, listed=listed, are_logits=False), keys


def _holds_lists(table: Table, key: str) -> bool:
    cell = table.first_filled(key) if key in table.names else None
    return (
        isinstance(cell, Mapping) or str(cell).startswith('{"') or listed_labels(cell) is not None
    )


def _with_score_lists(log: Log, table: Table, key: str) -> Log:
    """Read a column whose cells are lists of scores, or records of them by class."""
    rows = [
        _parsed(cell, table, row) if isinstance(cell, str) else cell
        for row, cell in enumerate(table.cells(key))
    ]
    names = list(dict.fromkeys(name for row in rows if isinstance(row, Mapping) for name in row))
    absent = -np.inf if key == "logits" else 0
    for place, row in enumerate(rows):
        if isinstance(row, Mapping):
            rows[place] = [absent if row.get(n) is None else row[n] for n in names if row]
    try:
        blank = [np.nan] * max(1, *(len(row) for row in rows if row is not None), 1)
        values = np.array([blank if r is None or not len(r) else r for r in rows], np.float64)
    except (ValueError, TypeError) as error:
        raise AskanceError(
            f"{table.source} needs lists of as many numbers under {table.names[key]}; mend them."
        ) from error
    are_logits = log.are_logits or key == "logits"
    return replace(
        log, values=values, class_names=list(map(str, names)) or None, are_logits=are_logits
    )


def _parsed(cell: str, table: Table, row: int) -> Any:
    if not cell.startswith("{"):
        return listed_labels(cell)
    with suppress(ValueError):
        return json.loads(cell)
    raise AskanceError(f"{table.where(row)} has scores that are no JSON: {cell[:60]}; mend them.")


def read_confidence(table: Table, key: str) -> Array:
    """Read the confidence, which is in percent if most of it is above 1."""
    values = numbers_or_gaps(table, key)
    values = values / 100 if np.mean(values > 1) > 0.5 else values
    if len(odd := np.flatnonzero((values < 0) | (values > 1 + 1e-6))):
        raise AskanceError(
            f"{table.where(int(odd[0]))} has the confidence {table.cells(key)[odd[0]]}; "
            "give probabilities from 0 to 1, or all in percent."
        )
    return np.minimum(values, 1)
