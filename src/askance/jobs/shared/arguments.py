"""What every job does with its arguments first."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np

from askance.config import print_json, read_config

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")


def with_plain_keywords(job: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
    """Give a job the keywords `config` and `json`, and Python's own numbers in place of NumPy's."""
    names = list(inspect.signature(job).parameters)

    @wraps(job)
    def call(*args: Parameters.args, **keywords: Parameters.kwargs) -> Returned:
        plain: Any = {name: _plain(value) for name, value in keywords.items()}
        if (config := plain.pop("config", None)) is not None:
            given = read_config(Path(config), job.__name__, [*names, "json"])
            plain = {n: v for n, v in given.items() if n not in names[: len(args)]} | plain
        is_printed = plain.pop("json", False)
        result: Any = job(*args, **plain)
        if is_printed:
            print_json(result.summary)
        return cast(Returned, result)

    return call


def _plain(value: object) -> object:
    if (
        isinstance(value, tuple | list)
        and len(value) == 2
        and any(isinstance(part, np.number) for part in value)
    ):
        return tuple(map(_plain, value))  # a range or a window
    return value.item() if isinstance(value, np.generic | np.ndarray) and not value.ndim else value
