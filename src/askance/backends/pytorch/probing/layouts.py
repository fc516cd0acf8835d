"""Carrying a gradient from the tensor that `encode` made back to the raw array."""

from collections.abc import Callable
from functools import partial
from itertools import permutations

import numpy as np

from askance.arrays import Array

# Takes an array laid out as the encoded tensor, and the raw batch's shape.
Layout = Callable[[Array, tuple[int, ...]], Array]

_LEAST_AGREEMENT = 0.6


def find_layout(encode: Callable[[Array], Array | None], example: Array) -> Layout | None:
    """Find the order of axes under which the encoded numbers move as the raw ones do, if any.

    Shapes alone cannot tell: a square input looks the same transposed.
    """
    raw = np.stack([example] * 5)
    signs = np.random.default_rng(0).choice([-1, 1], raw.shape)
    if raw.dtype.kind == "f":
        moved = raw + signs * 0.01 * (np.abs(raw) + (np.ptp(raw) or 1))
    else:
        moved = np.clip(raw + signs, np.iinfo(raw.dtype).min, np.iinfo(raw.dtype).max)
    before, after = encode(raw), encode(moved.astype(raw.dtype))
    if before is None or after is None or not before.size == after.size == raw.size:
        return None
    wanted, seen = np.sign(moved - raw), np.sign(np.nan_to_num(after - before))
    layouts = [partial(_reordered, axes) for axes in permutations(range(seen.ndim))]
    agreements = [(layout(seen, raw.shape) * wanted).sum() for layout in layouts]
    is_found = max(agreements) > _LEAST_AGREEMENT * np.count_nonzero(seen)
    return layouts[int(np.argmax(agreements))] if is_found else None


def _reordered(axes: tuple[int, ...], encoded: Array, shape: tuple[int, ...]) -> Array:
    return encoded.transpose(axes).reshape(shape)
