"""Mahalanobis-distance surprise adequacy."""

from collections.abc import Sequence

import numpy as np

from askance.arrays import Array, squared_norms
from askance.surprise.scorer import Part, PartScorer
from askance.surprise.search import Search
from askance.surprise.whitening import class_whitenings
from askance.threads import even_blocks, in_parallel


class MDSA(PartScorer):
    """√((x−μ)ᵀ C⁻¹ (x−μ)), with μ the reference's mean and C its sample covariance (÷ n−1)."""

    _catalogue_name = "mdsa"

    def _fit(self, reference: Array, members: Sequence[Array | slice]) -> list[Part]:
        return [
            {"mean": mean, "matrix": whitening.matrix}
            for mean, whitening in class_whitenings(reference, members)
        ]

    def _score_part(self, part: Part, traces: Array, search: Search) -> Array:
        return np.asarray(np.sqrt(squared_mahalanobis(traces, part["mean"], part["matrix"])))


def squared_mahalanobis(traces: Array, mean: Array, matrix: Array) -> Array:
    parts = even_blocks(len(traces), 512, 1024)
    return np.concatenate(in_parallel(lambda r: squared_norms((traces[r] - mean) @ matrix), parts))
