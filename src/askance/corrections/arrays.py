"""Labels in NumPy arrays: on their own, or under `labels` beside other arrays."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.atomic import replacing
from askance.core.cells import row_numbers
from askance.core.fingerprints import Contents
from askance.corrections.data_set import DataSet, Edits
from askance.errors import AskanceError
from askance.inputs.files import extension
from askance.inputs.numeric import load_arrays
from askance.modalities.array import ARRAY, inputs_from_arrays
from askance.scratch import gather

_NOT_BY_ROW = ("class_names", "model_names")
# With several experts, these have them first and the rows second.
_DIMENSIONS_WITH_EXPERTS = {
    "top1_class": 2,
    "top1_prob": 2,
    "topk_class": 3,
    "topk_prob": 3,
    "probs": 3,
    "logits": 3,
}


def from_file(path: Path) -> DataSet:
    arrays = load_arrays(path, None)
    held = from_object(arrays["inputs"] if extension(path) == ".npy" else arrays, str(path))

    def write(target: Path, edits: Edits) -> None:
        edited = held.write(target, edits)
        with replacing(target) as file:
            if isinstance(edited, dict):
                np.savez(file, **edited)
            else:
                np.save(file, edited)

    return replace(held, write=write)


def from_object(data: Any, source: str = "The data") -> DataSet:
    arrays = data if isinstance(data, Mapping) else {"labels": data}
    labels = np.asarray(arrays.get("labels", []))
    if not labels.size or labels.ndim > 2 or labels.dtype == object:
        raise AskanceError(
            f"{source} is not one label per row; give the labels' own file or array, or a .npz "
            "that has them under labels."
        )

    given = (labels if labels.size > len(labels) else labels.ravel()).tolist()

    def write(_: Path, edits: Edits) -> Any:
        cells = [edits.cells.get(row, cell) for row, cell in enumerate(given)]
        is_text = labels.dtype.kind in "SU"
        try:
            new = np.array(cells, labels.dtype.kind if is_text else labels.dtype)
            if labels.dtype.kind in "iu" and (new != np.array(cells, float)).any():
                raise ValueError("it is no whole number")
        except (OverflowError, ValueError) as error:
            raise AskanceError(
                f"A new label does not fit {labels.dtype} ({error}); mend it."
            ) from error
        kept = np.setdiff1d(np.arange(len(labels)), list(edits.removed))
        edited = {**arrays, "labels": new.reshape(labels.shape)}
        if edits.removed:
            edited = {n: _rows(n, np.asarray(a), kept, len(labels)) for n, a in edited.items()}
        return edited if isinstance(data, Mapping) else edited["labels"]

    def read_contents() -> list[Contents]:
        with suppress(AskanceError):  # it has no inputs that a job could have read
            inputs = inputs_from_arrays(arrays, source)
            return [ARRAY.contents(inputs.items, inputs.lengths)]
        return []

    return DataSet(row_numbers(len(labels)), given, write, read_contents=read_contents)


def _rows(name: str, array: Array, kept: Array, count: int) -> Array:
    if array.ndim == _DIMENSIONS_WITH_EXPERTS.get(name):
        return gather(array.swapaxes(0, 1), kept).swapaxes(0, 1)
    return gather(array, kept) if array.shape[:1] == (count,) and name not in _NOT_BY_ROW else array
