"""Saved predictions: probabilities, logits or top answers, as arrays or tables."""

import os
import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array, untensored
from askance.core.cells import label_text, row_numbers
from askance.core.classes import check_class_count
from askance.core.probabilities import with_both_classes
from askance.errors import AskanceError, listing
from askance.inputs.columns import Columns
from askance.inputs.files import extension, read_text, refuse_workbook
from askance.inputs.label_cells import read_labels
from askance.inputs.numeric import load_arrays, per_row
from askance.inputs.tabular.csv_files import CSV_EXTENSIONS, CsvFile
from askance.inputs.tabular.objects import is_table, object_table
from askance.inputs.tabular.table import Table
from askance.inputs.tabular.tables import csv_table, read_table

ARRAY_KEYS = (
    "probs",
    "logits",
    "top1_class",
    "top1_prob",
    "topk_class",
    "topk_prob",
    "labels",
    "class_names",
    "model_names",
)
_ROLES = ("id", "label", "text")
EXPERT_COLUMNS = ("expert", "model")
_NOT_CLASSES = {"fold", "split", "index", "row", "pred", "prediction", "predicted", "confidence"}
CLASS_PREFIX = re.compile(r"^(p|prob|probs|proba|probability|score|class|logit|logits)[_ :.]", re.I)
CLASS_SUFFIX = re.compile(r"[_ :.](prob|probs|proba|probability|score)$", re.I)


@dataclass(frozen=True)
class SavedPredictions:
    """One expert's predictions as the file has them, before rows and classes are lined up."""

    source: str
    name: str
    values: Array
    are_logits: bool = False
    listed: Array | None = None  # the class of each value, as numbers or text
    ids: list[str] | None = None
    labels: list[str | None] | None = None
    class_names: list[str] | None = None


def read_saved_predictions(
    predictions: Any, columns: Columns, logits: bool
) -> list[SavedPredictions]:
    """Read experts from a file, an array or a dict of arrays; or from a list of those."""
    is_several = isinstance(predictions, list | tuple) and any(
        isinstance(part, str | os.PathLike | Mapping) or is_table(part) or np.ndim(part) > 1
        for part in predictions[:1]
    )
    parts = list(predictions) if is_several else [predictions]
    saved = []
    for number, part in enumerate(parts, 1):
        if isinstance(part, str | os.PathLike):
            saved += _from_file(Path(part), columns, logits)
        elif is_table(part):
            saved += _from_table(object_table(part, f"expert {number}"), columns, logits)
        else:
            arrays = part if isinstance(part, Mapping) else {"inputs": part}
            saved += _from_arrays(arrays, f"expert {number}" if is_several else "expert", logits)
    return saved


def _from_file(path: Path, columns: Columns, logits: bool) -> list[SavedPredictions]:
    if not path.is_file():
        raise AskanceError(f"The predictions file {path} does not exist; check the path.")
    if extension(path) in (".npy", ".npz"):
        return _from_arrays(load_arrays(path, ARRAY_KEYS), path.name, logits)
    refuse_workbook(path)
    if extension(path) not in (*CSV_EXTENSIONS, ".parquet"):
        raise AskanceError(
            f"{path} is no .npy, .npz, CSV or Parquet file; save predictions as one. If it is a "
            "log of answers to questions, pass --task generate."
        )
    if extension(path) == ".parquet":
        return _from_table(read_table(path, bool), columns, logits)

    file = CsvFile(path, read_text(path), columns.heads_roles, looks_like_classes, is_strict=False)
    if not file.has_header:
        raise AskanceError(f"{path} has no header; name its columns in a first row.")
    return _from_table(csv_table(file), columns, logits)


def _from_arrays(arrays: Mapping[str, Any], source: str, logits: bool) -> list[SavedPredictions]:
    return [
        part
        if part.listed is not None
        else replace(part, values=with_both_classes(part.values, part.are_logits))
        for part in saved_in_arrays(arrays, source, logits)
    ]


def saved_in_arrays(arrays: Mapping[str, Any], source: str, logits: bool) -> list[SavedPredictions]:
    """Read each expert in a dict of arrays. One value a row stays one column."""
    key = next(
        (k for k in ("probs", "logits", "topk_prob", "top1_prob", "inputs") if k in arrays), ""
    )
    partner = key.replace("prob", "class") if key.startswith("top") else None
    if not key or (partner and partner not in arrays):
        raise AskanceError(
            f"{source} holds no predictions; store probs or logits (experts × rows × classes), "
            "top1_class with top1_prob, or topk_class with topk_prob."
        )

    def stacked(name: str) -> Array:
        try:
            array = np.asarray(untensored(arrays[name]))
        except ValueError as error:
            raise AskanceError(
                f"{source} has rows of different lengths; make them equal."
            ) from error
        array = array[..., None] if key == "top1_prob" else array
        return array[None] if array.ndim == 2 else array

    values, listed = stacked(key), stacked(partner) if partner else None
    if listed is None and values.dtype.kind == "f" and (values.ndim == 1 or values.shape[-1] == 1):
        values = values.reshape(len(values) if values.ndim == 3 else 1, -1, 1)
    if values.ndim != 3 or not values.size or values.dtype.kind not in "biuf":
        raise AskanceError(
            f"{source} holds {values.dtype} of shape {np.shape(arrays[key])}; predictions are "
            "numbers, as rows × classes or experts × rows × classes."
        )
    if listed is not None and listed.shape != values.shape:
        raise AskanceError(f"{source}: {partner} and {key} differ in shape; make them alike.")

    def texts(name: str, count: int | None) -> Any:
        if name not in arrays:
            return None
        values = arrays[name] if count is None else per_row(arrays[name], count, name, source)
        return [label_text(value) for value in np.ravel(values).tolist()]

    numbered = [f"{source} {n}" if len(values) > 1 else source for n in range(1, len(values) + 1)]
    names = texts("model_names", None) or numbered
    if len(names) != len(values):
        raise AskanceError(f"{source} has {len(names)} model_names for {len(values)} experts.")
    labels, class_names = texts("labels", values.shape[1]), texts("class_names", None)
    are_logits = key == "logits" or (logits and key in ("inputs", "probs"))
    return [
        SavedPredictions(
            source,
            str(name),
            values[n],
            are_logits,
            None if listed is None else listed[n],
            None,
            labels,
            class_names,
        )
        for n, name in enumerate(names)
    ]


