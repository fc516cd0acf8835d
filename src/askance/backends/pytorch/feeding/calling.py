"""Feeding a borrowed model, and handing it back as it came."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from askance.arrays import Array
from askance.backends.model import Model
from askance.backends.pytorch.feeding.placement import device_of
from askance.backends.pytorch.model import Batch, form_of
from askance.backends.user_code import users_code
from askance.core.inputs import Inputs
from askance.core.models import Form
from askance.errors import AskanceError
from askance.modalities.catalogue import modality_of


@dataclass(frozen=True)
class Call:
    """One forward pass's arguments, and what is known of its rows."""

    args: tuple[Any, ...]
    keywords: dict[str, object]
    owners: Array
    real_steps: Array | None  # rows × steps, False on padding
    offsets: Array | None  # rows × steps × 2, −1 outside the context

    def __len__(self) -> int:
        return len(self.owners)

    def take(self, rows: slice | Array) -> "Call":
        def cut(value: Any) -> Any:
            has_rows = isinstance(value, Tensor | np.ndarray) and value.shape[:1] == (len(self),)
            return value[rows] if has_rows else value

        keywords = {name: cut(value) for name, value in self.keywords.items()}
        described = map(cut, (self.owners, self.real_steps, self.offsets))
        return Call(tuple(map(cut, self.args)), keywords, *described)

    def unpadded(self) -> "Call":
        """Cut off the steps that are padding in every row, where each keyword is rows × steps."""
        assert self.real_steps is not None and self.offsets is not None
        steps = slice(int(self.real_steps.sum(axis=1).max()))
        keywords: dict[str, Any] = self.keywords
        keywords = {name: value[:, steps].contiguous() for name, value in keywords.items()}
        return Call((), keywords, self.owners, self.real_steps[:, steps], self.offsets[:, steps])


@contextmanager
def evaluating(module: nn.Module) -> Iterator[None]:
    """Put a module in evaluation mode, and afterwards restore each submodule's own mode."""
    modes = [(part, part.training) for part in module.modules()]
    module.eval()
    try:
        yield
    finally:
        for part, training in modes:
            part.training = training


