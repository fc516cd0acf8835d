"""Covariances that can be inverted, whatever the traces."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from askance.arrays import Array, blocks
from askance.errors import AskanceError
from askance.scratch import gather
from askance.threads import even_blocks, in_parallel

# The least variance of any direction, as a share of a column's. Float32 noise in a direction
# that a layer norm has flattened is about 1e-14, and real directions lie far above.
_LEAST_VARIANCE = 1e-8
# A covariance of this width takes 2 GB, and its eigenvectors minutes.
MAX_COLUMNS = 16_384
_BLOCK_ROWS = 2048


@dataclass(frozen=True)
class Whitening:
    """A map under which `(x − mean) @ matrix` has unit covariance."""

    matrix: Array
    log_determinant: float  # of the covariance


def mean_and_scatter(traces: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """Return the mean, and Σ w·(x−mean)(x−mean)ᵀ, in which a constant column is exactly zero."""
    count, width = traces.shape
    if width > MAX_COLUMNS:
        raise AskanceError(
            f"Traces of {width:,} columns are over the limit of {MAX_COLUMNS:,} for a score that "
            "needs their covariance; pool them, or use KNN or DSA."
        )
    anchor = traces[0 if weights is None else weights.argmax()].astype(np.float64)
    shares = even_blocks(count, _BLOCK_ROWS, count)

    def offset(rows: slice) -> Array:
        total = np.zeros(width)
        for part in blocks(rows.stop - rows.start, 256):
            moved = traces[rows][part] - anchor
            total += moved.sum(axis=0) if weights is None else weights[rows][part] @ moved
        return total

    def scatter(rows: slice) -> Array:
        total = np.zeros((width, width))
        for part in blocks(rows.stop - rows.start, _BLOCK_ROWS):
            centred = traces[rows][part] - mean
            if weights is not None:
                centred *= np.sqrt(weights[rows][part, None])
            total += centred.T @ centred
        return total

    weight = count if weights is None else weights.sum()
    mean = anchor + np.sum(in_parallel(offset, shares), axis=0) / weight
    return mean, np.sum(in_parallel(scatter, shares), axis=0)


def whiten(covariance: Array, freedom: float) -> Whitening:
    """Invert a covariance that rests on `freedom` independent deviations.

    All of it works on correlations, so no column's unit matters. A well-conditioned covariance
    comes through unchanged.
    """
    deviations = np.sqrt(np.diag(covariance))
    live = deviations > 0
    deviations[~live] = np.sqrt(np.mean(deviations[live] ** 2)) if live.any() else 1.0
    correlation = covariance / deviations / deviations[:, None]
    if freedom < live.sum():
        # Too few rows to span the columns. Unseen directions are not impossible ones, so shrink
        # towards independence by the OAS rule (Chen, Wiesel, Eldar and Hero, 2010).
        mean_square = np.sum(correlation**2) / live.sum() ** 2
        excess = (freedom + 1) * (mean_square - 1 / live.sum())
        share = (mean_square + 1) / max(excess, mean_square + 1)
        correlation = (1 - share) * correlation + share * np.diag(live)
    variances, directions = np.linalg.eigh(correlation)
    variances = np.maximum(variances, _LEAST_VARIANCE)
    return Whitening(
        directions / np.sqrt(variances) / deviations[:, None],
        float(np.log(variances).sum() + 2 * np.log(deviations).sum()),
    )


def class_whitenings(
    reference: Array, members: Sequence[Array | slice], ddof: int = 1
) -> list[tuple[Array, Whitening]]:
    """Return each class's mean and whitening.

    A class with no more traces than columns, or with no spread at all, keeps its own mean but
    takes the covariance pooled within all classes. Such classes share one `Whitening`.
    """
    pooled_scatter: Array | float = 0.0
    fitted = []
    for rows in members:
        traces = gather(reference, rows)
        mean, scatter = mean_and_scatter(traces)
        pooled_scatter = pooled_scatter + scatter
        stands_alone = len(traces) > reference.shape[1] and scatter.any()
        own = whiten(scatter / (len(traces) - ddof), len(traces) - 1) if stands_alone else None
        fitted.append((mean, own))

    @cache
    def pooled() -> Whitening:
        scatter, means = np.asarray(pooled_scatter), len(members)
        if not scatter.any():  # one distinct trace a class
            scatter, means = mean_and_scatter(reference)[1], 1
        return whiten(scatter / (len(reference) - ddof * means), len(reference) - means)

    return [(mean, own or pooled()) for mean, own in fitted]
