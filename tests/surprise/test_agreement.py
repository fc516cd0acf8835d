"""Each score against worked values and other people's implementations."""

import numpy as np
import pytest
from dnn_tip import surprise as tip
from scipy.spatial.distance import cdist
from scipy.stats import gaussian_kde
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KernelDensity, NearestNeighbors
from sklearn.preprocessing import normalize

from askance import DSA, KNN, LSA, MDSA, MLSA, AskanceError
from askance.surprise.dsa import Distrust

REFERENCE, CLASSES = [[0, 0], [1, 0], [0, 2], [4, 4], [5, 4], [4, 7]], [0, 0, 0, 1, 1, 1]
QUERIES, PREDICTED = [[1, 1], [3, 5]], [0, 1]


def correlated(count, width, seed=0):
    generator = np.random.default_rng(seed)
    traces = generator.normal(size=(count + 60, width)) @ generator.normal(size=(width, width))
    return traces[:count], traces[count:]


def test_worked_values():
    close = np.testing.assert_allclose
    close(LSA().fit(REFERENCE).score(QUERIES), [3.63198155, 4.24527309], atol=1e-6)
    close(LSA().fit(REFERENCE, CLASSES).score(QUERIES, PREDICTED), [2.51927576, 4.64835672], 1e-6)
    close(MDSA().fit(REFERENCE).score(QUERIES) ** 2 * 6 / 5, [0.55718475, 1.14369501])
    close(DSA().fit(REFERENCE, CLASSES).score(QUERIES, PREDICTED), [0.2, 0.31622777])
    close(LSA().fit(REFERENCE).score([[100, 100]]), [1630.326547], atol=1e-3, rtol=0)


@pytest.mark.parametrize(("count", "width"), [(5000, 1), (3000, 24), (2500, 400)])
@pytest.mark.parametrize("offset", [0, 1e6])
def test_lsa_is_scipys_density(count, width, offset):
    reference, queries = correlated(count, width)
    queries[:5], queries[5:10] = reference[:5], queries[5:10] * 50  # copies, and far outliers
    expected = -gaussian_kde(reference.T).logpdf(queries.T)
    scores = LSA().fit(reference + offset).score(queries + offset)
    np.testing.assert_allclose(scores, expected, atol=1e-3, rtol=1e-8)


def test_lsa_leaves_columns_of_any_unit_unregularised():
    reference, queries = (traces * [1e-7, 1, 1e5] for traces in correlated(200, 3))
    expected = -gaussian_kde(reference.T).logpdf(queries.T)
    np.testing.assert_allclose(LSA().fit(reference).score(queries), expected, atol=1e-4)


@pytest.mark.parametrize("bandwidth", [0.02, 0.7, 30])
def test_lsa_with_a_bandwidth_is_scikit_learns_density(bandwidth):
    reference, queries = correlated(400, 6)
    reference[::2] += 3000  # two clusters, far apart in kernel widths
    queries[::2] += 3000
    # One leaf, since the tree's pruning loses digits far from the data.
    density = KernelDensity(bandwidth=bandwidth, leaf_size=400, breadth_first=False).fit(reference)
    scores = LSA(bandwidth=bandwidth).fit(reference).score(queries)
    np.testing.assert_allclose(scores, -density.score_samples(queries), atol=1e-3, rtol=0)


@pytest.mark.filterwarnings("ignore:The version of scipy")
def test_lsa_keeps_the_columns_that_dnn_tip_keeps():
    reference, queries = correlated(300, 10)
    expected = tip.LSA(reference, max_features=4)(queries)
    np.testing.assert_allclose(LSA(max_features=4).fit(reference).score(queries), expected, 1e-5)
    threshold = np.sort(reference.var(axis=0))[-4] - 1e-9
    scores = LSA(min_variance=threshold).fit(reference).score(queries)
    np.testing.assert_allclose(scores, expected, 1e-5)
    with pytest.raises(AskanceError, match="no column's variance is above"):
        LSA(min_variance=1e9).fit(reference)


