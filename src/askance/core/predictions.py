"""What a model predicted and how surely, in one form for every task."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from askance.arrays import Array, Arrays
from askance.core.classes import Classes
from askance.core.inputs import Target
from askance.core.reviews import Remarks

GRADINGS = ("lenient", "exact")


class Candidate(NamedTuple):
    """An answer or class that the model considered."""

    text: str
    probability: float
    span: tuple[int, int] | None = None  # characters of the context, for QA


@dataclass(frozen=True)
class Verdicts:
    """Whether each prediction is right, for the rows that have a target."""

    rows: Array
    exact: Array
    f1: Array | None = None
    notes: tuple[str, ...] = ()
    errors: Array | None = None  # rows × outputs, where predictions are numbers
    strict: Array | None = None  # exact match, where `exact` is a lenient verdict

    def without(self, rows: Array) -> "Verdicts":
        kept = ~np.isin(self.rows, rows)
        optional = self.f1, self.errors, self.strict
        f1, errors, strict = (None if each is None else each[kept] for each in optional)
        return Verdicts(self.rows[kept], self.exact[kept], f1, errors=errors, strict=strict)


@dataclass(frozen=True)
class Predictions:
    """One prediction for each input, as text. A task's subclass adds what else the model said.

    Attributes:
        confidence: Each prediction's probability, where the model gives one.
        classes: The classes that the predictions are among, where those are known.
        notes: What had to be guessed in reading them.
        declined: Where the model may decline to answer, whether it did.
        grading: One of `GRADINGS`, if the user chose how answers are graded.
    """

    values: list[str]
    confidence: Array | None = None
    classes: Classes | None = None
    notes: tuple[str, ...] = ()
    declined: Array | None = None
    grading: str | None = None

    @property
    def suggested_classes(self) -> Classes | None:
        """The classes whose numbers `suggestion` gives; None if it gives text."""
        return None

    @property
    def stated_confidence(self) -> Array | None:
        """The confidence, with NaN where a row has none of its own."""
        return self.confidence

    def candidates(self, row: int) -> list[Candidate]:
        """Return one input's prediction and its nearest rivals, likeliest first."""
        return []

    def shown(self, row: int) -> str:
        """Return one input's prediction as a page shows it."""
        return self.values[row]

    def belief_in_words(self, row: int) -> list[str]:
        """Say how sure the model is of one prediction, where it has no `candidates`."""
        return []

    def extremity(self) -> Array | None:
        """Return how far each prediction lies from the usual one, if they are numbers."""
        return None

    def baselines(self) -> Arrays:
        """Return the published measures of uncertainty that these allow, by signal."""
        return {}

    def tolerance_in_words(self) -> str | None:
        """Say how near a number must be to be right, as in "2.5" or "10%"."""
        return None

    def suggestion(self, row: int) -> Remarks:
        """Return one input's prediction as the review page offers it."""
        return {"suggested": self.values[row]}

    def class_as_target(self, title: str) -> Target:
        """Return the target that means the class of this title, even among numbers."""
        if self.classes is None or not self.classes.goes_by_number:
            return [title]
        return [self.classes.number_spellings[self.classes.titles.index(title)]]

    def spelled_alike(self, target: Target) -> Target:
        """Return a target as it would be spelled if it were predicted."""
        return target


def quoted(text: str) -> str:
    if not text:
        return "no answer"
    return f"“{text}”" if len(text) <= 100 else f"“{text[:100]}…”"


def percent(probability: float) -> str:
    return "under 0.1%" if probability < 0.001 else f"{probability:.{int(probability < 0.1)}%}"
