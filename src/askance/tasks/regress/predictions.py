"""A regressor's predictions, and how near they must be."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.core.cells import as_float
from askance.core.inputs import Target
from askance.core.predictions import Predictions, Verdicts
from askance.errors import AskanceError, listing, split_names
from askance.ranking.evidence import Doubt, Views

# With these, the log-odds follow a normal error's chance of passing the tolerance, but fall off
# more slowly: a deviation of 1.48 tolerances is an even chance.
_SLOPE, _EVEN_DEVIATION = 2.8, 1.48
_TINY = 1e-9


@dataclass(frozen=True, kw_only=True)
class Valued(Predictions):
    """Predicted numbers, rows × outputs.

    Attributes:
        spread: The model's own standard deviation for each.
        tolerances: For each output, how far it may be off; with `is_relative`, as a share.
    """

    numbers: Array
    spread: Array | None
    tolerances: Array
    is_relative: bool = False

    def allowed(self, around: Array) -> Array:
        """Return how far a number may lie from each of these."""
        return self.tolerances * (np.abs(around) if self.is_relative else np.ones_like(around))

    def shown(self, row: int) -> str:
        return " ".join(f"{value:.6g}" for value in self.numbers[row].tolist())

    def belief_in_words(self, row: int) -> list[str]:
        if self.spread is not None:
            return [f"The model's own standard deviation is {self.spread[row].max():.3g}."]
        return [] if self.confidence is None else [f"Its confidence is {self.confidence[row]:.0%}."]

    def extremity(self) -> Array:
        low, middle, high = np.percentile(self.numbers, [25, 50, 75], axis=0)
        scale = np.where(high > low, high - low, self.numbers.std(axis=0) + _TINY)
        return np.asarray((np.abs(self.numbers - middle) / scale).max(axis=1))

    def tolerance_in_words(self) -> str:
        spelled = (f"{100 * t:.4g}%" if self.is_relative else f"{t:.4g}" for t in self.tolerances)
        return listing(dict.fromkeys(spelled), 4)


def with_tolerance(predictions: Valued, asked: Any) -> Valued:
    if asked is None:
        note = (
            f"With no --tolerance, a prediction is wrong if it is off by more than "
            f"{predictions.tolerance_in_words()}, half the predictions' standard deviation."
        )
        return replace(predictions, notes=(*predictions.notes, note))
    is_relative = isinstance(asked, str) and all(part[-1] == "%" for part in split_names(asked))
    values = parse_tolerances(
        asked.replace("%", "") if is_relative else asked, predictions.numbers.shape[1], least=0
    )
    return replace(
        predictions, tolerances=values / (100 if is_relative else 1), is_relative=is_relative
    )


def parse_tolerances(asked: Any, outputs: int, least: float) -> Array:
    """Return a tolerance of `least` or more for each output."""
    try:
        values = np.ravel(np.array(split_names(asked) if isinstance(asked, str) else asked, float))
    except (ValueError, TypeError):
        values = np.empty(0)
    if not values.size or outputs % values.size or not (values >= least).all():
        raise AskanceError(
            f"--tolerance is {asked}, for {outputs} outputs; give one positive "
            "number, or one for each output or feature, with commas between."
        )
    return np.minimum(np.resize(values, outputs), 1e300)


def numbers_in(target: Target) -> list[float]:
    """Return a target's numbers, with NaN for a word. One text may hold several."""
    return [as_float(word) for part in target for word in part.split()]


def judge_values(predictions: Valued, targets: Mapping[int, Target]) -> Verdicts | str:
    width = predictions.numbers.shape[1]
    read = {row: numbers_in(target) for row, target in targets.items()}
    usable = {r: n for r, n in read.items() if len(n) == width and np.isfinite(sum(n))}
    # -999 and its like stand for no label, where no prediction comes near them.
    blank = [[code] for code in (-99, -999, -9999) if code < 10 * min(predictions.numbers.min(), 0)]
    usable = {row: numbers for row, numbers in usable.items() if numbers not in blank}
    odd = sorted({" ".join(targets[row]) for row in read.keys() - usable.keys()})
    if 2 * len(usable) < len(read):
        return (
            f"The labels are such as {listing(odd, 4)}, where the model predicts "
            f"{width} plain number{'s' if width > 1 else ''}; write them alike, as 1234.5."
        )
    rows, right = np.array(list(usable)), np.array(list(usable.values()))
    errors = np.abs(predictions.numbers[rows] - right)
    # An error of exactly the tolerance is right, however its decimals round.
    allowed = predictions.allowed(right) * (1 + 1e-6) + 1e-15 * np.abs(right)
    note = f"Left out {len(read) - len(usable):,} with no usable label: {listing(odd)}."
    return Verdicts(
        rows, (errors <= allowed).all(axis=1), notes=(note,) if odd else (), errors=errors
    )


def doubt_values(views: Views) -> Doubt | None:
    """Estimate each error's size from the model's own spread, its neighbours and the experts."""
    own = views.predictions
    assert isinstance(own, Valued)
    unit = np.maximum(own.allowed(own.numbers), _TINY * (own.numbers.std(axis=0) + _TINY))
    spreads = own.spread, _from_neighbours(own, views)
    variances = [(spread / unit) ** 2 for spread in spreads if spread is not None]
    alone = _log_odds(np.mean(variances, axis=0)) if variances else None
    if views.experts:
        squares = np.array([_gaps(own, expert) / unit for expert in views.experts]) ** 2
        # An expert that is usually far off says little, and one that agrees here proves little.
        usual = np.median(squares, axis=1, keepdims=True) + 0.1 * squares.mean(
            axis=1, keepdims=True
        )
        weights = (usual + _TINY) ** -2
        variances.append((weights * (squares + usual)).sum(axis=0) / weights.sum(axis=0))
    if not variances:
        return None
    with_experts = _log_odds(np.mean(variances, axis=0))
    return Doubt(alone, with_experts)


def _from_neighbours(own: Valued, views: Views) -> Array | None:
    """Return how far each prediction lies from the labels of its nearest training inputs."""
    if (near := views.neighbours) is None or len(near.targets) < near.total:
        return None
    rows = [numbers_in(near.targets[row]) for row in range(near.total)]
    if {len(row) for row in rows} != {own.numbers.shape[1]} or not np.isfinite(
        right := np.array(rows)
    ).all():
        return None
    return np.asarray(np.sqrt(np.mean((right[near.rows] - own.numbers[:, None]) ** 2, axis=1)))


def _gaps(own: Valued, expert: Predictions) -> Array:
    assert isinstance(expert, Valued)
    return np.asarray(expert.numbers - own.numbers)


def _log_odds(variances: Array) -> Array:
    deviations = np.sqrt(variances.max(axis=1)) + 1e-4
    return np.asarray(_SLOPE * np.log(deviations / _EVEN_DEVIATION))
