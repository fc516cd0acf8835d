"""What a model made of a set of inputs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Required, TypedDict

import numpy as np

from askance.arrays import Array, Arrays
from askance.core.inputs import Inputs
from askance.core.manifests import Manifest
from askance.scratch import gather

# The one array whose rows are objects of any size, which JSON can hold.
RECORDS = "records"


class Generation(TypedDict, total=False):
    """What a generative model said to one prompt.

    Attributes:
        answer: None if there is none, and `failure` may then say why.
        logprobs: Of the answer's tokens.
        entropy: The mean entropy of those tokens' distributions.
        is_cut: Whether the answer ran into the limit of tokens.
        is_prompt_cut: Whether a server seems to have read only part of the prompt.
        failed_samples: How many more samples were asked for than came.
    """

    answer: Required[str | None]
    failure: str
    samples: list[str]
    logprobs: list[float]
    entropy: float
    is_cut: bool
    is_prompt_cut: bool
    failed_samples: int


def as_records(records: Sequence[object]) -> Array:
    return np.fromiter(records, object, len(records))


@dataclass(frozen=True)
class Outputs:
    """Inputs with the arrays that a model made of them, one row for each input.

    Attributes:
        manifest: Which model ran, and how. Ready-made traces have none.
        folder: The store that holds the arrays, if any does.
    """

    inputs: Inputs
    arrays: Arrays
    manifest: Manifest | None = None
    folder: Path | None = None

    @property
    def traces(self) -> Array:
        return self.arrays["traces"]

    @property
    def has_traces(self) -> bool:
        return "traces" in self.arrays

    @property
    def has_own_traces(self) -> bool:
        """Whether the traces are the model's own, and no features in their place."""
        return self.manifest is None or not self.manifest.identity["outputs_only"]

    @property
    def stored(self) -> Manifest:
        """The manifest of outputs that are known to come from a store or a log."""
        assert self.manifest is not None
        return self.manifest

    @property
    def is_whole_store(self) -> bool:
        return self.manifest is not None and self.manifest.count == len(self.inputs)

    def notes(self) -> list[str]:
        """Return what was noticed while the model ran, under the model's name."""
        notes = [] if self.manifest is None else self.manifest.notes or []
        return [f"{self.stored.model}: {note}" for note in notes]

    def take(self, rows: Array) -> "Outputs":
        if np.array_equal(rows, np.arange(len(self.inputs))):
            return self
        arrays = {name: gather(array, rows) for name, array in self.arrays.items()}
        return replace(self, inputs=self.inputs.take(rows), arrays=arrays)

    def with_ids(self, ids: list[str]) -> "Outputs | None":
        """Return the rows that have `ids`, in that order; or None unless all are here."""
        row_of = {name: row for row, name in enumerate(self.inputs.ids)}
        return self.take(np.array([row_of[n] for n in ids])) if row_of.keys() >= set(ids) else None
