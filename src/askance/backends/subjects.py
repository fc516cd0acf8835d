"""A model under test, which `cover`, `fuzz` and `replay` run on any batch of items."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from askance.arrays import Array, joined
from askance.backends.running import PlannedBatch, Running
from askance.core.inputs import Inputs
from askance.core.outputs import Outputs
from askance.coverage.observation import Observation
from askance.inputs.vocabulary import Vocabulary
from askance.tasks.task import Task

# Takes a batch's outputs, and returns the slope of an objective with respect to each of them.
Slopes = Callable[[Array], Array]


@dataclass(frozen=True, kw_only=True)
class FeedingRequest:
    """What the user said of feeding the model.

    Attributes:
        token_unit: What `token_ids` lists, "word" or "character"; None unless the items are texts.
        earlier_steps: The steps of the run whose thresholds are used; 0 if there is none.
    """

    token_unit: str | None = None
    token_ids: dict[str, int] | None = None
    steps: int | None = None
    earlier_steps: int = 0
    padding: str | None = None
    batch_size: int | None = None


@dataclass(frozen=True)
class Tokenising:
    """How texts become rows of token ids, for a model that has no tokenizer."""

    vocabulary: Vocabulary
    steps: int
    pads_left: bool


@dataclass(frozen=True)
class Feeding:
    """How items reach the model. With `as_pixels`, pictures arrive resized, from 0 to 1."""

    batch_size: int
    tokenising: Tokenising | None = None
    as_pixels: bool = False


@dataclass(frozen=True)
class Setup:
    """All that a backend needs to ready a subject, in this process or in a worker.

    Attributes:
        example: One input in the modality that the user gave, which the model is fitted to.
        task: What the outputs are taken to mean, which `--task` may change.
    """

    example: Inputs
    task: Task
    feeding: Feeding
    abstain: bool


@dataclass(frozen=True)
class Watch:
    """Where a subject runs, and which signals of which recurrent layer it shows."""

    device: str | None = None
    layer: str | None = None
    state: str = "h"
    gate: str = "f"


@dataclass(frozen=True)
class Seen:
    """What a subject showed for one batch."""

    outputs: Array  # what the task's oracle compares, by row
    observation: Observation | None = None
    gradients: Array | None = None  # shaped like the items


class Subject(ABC):
    """A model under test.

    Attributes:
        differentiable: Whether gradients reach the items, as far as is known.
        is_recurrent: Whether it has a recurrent layer to observe.
    """

    differentiable = False
    is_recurrent = False

    @property
    def layer(self) -> str:
        """The name of the recurrent layer that was observed."""
        return ""

    @abstractmethod
    def run(
        self,
        items: Any,
        lengths: Array | None,
        *,
        observe: bool = True,
        slopes: Slopes | None = None,
    ) -> Seen:
        """Run one batch. With `slopes`, take the gradients too, where there are any."""


@dataclass
class BlackBox(Subject):
    """A subject that shows only its outputs. It runs as it does for a ranking."""

    running: Running
    plan: Callable[[Inputs, Array], list[PlannedBatch]]
    setup: Setup
    like: Inputs

    def run(
        self,
        items: Any,
        lengths: Array | None,
        *,
        observe: bool = True,
        slopes: Slopes | None = None,
    ) -> Seen:
        inputs = self.like.holding(items, lengths)
        batches = [batch.rows for batch in self.plan(inputs, np.arange(len(inputs)))]
        arrays, order = joined(list(self.running.run(inputs, batches))), np.concatenate(batches)
        outputs = Outputs(
            inputs, {name: values[order.argsort()] for name, values in arrays.items()}
        )
        return Seen(self.setup.task.compared(outputs, self.setup.abstain))
