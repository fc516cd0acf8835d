"""Short hashes of what a row shows, by which a decision finds that row in any copy of the data.

They are stored in people's files, so what is hashed must never change. docs/formats.md has it.
"""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from askance.arrays import Array, row_blocks

UNREAD = 0  # the hash of a picture that could not be read, or did not need to be
_SKETCH_SIZE, _LEAST_COMPARED = 64, 4
_WRITTEN = re.compile(r"([a-z]+\d*):([0-9a-f]{16})(?::(\d{1,9})/(\d{1,9}))?")


class Likeness(IntEnum):
    """How much a column looks like the inputs, and not like remarks on them."""

    UNLIKE = 0
    DISTINCT = 1  # most of its cells differ
    SENTENCES = 2
    NAMED = 3  # it is the inputs


class Fingerprint(NamedTuple):
    """A row's content, and which it was of the rows that had that content."""

    scheme: str
    hash: int
    copy: int = 1
    copies: int | None = 1  # None where that is not known

    def __str__(self) -> str:
        which = f":{self.copy}/{self.copies}" if self.copies != 1 else ""
        return f"{self.scheme}:{self.hash:016x}{which}"

    @classmethod
    def parse(cls, text: str | None) -> "Fingerprint | None":
        if not (match := _WRITTEN.fullmatch((text or "").lower())):
            return None
        copy, copies = int(match[3] or 1), int(match[4] or 1)
        return cls(match[1], int(match[2], 16), copy, copies) if 1 <= copy <= copies else None


@dataclass(frozen=True)
class Contents:
    """What each row of a data set shows: texts, questions, pictures or an array's rows.

    Attributes:
        modality: The name of their modality; or "prediction", for saved predictions alone.
        scheme: What is hashed. Only fingerprints of one scheme can be compared.
        hash_rows: Yields the hash of each row.
        likeness: How much a column that nobody named looks like inputs.
        is_told_by_scheme: Whether the scheme alone shows these to be inputs, as an array's width
            does.
    """

    modality: str
    scheme: str
    items: Any
    hash_rows: Callable[[], Iterable[int]]
    lengths: Array | None = None
    likeness: Likeness = Likeness.NAMED
    is_told_by_scheme: bool = False

    @cached_property
    def hashes(self) -> Array:
        return np.fromiter(self.hash_rows(), np.uint64, len(self.items))

    @cached_property
    def _sorted(self) -> tuple[Array, Array]:
        order = np.argsort(self.hashes, kind="stable")
        return order, self.hashes[order]

    def rows_with(self, hash: int) -> Array:
        """Return the rows that have this content, in the data's order."""
        order, hashes = self._sorted
        wanted = np.uint64(hash)
        return order[hashes.searchsorted(wanted) : hashes.searchsorted(wanted, "right")]

    @cached_property
    def sketch(self) -> list[str] | None:
        """The lowest hashes: a sample of the rows that any copy of the data draws alike."""
        lowest = np.unique(self.hashes)[:_SKETCH_SIZE].tolist()
        return None if UNREAD in lowest else [f"{hash:016x}" for hash in lowest]

    def fingerprint(self, row: int) -> Fingerprint | None:
        if (hash := int(self.hashes[row])) == UNREAD:
            return None
        rows = self.rows_with(hash)
        return Fingerprint(self.scheme, hash, int(rows.searchsorted(row)) + 1, len(rows))


def overlap(first: list[str] | None, second: list[str] | None) -> float | None:
    """Estimate from two sketches the share of the smaller set that is in the larger, or None."""
    if not first or not second:
        return None
    last = min(s[-1] if len(s) == _SKETCH_SIZE else "g" for s in (first, second))
    ours, theirs = ({hash for hash in sketch if hash <= last} for sketch in (first, second))
    compared = min(len(ours), len(theirs))
    return len(ours & theirs) / compared if compared >= _LEAST_COMPARED else None


def hash_text(item: str | tuple[str, ...]) -> int:
    """Hash a text, or a question with its passage, however its spaces and accents were saved."""
    parts = item if isinstance(item, tuple) else (item,)
    text = "\0".join(" ".join(part.split()) for part in parts)
    return hash_bytes(unicodedata.normalize("NFC", text).encode(errors="replace"))


def hash_bytes(content: Any) -> int:
    return int.from_bytes(hashlib.sha256(content).digest()[:8])


def hash_arrays(array: Array) -> Iterator[int]:
    """Hash rows as float32, so that a copy in another number type is the same data."""
    for rows in row_blocks(array):
        with np.errstate(over="ignore"):
            block = np.ascontiguousarray(array[rows], "<f4")
        yield from map(hash_bytes, block.reshape(len(block), -1))
