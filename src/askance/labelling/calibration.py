"""Turning any risk into a chance of error, and chances into an accuracy for unlabelled inputs."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from askance.arrays import Array
from askance.labelling.sample import Sample

_STEPS = 100


@dataclass(frozen=True)
class Calibration:
    """A logistic curve over where a risk stands among the labelled inputs' risks.

    It needs no scale of the risk's own, and never changes an order.
    """

    risks: Array
    places: Array
    intercept: float
    slope: float

    @classmethod
    def of(cls, sample: Sample) -> "Calibration":
        risks, codes = np.unique(sample.risk, return_inverse=True)
        weights = sample.weights / sample.weights.mean()
        masses = np.bincount(codes, weights)
        places = np.asarray(logit((masses.cumsum() - masses / 2) / masses.sum()))
        design, fit = np.column_stack([np.ones(len(codes)), places[codes]]), np.zeros(2)
        # A weak prior keeps the curve finite where errors are few, and the mean almost exact.
        prior = np.diag([0.02, 0.5])
        for _ in range(_STEPS):
            chances = expit(design @ fit)
            curvature = (design.T * weights * chances * (1 - chances)) @ design + prior
            pull = design.T @ (weights * (sample.wrong - chances)) - prior @ (fit - [0, 0.5])
            step = np.linalg.solve(curvature, pull)
            fit += step / max(1, np.abs(step).max())
            if np.abs(step).max() < 1e-9:
                break
        if fit[1] <= 0:  # this risk tells nothing
            fit = np.array([logit(np.average(expit(design @ fit), weights=weights)), 1e-9])
        return cls(risks, places, *fit.tolist())

    def chances(self, risk: Array) -> Array:
        return np.asarray(
            expit(self.intercept + self.slope * np.interp(risk, self.risks, self.places))
        )


def thresholded_accuracy(sample: Sample, risk: Array) -> float:
    """Return the share of `risk` under the threshold that matches the sample's accuracy.

    This is ATC (Garg et al., 2022). Of inputs that tie with the threshold, a part counts.
    """
    risks, codes = np.unique(sample.risk, return_inverse=True)
    masses = np.bincount(codes, sample.weights)
    right = float(sample.weights @ ~sample.wrong)
    place = min(int(np.searchsorted(masses.cumsum(), right)), len(risks) - 1)
    tied = np.clip((right - masses[:place].sum()) / masses[place], 0, 1)
    return float(np.mean(risk < risks[place]) + tied * np.mean(risk == risks[place]))


def expected_accuracy(sample: Sample, risk: Array, is_shifted: bool) -> float:
    """Return the mean chance of being right; after a shift, the lower of that and ATC.

    Both run high on inputs of no class at all, and the mean chance more so.
    """
    mean_chance = 1 - float(Calibration.of(sample).chances(risk).mean())
    return min(mean_chance, thresholded_accuracy(sample, risk)) if is_shifted else mean_chance