def test_mdsa_is_the_mahalanobis_distance():
    reference, queries = correlated(5000, 12)
    scores = MDSA().fit(reference).score(queries)
    inverse = np.linalg.inv(np.cov(reference.T))
    expected = cdist(queries, reference.mean(axis=0)[None], "mahalanobis", VI=inverse)[:, 0]
    np.testing.assert_allclose(scores, expected)
    np.testing.assert_allclose(scores**2 * 5000 / 4999, tip.MDSA(reference)(queries))


def test_a_small_class_borrows_the_pooled_covariance():
    reference, _ = correlated(42, 3)
    classes = np.array([0] * 40 + [1] * 2)
    within = np.concatenate([part - part.mean(axis=0) for part in np.split(reference, [40])])
    inverse = np.linalg.inv(within.T @ within / 40)
    expected = cdist([[1, 2, 3]], reference[40:].mean(axis=0)[None], "mahalanobis", VI=inverse)
    np.testing.assert_allclose(MDSA().fit(reference, classes).score([[1, 2, 3]], [1]), expected[0])


@pytest.mark.parametrize("offset", [0, 1e5])
def test_dsa_is_dnn_tips(offset):
    reference, queries = correlated(4500, 8)
    classes, predicted = np.arange(4500) % 4, np.arange(60) % 4
    scores = DSA().fit(reference + offset, classes).score(queries + offset, predicted)
    np.testing.assert_allclose(scores, tip.DSA(reference, classes)(queries, predicted), 1e-8)


def test_dsa_needs_two_classes():
    with pytest.raises(AskanceError, match="at least two"):
        DSA().fit(REFERENCE)


@pytest.mark.parametrize("components", [1, 2, 3])
def test_mlsa_is_scikit_learns_mixture(components):
    reference, queries = correlated(900, 4)
    reference[:400] += 3
    mixture = GaussianMixture(components, random_state=5, reg_covar=0).fit(reference)
    scores = MLSA(components=components, seed=5).fit(reference).score(queries)
    np.testing.assert_allclose(scores, -mixture.score_samples(queries), 1e-6)


def test_mlsa_is_dnn_tips_on_clear_clusters():
    reference, queries = np.split(np.random.default_rng(0).normal(size=(660, 4)), [600])
    reference[:250] += 20
    expected = tip.MLSA(reference)(queries)
    np.testing.assert_allclose(MLSA().fit(reference).score(queries), expected, 1e-4)


@pytest.mark.parametrize("k", [1, 10, 70])
@pytest.mark.parametrize("offset", [0, 1e4])
def test_knn_is_scikit_learns(k, offset):
    reference, queries = (traces + offset for traces in correlated(5000, 16))
    tree = NearestNeighbors(n_neighbors=k, algorithm="kd_tree").fit(normalize(reference))
    expected = tree.kneighbors(normalize(queries))[0].mean(axis=1)
    np.testing.assert_allclose(KNN(k=k).fit(reference).score(queries), expected, 1e-8)


def test_knn_with_few_or_zero_traces():
    scores = KNN().fit([[3, 0], [0, 5]]).score([[7, 0], [0, 0]])
    np.testing.assert_allclose(scores, [np.sqrt(2) / 2, 1])


def test_distrust_is_the_ratio_of_the_two_nearest_distances():
    known, queries = np.split(np.random.default_rng(0).normal(size=(260, 5)), [200])
    classes, own = np.arange(200) % 3, np.arange(60) % 3
    distances, same = np.linalg.norm(queries[:, None] - known, axis=2), own[:, None] == classes
    near, far = (distances.min(axis=1, where=side, initial=np.inf) for side in (same, ~same))
    np.testing.assert_allclose(Distrust().fit(known, classes).score(queries, own), near / far)
