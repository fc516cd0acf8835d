"""What fuzzing asks of one way to change inputs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.core.inputs import Inputs
from askance.core.previews import PairPreview
from askance.core.records import Layout
from askance.core.summaries.common import TableCells
from askance.core.summaries.fuzz import SettledReach
from askance.coverage.observation import Observation
from askance.errors import AskanceError
from askance.fuzzing.space import Space


@dataclass(frozen=True)
class Reach:
    """How far a mutant may lie from its original, as the user asked. None means the usual."""

    norm: str = "linf"
    radius: float | None = None
    relative: bool = False
    range: tuple[float, float] | None = None
    columns: Sequence[str] = ()
    mutations: Sequence[str] = ()
    is_papers: bool = False  # whether testRNN's own mutations are the usual ones

    def __post_init__(self) -> None:
        if self.radius is not None and not 0 < self.radius < np.inf:
            raise AskanceError(f"--radius is {self.radius}; give a positive number.")


def _any_text(text: str) -> bool:
    return True


@dataclass(frozen=True)
class Intake:
    """How a model takes its inputs, as far as that limits their mutants.

    Attributes:
        fits: Tells whether the model would see all of a text.
        tokens: Returns the pieces of a text that the model reads, one a step.
        pixels: Resizes and crops pictures as the model does, to values from 0 to 1.
        has_encoder: Whether inputs pass through an `encode` on their way to the model.
        looks_up_ids: Whether whole numbers are token ids to the model.
    """

    fits: Callable[[str], bool] = _any_text
    tokens: Callable[[str], list[str]] | None = None
    pixels: Callable[[Sequence[Any]], Array] | None = None
    has_encoder: bool = False
    looks_up_ids: bool = False


class Domain(ABC):
    """One way to change inputs.

    Attributes:
        name: What `--kind` and stored failures call it.
        modality: The name of the modality that its mutants have.
        token_unit: For texts, what a vocabulary lists: "word" or "character".
        is_continuous: Whether a search can follow gradients.
        usual_tolerance: How far a regressor's output may move; None to go by the outputs' spread.
        changes_columns: Whether `--columns` can say what it may change.
        changes_words: Whether `--mutations` can say how it changes them.
        caution: What a report says under the failures.
        shows_grid: Whether a report sets the failures side by side.
        step: What a recurrent layer reads at one step, such as a "word".
    """

    name: str
    modality: str
    token_unit: str | None = None
    is_continuous = False
    usual_tolerance: float | None = None
    changes_columns = changes_words = False
    caution = ""
    shows_grid = False
    step = "step"

    @abstractmethod
    def space(
        self, originals: Inputs, reach: Reach, intake: Intake, observation: Observation | None
    ) -> tuple[Space, SettledReach]:
        """Return the surroundings of `originals` that a search may explore, and their reach."""

    @abstractmethod
    def reach_in_words(self, reach: SettledReach) -> str:
        """Say how far the mutants went, as in "by editing up to 20% of the words"."""

    def change_in_words(self, reach: SettledReach) -> str:
        """Name the change for a reader outside the field, as in "noise of at most 5%"."""
        return "a small change"

    @abstractmethod
    def preview(self, original: Any, mutant: Any, length: int | None) -> PairPreview:
        """Show a mutant beside its original."""

    def usable(self, inputs: Inputs, intake: Intake, notes: list[str]) -> Inputs:
        """Leave out the inputs that cannot be changed in this way, and say so in `notes`."""
        return inputs

    def contexts(self, originals: Inputs) -> Array | None:
        """Return the part of each original that stays as it is, where the space has only a part."""
        return None

    def items(self, mutants: Array, contexts: Array | None, layout: Layout | None) -> Any:
        """Return a space's inputs as the items of their modality."""
        return mutants.tolist() if mutants.dtype == object else mutants

    def for_users(self, mutants: Array) -> Array:
        """Return a space's inputs as a user's mutator gets them, and as a result holds them."""
        return mutants

    def changed_parts(self, original: Any, mutant: Any) -> tuple[str, list[str]] | None:
        """Return what the parts are, such as "word", and those that differ; None for an array."""
        return None

    def failure_columns(
        self, originals: Array, mutants: Array, contexts: Array | None
    ) -> TableCells:
        """Return the columns of failures.csv that show the inputs."""
        if mutants.dtype == object:
            return {"original_text": originals.tolist(), "mutant": mutants.tolist()}
        if mutants.ndim != 3:
            return {}
        moves = mutants.astype(float) - originals
        return {
            "testrnn_distance": [
                float(np.linalg.norm(m, 2) / max(int(np.count_nonzero(m)), 1)) for m in moves
            ]
        }
