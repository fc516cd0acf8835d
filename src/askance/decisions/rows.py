"""A data set as decisions see it: ids, what each row shows, and its labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from askance.core.cells import IdIndex, row_numbers
from askance.core.fingerprints import Contents
from askance.core.inputs import Inputs
from askance.core.reviews import DataSetMarks, StoredOutline
from askance.modalities.catalogue import modality_of

_SAMPLED_LABELS = 64


@dataclass(frozen=True)
class Rows:
    """All of a data set, even where a job takes only a sample.

    Attributes:
        read_contents: Returns whatever may be the inputs, the likeliest first. A file of labels
            has none.
        lacking: What a message says of ids that are not here.
        has_labels_apart: Whether the labels came from another file than the inputs.
    """

    source: str
    ids: list[str]
    read_contents: Callable[[], list[Contents]]
    labels: Sequence[str | None] | None = None
    answers: Sequence[list[str] | None] | None = None
    lacking: str = "are not among the inputs"
    has_labels_apart: bool = False

    @classmethod
    def of(cls, whole: Inputs, used: Inputs, stand_in: Contents | None = None) -> "Rows":
        """Describe `whole`, of which a job works on `used`. `stand_in` replaces absent inputs."""

        def read_contents() -> list[Contents]:
            if whole.items is None:
                return [] if stand_in is None else [stand_in]
            names = set(used.ids)
            wanted = np.flatnonzero([name in names for name in whole.ids])
            return [modality_of(whole).contents(whole.items, whole.lengths, wanted)]

        return cls(whole.source, whole.ids, read_contents, whole.labels, whole.answers)

    @cached_property
    def contents(self) -> list[Contents]:
        return self.read_contents()

    @cached_property
    def index(self) -> IdIndex:
        return IdIndex(self.ids)

    @cached_property
    def go_by_position(self) -> bool:
        """Whether the ids are row numbers, which fit any data, and shift when a row is removed."""
        return self.ids == row_numbers(len(self.ids))

    def fingerprint(self, name: str) -> str | None:
        """Return the fingerprint of the row with the id `name`, as files hold it."""
        row = self.index.find(name)
        found = self.contents[0].fingerprint(row) if self.contents and row is not None else None
        return None if found is None else str(found)

    def label_at(self, row: int) -> str | None:
        """Return a row's label in lower case."""
        label = self.labels[row] if self.labels else None
        return label and label.casefold()

    def marks(self) -> DataSetMarks:
        """Return what a review stores of the whole set, so that other data can be told from it."""
        return {
            "outline": self._outline(),
            "sketch": self.contents[0].sketch if self.contents else None,
            "labels_apart": self.has_labels_apart,
        }

    def _outline(self) -> StoredOutline | None:
        """Describe the data so that a file of its labels alone can be told from another."""
        if not self.go_by_position:
            return None
        rows = np.unique(np.linspace(0, len(self.ids) - 1, _SAMPLED_LABELS).astype(int)).tolist()
        labels = {str(row): self.labels[row] for row in rows} if self.labels else {}
        return {"count": len(self.ids), "labels": labels}
