"""One hash over arrays and plain values."""

import hashlib
from collections.abc import Iterable

import numpy as np

from askance.arrays import row_blocks


def digest_of(parts: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(f"{part.dtype}{part.shape}".encode())
            for rows in row_blocks(part):
                digest.update(np.ascontiguousarray(part[rows]).data)
        else:
            digest.update(repr(part).encode())
    return digest.hexdigest()
