"""Array types and helpers for the numerical code."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from askance.errors import AskanceError

Array = NDArray[Any]
# What a piece of work gives, in a form that can be stored or sent as it is.
Arrays = dict[str, Array]

# A float64 block of this many numbers stays in the processor's last cache.
_BLOCK_NUMBERS = 1 << 20


def blocks(count: int, size: int) -> Iterator[slice]:
    """Cut `range(count)` into slices of at most `size`."""
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def row_blocks(array: Array) -> Iterator[slice]:
    """Cut an array's rows into slices so small that working on one costs little memory."""
    width = int(np.prod(array.shape[1:]))
    return blocks(len(array), max(1, _BLOCK_NUMBERS // max(1, width)))


def joined(parts: Sequence[Arrays]) -> Arrays:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def squared_norms(rows: Array) -> Array:
    return np.asarray(np.einsum("...i,...i->...", rows, rows))


def untensored(values: Any) -> Any:
    """Make a tensor fit for NumPy, though it needs gradients or is in half precision."""
    if not hasattr(values, "detach"):
        return values
    tensor = values.detach().cpu()
    return tensor.float() if tensor.is_floating_point() and tensor.itemsize < 4 else tensor


def as_numbers(values: ArrayLike, name: str) -> Array:
    """View `values` as an array of finite real numbers, without copying one that already is."""
    try:
        array = np.asarray(untensored(values))
    except ValueError as error:
        raise AskanceError(
            f"{name} is not one array; give it rows of numbers, all of one length."
        ) from error
    if array.dtype.kind not in "biuf" or array.ndim == 0:
        raise AskanceError(
            f"{name} must be an array of numbers with one row per input, "
            f"but holds {array.dtype} with shape {array.shape}."
        )
    for rows in row_blocks(array):
        finite = np.isfinite(array[rows])
        if not finite.all():
            row = rows.start + int(np.argwhere(~finite)[0, 0])
            raise AskanceError(
                f"{name} holds NaN or infinity in row {row} (counting from 0); "
                "drop that row or mend what produced it."
            )
    return array


def as_traces(values: ArrayLike, name: str) -> Array:
    """Validate traces: finite numbers, inputs × columns."""
    array = as_numbers(values, name)
    if array.ndim != 2 or array.shape[1] == 0:
        raise AskanceError(
            f"{name} has shape {array.shape}, but traces are inputs × columns; "
            "pool or flatten each trace into one row."
        )
    return array


def sample_rows(count: int, size: int | None, seed: int) -> Array:
    """Draw `size` of `count` rows, in order; all of them when `size` is None or too large."""
    if size is None or size >= count:
        return np.arange(count)
    return np.sort(np.random.default_rng(seed).choice(count, size, replace=False))
