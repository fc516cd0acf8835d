"""Saved predictions: probabilities, logits or top answers, as arrays or tables."""

import os
import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.core.cells import label_text
from askance.core.probabilities import with_both_classes
from askance.errors import AskanceError, listing
from askance.inputs.columns import Columns
from askance.inputs.files import extension
from askance.inputs.numeric import load_arrays, per_row
from askance.inputs.objects import arrow_table, is_table
from askance.inputs.tables import CSV_EXTENSIONS

_KEYS = (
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
_EXPERT_COLUMNS = ("expert", "model")
_NOT_CLASSES = {"fold", "split", "index", "row", "pred", "prediction", "predicted", "confidence"}
_CLASS_PREFIX = re.compile(r"(p|prob|probs|proba|probability|score|class|logit|logits)[_ :.]", re.I)


@dataclass(frozen=True)
class Saved:
    """One expert's predictions as the file has them, before rows and classes are lined up."""

    source: str
    name: str
    values: Array
    are_logits: bool = False
    listed: Array | None = None  # the class of each value, as numbers or text
    ids: list[str] | None = None
    labels: list[str | None] | None = None
    class_names: list[str] | None = None


def read_predictions(given: Any, columns: Columns, logits: bool) -> list[Saved]:
    """From a file, an array or a dict of arrays; or from a list of those."""
    is_several = isinstance(given, list | tuple) and any(
        isinstance(part, str | os.PathLike | Mapping) or is_table(part) or np.ndim(part) > 1
        for part in given[:1]
    )
    parts = list(given) if is_several else [given]
    saved = []
    for number, part in enumerate(parts, 1):
        if isinstance(part, str | os.PathLike):
            saved += _from_file(Path(part), columns, logits)
        elif (table := arrow_table(part, "predictions")) is not None:
            saved += _from_table(Path(f"expert {number}"), columns, logits, table)
        else:
            arrays = part if isinstance(part, Mapping) else {"inputs": part}
            saved += _from_arrays(arrays, f"expert {number}" if is_several else "expert", logits)
    return saved


def _from_file(path: Path, columns: Columns, logits: bool) -> list[Saved]:
    if not path.is_file():
        raise AskanceError(f"The predictions file {path} does not exist; check the path.")
    if extension(path) in (".npy", ".npz"):
        return _from_arrays(load_arrays(path, _KEYS), path.name, logits)
    if extension(path) not in (*CSV_EXTENSIONS, ".parquet"):
        raise AskanceError(
            f"{path} is no .npy, .npz, CSV or Parquet file; save predictions as one."
        )
    return _from_table(path, columns, logits)


def _from_arrays(arrays: Mapping[str, Any], source: str, logits: bool) -> list[Saved]:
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
            array = np.asarray(arrays[name])
        except ValueError as error:
            raise AskanceError(
                f"{source} has rows of different lengths; make them equal."
            ) from error
        array = array[..., None] if key == "top1_prob" else array
        return array[None] if array.ndim == 2 else array

    values, listed = stacked(key), stacked(partner) if partner else None
    if listed is None and values.dtype.kind == "f" and (values.ndim == 1 or values.shape[-1] == 1):
        second = values.reshape(len(values) if values.ndim == 3 else 1, -1, 1)
        values = with_both_classes(second, key == "logits" or logits)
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
        Saved(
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


def _from_table(path: Path, columns: Columns, logits: bool, table: Any = None) -> list[Saved]:
    from askance.inputs.frames import Frame

    def has_roles(names: Collection[str]) -> bool:
        return sum(map(bool, names)) > 1 and bool(columns.find(names))

    frame = Frame(path, [has_roles, _looks_like_classes], table)
    if not len(frame):
        raise AskanceError(f"{path} holds no rows; give it a row of predictions for each input.")
    roles = columns.find(frame.names)
    roles = {role: roles[role] for role in ("id", "label", "text") if role in roles}
    if by := next((key for key in _EXPERT_COLUMNS if key in frame.names), None):
        roles["expert"] = by
    ranks = [n for n in range(1, len(frame.names) + 1) if f"top{n}_class" in frame.names]
    listed = class_names = None
    if ranks:
        if absent := [f"top{n}_prob" for n in ranks if f"top{n}_prob" not in frame.names]:
            raise AskanceError(f"{path} lacks the column {absent[0]}; add it.")
        values = np.column_stack([frame.numbers(f"top{n}_prob") for n in ranks])
        listed = np.array([frame.texts(f"top{n}_class") for n in ranks], str).T
    elif key := next((key for key in ("probs", "logits") if key in frame.names), None):
        values, logits = frame.numbers(key).reshape(len(frame), -1), key == "logits"
    else:
        mentioned = frame.texts(roles["label"]) if "label" in roles else []
        spare = {*roles.values(), *_NOT_CLASSES - {str(label).casefold() for label in mentioned}}
        keys = [k for k in frame.names if k not in spare and frame.holds_numbers(k)]
        keys = prefixed if len(prefixed := list(filter(_CLASS_PREFIX.match, keys))) > 1 else keys
        if len(keys) < 2:
            raise AskanceError(
                f"{path} has the columns {listing(frame.names.values(), 20)}, but needs one of "
                "numbers for each class, or top1_class and top1_prob."
            )
        logits = logits or all(key.startswith("logit") for key in keys)
        class_names = [frame.names[key] for key in keys]
        if len(prefixed) > 1:
            class_names = [_CLASS_PREFIX.sub("", name, count=1) for name in class_names]
        if set(class_names) == set(map(str, range(len(keys)))):  # numbers give order, not names
            keys, class_names = [keys[n] for n in np.argsort(list(map(int, class_names)))], None
        values = np.column_stack([frame.numbers(key) for key in keys])
        if not logits and np.mean(np.abs(values.sum(axis=1) - 1) > 0.1) > 0.5:
            raise AskanceError(
                f"In {path}, the columns {listing(keys, 20)} do not sum to 1 (row 1 sums to "
                f"{values[0].sum():.6g}). Drop any that is not a class; for logits, pass --logits."
            )
    texts = {
        role: np.array(frame.texts(key), object) for role, key in roles.items() if role != "text"
    }
    for role in texts.keys() & {"id", "expert"}:
        if not all(texts[role]):
            row = texts[role].tolist().index(None) + 1
            raise AskanceError(f"{path}, row {row}, has no {roles[role]}; fill it in.")
    saved = []
    for name in dict.fromkeys(texts["expert"]) if "expert" in texts else [path.name]:
        rows = texts["expert"] == name if "expert" in texts else slice(None)
        ids, labels = (texts[r][rows].tolist() if r in texts else None for r in ("id", "label"))
        labels = labels and list(map(label_text, labels))
        if repeated := [key for key, count in Counter[str](ids or []).items() if count > 1]:
            raise AskanceError(
                f"{name} repeats the ids {listing(repeated)}; keep one row for each."
            )
        own = None if listed is None else listed[rows]
        saved.append(
            Saved(
                str(path), name, values[rows], logits and not ranks, own, ids, labels, class_names
            )
        )
    return saved


def _looks_like_classes(names: Collection[str]) -> bool:
    """A row of probabilities is no header, though a row of class numbers is."""
    filled = [name for name in names if name]
    is_data = all(re.fullmatch(r"[-+\d.,e]+", name) for name in filled)
    return len(filled) > 1 and (not is_data or filled == list(map(str, range(len(filled)))))
