"""The error raised for bad input, and the checks that many modules share."""

from collections.abc import Collection, Iterable
from importlib import import_module
from numbers import Integral
from typing import Any


class AskanceError(ValueError):
    """Bad input. The message names the cause and the remedy."""


def listing(values: Iterable[object], most: int = 8) -> str:
    """Join values for a message, cutting a long list short."""
    names = [text if len(text := str(value)) <= 100 else f"{text[:99]}…" for value in values]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def check_count(name: str, value: object, least: int = 1, most: int | None = None) -> None:
    """Require a whole number from `least` to `most`; None stands for "not given"."""
    if most is not None and isinstance(value, Integral) and int(value) > most:
        raise AskanceError(f"{name} is {value}, over the limit of {most:,}; lower it.")
    if value is not None and not (isinstance(value, Integral) and int(value) >= least):
        raise AskanceError(f"{name} is {value!r}; give a whole number of {least} or more.")


def choose(name: str, value: str, choices: Collection[str]) -> str:
    """Return the choice that `value` spells, whatever its letter case or separator."""

    def plain(word: str) -> str:
        return word.strip().lower().replace("_", "-")

    for choice in choices:
        if plain(choice) == plain(str(value)):
            return choice
    raise AskanceError(f"{name} {value!r} is unknown; choose from {listing(choices, 20)}.")


def split_names(names: str | Iterable[str]) -> list[str]:
    """Accept a list of names, or the command line's comma-separated form of one."""
    parts = [names] if isinstance(names, str) else names
    return [name.strip() for part in parts for name in part.split(",") if name.strip()]


def require_extra(module: str, extra: str, purpose: str) -> Any:
    """Import a module that only an extra installs."""
    try:
        return import_module(module)
    except ImportError as error:
        raise AskanceError(
            f"{purpose} needs the {extra} extra; in askance's folder, run: pip install '.[{extra}]'"
        ) from error
