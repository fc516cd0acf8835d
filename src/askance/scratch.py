"""Working arrays that may be larger than memory."""

import math
from tempfile import TemporaryFile, gettempdir
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import DTypeLike

from askance.arrays import Array, blocks, row_blocks
from askance.errors import AskanceError

_MOST_BYTES_IN_MEMORY = 256 << 20


def write_zeros(file: BinaryIO, size: int) -> None:
    """Claim a file's space now, as a full disk under a mapped file kills the process."""
    for part in blocks(size, 1 << 24):
        file.write(bytes(part.stop - part.start))


def scratch(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Return an array to fill. A large one is mapped from a nameless file, which dies with it."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size <= _MOST_BYTES_IN_MEMORY:
        return np.empty(shape, dtype)
    try:
        with TemporaryFile() as file:
            write_zeros(file, size)
            file.flush()
            return np.asarray(np.memmap(file, dtype, "r+", shape=shape))
    except OSError as error:
        raise AskanceError(
            f"{gettempdir()} has no room for {size / 1e9:.1f} GB of working space "
            f"({error.strerror}); make room, or name another folder in TMPDIR."
        ) from error


def gather(array: Array, rows: Array | slice, columns: Array | None = None) -> Array:
    """Return `array[rows][:, columns]`, copied only where it must be."""
    if columns is not None and np.array_equal(columns, np.arange(array.shape[1])):
        columns = None
    if isinstance(rows, slice):
        if columns is None:
            return array[rows]
        rows = np.arange(len(array))[rows]
    shape = array.shape[1:] if columns is None else (len(columns),)
    picked = scratch((len(rows), *shape), array.dtype)
    for part in row_blocks(np.broadcast_to(0, (len(rows), *array.shape[1:]))):
        picked[part] = array[rows[part]] if columns is None else array[rows[part]][:, columns]
    return picked


def pick(values: Any, rows: Array) -> Any:
    """Return the entries of a list, an array or a table at `rows`."""
    if values is None:
        return None
    if isinstance(values, np.ndarray):
        return gather(values, rows)
    if hasattr(values, "take"):
        return values.take(rows)
    return [values[row] for row in rows.tolist()]
