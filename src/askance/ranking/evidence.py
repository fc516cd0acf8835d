"""What a ranking knows of its inputs before it sees any target."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from askance.arrays import Array, Arrays
from askance.core.inputs import Target
from askance.core.outputs import Outputs
from askance.core.predictions import Predictions
from askance.ranking.doubt import Witness

Value = TypeVar("Value")


class Neighbours(NamedTuple):
    """Each input's nearest rows among `total` training inputs, and those inputs' own targets."""

    rows: Array
    total: int
    targets: Mapping[int, Target]


@dataclass(frozen=True)
class Views:
    """A model's predictions, and every other view of the same inputs, for a task to weigh.

    Attributes:
        rechecks: The same model's predictions for changed inputs.
        distrust: Each trace's distance from its predicted class in the reference, over its
            distance from any other class.
    """

    outputs: Outputs
    predictions: Predictions
    rechecks: Sequence[Predictions] = ()
    experts: Sequence[Predictions] = ()
    distrust: Array | None = None
    neighbours: Neighbours | None = None


@dataclass(frozen=True)
class Doubt:
    """The log-odds that each prediction is wrong.

    Attributes:
        alone: Without experts; None if the model itself shows no doubt.
        features: What else the task measured, for labels to weigh.
    """

    alone: Array | None
    with_experts: Array
    witnesses: Mapping[str, Witness] = field(default_factory=dict)
    features: Arrays = field(default_factory=dict)


@dataclass(frozen=True)
class Evidence:
    """All that a signal may go by.

    Attributes:
        outputs: The inputs, without their targets, and what the model made of them.
        surprises: Each surprise score of the whole trace, by name.
    """

    outputs: Outputs
    predictions: Predictions | None
    doubt: Doubt | None
    experts: Sequence[Predictions]
    surprises: Arrays


def numbered(stem: str, values: Sequence[Value]) -> dict[str, Value]:
    """Name values `stem_1`, `stem_2` and so on."""
    return {f"{stem}_{number}": value for number, value in enumerate(values, 1)}
