"""Multimodal likelihood-based surprise adequacy."""

import warnings
from collections.abc import Sequence

import numpy as np

from askance.arrays import Array, row_blocks, sample_rows
from askance.errors import check_count
from askance.scratch import gather
from askance.surprise.mdsa import squared_mahalanobis
from askance.surprise.scorer import Part, PartScorer
from askance.surprise.search import Search
from askance.surprise.whitening import Whitening, class_whitenings, mean_and_scatter, whiten

# scikit-learn's stopping rule, so that the two agree.
_MAX_STEPS = 100
_LEAST_GAIN = 1e-3
# k-means copies what it fits, and only gives the start, so a sample of this size will do.
_CLUSTERED_NUMBERS = 1 << 26


class MLSA(PartScorer):
    """Negative log-likelihood under a full-covariance Gaussian mixture of the reference.

    The mixture is fitted here, and not by scikit-learn, whose fixed ridge would make the ranking
    depend on the traces' scale.

    Args:
        components: The most Gaussians. Fewer are used if one would get no more traces than
            there are columns.
        seed: For the k-means clustering that the fit starts from.
    """

    _catalogue_name = "mlsa"

    def __init__(self, *, components: int = 2, seed: int = 0) -> None:
        check_count("components", components)
        check_count("seed", seed, 0)
        self.components = components
        self.seed = seed

    def _fit(self, reference: Array, members: Sequence[Array | slice]) -> list[Part]:
        singles = class_whitenings(reference, members, ddof=0)
        return [
            self._mixture(gather(reference, rows)) or _as_part([(1.0, *single)])
            for rows, single in zip(members, singles, strict=True)
        ]

    def _score_part(self, part: Part, traces: Array, search: Search) -> Array:
        return np.asarray(-np.logaddexp.reduce(_log_joint(part, traces), axis=0))

    def _mixture(self, traces: Array) -> Part | None:
        from sklearn.cluster import KMeans

        most_rows = _CLUSTERED_NUMBERS // traces.shape[1]
        for count in range(min(self.components, len(traces) // (traces.shape[1] + 1)), 1, -1):
            with warnings.catch_warnings(action="ignore"):  # an empty cluster is dealt with below
                means = KMeans(count, n_init=1, random_state=self.seed)
                means.fit(traces[sample_rows(len(traces), most_rows, self.seed)])
            clusters = np.concatenate([means.predict(traces[rows]) for rows in row_blocks(traces)])
            if part := _expectation_maximisation(traces, np.eye(count)[:, clusters]):
                return part
        return None


def _expectation_maximisation(traces: Array, shares: Array) -> Part | None:
    """Fit from each component's share of each trace; None if a component collapses."""
    gain, likelihood = np.inf, -np.inf
    for step in range(_MAX_STEPS + 1):
        components = []
        for share in shares:
            if (weight := share.sum()) <= traces.shape[1]:
                return None
            mean, scatter = mean_and_scatter(traces, share)
            if not scatter.any():
                return None
            components.append((weight / len(traces), mean, whiten(scatter / weight, weight)))
        part = _as_part(components)
        if abs(gain) < _LEAST_GAIN or step == _MAX_STEPS:
            break
        joint = _log_joint(part, traces)
        totals = np.logaddexp.reduce(joint, axis=0)
        shares = np.exp(joint - totals)
        gain, likelihood = totals.mean() - likelihood, totals.mean()
    return part


def _as_part(components: Sequence[tuple[float, Array, Whitening]]) -> Part:
    peaks = [
        np.log(weight) - (len(mean) * np.log(2 * np.pi) + whitening.log_determinant) / 2
        for weight, mean, whitening in components
    ]
    return {
        "log_peaks": np.array(peaks),
        "means": np.array([mean for _, mean, _ in components]),
        **{f"matrix{n}": whitening.matrix for n, (_, _, whitening) in enumerate(components)},
    }


def _log_joint(part: Part, traces: Array) -> Array:
    """Return the log joint density, as components × traces."""
    squares = [
        squared_mahalanobis(traces, mean, part[f"matrix{n}"])
        for n, mean in enumerate(part["means"])
    ]
    return np.asarray(part["log_peaks"][:, None] - np.array(squares) / 2)
