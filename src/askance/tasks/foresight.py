"""What a ranking knows before any long work, for its task to check and to describe."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from askance.arrays import Arrays
from askance.core.classes import Classes
from askance.core.inputs import Inputs
from askance.core.outputs import Outputs


@dataclass(frozen=True)
class Glance:
    """A model that has not run yet, or its store.

    Attributes:
        first: Returns the arrays of one input, for which it may have to run the model.
        plan: Sentences on what a generative model will be asked.
    """

    name: str
    task: str
    classes: list[str] | None
    first: Callable[[], Arrays]
    plan: Callable[[], list[str]] = list


@dataclass(frozen=True)
class Foresight:
    """The parts of a ranking.

    Attributes:
        model: None for ready-made traces.
        classes: The user's own list of the classes.
        decided: Each label in `--labelled`, or of several answers the first.
    """

    inputs: Inputs
    model: Glance | None
    experts: list[Glance]
    classes: Classes | None
    decided: list[str]


class PreparedExpert(NamedTuple):
    """An expert that has been checked, and the long work of running it."""

    glance: Glance
    finish: Callable[[], Outputs]
