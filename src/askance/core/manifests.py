"""What a trace store says of itself. docs/formats.md has the layout."""

from dataclasses import dataclass
from typing import Final, NotRequired, TypedDict

from askance.core.models import FULL, Sampling
from askance.core.summaries.common import ModelSummary, PrecisionTrial

# The key for the objects that a model holds, which older stores lack.
HELD: Final = "held objects"

# All that decides a store's content. Its hash names the store's folder, so a key that is added
# must be left out at its default.
Identity = TypedDict(
    "Identity",
    {
        "model": str,
        "classes": list[str] | None,
        "inputs": str,
        "encoding": str,
        "layer": str | None,
        "pooling": str | None,
        "window": int | None,
        "overlap": int | None,
        "outputs_only": bool,
        "task": NotRequired[str],
        "precision": NotRequired[str],
        "sampling": NotRequired[Sampling],
        "version of askance": NotRequired[int],
        "held objects": NotRequired[str],
        "how its one output is read": NotRequired[str],
    },
)


@dataclass(frozen=True)
class Manifest:
    """The content of `store.json`.

    Attributes:
        count: How many inputs the store holds.
        arrays: The name of each of its `.npy` files.
        model: The model's name, for people.
        layer: The layer that was traced, where the identity has the one that was asked for.
        pooling: The poolings that were used, likewise.
        gives_logits: True where the model declares that its class scores are logits.
        notes: What was noticed while the model ran.
        trial: What `--precision auto` measured before it chose.
    """

    count: int
    arrays: list[str]
    identity: Identity
    model: str
    task: str
    layer: str | None = None
    pooling: str | None = None
    gives_logits: bool | None = None
    notes: list[str] | None = None
    trial: PrecisionTrial | None = None

    @property
    def precision(self) -> str:
        return self.identity.get("precision", FULL)

    def model_summary(self) -> ModelSummary:
        """Describe the model as a run's summary records it."""
        summary: ModelSummary = {
            "name": self.model,
            "sha256": self.identity["model"],
            "task": self.task,
            "layer": self.layer,
            "pooling": self.pooling,
            "window": self.identity["window"],
            "overlap": self.identity["overlap"],
            "precision": self.precision,
        }
        if "sampling" in self.identity:
            summary["sampling"] = self.identity["sampling"]
        if self.trial is not None:
            summary["precision_trial"] = self.trial
        return summary