def _from_table(table: Table, columns: Columns, logits: bool) -> list[SavedPredictions]:
    table.check_distinct("rename one, or head the columns with class numbers and pass --classes")
    if not table.row_count:
        raise AskanceError(
            f"{table.source} holds no rows; give it a row of predictions for each input."
        )
    roles = {role: key for role, key in columns.find(table.names).items() if role in _ROLES}
    if expert_key := next((key for key in EXPERT_COLUMNS if key in table.names), None):
        roles["expert"] = expert_key
    whole = _table_values(table, roles, logits)
    texts = {role: np.array(table.texts(roles[role]), object) for role in roles.keys() - {"text"}}
    for role in texts.keys() & {"id", "expert"}:
        if not all(texts[role]):
            row = texts[role].tolist().index(None) + 1
            raise AskanceError(f"{table.source}, row {row}, has no {roles[role]}; fill it in.")
    saved = []
    for name in dict.fromkeys(texts["expert"]) if "expert" in texts else [whole.name]:
        rows = texts["expert"] == name if "expert" in texts else slice(None)
        ids, labels = (texts[r][rows].tolist() if r in texts else None for r in ("id", "label"))
        if repeated := [key for key, count in Counter[str](ids or []).items() if count > 1]:
            raise AskanceError(
                f"{name} repeats the ids {listing(repeated)}; keep one row for each."
            )
        part = replace(whole, name=name, values=whole.values[rows], ids=ids)
        listed = None if whole.listed is None else whole.listed[rows]
        saved.append(
            replace(part, listed=listed, labels=labels and read_labels(labels, table.where))
        )
    return saved


def _table_values(table: Table, roles: dict[str, str], logits: bool) -> SavedPredictions:
    """Read the numbers of all rows: top answers, a column of lists, or a column for each class."""
    from askance.inputs.tabular.number_columns import column_numbers

    source, name = table.source, Path(table.source).name
    if ranks := [n for n in range(1, len(table.names) + 1) if f"top{n}_class" in table.names]:
        if absent := [f"top{n}_prob" for n in ranks if f"top{n}_prob" not in table.names]:
            raise AskanceError(f"{source} lacks the column {absent[0]}; add it.")
        values = np.column_stack([column_numbers(table, f"top{n}_prob") for n in ranks])
        listed = np.array([table.texts(f"top{n}_class") for n in ranks], str).T
        return SavedPredictions(source, name, values, listed=listed)
    if key := next((key for key in ("probs", "logits") if key in table.names), None):
        values = column_numbers(table, key).reshape(table.row_count, -1)
        return SavedPredictions(source, name, values, are_logits=key == "logits")
    keys, class_names = _class_columns(table, roles)
    logits = logits or all(key.startswith("logit") for key in keys)
    values = np.column_stack([column_numbers(table, key) for key in keys])
    if not logits and np.mean(np.abs(values.sum(axis=1) - 1) > 0.1) > 0.5:
        raise AskanceError(
            f"In {source}, the columns {listing(keys, 20)} do not sum to 1 (row 1 sums to "
            f"{values[0].sum():.6g}). Drop any that is not a class; for logits, pass --logits."
        )
    return SavedPredictions(source, name, values, logits, class_names=class_names)


def _class_columns(table: Table, roles: dict[str, str]) -> tuple[list[str], list[str] | None]:
    """Return the key of each class's column, and the classes' names unless those are numbers."""
    from askance.inputs.tabular.number_columns import holds_numbers

    labels = {str(label).casefold() for label in table.texts(roles.get("label"))}
    spare = {*roles.values(), *_NOT_CLASSES - labels}
    named = {key: name for key, name in table.names.items() if key not in table.index_keys}
    check_class_count(len(named.keys() - spare))
    keys = [key for key in named if key not in spare and holds_numbers(table, key)]
    names = [named[key] for key in keys]
    if len(prefixed := list(filter(CLASS_PREFIX.match, keys))) > 1:
        keys, names = prefixed, [CLASS_PREFIX.sub("", named[key], count=1) for key in prefixed]
    elif len(suffixed := list(filter(CLASS_SUFFIX.search, keys))) > 1:
        keys, names = suffixed, [CLASS_SUFFIX.sub("", named[key]) for key in suffixed]
    if len(keys) < 2:
        raise AskanceError(
            f"{table.source} has the columns {listing(named.values(), 20)}, but needs one of "
            "numbers for each class, or top1_class and top1_prob."
        )
    if set(names) == set(row_numbers(len(keys))):  # numbers give an order, and no names
        return [keys[n] for n in np.argsort(list(map(int, names)))], None
    return keys, names


def looks_like_classes(names: Collection[str]) -> bool:
    """Tell whether a line can be a header. Class numbers can, and probabilities cannot."""
    filled = [name for name in names if name]
    is_data = all(re.fullmatch(r"[-+\d.,e]+", name) for name in filled)
    return len(filled) > 1 and (not is_data or filled == list(map(str, range(len(filled)))))
