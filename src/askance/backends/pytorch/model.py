"""A module, joined to the code that feeds it and reads it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike
from torch import Tensor, nn

from askance.backends.pytorch.wrappers import plain_module, refuse_exported
from askance.core.models import Form
from askance.errors import AskanceError
from askance.tasks.catalogue import chosen_task, task_named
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


class Model:
    """A PyTorch module with your own code around it.

    Args:
        module: Run in evaluation mode, and handed back as it came.
        task: "classify", "qa" or "regress".
        encode: Turns a batch of raw inputs (an array, or a list of strings, PIL images or
            `(context, question)` pairs) into a tensor, a dict of keyword tensors, a
            `(tensors, lengths)` pair or a `Batch`. Arrays and same-sized images need none.
        decode: Turns the module's output into class scores (logits or probabilities), into
            `(start_logits, end_logits)` for QA, or into values for regression.
        classes: Names of the classes, in the order of the scores.
    """

    def __init__(
        self,
        module: nn.Module,
        *,
        task: str = "classify",
        encode: Callable[[Any], Any] | None = None,
        decode: Callable[[Any], Any] | None = None,
        classes: Sequence[object] | None = None,
    ) -> None:
        refuse_exported(module)
        if not isinstance(module, nn.Module):
            raise AskanceError(f"module is a {type(module).__name__}; pass a torch.nn.Module.")
        self.module = plain_module(module)
        self.task = chosen_task(task).name
        self.encode = encode
        self.decode = decode
        if isinstance(classes, Mapping):  # such as Hugging Face's id2label
            classes = [classes[number] for number in sorted(classes, key=int)]
        self.classes = None if classes is None else [str(name) for name in classes]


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
