"""Arrays from `.npy` and `.npz` files, which are never unpickled."""

import math
import struct
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from askance.arrays import Array, blocks
from askance.errors import AskanceError
from askance.inputs.files import check_expansion
from askance.scratch import scratch

# Of the arrays that a .npz has compressed. Others are mapped in place, and have no limit.
MAX_NPZ_BYTES = 64 << 30
INPUT_KEYS = ("inputs", "traces", "lengths", "labels", "predictions")
_LEAST_STREAMED_BYTES, _CHUNK_BYTES = 16 << 20, 16 << 20
_ZIP_ENTRY = struct.Struct("<26xHH")  # ends with the lengths of the two fields that follow it


def load_arrays(path: Path, keys: Sequence[str] | None = INPUT_KEYS) -> Mapping[str, Array]:
    """Load those of `keys` that a `.npz` holds, or all; or a `.npy` under the name `inputs`."""
    current = "its content"
    try:
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return {"inputs": loaded}
        with loaded:
            members = {m.filename.removesuffix(".npy"): m for m in loaded.zip.infolist()}
            members = {key: members[key] for key in keys or members if key in members}
            _check_size(path, sum(m.file_size for m in members.values() if m.compress_type))
            return {(current := key): _member(path, loaded.zip, m) for key, m in members.items()}
    except AskanceError:
        raise
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise AskanceError(
            f"{path}: {current} is not a whole, plain NumPy array (pickled objects are never "
            "opened); save it again as numbers, or as text with .astype(str)."
        ) from error


def _check_size(path: Path, size: int) -> None:
    if size > MAX_NPZ_BYTES:
        raise AskanceError(
            f"{path} unpacks to {size:,} bytes, over the limit of {MAX_NPZ_BYTES:,}; "
            "save it as a .npy, which is read in place."
        )
    check_expansion(path, size)


def _member(path: Path, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Array:
    """Load one array of a `.npz`. A large one is mapped where it lies, or unpacked in pieces."""
    with archive.open(member) as file:
        is_first_version = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        shape, by_column, dtype = read_header(file)
        size, order = math.prod(shape) * dtype.itemsize, "F" if by_column else "C"
        if dtype.hasobject or size > member.file_size - file.tell():
            raise ValueError("it holds objects, or less than its header says")
        if size < _LEAST_STREAMED_BYTES:
            file.seek(0)
            return np.asarray(npy.read_array(file))
        if member.compress_type:
            flat = scratch((size,), np.uint8)
            for part in blocks(size, _CHUNK_BYTES):
                flat[part] = np.frombuffer(file.read(part.stop - part.start), np.uint8)
        else:
            entry = np.fromfile(path, np.uint8, _ZIP_ENTRY.size, offset=member.header_offset)
            start = member.header_offset + len(entry) + sum(_ZIP_ENTRY.unpack(entry.tobytes()))
            flat = np.asarray(np.memmap(path, np.uint8, "r", start + file.tell(), (size,)))
        return flat.view(dtype).reshape(shape, order=order)  # type: ignore[call-overload,no-any-return]


def per_row(values: Any, count: int, name: str, source: str) -> Array:
    array = np.asarray(values)
    if array.shape not in ((count,), (count, 1)):
        raise AskanceError(
            f"{name} has shape {array.shape}, but {source} holds {count:,} inputs; "
            "give one value for each."
        )
    return array.reshape(count)
