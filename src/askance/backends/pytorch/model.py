"""What feeds a module, and the same module under another task."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike
from torch import Tensor, nn

from askance.backends.model import Model
from askance.core.models import Form
from askance.tasks.catalogue import task_named
from askance.tasks.embed import EMBED


@dataclass(frozen=True)
class Batch:
    """What `encode` returns when tensors alone do not say enough.

    Attributes:
        tensors: The module's arguments: a tensor, a tuple of them, or a dict of keywords.
            Each has one row per input, or per window.
        lengths: How many steps of each row are real; the rest are padding.
        offsets: For QA, per row and step, the (start, end) characters of the context that the
            step stands for, or None for any other step.
        owners: For QA in windows, which input of the batch each row belongs to, in rising order.
        pads_left: Whether the real steps are the last of each row, and not the first.
    """

    tensors: Tensor | Sequence[Any] | Mapping[str, Any]
    lengths: ArrayLike | None = None
    offsets: Sequence[Sequence[tuple[int, int] | None]] | None = None
    owners: Sequence[int] | None = None
    pads_left: bool = False


def form_of(model: Model) -> Form:
    return task_named(model.task).form


def variant_of(model: Model, task: str, encode: Callable[[Any], Any] | None) -> Model:
    """Return the same module under another task and encoder, leaving `model` as it is."""
    variant = Model(model.module, encode=encode, decode=model.decode, classes=model.classes)
    variant.task = task
    return variant


def as_embedding(module: nn.Module, encode: Any, decode: Any = None) -> Model:
    """Return a model whose output is taken as features."""
    return variant_of(Model(module, decode=decode), EMBED.name, encode)
