"""The log-odds that a prediction is wrong, from the model's own belief and from witnesses.

A witness is any other view of the same inputs: an expert, the model's recheck of a changed input,
or the nearest training examples. Its weight needs no labels. A model's surest
predictions are nearly all right, so a witness that disputes those is a poor one.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from askance.arrays import Array

# A witness is taken to have agreed on this many inputs already, so that a few do not condemn it.
_CREDIT = 20
# Where nothing gives a probability of error, the median input is taken to have these log-odds.
USUAL_LOG_ODDS = -2.0


@dataclass(frozen=True)
class Witness:
    support: Array  # its belief in each of the model's predictions, from 0 to 1
    agrees: Array
    chance: float = 0.0  # how often it would agree if it ignored the input
    least_support: float = 0.01  # a witness that could be certain would have a veto

    @property
    def against(self) -> Array:
        return log_odds_against(self.least_support + (1 - 2 * self.least_support) * self.support)

    def weight(self, log_odds: Array, tolerance: float) -> float:
        """Weigh this witness from 0 to 1, by how often it disputes the model's surer half.

        The weight is a half if it disputes `tolerance` more of those predictions than are wrong.
        """
        sure = log_odds <= np.median(log_odds)
        disputes = (~self.agrees[sure]).sum() - expit(log_odds[sure]).sum()
        disputed = max(disputes, 0) / (sure.sum() + _CREDIT)
        return float(1 / (1 + disputed / max(1 - self.chance, 1e-3) / tolerance))


def log_odds_against(support: Array) -> Array:
    return np.asarray(np.log1p(-support) - np.log(support))


def pooled(log_odds: Array, witnesses: Sequence[Witness], tolerance: float) -> Array:
    """Return the weighted mean of all log-odds, in which the model's own have the weight 1."""
    weights = [witness.weight(log_odds, tolerance) for witness in witnesses]
    total = log_odds + sum(
        w * witness.against for w, witness in zip(weights, witnesses, strict=True)
    )
    return np.asarray(total / (1 + sum(weights)))


def log_odds_of_confidence(confidence: Array) -> Array:
    """Return finite log-odds against predictions of these probabilities."""
    return log_odds_against(np.clip(confidence, 1e-9, 1 - 1e-9))
