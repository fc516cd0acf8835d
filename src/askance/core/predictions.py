"""What a model predicted and how surely, in one form for every task."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from askance.arrays import Array
from askance.core.classes import Classes


class Candidate(NamedTuple):
    """An answer or class that the model considered."""

    text: str
    probability: float
    span: tuple[int, int] | None = None  # characters of the context, for QA


@dataclass(frozen=True)
class Verdicts:
    """Predictions against right answers, for the rows that have one."""

    rows: Array
    exact: Array
    f1: Array | None = None

    def without(self, rows: Array) -> "Verdicts":
        kept = ~np.isin(self.rows, rows)
        return Verdicts(
            self.rows[kept], self.exact[kept], None if self.f1 is None else self.f1[kept]
        )


@dataclass(frozen=True)
class Predictions:
    """Bare predictions, with nothing known of how sure the model was."""

    values: list[str]
    confidence: Array | None = None
    known: Classes | None = None

    def candidates(self, row: int) -> list[Candidate]:
        """The prediction and its nearest rivals, likeliest first."""
        return []


def quoted(text: str) -> str:
    return f"“{text[:100]}{'…' * (len(text) > 100)}”" if text else "no answer"
