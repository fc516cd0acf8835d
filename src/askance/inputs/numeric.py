"""Arrays from `.npy` and `.npz` files, or from memory. A row's id is its number."""

import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array, as_numbers
from askance.errors import AskanceError, listing
from askance.inputs.records import Inputs, label_text, row_numbers

# A .npz is unpacked into memory; a .npy is mapped, and has no limit.
MAX_NPZ_BYTES = 16 << 30
_KEYS = ("inputs", "traces", "lengths", "labels", "predictions")


def load_arrays(path: Path, keys: Sequence[str] = _KEYS) -> Mapping[str, Array]:
    """Those of `keys` that a `.npz` holds, or a `.npy` under the name `inputs`."""
    current = "its content"
    try:
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return {"inputs": loaded}
        with loaded:
            size = sum(member.file_size for member in loaded.zip.infolist())
            if size <= MAX_NPZ_BYTES:
                return {(current := key): loaded[key] for key in keys if key in loaded}
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise AskanceError(
            f"{path}: {current} is not a whole, plain NumPy array (pickled objects are never "
            "opened); save it again as numbers, or as text with .astype(str)."
        ) from error
    raise AskanceError(
        f"{path} unpacks to {size:,} bytes, over the limit of {MAX_NPZ_BYTES:,}; "
        "save it as a .npy, which is read in place."
    )


def inputs_from_arrays(arrays: Mapping[str, Any], source: str) -> Inputs:
    key = "inputs" if "inputs" in arrays else "traces"
    if key not in arrays:
        raise AskanceError(
            f"{source} has no array named inputs or traces; askance reads {listing(_KEYS)}."
        )
    items = as_numbers(arrays[key], source)

    def texts(name: str) -> Any:
        if name not in arrays:
            return None
        return [label_text(value) for value in per_row(arrays[name], len(items), name, source)]

    lengths = None
    if "lengths" in arrays:
        lengths = per_row(arrays["lengths"], len(items), "lengths", source)
        steps = items.shape[1] if items.ndim > 1 else 0
        if (bad := np.flatnonzero(~np.isin(lengths, np.arange(1, steps + 1)))).size:
            raise AskanceError(
                f"{source} gives row {bad[0]} the length {lengths[bad[0]]}; "
                f"lengths are whole numbers from 1 to {steps}."
            )
        lengths = lengths.astype(np.int64)
    return Inputs(
        "array",
        source,
        row_numbers(len(items)),
        items,
        lengths=lengths,
        labels=texts("labels"),
        predictions=texts("predictions"),
    )


def per_row(values: Any, count: int, name: str, source: str) -> Array:
    array = np.asarray(values)
    if array.shape not in ((count,), (count, 1)):
        raise AskanceError(
            f"{name} has shape {array.shape}, but {source} holds {count:,} inputs; "
            "give one value for each."
        )
    return array.reshape(count)
