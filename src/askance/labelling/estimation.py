"""Accuracy, with an interval, from stratified samples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv

from askance.core.summaries.rank import Accuracy

# Added to each side of a stratum's tally when its variance is judged: no errors in a few labels
# does not mean that there are none.
_PSEUDO_COUNT = 0.25


@dataclass(frozen=True)
class Stratum:
    """Inputs of which a random few are labelled."""

    size: float
    labelled: int
    wrong: int
    ids: Sequence[str] = ()  # of the labelled ones


def estimate_accuracy(samples: Sequence[Sequence[Stratum]]) -> Accuracy:
    """Estimate accuracy from samples, weighted by their sizes. Each covers all inputs."""
    drawn = np.array([sum(s.labelled for s in sample if s.labelled < s.size) for sample in samples])
    errors, smoothed, variances = np.array(list(map(_error_and_variance, samples))).T
    if not drawn.all():  # then every input is labelled
        exact = 1 - float(errors[drawn.argmin()])
        return {"accuracy": exact, "interval": [exact, exact], "random_interval": [exact, exact]}
    weights = drawn / drawn.sum()
    accuracy, variance = 1 - float(weights @ errors), float(weights**2 @ variances)
    # The size of a simple random sample that would be as precise.
    effective = float(weights @ smoothed * (1 - weights @ smoothed)) / variance
    return {
        "accuracy": accuracy,
        "interval": jeffreys_interval(accuracy, effective),
        "random_interval": jeffreys_interval(accuracy, float(drawn.sum())),
    }


def jeffreys_interval(share: float, count: float) -> list[float]:
    low, high = betaincinv(share * count + 0.5, (1 - share) * count + 0.5, [0.025, 0.975])
    return [float(min(low, share)), float(max(high, share))]


def _error_and_variance(strata: Sequence[Stratum]) -> tuple[float, float, float]:
    """Return the error, plain and smoothed, and the variance that goes with the smoothed one."""
    size, labelled, wrong = np.array([(s.size, s.labelled, s.wrong) for s in strata], float).T
    shares, smoothed = size / size.sum(), (wrong + _PSEUDO_COUNT) / (labelled + 2 * _PSEUDO_COUNT)
    unseen = np.maximum(1 - labelled / size, 0)
    variances = unseen * smoothed * (1 - smoothed) / np.maximum(labelled - 1, 0.5)
    return (
        float(shares @ (wrong / labelled)),
        float(shares @ smoothed),
        float(shares**2 @ variances),
    )
