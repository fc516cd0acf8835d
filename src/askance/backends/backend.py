"""What askance asks of a way to run models. The defaults suit a model that is a black box."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

from askance.arrays import Array
from askance.backends.running import PlannedBatch, Running, plan_batches
from askance.backends.subjects import BlackBox, Feeding, FeedingRequest, Setup, Subject, Watch
from askance.backends.user_code import Built
from askance.core.inputs import Inputs
from askance.core.models import ModelInfo, ModelSettings, Sampling
from askance.modalities.catalogue import modality_of
from askance.modalities.domains.domain import Intake


class Hashes(NamedTuple):
    """What tells one model from another without running it.

    `held` covers objects whose state may differ between copies that predict alike. Where only
    that differs, a store is tried against the model before it is made anew. Unless `is_whole`,
    the model can change while its hashes stay, so none of its outputs is ever reused.
    """

    model: str
    held: str | None = None
    is_whole: bool = True


@dataclass(frozen=True)
class Preparation:
    """What else decides a model's outputs for some inputs. It joins a store's identity.

    Attributes:
        encoding: A hash of what a few of the inputs become on their way to the model.
        pooling: `--pool` in its usual spelling.
    """

    encoding: str = ""
    pooling: str | None = None
    window: int | None = None
    overlap: int | None = None
    sampling: Sampling | None = None


class Backend(ABC):
    """One loaded model. `source` is what the user gave: a name, a path or an object.

    Its methods take the inputs because a model may need fitting to their modality first.
    """

    @classmethod
    @abstractmethod
    def accepts(cls, source: Any) -> bool:
        """Tell, without loading it, whether this backend runs `source`."""

    @abstractmethod
    def __init__(self, source: Any, as_encoder: bool) -> None:
        """Load the model. An encoder's task is `EMBED`, and its scores are its features."""

    @classmethod
    def of_built(cls, built: Built, as_encoder: bool) -> Self:
        """Load what a `file.py:function` returned."""
        return cls(built.model, as_encoder)

    def column_names(self) -> list[str] | None:
        """Return the columns of a table that the model was fitted on, if it knows them."""
        return None

    @abstractmethod
    def describe(self, inputs: Inputs, settings: ModelSettings) -> ModelInfo:
        """Say what the model is. Unless it is an encoder, `settings.task` replaces its own."""

    @abstractmethod
    def hashes(self, inputs: Inputs, settings: ModelSettings) -> Hashes:
        """Hash the model, alike in every process and however often it has run."""

    def signature(self, inputs: Inputs, settings: ModelSettings) -> Array | None:
        """Return a few outputs that tell two copies apart, where `Hashes.model` cannot."""
        return None

    def notes(self, inputs: Inputs, settings: ModelSettings) -> list[str]:
        """Say what the model will not see of these inputs, such as the ends of long texts."""
        return []

    def plan(self, inputs: Inputs, settings: ModelSettings) -> list[str]:
        """Say, before it runs, what a generative model will be asked and what that costs."""
        return []

    def preparation(self, inputs: Inputs, settings: ModelSettings) -> Preparation:
        return Preparation()

    def batches(self, inputs: Inputs, rows: Array, settings: ModelSettings) -> list[PlannedBatch]:
        """Cut `rows` into batches."""
        return plan_batches(inputs, rows, settings.batch_size)

    def lower_precision(self, inputs: Inputs, settings: ModelSettings) -> str | None:
        """Name a precision below float32 that may be faster in this process, if there is one."""
        return None

    @abstractmethod
    def running(self, inputs: Inputs, settings: ModelSettings) -> AbstractContextManager[Running]:
        """Ready the model for inputs like these, and afterwards hand it back as it came."""

    # Fuzzing

    def feeding(self, inputs: Inputs, request: FeedingRequest) -> Feeding:
        """Settle, once for a whole run, how originals and mutants reach the model."""
        return Feeding(request.batch_size or modality_of(inputs).batch_rows)

    def intake(self, inputs: Inputs, feeding: Feeding) -> Intake:
        return Intake()

    @contextmanager
    def subject(self, setup: Setup, like: Inputs, watch: Watch) -> Iterator[Subject]:
        """Ready the model for testing on inputs `like` these."""
        settings = ModelSettings(task=setup.task.name, device=watch.device, outputs_only=True)
        with self.running(like, settings) as running:
            yield BlackBox(running, partial(self.batches, settings=settings), setup, like)
