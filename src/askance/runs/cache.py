"""Arrays that are slow to compute, kept in the run folder under a hash of what they came from."""

import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from askance.arrays import Array, row_blocks
from askance.runs.atomic import replacing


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


def computed_once(
    folder: Path, name: str, sources: Iterable[object], compute: Callable[[], Array]
) -> Array:
    path = folder / f"{name}-{digest_of(sources)[:10]}.npy"
    if not path.exists():
        result = compute()
        folder.mkdir(exist_ok=True)
        with replacing(path) as file:
            np.save(file, result)
    return np.asarray(np.load(path))
