"""The columns of a table that hold what a model said."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.core.cells import cell_text, label_text, row_numbers
from askance.core.classes import check_class_count, class_key
from askance.core.logs import Log
from askance.errors import AskanceError, listing
from askance.inputs.label_cells import listed_labels
from askance.inputs.predictions import CLASS_PREFIX, CLASS_SUFFIX
from askance.inputs.tabular.number_columns import holds_numbers, numbers_or_gaps
from askance.inputs.tabular.table import Table

_PREDICTION = (
    "prediction",
    "predictions",
    "predicted",
    "pred",
    "y_pred",
    "predicted_label",
    "predicted_class",
    "pred_label",
)
_SPREAD = "prediction_std"
_SCORE_LISTS = ("probs", "probabilities", "proba", "logits")
_LONE_SCORES = ("prob", "proba", "probability", "score", "logit")
# Other prefixes, as in p_value or class_size, may begin the name of an input.
_SURE_PREFIX = re.compile(r"(prob|probs|proba|probability|logit|logits)[_ :.]", re.IGNORECASE)
_NO_CLASSES = {"fold", "split", "index", "row", "confidence"}
_TELLING_ROWS = 200


def heads_log(names: Collection[str]) -> bool:
    """Tell whether a table with these keys has a model's outputs under a name that says so."""
    named = (*_PREDICTION, *_SCORE_LISTS, "top1_class")
    return any(name in named or _SURE_PREFIX.match(name) for name in names)


def take_log(table: Table, roles: Collection[str], logits: bool) -> Log:
    """Read the model's outputs, and drop their columns from `table`. `roles` hold no outputs."""
    key = next((name for name in _PREDICTION if name in table.names), None)
    log, keys = Log(name=Path(table.source).name, are_logits=logits), list[str]()
    if key is not None:
        log = replace(log, predicted=_prediction_cells(table, key))
    if "top1_class" in table.names:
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
    if "confidence" in table.names and log.values is None:
        log = replace(log, confidence=_confidence(table))
    if _SPREAD in table.names:
        log = replace(log, spread=numbers_or_gaps(table, _SPREAD))
    keys = [name for name in (key, *keys, "confidence", _SPREAD) if name in table.names]
    log = replace(log, columns=tuple(table.names[name] for name in keys if name))
    table.drop(filter(None, keys))
    return log


def _prediction_cells(table: Table, key: str) -> list[Any]:
    cells = table.cells(key)
    if isinstance(first := next(filter(None, cells), None), Mapping):
        raise AskanceError(
            f"{table.source} has records with {listing(first)} under {table.names[key]}; put the "
            "prediction itself there, and its probability under confidence."
        )
    return [
        cell if isinstance(cell, list | tuple | np.ndarray) else cell_text(cell) for cell in cells
    ]


def _class_keys(
    table: Table, roles: Collection[str], predicted: list[Any] | None, logits: bool
) -> list[str]:
    """Return the columns that each score a class."""
    free = [key for key in table if key not in {*roles, *table.index_keys, *_PREDICTION}]
    if sure := [key for key in free if _SURE_PREFIX.match(key) and holds_numbers(table, key)]:
        return sure
    check_class_count(len(free))
    numeric = [key for key in free if key not in _NO_CLASSES and holds_numbers(table, key)]
    for pattern in (CLASS_PREFIX, CLASS_SUFFIX):
        marked = list(filter(pattern.search, numeric))
        if len(marked) > 1 and (predicted is None or logits or _sum_to_one(table, marked)):
            return marked
    if predicted is None:
        return numeric if len(numeric) > 1 else [key for key in numeric if key in _LONE_SCORES]
    # Beside a prediction, numbers are inputs unless they are plainly its classes' probabilities.
    names = {
        class_key(str(label_text(cell))) for cell in predicted[:_TELLING_ROWS] if cell is not None
    }
    return (
        numeric
        if len(numeric) > 1 and names <= set(numeric) and _sum_to_one(table, numeric)
        else []
    )


def _sum_to_one(table: Table, keys: list[str]) -> bool:
    head = table.take(np.arange(min(table.row_count, _TELLING_ROWS)))
    sums = sum(numbers_or_gaps(head, key) for key in keys)
    return bool(np.mean(np.abs(sums - 1) < 0.1) > 0.5)


def _with_class_columns(log: Log, table: Table, keys: list[str]) -> tuple[Log, list[str]]:
    check_class_count(len(keys))
    names: Any = [table.names[key] for key in keys]
    for pattern in (CLASS_PREFIX, CLASS_SUFFIX):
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
    return replace(log, values=values, class_names=names, are_logits=are_logits), keys


def _with_top_answers(log: Log, table: Table) -> tuple[Log, list[str]]:
    ranks = [n for n in range(1, len(table.names) + 1) if f"top{n}_class" in table.names]
    if absent := [f"top{n}_prob" for n in ranks if f"top{n}_prob" not in table.names]:
        raise AskanceError(f"{table.source} lacks the column {absent[0]}; add it.")
    values = np.column_stack([numbers_or_gaps(table, f"top{n}_prob") for n in ranks])
    listed = np.array([[name or "" for name in table.texts(f"top{n}_class")] for n in ranks]).T
    # A row with fewer answers repeats its first, with no probability.
    values[listed[:, 0] == "", 0] = np.nan
    values[:, 1:][listed[:, 1:] == ""] = 0
    listed = np.where(listed == "", listed[:, :1], listed)
    keys = [f"top{n}_{part}" for n in ranks for part in ("class", "prob")]
    return replace(log, values=values, listed=listed, are_logits=False), keys


def _holds_lists(table: Table, key: str) -> bool:
    cell = table.first_filled(key) if key in table.names else None
    return isinstance(cell, Mapping) or listed_labels(cell) is not None


def _with_score_lists(log: Log, table: Table, key: str) -> Log:
    """Read a column whose cells are lists of scores, or records of them by class."""
    cells, names = table.cells(key), None
    if isinstance(table.first_filled(key), Mapping):
        names = list(
            dict.fromkeys(name for cell in cells if isinstance(cell, Mapping) for name in cell)
        )
        absent = -np.inf if key == "logits" else 0
        cells = [
            [absent if cell.get(n) is None else cell[n] for n in names]
            if isinstance(cell, Mapping)
            else None
            for cell in cells
        ]
    rows = [listed_labels(cell) if isinstance(cell, str) else cell for cell in cells]
    width = len(next(row for row in rows if row is not None))
    try:
        values = np.array([[np.nan] * width if row is None else row for row in rows], np.float64)
    except (ValueError, TypeError) as error:
        raise AskanceError(
            f"{table.source} needs lists of {width} numbers under {table.names[key]}; mend them."
        ) from error
    class_names = names and list(map(str, names))
    return replace(
        log, values=values, class_names=class_names, are_logits=log.are_logits or key == "logits"
    )


def _confidence(table: Table) -> Array:
    """Read the confidence, which is in percent if most of it is above 1."""
    values = numbers_or_gaps(table, "confidence")
    values = values / 100 if np.mean(values > 1) > 0.5 else values
    if len(odd := np.flatnonzero((values < 0) | (values > 1 + 1e-6))):
        raise AskanceError(
            f"{table.where(int(odd[0]))} has the confidence {table.cells('confidence')[odd[0]]}; "
            "give probabilities from 0 to 1, or all in percent."
        )
    return np.minimum(values, 1)
