"""What every format has in common."""

import gzip
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from askance.atomic import replacing
from askance.core.fingerprints import Contents
from askance.decisions.rows import Rows
from askance.inputs.label_cells import labels_in, read_labels
from askance.tasks.catalogue import tasks_for
from askance.tasks.editing import TargetCells
from askance.tasks.task import Task


@dataclass(frozen=True)
class Edits:
    """By row: new label cells, and the rows to leave out."""

    cells: Mapping[int, Any]
    removed: frozenset[int]

    def within(self, start: int, count: int) -> "Edits":
        """Return the edits of `count` rows from `start`, numbered from 0."""
        rows = range(start, start + count)
        cells = {row - start: cell for row, cell in self.cells.items() if row in rows}
        return Edits(cells, frozenset(row - start for row in self.removed if row in rows))


@dataclass(frozen=True)
class DataSet:
    """A data set that is open for correction.

    Attributes:
        cells: The targets as the data holds them; None where it has none.
        class_names: The class that each number stands for, where the data declares that.
        write: Puts a copy with the edits at a path or, for a table in memory, returns one.
        read_contents: Returns whatever may be the inputs.
        other_readings: The other ways in which a file of one label a line may have been meant.
    """

    ids: list[str]
    cells: Sequence[Any]
    write: Callable[[Path, Edits], Any]
    target_role: str = "label"
    contexts: Sequence[str] | None = None  # of questions
    holds_only_text: bool = False
    class_names: list[str] | None = None
    read_contents: Callable[[], list[Contents]] = list
    other_readings: Sequence["DataSet"] = ()
    settled_task: Task | None = None

    @property
    def task(self) -> Task:
        return self.settled_task or next(tasks_for(self.target_role))

    def target_cells(self) -> TargetCells:
        return TargetCells(self.ids, self.cells, self.contexts, self.holds_only_text)

    def rows(self, source: str) -> Rows:
        """Return this data as decisions see it."""
        rows = Rows(source, self.ids, self.read_contents, lacking="the data has not")
        if self.task.has_several_labels or self.task.takes_tolerance:
            labels = labels_in(self.cells, lambda row: f"The id {self.ids[row]}")["labels"]
            return replace(rows, labels=labels)
        if self.target_role == "label":
            return replace(
                rows, labels=read_labels(self.cells, lambda row: f"The id {self.ids[row]}")
            )
        cells = zip(self.ids, self.cells, strict=True)
        read_target = self.task.read_target
        return replace(rows, answers=[read_target(c, f"The id {name}") for name, c in cells])


def write_like(path: Path, text: str) -> None:
    """Write text, gzipped if the file's name says so."""
    content = text.encode()
    with replacing(path) as file:
        file.write(gzip.compress(content, 6, mtime=0) if path.suffix.lower() == ".gz" else content)
