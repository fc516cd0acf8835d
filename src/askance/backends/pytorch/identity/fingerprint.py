"""Hashes that tell one model from another without running it."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import nn

from askance.backends.model import Model
from askance.backends.pytorch.feeding.calling import Caller, evaluating
from askance.backends.pytorch.identity.held_objects import held_state
from askance.backends.pytorch.identity.members import DEEPEST, add_tensor, described, own_values
from askance.backends.pytorch.wrappers import uncompiled
from askance.core.inputs import Inputs
from askance.digests import digest_of
from askance.tasks.catalogue import task_named

_ENCODED_SAMPLE = 8
# Per live module, what running it was seen to change (counters, caches), with the first values.
_FirstValues = WeakKeyDictionary[nn.Module, dict[str, str | None]]
_RUNNING_STATE, _RUNNING_HELD_STATE = _FirstValues(), _FirstValues()


def model_digest(model: Model, code: bytes) -> str:
    """Hash a model's weights, structure and settings, and the user's own code."""
    digest = hashlib.sha256(code + task_named(model.task).hashed_name.encode())
    module = model.module
    for name, value in chain(module.state_dict().items(), module.named_buffers()):
        digest.update(name.encode())
        for part in value if isinstance(value, tuple) else [value]:
            add_tensor(digest, part)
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


def held_digest(model: Model) -> str | None:
    """Hash the state of the objects that the model holds; None if it holds none."""
    state = {**held_state(model), **_RUNNING_HELD_STATE.get(model.module, {})}
    kept = sorted((path, digest) for path, digest in state.items() if digest)
    return digest_of(kept) if kept else None


def encoding_digest(model: Model, inputs: Inputs) -> str:
    """Hash what `encode` makes of a few inputs, which shows a changed tokenizer or transform."""
    digest, caller = hashlib.sha256(), Caller(model)
    with borrowed(model), torch.no_grad():
        for row in np.unique(np.linspace(0, len(inputs) - 1, _ENCODED_SAMPLE).astype(int)):
            call = caller.prepare(inputs, np.array([row]))
            for value in chain(call.args, call.keywords.values()):
                add_tensor(digest, value)
    return digest.hexdigest()


@contextmanager
def borrowed(model: Model) -> Iterator[None]:
    """Put a model in evaluation mode, and keep what running it changes out of its hashes."""
    watched = (_settings, _RUNNING_STATE), (held_state, _RUNNING_HELD_STATE)
    earlier = [read(model) for read, _ in watched]
    try:
        with evaluating(model.module), uncompiled():
            yield
    finally:
        for (read, first_values), before in zip(watched, earlier, strict=True):
            after, state = read(model), first_values.setdefault(model.module, {})
            for key in before.keys() | after.keys():
                if before.get(key) != after.get(key):
                    state.setdefault(key, before.get(key))


def _settings(model: Model) -> dict[str, str]:
    return {key: digest_of(described(value, DEEPEST)) for key, value in own_values(model).items()}
