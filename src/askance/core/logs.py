"""What a model said, as it was logged."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.core.outputs import Generation
from askance.scratch import pick

_PER_ROW = (
    "ids",
    "values",
    "listed",
    "predicted",
    "confidence",
    "spread",
    "labels",
    "generations",
    "questions",
)


@dataclass(frozen=True, kw_only=True)
class Log:
    """One model's outputs, before a task gives them a meaning. A blank number is NaN.

    Attributes:
        values: Rows × classes of scores; or of the classes that `listed` names in each row.
        class_names: The class of each column of `values`, if the log names them.
        predicted: The cells under `prediction`.
        spread: The standard deviation of each predicted number.
        labels: The cells under `label`, or under `answers`.
        questions: What each answer was to, if the log says.
        generations: All that is known of each answer, where `predicted` holds generated answers.
        columns: The columns that all this was read from.
    """

    name: str
    ids: list[str] | None = None
    values: Array | None = None
    are_logits: bool = False
    listed: Array | None = None
    class_names: list[str] | None = None
    predicted: list[Any] | None = None
    confidence: Array | None = None
    spread: Array | None = None
    labels: list[Any] | None = None
    generations: list[Generation] | None = None
    questions: list[str | None] | None = None
    columns: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.predicted or [] if self.values is None else self.values)

    def take(self, rows: Array) -> "Log":
        if np.array_equal(rows, np.arange(len(self))):
            return self
        return replace(self, **{name: pick(getattr(self, name), rows) for name in _PER_ROW})

    def with_lost_answer(self) -> "Log":
        """Add a last row that stands for any question which this log of answers lacks."""
        lost: dict[str, Any] = {
            name: [*cells, None] for name in _PER_ROW if (cells := getattr(self, name)) is not None
        }
        lost["generations"][-1] = Generation(answer=None, failure="the log has no row for it")
        return replace(self, **lost)

    def blank_rows(self) -> Array:
        """Mark the rows in which a prediction or a number is missing, as after a failed request."""
        blank = np.zeros(len(self), bool)
        if self.predicted is not None:
            blank |= [cell is None for cell in self.predicted]
        for numbers in (self.values, self.confidence, self.spread):
            if numbers is not None:
                blank |= np.isnan(numbers.reshape(len(self), -1).max(axis=1))
        return blank
