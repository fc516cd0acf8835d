"""Labels and class names that come in files of their own."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from askance.errors import AskanceError, listing
from askance.inputs.columns import Columns
from askance.inputs.files import extension, read_text
from askance.inputs.numeric import load_arrays, per_row
from askance.inputs.records import Inputs, cell_text
from askance.inputs.tables import read_rows


def with_labels(inputs: Inputs, labels: Any, columns: Columns) -> Inputs:
    """Attach labels from a sequence, a NumPy file, or a table with a label column."""
    if inputs.kind == "qa":
        raise AskanceError("--labels is for classifiers; give questions an answers column instead.")
    if isinstance(labels, str | os.PathLike):
        path = Path(labels)
        if not path.is_file():
            raise AskanceError(f"The labels file {path} does not exist; check the path.")
        if extension(path) in (".npy", ".npz"):
            arrays = load_arrays(path)
            labels = arrays.get("labels", arrays.get("inputs"))
        else:
            labels = _from_table(path, inputs.ids, columns)
    values = per_row(labels, len(inputs), "labels", inputs.source)
    return replace(inputs, labels=[cell_text(value) for value in values])


def read_class_names(classes: str | os.PathLike[str] | Iterable[object]) -> list[str]:
    """Names in the order of the model's outputs, from a sequence or a file of one per line."""
    if isinstance(classes, str | os.PathLike):
        classes = read_text(Path(classes)).splitlines()
    return [name for name in map(cell_text, classes) if name is not None]


def _from_table(path: Path, ids: list[str], columns: Columns) -> list[object]:
    rows = [row for _, row in read_rows(path, lambda names: "label" in columns.find(names))]
    found = columns.find({name for row in rows for name in row})
    if "label" not in found:
        raise AskanceError(f"{path} has no label column; add a header, or name it with --label.")
    labels = [row.get(found["label"]) for row in rows]
    if "id" not in found:
        return labels
    by_id: dict[str | None, object] = {}
    for row, label in zip(rows, labels, strict=True):
        name = cell_text(row.get(found["id"]))
        if by_id.setdefault(name, label) != label:
            raise AskanceError(f"{path} gives the id {name} two labels; keep one.")
    if unknown := by_id.keys() - set(ids):
        raise AskanceError(
            f"{path} labels the ids {listing(sorted(map(str, unknown)))}, which are not among "
            f"the inputs; their ids look like {listing(ids, 2)}."
        )
    return [by_id.get(name) for name in ids]
