"""The state of the objects that a user's model holds, such as a fitted estimator.

A model's own hash knows these by their type's name alone, and is a stored format. So their state
has a hash apart, which a model that holds none does without.
"""

import dis
import hashlib
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from inspect import isfunction, ismethod
from itertools import islice
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from torch import Tensor, nn

from askance.backends.model import Model
from askance.backends.pytorch.identity.members import (
    DEEPEST,
    described,
    is_users,
    members_of,
    own_values,
)
from askance.digests import digest_of

# An object may lead to a whole training set, so the walk ends somewhere.
_DEEPEST_HIDDEN, _MOST_VALUES = 24, 2_000_000
_SEPARATE_ATTRIBUTES, _MOST_ESTIMATORS = 3, 1000
_PLAIN = bool | int | float | str | bytes | np.generic | Tensor | CodeType | None
_STATELESS = type | ModuleType | BuiltinFunctionType | np.ufunc | logging.Logger
_ESTIMATOR_METHODS = ("predict", "predict_proba", "fit")


def held_state(model: Model) -> dict[str, str]:
    """Return a hash for each attribute path that leads to state which the model's hash misses."""
    walk = _Walk(model.module)
    for path, value in own_values(model).items():
        walk.visit(value, (path,), DEEPEST)
    for base in dict.fromkeys(
        base for layer in model.module.modules() for base in type(layer).__mro__
    ):
        for name, value in vars(base).items() if is_users(base) else []:
            walk.visit_estimators(value, (base.__name__, name))
    for function in (model.encode, model.decode):
        if isfunction(inner := getattr(function, "func", function)):  # perhaps inside a partial
            walk.visit_globals(inner, (inner.__name__,))
    return {".".join(path): digest.hexdigest() for path, digest in walk.digests.items()}


class _Walk:
    """A walk through the objects that a model holds.

    `depth` counts down as in `described`. Below 0, a value is hidden from the model's hash.
    """

    def __init__(self, module: nn.Module) -> None:
        self.digests = defaultdict[tuple[str, ...], Any](hashlib.sha256)
        # The values are kept, or a later object could take the id of one that is gone.
        self._seen: dict[int, object] = {id(layer): layer for layer in module.modules()}
        self._room = _MOST_VALUES

    def visit(self, value: Any, path: tuple[str, ...], depth: int) -> None:
        self._room -= 1
        if isinstance(value, np.ndarray) and value.dtype.names:
            self._each((value[name] for name in value.dtype.names), path, depth)  # not its padding
        elif isinstance(value, _PLAIN) or (isinstance(value, np.ndarray) and value.dtype != object):
            if depth < 0:
                self.digests[path].update(digest_of(described(_as_numbers(value), 1)).encode())
        elif self._room > 0 and depth > -_DEEPEST_HIDDEN and id(value) not in self._seen:
            self._seen[id(value)] = value
            with suppress(Exception):  # a lock or an open file has no state to give
                self._enter(value, path, depth)

    def _enter(self, value: Any, path: tuple[str, ...], depth: int) -> None:
        hidden = min(depth, 0) - 1
        if isinstance(value, _STATELESS):
            return
        if isinstance(value, Mapping):
            self._each((part for item in value.items() for part in item), path, depth - 1)
        elif isinstance(value, list | tuple):
            self._each(value, path, depth - 1)
        elif isinstance(value, set | frozenset):
            self._each(
                sorted(filter(lambda v: isinstance(v, _PLAIN), value), key=repr), path, depth
            )
        elif isinstance(value, np.ndarray):
            self._each(value.flat, path, hidden)
        elif ismethod(value):
            self._each([value.__self__, value.__func__], path, hidden)
        elif isfunction(value):
            if is_users(value):
                self._each(members_of(value).values(), path, depth - 2 if depth > 0 else hidden)
                self.visit_globals(value, path)
        elif isinstance(value, nn.Module):
            self._each(value.state_dict().values(), path, hidden)
            for layer in filter(lambda layer: is_users(type(layer)), value.modules()):
                self._attributes(members_of(layer), path, hidden)
        elif not is_users(type(value)) or type(value).__module__ == "torch":
            # A tokenizer shows in the encoded inputs, but a pipeline has weights of its own.
            parts = getattr(value, "__dict__", {}).values()
            self._each((part for part in parts if isinstance(part, nn.Module)), path, hidden)
        elif isinstance(recipe := value.__reduce_ex__(4), tuple):  # read, and never run
            _, arguments, state, items, pairs = (*recipe, None, None, None)[:5]
            self._each([arguments, list(items or []), list(pairs or [])], path, hidden)
            self._attributes(state if isinstance(state, dict) else {"": state}, path, hidden)

    def _each(self, values: Iterable[Any], path: tuple[str, ...], depth: int) -> None:
        for value in values:
            if self._room <= 0:
                return
            self.visit(value, path, depth)

    def _attributes(self, attributes: Mapping[Any, Any], path: tuple[str, ...], depth: int) -> None:
        """Hash each apart, so that a counter beside an estimator can be told from it."""
        for name, value in attributes.items():
            is_apart = len(path) <= _SEPARATE_ATTRIBUTES
            self.visit(value, (*path, str(name)) if is_apart else path, depth)

    def visit_globals(self, function: FunctionType, path: tuple[str, ...]) -> None:
        """Visit the estimators and modules that a function names, as a notebook's code does."""
        for name in _global_names(function.__code__):
            value = function.__globals__.get(name)
            if isfunction(value) and value.__globals__ is function.__globals__:
                self.visit(value, path, DEEPEST)
            else:
                self.visit_estimators(value, (name,))

    def visit_estimators(self, value: Any, path: tuple[str, ...]) -> None:
        """Visit an estimator or module, or those in a dict or list. All else may be a counter."""
        parts = value.values() if isinstance(value, dict) else value
        for part in (
            islice(parts, _MOST_ESTIMATORS) if isinstance(value, dict | list | tuple) else [value]
        ):
            if isinstance(part, nn.Module) or any(
                hasattr(type(part), m) for m in _ESTIMATOR_METHODS
            ):
                self.visit(part, path, -1)


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def _as_numbers(value: Any) -> Any:
    is_dates = isinstance(value, np.ndarray) and value.dtype.kind in "mM"
    return value.astype(np.int64) if is_dates else value
