"""The surprise scores of one run, and their blend."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.errors import AskanceError, choose, split_names
from askance.surprise.catalogue import SCORERS
from askance.surprise.mlsa import MLSA

DEFAULT_SCORES = ("lsa", "mdsa", "knn")
# Names; or, by names of the user's own, scorers or ready values.
Scores = str | Iterable[str] | Mapping[str, Any]
# Scorers or ready values, by the name of their column.
Scorers = dict[str, Any]


def is_scorer(value: object) -> bool:
    return hasattr(value, "fit") and hasattr(value, "score")


def make_scorers(scores: Scores, seed: int) -> Scorers:
    if isinstance(scores, Mapping):
        return dict(scores)
    if not all(isinstance(name, str) for name in scores):
        raise AskanceError("scores lists names; to pass scorers, map names to them in a dict.")
    names = [choose("The score", name, SCORERS) for name in split_names(scores)]
    return {name: MLSA(seed=seed) if name == "mlsa" else SCORERS[name]() for name in names}


def score_names(scorers: Iterable[str], sections: int) -> list[str]:
    suffixes = ["", *(f"_{n}" for n in range(1, sections + 1) if sections > 1)]
    return [name + suffix for name in scorers for suffix in suffixes]


def cut_into_sections(traces: Array, sections: int) -> list[Array]:
    """Return the whole traces, and then each section, as `score_names` lists them."""
    if traces.shape[1] % sections:
        raise AskanceError(
            f"Traces of {traces.shape[1]} columns do not cut into {sections} equal sections; "
            "choose a --sections that divides them."
        )
    return [traces, *(np.hsplit(traces, sections) if sections > 1 else [])]


def blend(scores: Iterable[Array]) -> Array:
    """Average the scores, each centred on its median and scaled by its quartiles.

    Tails are compressed, so that a heavy-tailed score does not drown the others, but not cut, so
    that an input which only one score finds absurd still comes first.
    """
    standardised = []
    for values in scores:
        low, middle, high = np.percentile(values, [25, 50, 75])
        standardised.append(np.arcsinh((values - middle) / ((high - low) or values.std() or 1)))
    return np.asarray(np.mean(standardised, axis=0))
