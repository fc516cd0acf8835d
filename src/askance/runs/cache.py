"""Arrays that are slow to compute, kept in the run folder under a hash of what they came from."""

from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array, Arrays
from askance.atomic import replacing
from askance.digests import digest_of
from askance.inputs.numeric import load_arrays

_SOURCE = Path(__file__).parents[1]


@cache
def method_version() -> str:
    """Hash askance's own source, so that no change to a formula can be served an old result."""
    return digest_of(file.read_bytes() for file in sorted(_SOURCE.rglob("*.py")))


class Chunks:
    """The numbered parts of one computation. Each is whole or absent."""

    def __init__(self, folder: Path, name: str, sources: Iterable[object]) -> None:
        self._folder = folder / f"{name}-{digest_of([method_version(), *sources])[:10]}"

    def missing(self, count: int) -> list[int]:
        return [number for number in range(count) if not self._path(number).exists()]

    def save(self, number: int, arrays: Arrays) -> None:
        named: Any = arrays
        with replacing(self._path(number)) as file:
            np.savez(file, **named)

    def load(self, number: int) -> Arrays:
        return dict(load_arrays(self._path(number), None))

    def _path(self, number: int) -> Path:
        return self._folder / f"{number}.npz"


def computed_once(
    folder: Path, name: str, sources: Iterable[object], compute: Callable[[], Array]
) -> Array:
    chunks = Chunks(folder, name, sources)
    if chunks.missing(1):
        chunks.save(0, {name: compute()})
    return chunks.load(0)[name]
