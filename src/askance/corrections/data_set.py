"""What every format has in common."""

import gzip
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from askance.runs.atomic import replacing


@dataclass(frozen=True)
class Edits:
    """By row: new label cells, and the rows to leave out."""

    cells: Mapping[int, Any]
    removed: frozenset[int]


@dataclass(frozen=True)
class DataSet:
    """`cells` are the labels or answers as the data holds them; None where it has none.

    `write` puts a copy with the edits at a path or, for a table in memory, returns one.
    """

    ids: list[str]
    cells: Sequence[Any]
    write: Callable[[Path, Edits], Any]
    contexts: Sequence[str] | None = None  # of questions
    holds_only_text: bool = False


def write_like(path: Path, text: str) -> None:
    """Text, gzipped if the name says so."""
    content = text.encode()
    with replacing(path) as file:
        file.write(gzip.compress(content, 6, mtime=0) if path.suffix.lower() == ".gz" else content)
