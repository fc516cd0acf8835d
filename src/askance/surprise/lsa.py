"""Likelihood-based surprise adequacy."""

from collections.abc import Sequence

import numpy as np

from askance.arrays import Array, row_blocks
from askance.errors import AskanceError, check_count
from askance.scratch import gather
from askance.surprise.kernel import Coordinates, Points
from askance.surprise.scorer import Part, PartScorer
from askance.surprise.search import Search
from askance.surprise.whitening import class_whitenings


class LSA(PartScorer):
    """−log of a Gaussian kernel density estimate of the reference.

    Args:
        bandwidth: None makes the kernel's covariance the sample covariance × n^(−2/(d+4)), as
            in SciPy's `gaussian_kde`. A number h makes it h²I, as in scikit-learn.
        min_variance: Drop columns whose variance over the whole reference is below this.
        max_features: Keep at most this many columns, those of highest variance.
    """

    _catalogue_name = "lsa"

    def __init__(
        self,
        *,
        bandwidth: float | None = None,
        min_variance: float | None = None,
        max_features: int | None = None,
    ) -> None:
        check_count("max_features", max_features)
        if bandwidth is not None and not 0 < bandwidth < np.inf:
            raise AskanceError(f"bandwidth is {bandwidth}; give a positive number, or None.")
        self.bandwidth = bandwidth
        self.min_variance = min_variance
        self.max_features = max_features

    def _fit(self, reference: Array, members: Sequence[Array | slice]) -> list[Part]:
        columns = self._columns(reference)
        width = len(columns)
        kept = gather(reference, slice(None), columns)
        whitenings = class_whitenings(kept, members) if self.bandwidth is None else None
        parts = []
        for number, rows in enumerate(members):
            traces = gather(kept, rows)
            if whitenings is None:
                part = {"mean": traces.mean(axis=0, dtype=np.float64)}
                scale, log_determinant = self.bandwidth, 0.0
            else:
                mean, whitening = whitenings[number]
                part = {"mean": mean, "matrix": whitening.matrix}
                scale, log_determinant = (
                    len(traces) ** (-1 / (width + 4)),
                    whitening.log_determinant,
                )
            part["scale"] = np.array(scale, np.float64)
            log_volume = width * np.log(part["scale"] * np.sqrt(2 * np.pi)) + log_determinant / 2
            points = Points.build(len(traces), width, _in_kernel_widths(part, traces))
            normaliser = np.array(np.log(len(traces)) + log_volume)
            parts.append({**part, **points.arrays(), "columns": columns, "normaliser": normaliser})
        return parts

    def _score_part(self, part: Part, traces: Array, search: Search) -> Array:
        kept = gather(traces, slice(None), part["columns"])
        points = Points.of(part)
        sums = search.log_kernel_sums(points, len(kept), _in_kernel_widths(part, kept))
        return np.asarray(part["normaliser"] - sums)

    def _columns(self, reference: Array) -> Array:
        if self.min_variance is None and self.max_features is None:
            return np.arange(reference.shape[1])
        mean = reference.mean(axis=0, dtype=np.float64)
        squares = [((reference[rows] - mean) ** 2).sum(axis=0) for rows in row_blocks(reference)]
        variances = np.sum(squares, axis=0) / len(reference)
        columns = np.argsort(-variances, kind="stable")[: self.max_features]
        columns = columns[variances[columns] >= (self.min_variance or 0)]
        if not len(columns):
            raise AskanceError(
                f"min_variance is {self.min_variance}, but no column's variance is above "
                f"{variances.max():.3g}; lower it."
            )
        return np.sort(columns)


def _in_kernel_widths(part: Part, traces: Array) -> Coordinates:
    def coordinates(rows: slice) -> Array:
        centred = traces[rows] - part["mean"]
        placed = centred @ part["matrix"] if "matrix" in part else centred
        placed /= part["scale"]
        return np.asarray(placed)

    return coordinates
