"""The surprise scores of one run, and their blend."""

import copy
from collections.abc import Iterable, Mapping

import numpy as np

from askance.arrays import Array
from askance.errors import AskanceError, choose, split_names
from askance.surprise.catalogue import SCORERS
from askance.surprise.dsa import DSA
from askance.surprise.mlsa import MLSA
from askance.surprise.scorer import Scorer

DEFAULT_SCORES = ("lsa", "mdsa", "knn")
Scores = str | Iterable[str] | Mapping[str, Scorer]


def make_scorers(scores: Scores, seed: int) -> dict[str, Scorer]:
    if isinstance(scores, Mapping):
        if not all(isinstance(scorer, Scorer) for scorer in scores.values()):
            raise AskanceError(
                "scores must map names to scorers, as in {'mine': askance.KNN(k=5)}."
            )
        return dict(scores)
    if not all(isinstance(name, str) for name in scores):
        raise AskanceError("scores lists names; to pass scorers, map names to them in a dict.")
    names = [choose("The score", name, SCORERS) for name in split_names(scores)]
    return {name: MLSA(seed=seed) if name == "mlsa" else SCORERS[name]() for name in names}


def score_names(scorers: Iterable[str], sections: int) -> list[str]:
    suffixes = ["", *(f"_{n}" for n in range(1, sections + 1) if sections > 1)]
    return [name + suffix for name in scorers for suffix in suffixes]


def score_traces(
    scorer: Scorer,
    traces: Array,
    reference: Array,
    classes: tuple[Array, Array] | None,
    *,
    per_class: bool,
    sections: int,
) -> list[Array]:
    """Scores of the whole trace, then of each section. `classes` is (inputs', reference's)."""
    if traces.shape[1] % sections:
        raise AskanceError(
            f"Traces of {traces.shape[1]} columns do not cut into {sections} equal sections; "
            "choose a --sections that divides them."
        )
    own, others = classes if classes and (per_class or isinstance(scorer, DSA)) else (None, None)
    pieces = [(traces, reference)]
    if sections > 1:
        pieces += zip(np.hsplit(traces, sections), np.hsplit(reference, sections), strict=True)
    return [copy.copy(scorer).fit(known, others).score(new, own) for new, known in pieces]


def blend(scores: Iterable[Array]) -> Array:
    """The mean of the scores, each centred on its median and scaled by its quartiles.

    Tails are compressed, so that a heavy-tailed score does not drown the others, but not cut, so
    that an input which only one score finds absurd still comes first.
    """
    standardised = []
    for values in scores:
        low, middle, high = np.percentile(values, [25, 50, 75])
        standardised.append(np.arcsinh((values - middle) / ((high - low) or values.std() or 1)))
    return np.asarray(np.mean(standardised, axis=0))
