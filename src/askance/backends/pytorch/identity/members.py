"""What a user's own code brings to a model, taken apart for hashing."""

import hashlib
from collections.abc import Iterator, Mapping
from functools import partial
from inspect import isfunction, ismethod
from itertools import chain
from types import CodeType
from typing import Any

import numpy as np
import torch
from torch import nn

from askance.backends.model import Model
from askance.digests import digest_of

_LIBRARIES = ("torch.", "transformers.", "timm.", "askance.")
_MODULE_MACHINERY = {*vars(nn.Module()), "name_or_path"}
# Settings of PyTorch's own layers that show in neither their weights nor their description.
_UNSHOWN = ("num_heads", "norm_first", "batch_first", "activation", "nonlinearity")
DEEPEST = 4


def add_tensor(digest: Any, value: object) -> None:
    if isinstance(value, torch.Tensor) and not nn.parameter.is_lazy(value):
        tensor = value.dequantize() if value.is_quantized else value.detach().to_dense()
        digest.update(f"{tensor.dtype}{tuple(tensor.shape)}".encode())
        digest.update(tensor.cpu().contiguous().reshape(-1).view(torch.uint8).numpy())


def is_users(code: Any) -> bool:
    """Tell whether a class or function comes from outside the libraries that askance knows."""
    return code is not object and not (code.__module__ or "").startswith(_LIBRARIES)


def own_values(model: Model) -> dict[str, object]:
    """Return each attribute, method and bound value that the user's own code brings."""
    found: dict[str, object] = {}
    for path, layer in model.module.named_modules():
        if is_users(type(layer)):
            found |= {f"{path}.{name}": value for name, value in members_of(layer).items()}
        elif type(layer).__module__.startswith("torch."):
            found |= {f"{path}.{n}": vars(layer)[n] for n in _UNSHOWN if n in vars(layer)}
    for role, function in (("encode", model.encode), ("decode", model.decode)):
        if function is not None and not type(function).__module__.startswith("askance."):
            found |= {f"{role}:{name}": value for name, value in members_of(function).items()}
    return found


def members_of(holder: Any) -> dict[str, object]:
    if isinstance(holder, partial):
        return {**members_of(holder.func), "args": holder.args, **holder.keywords}
    if ismethod(holder):
        return {**members_of(holder.__self__), **members_of(holder.__func__)}
    if isfunction(holder):
        cells = (cell.cell_contents for cell in holder.__closure__ or ())
        bound = dict(zip(holder.__code__.co_freevars, cells, strict=True))
        return {"<code>": holder.__code__, "<defaults>": holder.__defaults__, **bound}
    classes = filter(is_users, reversed(type(holder).__mro__))
    members = {n: v for base in classes for n, v in vars(base).items() if isfunction(v)}
    members |= {
        n: v for n, v in getattr(holder, "__dict__", {}).items() if n not in _MODULE_MACHINERY
    }
    return {"<name>": getattr(holder, "__name__", type(holder).__name__), **members}


def described(value: Any, depth: int) -> Iterator[object]:
    """Yield the parts of a value that are the same in every process."""
    if isinstance(value, bool | int | float | str | bytes | np.generic | None):
        yield value
    elif isinstance(value, np.ndarray) and value.dtype != object:
        yield np.atleast_1d(value)
    elif isinstance(value, torch.Tensor):
        add_tensor(digest := hashlib.sha256(), value)
        yield digest.hexdigest()
    elif isinstance(value, set | frozenset):
        yield sorted(digest_of(described(part, 0)) for part in value)
    elif isinstance(value, CodeType):
        yield from (value.co_code, value.co_names)
        yield from described(value.co_consts, DEEPEST)
    elif depth and isinstance(value, Mapping | list | tuple):
        for part in chain(*value.items()) if isinstance(value, Mapping) else value:
            yield from described(part, depth - 1)
    elif depth and isfunction(value) and is_users(value):
        yield from described(members_of(value), depth - 1)
    else:
        yield getattr(value, "__name__", type(value).__name__)
