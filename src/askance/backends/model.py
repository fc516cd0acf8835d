"""A module or a function, joined to the code that feeds it and reads it."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from askance.errors import AskanceError
from askance.tasks.catalogue import chosen_task


class _Unsaid(str):
    """A default that can be told from the same word when a user passes it."""


_USUAL_TASK = _Unsaid("classify")


class Model:
    """A PyTorch module, a scikit-learn estimator or any function, with what askance must know.

    Args:
        module: A module runs in evaluation mode, and is handed back as it came. A function takes
            a batch of raw inputs, and returns a row of scores or values for each.
        task: "classify", "multilabel", "regress"; "qa", which only a module can do; or "generate",
            for a function that takes a list of prompts and returns an answer to each.
        encode: Turns a batch of raw inputs (an array, a data frame, or a list of strings, PIL
            images, pairs of texts or `(context, question)` pairs) into what `module` takes. For
            a module that is a tensor, a dict of keyword tensors, a `(tensors, lengths)` pair or a
            `Batch`; arrays and same-sized images need none.
        decode: Turns the output into class scores (logits or probabilities), into
            `(start_logits, end_logits)` for QA, or into values for regression.
        classes: Names of the classes, in the order of the scores.
    """

    def __init__(
        self,
        module: Any,
        *,
        task: str = _USUAL_TASK,
        encode: Callable[[Any], Any] | None = None,
        decode: Callable[[Any], Any] | None = None,
        classes: Iterable[object] | None = None,
    ) -> None:
        if not (callable(module) or is_estimator(module)):
            raise AskanceError(
                f"module is a {type(module).__name__}; pass a torch.nn.Module, a scikit-learn "
                "estimator or a function."
            )
        self.module = module
        self.task = chosen_task(task).name
        self.declares_task = task is not _USUAL_TASK or classes is not None
        self.encode = encode
        self.decode = decode
        if isinstance(classes, Mapping):  # such as Hugging Face's id2label
            classes = [classes[number] for number in sorted(classes, key=int)]
        self.classes = None if classes is None else [str(name) for name in classes]


def is_from_torch(value: object) -> bool:
    return any(base.__module__.startswith("torch.") for base in type(value).__mro__)


def is_estimator(value: object) -> bool:
    """Tell whether a value follows scikit-learn's interface, without importing that."""
    has_methods = hasattr(value, "get_params") and hasattr(value, "fit")
    return has_methods and not isinstance(value, type) and not is_from_torch(value)
