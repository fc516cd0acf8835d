"""A calibrated probability of error, from labels and every signal.

It is a Bayesian logistic regression whose prior is the default risk, so few labels move it
little. Labels that were picked by their signals do not bias it, as it models the error given the
signals. But they say nothing of risks that they do not reach, so the correction is a curve that
returns towards the default away from the labels, and not a line carried on beyond them.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import expit, softmax

from askance.arrays import Array, row_blocks
from askance.core.measures import Auroc, calibration_error
from askance.core.summaries.rank import RiskQuality

LEAST_LABELS, LEAST_OF_EACH = 40, 5
# Prior deviations, in log-odds: of a shift, of the default's slope, and of each local bend.
_SHIFT, _SLOPE, _BEND = 0.7, 0.15, 0.4
_KNOTS, _KNOT_WIDTH = np.arange(-8, 8.1, 1.5), 2.0
# The default may be nearly right or far off, and the other signals may be worth little or much.
_CURVE_SCALES, _SIGNAL_SCALES = (0.25, 1.0, 3.0), (0.0, 0.1, 0.2, 0.4)
_NEWTON_STEPS = 50


@dataclass(frozen=True)
class Learner:
    """Learns a risk from labels.

    `default` is the log-odds of error without labels, and `others` is what else the signals say.
    """

    default: Array
    others: Array

    @classmethod
    def of(cls, default: Array, signals: Mapping[str, Array]) -> "Learner":
        """Keep of each signal only what the default does not foretell. No label is needed."""
        others = np.empty((len(default), len(signals)))
        trend = np.vander(np.tanh((default - np.median(default)) / 4), 4)
        for column, values in zip(others.T, signals.values(), strict=True):
            rest = values - trend @ np.linalg.lstsq(trend, values)[0]
            is_new = rest.std() > 0.05 * values.std() > 0
            column[:] = np.clip(rest / rest.std(), -3, 3) if is_new else 0
        return cls(default, others)

    def fit(self, rows: Array, wrong: Array) -> Array:
        """Average the fits under each prior, weighted by how well each foretells the labels."""
        features, curve = self._features(rows), np.array([_SHIFT, _SLOPE, *[_BEND] * len(_KNOTS)])
        fits, evidences = [], []
        for curve_scale, signal_scale in product(_CURVE_SCALES, _SIGNAL_SCALES):
            deviations = np.append(curve_scale * curve, [signal_scale] * self.others.shape[1])
            weights, evidence = posterior_mode(features * deviations, self.default[rows], wrong)
            fits.append(weights * deviations)
            evidences.append(evidence)
        return np.asarray(softmax(evidences) @ np.array(fits))

    def predict(self, weights: Array, rows: Array) -> Array:
        parts = (rows[p] for p in row_blocks(np.broadcast_to(0, (len(rows), len(weights)))))
        return np.concatenate([expit(self.default[p] + self._features(p) @ weights) for p in parts])

    def held_out(self, rows: Array, wrong: Array, folds: Array) -> Array:
        """Return each labelled row's risk, as learned from the other folds."""
        risk = np.empty(len(rows))
        for fold in np.unique(folds):
            in_fold = folds == fold
            risk[in_fold] = self.predict(self.fit(rows[~in_fold], wrong[~in_fold]), rows[in_fold])
        return risk

    def _features(self, rows: Array) -> Array:
        default = self.default[rows, None]
        bends = np.exp(-0.5 * ((default - _KNOTS) / _KNOT_WIDTH) ** 2)
        return np.hstack([np.ones_like(default), default, bends, self.others[rows]])


def posterior_mode(features: Array, offset: Array, wrong: Array) -> tuple[Array, float]:
    """Fit weights under a standard normal prior, with Laplace's estimate of the log evidence."""
    weights, signs = np.zeros(features.shape[1]), np.where(wrong, 1, -1)

    def cost(weights: Array) -> float:
        misfit = np.logaddexp(0, -signs * (offset + features @ weights)).sum()
        return float(misfit + weights @ weights / 2)

    for _ in range(_NEWTON_STEPS):
        risk = expit(offset + features @ weights)
        curvature = (features.T * (risk * (1 - risk))) @ features + np.eye(len(weights))
        step = np.linalg.solve(curvature, features.T @ (wrong - risk) - weights)
        while cost(weights + step) > cost(weights) + 1e-9:
            step /= 2
        weights = weights + step
        if np.abs(step).max() < 1e-8:
            break
    return weights, -cost(weights) - float(np.linalg.slogdet(curvature)[1]) / 2


def quality(risk: Array, wrong: Array, folds: Array) -> RiskQuality:
    """Measure how well probabilities of error fit what happened.

    AUROC compares only within a fold, as each fold's fit leans away from that fold's own errors.
    """
    chance = np.clip(np.where(wrong, risk, 1 - risk), 1e-6, 1)
    aurocs = [Auroc(risk[folds == fold], wrong[folds == fold])() for fold in np.unique(folds)]
    return {
        "auroc": float(np.mean([a for a in aurocs if not np.isnan(a)] or Auroc(risk, wrong)())),
        "log_loss": float(-np.log(chance).mean()),
        "calibration_error": calibration_error(risk, wrong),
    }