class Caller:
    """Turns rows of inputs into calls of one model."""

    def __init__(self, model: Model) -> None:
        self.model, self._form = model, form_of(model)
        held = chain(model.module.parameters(), model.module.buffers())
        self._is_built_in = is_built_in(model.encode)
        self._device = device_of(model.module)
        self._dtype = next((t.dtype for t in held if t.is_floating_point()), torch.float32)
        self._lengths_parameter = lengths_parameter(model.module.forward)
        self._looks_up_ids = any(
            isinstance(m, nn.Embedding | nn.EmbeddingBag) for m in model.module.modules()
        )

    def prepare(self, inputs: Inputs, rows: Array) -> Call:
        batch = self._encode(inputs, rows)
        lengths = batch.lengths
        if lengths is None and inputs.lengths is not None:
            lengths = inputs.lengths[rows]
        args, keywords = [], {}
        if isinstance(batch.tensors, Mapping):
            keywords = {name: self._place(value) for name, value in batch.tensors.items()}
        elif isinstance(batch.tensors, tuple | list):
            args = [self._place(value) for value in batch.tensors]
        else:
            args = [self._place(batch.tensors)]
        real_steps = None
        if lengths is not None:
            steps = torch.as_tensor(lengths).cpu().long()  # packing needs them on the CPU
            real_steps = np.arange(int(steps.max())) < steps.numpy()[:, None]
            if batch.pads_left:
                width = next(iter([*args, *keywords.values()])).shape[1]
                real_steps = np.arange(width)[::-1] < steps.numpy()[:, None]
            if self._lengths_parameter and len(args) <= 1:
                keywords.setdefault(self._lengths_parameter, steps)
        elif isinstance(mask := keywords.get("attention_mask"), Tensor) and mask.ndim == 2:
            real_steps = mask.bool().cpu().numpy()
        owners = np.arange(len(rows)) if batch.owners is None else np.asarray(batch.owners)
        if not np.array_equal(np.unique(owners), np.arange(len(rows))):
            raise AskanceError(f"Batch.owners must name every input from 0 to {len(rows) - 1}.")
        offsets = _offsets(batch, len(owners)) if self._form is Form.SPANS else None
        return Call(tuple(args), keywords, owners, real_steps, offsets)

    def forward(self, call: Call) -> Any:
        calling = getattr(self.model.encode, "calling", None) if self._is_built_in else None
        with users_code("The model"), calling(call.keywords) if calling else nullcontext():
            return self.model.module(*call.args, **call.keywords)

    def _encode(self, inputs: Inputs, rows: Array) -> Batch:
        modality = modality_of(inputs)
        if not inputs.uncropped or self.model.encode is None:
            return self._encoded(modality.opened(inputs, rows), inputs)
        reshaped = modality.opened(inputs, rows, may_reshape=True)
        if self._is_built_in:
            return self._encoded(reshaped, inputs)
        # The user's own encode may not resize, and the model must get no shape that is new to it.
        plain = self._encoded(modality.opened(inputs, rows), inputs)
        with suppress(AskanceError):
            if _shapes(batch := self._encoded(reshaped, inputs)) == _shapes(plain):
                return batch
        return plain

    def _encoded(self, items: Any, inputs: Inputs) -> Batch:
        if self.model.encode is None:
            return Batch(self._plain_tensor(items, inputs))
        with users_code("encode"):
            encoded = self.model.encode(items)
        if isinstance(encoded, tuple) and len(encoded) == 2 and _are_lengths(encoded[1]):
            return Batch(*encoded)
        return encoded if isinstance(encoded, Batch) else Batch(encoded)

    def _plain_tensor(self, items: Any, inputs: Inputs) -> Tensor:
        modality = modality_of(inputs)
        if (numbers := modality.as_numbers(items)) is None:
            raise AskanceError(
                f"A bare module takes arrays, or images of one size, but {inputs.source} holds "
                f"other {modality.noun}; wrap it as askance.Model(module, encode=...)."
            )
        are_ids = numbers.dtype.kind in "iu" and self._looks_up_ids
        wide = np.float64 if self._dtype == torch.float64 else np.float32
        return torch.from_numpy(np.asarray(numbers, np.int64 if are_ids else wide))

    def _place(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            value = torch.tensor(value)
        if not isinstance(value, Tensor):
            return value
        return value.to(self._device, self._dtype if value.is_floating_point() else None)


def is_built_in(encode: object) -> bool:
    """Tell whether an `encode` is askance's own, or there is none."""
    return encode is None or type(encode).__module__.startswith("askance.")


def _shapes(batch: Batch) -> list[object]:
    parts: Any = batch.tensors.values() if isinstance(batch.tensors, Mapping) else batch.tensors
    return [getattr(part, "shape", None) for part in parts]


def _are_lengths(values: Any) -> bool:
    if isinstance(values, Tensor):
        return values.ndim == 1 and not values.is_floating_point()
    return values is None or (np.ndim(values) == 1 and np.asarray(values).dtype.kind in "iu")


def lengths_parameter(forward: Callable[..., Any]) -> str | None:
    """Find the parameter named `lengths`, or else a second one that has no default."""
    try:
        parameters = inspect.signature(forward).parameters
    except ValueError:  # TorchScript has no signature
        return None
    if "lengths" in parameters:
        return "lengths"
    for second in list(parameters.values())[1:2]:
        if second.default is second.empty and second.kind is second.POSITIONAL_OR_KEYWORD:
            return second.name
    return None


def _offsets(batch: Batch, rows: int) -> Array:
    if batch.offsets is None or len(batch.offsets) != rows:
        raise AskanceError(
            "A QA model's encode must return askance.Batch(tensors, offsets=...), with a list "
            "of offsets for every row, so that answers can be found in the context."
        )
    offsets = np.full((rows, max(1, *map(len, batch.offsets)), 2), -1, np.int32)
    for row, spans in zip(offsets, batch.offsets, strict=True):
        if len(spans):
            row[: len(spans)] = [(-1, -1) if span is None else span for span in spans]
    return offsets
