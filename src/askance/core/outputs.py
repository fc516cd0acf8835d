"""What a model made of a set of inputs."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.core.inputs import Inputs
from askance.scratch import gather


@dataclass(frozen=True)
class Traced:
    """Inputs with what a model made of them. Ready-made traces have no manifest."""

    inputs: Inputs
    arrays: dict[str, Array]
    manifest: dict[str, Any] = field(default_factory=dict)
    folder: Path | None = None

    @property
    def traces(self) -> Array:
        return self.arrays["traces"]

    def take(self, rows: Array) -> "Traced":
        if np.array_equal(rows, np.arange(len(self.inputs))):
            return self
        arrays = {name: gather(array, rows) for name, array in self.arrays.items()}
        return replace(self, inputs=self.inputs.take(rows), arrays=arrays)

    def with_ids(self, ids: list[str]) -> "Traced | None":
        """Those rows, in that order; None unless all are here."""
        row_of = {name: row for row, name in enumerate(self.inputs.ids)}
        return self.take(np.array([row_of[n] for n in ids])) if row_of.keys() >= set(ids) else None
