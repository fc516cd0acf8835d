"""Hashes that tell one model from another without running it."""

import hashlib
import json
from collections.abc import Iterator
from functools import partial
from itertools import chain
from types import CodeType
from typing import Any

import numpy as np
import torch

from askance.inputs.records import Inputs
from askance.models.calling import Caller, evaluating
from askance.models.model import Model

_ENCODED_SAMPLE = 8
_LIBRARIES = ("torch.", "transformers.", "askance.")
# Whole numbers are left out: on a module they show in its shapes, or else they count calls.
_SETTINGS = (bool, float, str)
_NOT_SETTINGS = {"training", "name_or_path"}


def model_digest(model: Model, code: bytes) -> str:
    """Weights, structure, settings and the user's own code."""
    digest = hashlib.sha256(code + model.task.encode())
    module = model.module
    for name, value in chain(module.state_dict().items(), module.named_buffers()):
        digest.update(name.encode())
        for part in value if isinstance(value, tuple) else [value]:
            _add(digest, part)
    for name, layer in module.named_modules():
        digest.update(f"{name} {type(layer).__name__} {layer.extra_repr()}".encode())
        if not type(layer).__module__.startswith(_LIBRARIES):
            digest.update(repr([*_settings(layer), *_behaviour(type(layer).forward)]).encode())
    for function in (model.encode, model.decode):
        digest.update(repr(list(_behaviour(function))).encode())
    if hasattr(config := getattr(module, "config", None), "to_diff_dict"):
        settings = config.to_diff_dict().items()  # type: ignore[union-attr]
        incidental = ("_", "transformers_version", "architectures", "dtype")
        kept = {name: value for name, value in settings if not name.startswith(incidental)}
        digest.update(json.dumps(kept, sort_keys=True, default=str).encode())
    return digest.hexdigest()


def encoding_digest(model: Model, inputs: Inputs) -> str:
    """What `encode` makes of a few inputs, which shows a changed vocabulary or scaling."""
    digest, caller = hashlib.sha256(), Caller(model)
    with evaluating(model.module), torch.no_grad():
        for row in np.unique(np.linspace(0, len(inputs) - 1, _ENCODED_SAMPLE).astype(int)):
            call = caller.prepare(inputs, np.array([row]))
            for value in chain(call.args, call.keywords.values()):
                _add(digest, value)
    return digest.hexdigest()


def _add(digest: Any, value: object) -> None:
    if isinstance(value, torch.Tensor):
        tensor = value.dequantize() if value.is_quantized else value.detach().to_dense()
        digest.update(f"{tensor.dtype}{tuple(tensor.shape)}".encode())
        digest.update(tensor.cpu().contiguous().reshape(-1).view(torch.uint8).numpy())


def _settings(holder: object) -> list[tuple[str, object]]:
    attributes = getattr(holder, "__dict__", {}).items()
    return sorted(
        (name, value)
        for name, value in attributes
        if isinstance(value, _SETTINGS) and name not in _NOT_SETTINGS
    )


def _behaviour(function: Any) -> Iterator[object]:
    """A callable's bytecode and the plain values bound to it."""
    if function is None or type(function).__module__.startswith(_LIBRARIES):
        return
    if isinstance(function, partial):
        bound = [*function.args, *function.keywords.values()]
        yield from _behaviour(function.func)
    elif hasattr(function, "__code__"):
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        bound = [*(function.__defaults__ or ()), *cells]
        yield from _instructions(function.__code__)
    else:
        bound = [getattr(function, "__name__", type(function).__name__)]
        yield from _settings(function)
        if hasattr(type(function).__call__, "__code__"):
            yield from _instructions(type(function).__call__.__code__)
    yield from (value for value in bound if isinstance(value, _SETTINGS))


def _instructions(code: CodeType) -> Iterator[object]:
    yield from (code.co_code, code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)
        else:  # a set's order changes from one process to the next
            yield sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant
