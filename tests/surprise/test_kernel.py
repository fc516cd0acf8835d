import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from askance.surprise import kernel

sizes = st.tuples(st.integers(1, 70), st.integers(1, 120), st.integers(1, 9))
gaps = st.sampled_from([0, 30, 1e4])


@pytest.fixture(autouse=True, scope="module")
def small_tiles():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kernel, "_TILE_POINTS", 16)
        patch.setattr(kernel, "_TILE_QUERIES", 50)
        yield


def clusters(size, gap, seed):
    """Tight clusters far apart, with repeated points: where float32 products cancel."""
    generator, (count, queries, width) = np.random.default_rng(seed), size
    rows = generator.normal(size=(count + queries, width)).round(1)
    rows += gap * generator.choice([-1, 1], size=(len(rows), 1))
    return rows[:count], rows[count:], kernel.Points.build(count, width, rows[:count].__getitem__)


@given(sizes, gaps, st.integers(0, 99))
def test_log_sums_match_the_direct_formula(size, gap, seed):
    reference, queries, points = clusters(size, gap, seed)
    expected = logsumexp(-0.5 * cdist(queries, reference, "sqeuclidean"), axis=1)
    sums = kernel.log_kernel_sums(points, len(queries), queries.__getitem__)
    np.testing.assert_allclose(sums, expected, atol=1e-3, rtol=1e-12)


@given(sizes, gaps, st.integers(0, 99), st.integers(1, 12))
def test_nearest_matches_a_full_sort_outside_the_skipped_rows(size, gap, seed, k):
    reference, queries, points = clusters(size, gap, seed)
    skip = np.sort(np.random.default_rng(seed).integers(len(reference) + 1, size=(len(queries), 2)))
    table = cdist(queries, reference)
    for row, (start, stop) in zip(table, skip, strict=True):
        row[start:stop] = np.inf
    rows, distances = kernel.nearest(points, len(queries), queries.__getitem__, k, skip)
    np.testing.assert_allclose(distances, np.sort(table)[:, :k], atol=1e-8)
    found = np.isfinite(distances)
    np.testing.assert_allclose(np.take_along_axis(table, rows, 1)[found], distances[found], 0, 1e-8)


def test_queries_beyond_float32_stay_finite():
    reference, _, points = clusters((40, 1, 3), 0, 0)
    queries = np.array([[1e60, 0, 0]])
    sums = kernel.log_kernel_sums(points, 1, queries.__getitem__)
    np.testing.assert_allclose(sums, -0.5 * cdist(queries, reference, "sqeuclidean").min())
