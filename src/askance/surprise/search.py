"""Choosing how the distance kernel runs, and measuring what an approximation costs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from askance.arrays import Array, sample_rows
from askance.surprise import kernel
from askance.surprise.approximate import LEAST_POINTS, LEAST_QUERIES, Approximate
from askance.surprise.kernel import ON_CPU, Coordinates, Passes, Points

_CHECKED = 200


@dataclass
class Search:
    """The kernel, on the CPU or a device, exact or approximate. A small search is always exact."""

    device: str | None = None
    approximate: bool = False

    def __post_init__(self) -> None:
        self._exact, self._index = ON_CPU, Approximate()
        if str(self.device or "cpu").lower() != "cpu":
            from askance.surprise.on_device import OnDevice

            self._exact = OnDevice(str(self.device))

    def log_kernel_sums(self, points: Points, count: int, coordinates: Coordinates) -> Array:
        return kernel.log_kernel_sums(points, count, coordinates, self._passes(points, count))

    def nearest(
        self,
        points: Points,
        count: int,
        coordinates: Coordinates,
        k: int,
        skip: Array | None = None,
    ) -> tuple[Array, Array]:
        return kernel.nearest(points, count, coordinates, k, skip, self._passes(points, count))

    def _passes(self, points: Points, count: int) -> Passes:
        if self.approximate and len(points) >= LEAST_POINTS and count >= LEAST_QUERIES:
            self._index.prepare(points)  # now, while BLAS has every core
            return self._index
        return self._exact


def approximation_error(scores: Array, exact_at: Callable[[Array], Array]) -> dict[str, float]:
    """Compare approximate `scores` with the exact ones, on a random sample of their rows."""
    from scipy.stats import spearmanr

    rows = sample_rows(len(scores), _CHECKED, 0)
    exact = exact_at(rows)
    errors, varies = np.abs(scores[rows] - exact), np.ptp(exact) > 0 and np.ptp(scores[rows]) > 0
    return {
        "sample": len(rows),
        "spearman": float(spearmanr(scores[rows], exact).statistic) if varies else 1.0,
        "mean_error": float(errors.mean()),
        "largest_error": float(errors.max()),
        "spread": float(exact.std()),
    }
