"""How well an order finds faults."""

import numpy as np
from numpy.typing import ArrayLike

from askance.arrays import Array
from askance.errors import AskanceError


def apfd(faults: ArrayLike, order: ArrayLike | None = None) -> float:
    """Return the average percentage of faults detected: near 1 if they come first, 0.5 by chance.

    Args:
        faults: True for each input that the model gets wrong.
        order: The rows of `faults` in the order of inspection; by default, as they stand.

    Returns NaN when there is no fault, as the measure is then undefined.
    """
    flags = np.asarray(faults)
    if flags.ndim != 1 or not np.isin(flags, (0, 1)).all():
        raise AskanceError("faults must hold one true or false for each input.")
    if order is not None:
        rows = np.asarray(order)
        if rows.shape != flags.shape or not np.array_equal(np.sort(rows), np.arange(len(flags))):
            raise AskanceError(f"order must hold each row from 0 to {len(flags) - 1} once.")
        flags = flags[rows.astype(np.intp)]
    ranks = np.flatnonzero(flags) + 1
    if not len(ranks):
        return float("nan")
    return float(1 - ranks.mean() / len(flags) + 1 / (2 * len(flags)))


def calibration_error(chances: Array, happened: Array, bins: int = 10) -> float:
    """Return the mean gap between `chances` and what `happened`, over equally wide bins."""
    gaps = np.bincount(np.minimum(chances * bins, bins - 1).astype(int), chances - happened)
    return float(np.abs(gaps).sum() / len(chances))


def riskiest_first(signal: Array) -> Array:
    """Order rows by falling risk. Ties keep the inputs' own order."""
    return np.argsort(-signal, kind="stable")


class Auroc:
    """The chance that a positive outscores a negative, ties counting half.

    Sorted once, so that each bootstrap weighting of the inputs costs only a pass.
    """

    def __init__(self, scores: Array, positive: Array) -> None:
        self._positives, negatives = np.flatnonzero(positive), np.flatnonzero(~positive)
        self._negatives = negatives[np.argsort(scores[negatives])]
        ordered, of_positives = scores[self._negatives], scores[self._positives]
        self._below = np.searchsorted(ordered, of_positives, "left")
        self._through = np.searchsorted(ordered, of_positives, "right")

    def __call__(self, weights: Array | None = None) -> float:
        """Return the AUROC under these weights of the inputs; NaN if either side has none."""
        if weights is None:
            weights = np.ones(len(self._positives) + len(self._negatives))
        running = np.concatenate([[0], np.cumsum(weights[self._negatives])])
        of_positives = weights[self._positives]
        pairs = of_positives.sum() * running[-1]
        wins = (of_positives * (running[self._below] + running[self._through])).sum() / 2
        return float(wins / pairs) if pairs else float("nan")
