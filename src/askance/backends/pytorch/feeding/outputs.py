"""From what a module returns to arrays that askance can store."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from askance.arrays import Array
from askance.backends.model import Model
from askance.backends.pytorch.feeding.calling import Call
from askance.backends.pytorch.model import form_of
from askance.backends.pytorch.traces.hooks import first_tensor
from askance.backends.user_code import users_code
from askance.core.models import Form
from askance.errors import AskanceError


def to_array(tensor: Any) -> Array:
    """Copy a tensor as float32, safe from any later in-place step of the model."""
    return torch.as_tensor(tensor).detach().to("cpu", torch.float32, copy=True).numpy()


def read_scores(model: Model, output: Any, call: Call) -> dict[str, Array]:
    scores, chosen = _scores_and_choice(model, output, call)
    return {"scores": to_array(scores), **({} if chosen is None else {"chosen": chosen})}


def output_scores(model: Model, output: Any, call: Call) -> torch.Tensor:
    """Return class scores or regression values, rows × columns, with their gradients."""
    return _scores_and_choice(model, output, call)[0]


def _scores_and_choice(model: Model, output: Any, call: Call) -> tuple[torch.Tensor, Array | None]:
    scores, chosen = _numbers(_decode(model, output)), None
    has_classes = form_of(model) is Form.CLASS_SCORES
    if has_classes and scores.numel() == len(call) and not scores.is_floating_point():
        # `decode` picked the classes itself; the module's own scores say how surely.
        chosen, scores = scores.cpu().long().numpy().ravel(), _numbers(output)
    if len(call) == 1 and scores.shape[:1] != (1,):  # a squeeze took the batch's dimension too
        scores = scores[None]
    if scores.shape[:1] != (len(call),) or (has_classes and scores[0].squeeze().ndim > 1):
        raise AskanceError(
            f"For {len(call)} inputs the model returned shape {tuple(scores.shape)}, but askance "
            "needs one row of scores per input; pick them out with askance.Model(decode=...), "
            "or say that the task is regress."
        )
    return scores.reshape(len(call), -1), chosen


def read_span_logits(model: Model, output: Any, call: Call) -> tuple[Array, Array]:
    """Start and end logits, each rows × steps."""
    pair = _decode(model, output)
    if isinstance(pair, Mapping):
        pair = pair.get("start_logits"), pair.get("end_logits")
    assert call.offsets is not None
    steps = 1 + int(np.flatnonzero((call.offsets[:, :, 0] >= 0).any(axis=0)).max(initial=0))
    if isinstance(pair, tuple | list) and len(pair) >= 2:
        starts, ends = (to_array(_numbers(logits)) for logits in pair[:2])
        if all(a.ndim == 2 and len(a) == len(call) and a.shape[1] >= steps for a in (starts, ends)):
            return starts, ends
    raise AskanceError(
        f"A QA model must return (start_logits, end_logits), here each {len(call)} rows × at "
        f"least {steps} steps; pick them out with askance.Model(decode=...)."
    )


def _decode(model: Model, output: Any) -> Any:
    if model.decode is None:
        return output
    with users_code("decode"):
        return model.decode(output)


def _numbers(value: Any) -> torch.Tensor:
    if isinstance(value, Mapping) and "logits" in value:
        value = value["logits"]
    if (tensor := first_tensor(value)) is not None:
        return tensor
    try:
        return torch.as_tensor(np.asarray(value))
    except (TypeError, ValueError) as error:
        raise AskanceError(
            f"The model's output is a {type(value).__name__} with no numbers in it; have decode "
            "return scores, and name the classes with askance.Model(classes=...)."
        ) from error
