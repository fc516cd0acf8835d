"""What passes between a ranking of logs and the task that reads them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from askance.arrays import Arrays
from askance.core.classes import Classes
from askance.core.inputs import Inputs
from askance.core.logs import Log
from askance.errors import AskanceError
from askance.tasks.foresight import Glance


@dataclass(frozen=True)
class LogRequest:
    """Logs with a row for each of the inputs, in their order.

    Attributes:
        classes: The user's own list of the classes.
        model: The model under test, if the logs are only its experts.
        generations: How many of each answer's samples to use; None for all.
    """

    logs: list[Log]
    inputs: Inputs
    classes: Classes | None
    model: Glance | None
    generations: int | None = None


class Logged(NamedTuple):
    """A log in the arrays of its task's form, and what those hold in words."""

    arrays: Arrays
    in_words: str
    classes: list[str] | None = None
    are_logits: bool = False


def refuse_rows(log: Log, inputs: Inputs, is_bad: np.ndarray, complaint: str) -> None:
    if is_bad.any():
        raise AskanceError(f"In {log.name}, the id {inputs.ids[int(is_bad.argmax())]} {complaint}")
