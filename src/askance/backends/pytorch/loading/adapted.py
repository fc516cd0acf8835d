"""A model that is fitted to a modality, with what its source declares."""

from dataclasses import dataclass

from askance.backends.model import Model


@dataclass(frozen=True)
class Adapted:
    """The other attributes are those of `ModelInfo`."""

    model: Model
    task_source: str | None = None
    gives_logits: bool = False
    features_source: str | None = None
