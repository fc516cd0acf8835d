"""Hashes that tell one model from another without running it."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from inspect import isfunction, ismethod
from itertools import chain
from types import CodeType
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import nn

from askance.errors import AskanceError
from askance.inputs.records import Inputs
from askance.models.calling import Caller, evaluating
from askance.models.model import Model
from askance.runs.cache import digest_of

_ENCODED_SAMPLE = 8
_LIBRARIES = ("torch.", "transformers.", "timm.", "askance.")
_MODULE_MACHINERY = {*vars(nn.Module()), "name_or_path"}
# Settings of PyTorch's own layers that show in neither their weights nor their description.
_UNSHOWN = ("num_heads", "norm_first", "batch_first", "activation", "nonlinearity")
_DEEPEST = 4
# Per live module, what running it was seen to change (counters, caches), with the first values.
_RUNNING_STATE: WeakKeyDictionary[nn.Module, dict[str, str | None]] = WeakKeyDictionary()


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
    settings = {**_settings(model), **_RUNNING_STATE.get(module, {})}
    digest.update(json.dumps({k: v for k, v in settings.items() if v}, sort_keys=True).encode())
    if hasattr(config := getattr(module, "config", None), "to_diff_dict"):
        entries = config.to_diff_dict().items()  # type: ignore[union-attr]
        incidental = ("_", "transformers_version", "architectures", "dtype")
        kept = {name: value for name, value in entries if not name.startswith(incidental)}
        digest.update(json.dumps(kept, sort_keys=True, default=str).encode())
    return digest.hexdigest()


def check_same_model(name: str, digest: str, expected: str) -> None:
    if digest != expected:
        raise AskanceError(
            f"A worker's copy of {name} differs from this one; give every node the same files, "
            "and seed whatever the model draws at random."
        )


def encoding_digest(model: Model, inputs: Inputs) -> str:
    """What `encode` makes of a few inputs, which shows a changed tokenizer or transform."""
    digest, caller = hashlib.sha256(), Caller(model)
    with running(model), torch.no_grad():
        for row in np.unique(np.linspace(0, len(inputs) - 1, _ENCODED_SAMPLE).astype(int)):
            call = caller.prepare(inputs, np.array([row]))
            for value in chain(call.args, call.keywords.values()):
                _add(digest, value)
    return digest.hexdigest()


@contextmanager
def running(model: Model) -> Iterator[None]:
    """`evaluating`, where whatever the run itself changes does not make this another model."""
    before = _settings(model)
    try:
        with evaluating(model.module):
            yield
    finally:
        after, state = _settings(model), _RUNNING_STATE.setdefault(model.module, {})
        for key in before.keys() | after.keys():
            if before.get(key) != after.get(key):
                state.setdefault(key, before.get(key))


def _add(digest: Any, value: object) -> None:
    if isinstance(value, torch.Tensor) and not nn.parameter.is_lazy(value):
        tensor = value.dequantize() if value.is_quantized else value.detach().to_dense()
        digest.update(f"{tensor.dtype}{tuple(tensor.shape)}".encode())
        digest.update(tensor.cpu().contiguous().reshape(-1).view(torch.uint8).numpy())


def _is_users(kind: type) -> bool:
    return kind is not object and not kind.__module__.startswith(_LIBRARIES)


def _settings(model: Model) -> dict[str, str]:
    """A hash of each attribute, method and bound value that the user's own code brings."""
    found: dict[str, object] = {}
    for path, layer in model.module.named_modules():
        if _is_users(type(layer)):
            found |= {f"{path}.{name}": value for name, value in _members(layer).items()}
        elif type(layer).__module__.startswith("torch."):
            found |= {f"{path}.{n}": vars(layer)[n] for n in _UNSHOWN if n in vars(layer)}
    for role, function in (("encode", model.encode), ("decode", model.decode)):
        if function is not None and not type(function).__module__.startswith("askance."):
            found |= {f"{role}:{name}": value for name, value in _members(function).items()}
    return {key: digest_of(_described(value, _DEEPEST)) for key, value in found.items()}


def _members(holder: Any) -> dict[str, object]:
    if isinstance(holder, partial):
        return {**_members(holder.func), "args": holder.args, **holder.keywords}
    if ismethod(holder):
        return {**_members(holder.__self__), **_members(holder.__func__)}
    if isfunction(holder):
        cells = (cell.cell_contents for cell in holder.__closure__ or ())
        bound = dict(zip(holder.__code__.co_freevars, cells, strict=True))
        return {"<code>": holder.__code__, "<defaults>": holder.__defaults__, **bound}
    classes = filter(_is_users, reversed(type(holder).__mro__))
    members = {n: v for kind in classes for n, v in vars(kind).items() if isfunction(v)}
    members |= {
        n: v for n, v in getattr(holder, "__dict__", {}).items() if n not in _MODULE_MACHINERY
    }
    return {"<name>": getattr(holder, "__name__", type(holder).__name__), **members}


def _described(value: Any, depth: int) -> Iterator[object]:
    """The parts of a value that are the same in every process."""
    if isinstance(value, bool | int | float | str | bytes | np.generic | None):
        yield value
    elif isinstance(value, np.ndarray) and value.dtype != object:
        yield np.atleast_1d(value)
    elif isinstance(value, torch.Tensor):
        _add(digest := hashlib.sha256(), value)
        yield digest.hexdigest()
    elif isinstance(value, set | frozenset):
        yield sorted(digest_of(_described(part, 0)) for part in value)
    elif isinstance(value, CodeType):
        yield from (value.co_code, value.co_names)
        yield from _described(value.co_consts, _DEEPEST)
    elif depth and isinstance(value, Mapping | list | tuple):
        for part in chain(*value.items()) if isinstance(value, Mapping) else value:
            yield from _described(part, depth - 1)
    elif depth and isfunction(value) and not (value.__module__ or "").startswith(_LIBRARIES):
        yield from _described(_members(value), depth - 1)
    else:
        yield getattr(value, "__name__", type(value).__name__)
