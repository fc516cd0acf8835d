"""What every format has in common."""

import gzip
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from askance.atomic import replacing
from askance.core.cells import label_text
from askance.decisions.fingerprints import Contents
from askance.decisions.rows import Rows
from askance.inputs.answers import parse_answers


@dataclass(frozen=True)
class Edits:
    """By row: new label cells, and the rows to leave out."""

    cells: Mapping[int, Any]
    removed: frozenset[int]


@dataclass(frozen=True)
class DataSet:
    """`cells` are the labels or answers as the data holds them; None where it has none.

    `write` puts a copy with the edits at a path or, for a table in memory, returns one.
    `read_contents` returns whatever may be the inputs. `other_readings` are the other ways in which
    a file of one label a line may have been meant.
    """

    ids: list[str]
    cells: Sequence[Any]
    write: Callable[[Path, Edits], Any]
    contexts: Sequence[str] | None = None  # of questions
    holds_only_text: bool = False
    read_contents: Callable[[], list[Contents]] = list
    other_readings: Sequence["DataSet"] = ()

    def rows(self, source: str) -> Rows:
        """Return this data as decisions see it."""
        rows = Rows(source, self.ids, self.read_contents, lacking="the data has not")
        if self.contexts is None:
            return replace(rows, labels=list(map(label_text, self.cells)))
        cells = zip(self.ids, self.cells, strict=True)
        return replace(rows, answers=[parse_answers(c, f"The id {name}") for name, c in cells])


def write_like(path: Path, text: str) -> None:
    """Text, gzipped if the name says so."""
    content = text.encode()
    with replacing(path) as file:
        file.write(gzip.compress(content, 6, mtime=0) if path.suffix.lower() == ".gz" else content)
