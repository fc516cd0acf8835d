"""NumPy's scalars as a job's arguments."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")


def with_plain_keywords(job: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
    """Hand a job Python's own numbers, which JSON can hold, in place of NumPy's."""

    @wraps(job)
    def call(*args: Parameters.args, **keywords: Parameters.kwargs) -> Returned:
        plain: Any = {name: _plain(value) for name, value in keywords.items()}
        return job(*args, **plain)

    return call


def _plain(value: object) -> object:
    if (
        isinstance(value, tuple | list)
        and len(value) == 2
        and any(isinstance(part, np.number) for part in value)
    ):
        return tuple(map(_plain, value))  # a range or a window
    return value.item() if isinstance(value, np.generic | np.ndarray) and not value.ndim else value
