"""How a model is to be run, and the forms that its outputs can have."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path
from typing import TypedDict

from askance.errors import check_count, choose

FULL, AUTO = "float32", "auto"
PRECISIONS = (FULL, "bfloat16", "float16")
MAX_GENERATIONS, MAX_ANSWER_TOKENS = 100, 32_768


class Form(Enum):
    """The arrays that a backend makes of a model's output. Each task asks for one form.

    `CLASS_SCORES` is `scores`, rows × classes, and perhaps `chosen`, each row's class. With
    `listed`, the scores are of those classes alone; with `bare`, they only mark the prediction.
    `LABEL_SCORES` is `scores`, rows × labels, and perhaps `chosen`, the same as true or false.
    `VALUES` is `scores`, rows × values, and perhaps `spread`, each one's standard deviation.
    `SPANS` is `spans`, `span_log_probs` and `abstain_log_odds`; see docs/formats.md.
    `TEXTS` is `records`, each row's `Generation`.
    """

    CLASS_SCORES = auto()
    LABEL_SCORES = auto()
    VALUES = auto()
    SPANS = auto()
    TEXTS = auto()


class Sampling(TypedDict):
    """How a generative model's answers are drawn. `generations` counts the samples alone."""

    generations: int
    max_tokens: int
    seed: int


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    """The flags that say how to run a model. None leaves the choice to its backend.

    `keep_in` is a folder in which a backend may keep finished work that is dear to repeat.
    """

    task: str | None = None
    layer: str | int | None = None
    pool: str | None = None
    window: int | None = None
    overlap: int | None = None
    batch_size: int | None = None
    device: str | None = None
    precision: str | None = None
    outputs_only: bool = False
    generations: int | None = None
    max_tokens: int | None = None
    seed: int = 0
    keep_in: Path | None = None

    def __post_init__(self) -> None:
        check_count("--window", self.window)
        check_count("--overlap", self.overlap, 0)
        check_count("--batch-size", self.batch_size)
        check_count("--generations", self.generations, 0, MAX_GENERATIONS)
        check_count("--max-tokens", self.max_tokens, 1, MAX_ANSWER_TOKENS)
        if self.precision is not None:
            precision = choose("--precision", self.precision, (AUTO, *PRECISIONS))
            object.__setattr__(self, "precision", precision)

    def sampling(self, usual: Sampling) -> Sampling:
        """Return what was asked for, and a backend's `usual` choice for the rest."""
        count = usual["generations"] if self.generations is None else int(self.generations)
        tokens = int(self.max_tokens or usual["max_tokens"])
        return Sampling(generations=count, max_tokens=tokens, seed=int(self.seed) if count else 0)

    def without_traces(self) -> "ModelSettings":
        """Return these settings for a model of which only the predictions are wanted."""
        return replace(self, layer=None, pool=None, outputs_only=True)


@dataclass(frozen=True)
class ModelInfo:
    """What a loaded model is.

    Attributes:
        name: What reports call it.
        task: The name of its task, which askance may not support.
        classes: The names of its classes, if it gives any.
        prepares_inputs: Whether it changes inputs before it sees them, and so may crop pictures.
        task_source: What declares the task, as in "its config"; None if the task is a guess.
        gives_logits: Whether its class scores are known to be logits. Otherwise that is guessed.
        has_layers: Whether askance can look inside it, for traces.
        features_source: For an encoder, how its features are pooled, in words.
    """

    name: str
    task: str
    classes: list[str] | None = None
    prepares_inputs: bool = False
    task_source: str | None = None
    gives_logits: bool = False
    features_source: str | None = None
    has_layers: bool = True
