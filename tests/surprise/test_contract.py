"""What every scorer promises, whole and per class."""

import numpy as np
import pytest
import torch

import askance
from askance import DSA, KNN, LSA, MDSA, MLSA, AskanceError

CASES = [(kind, False) for kind in (LSA, MDSA, MLSA, KNN)]
CASES += [(kind, True) for kind in (LSA, MDSA, MLSA, KNN, DSA)]


class Case:
    def __init__(self, kind, per_class):
        generator = np.random.default_rng(0)
        self.kind, self.per_class = kind, per_class
        self.classes, self.predicted = np.tile([3, 7, 40], 80), np.tile([40, 3, 7], 10)
        self.reference = generator.normal(size=(240, 5)) + np.sqrt(self.classes[:, None])
        self.queries = generator.normal(size=(30, 5)) + np.sqrt(self.predicted[:, None])

    def fit(self, reference=None, classes=None):
        reference = self.reference if reference is None else reference
        classes = self.classes[: len(reference)] if classes is None else classes
        return self.kind().fit(reference, classes if self.per_class else None)

    def score(self, reference=None, queries=None):
        return self.fit(reference).score(
            self.queries if queries is None else queries, self.predicted
        )


@pytest.fixture(params=CASES, ids=lambda c: c[0].__name__ + "-per-class" * c[1])
def case(request):
    return Case(*request.param)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.int64])
def test_gives_one_finite_float64_per_row(case, dtype):
    scores = case.score((case.reference * 10).astype(dtype), (case.queries * 10).astype(dtype))
    assert scores.dtype == np.float64
    assert scores.shape == (30,)
    assert np.isfinite(scores).all()


def test_takes_tensors_and_lists(case):
    tensor = torch.tensor(case.reference, requires_grad=True)
    np.testing.assert_array_equal(case.score(tensor, case.queries.tolist()), case.score())


def test_a_stranger_scores_highest(case):
    case.queries[11] = [30, -30, 30, -30, 0]
    assert case.score().argmax() == 11


def test_a_score_does_not_depend_on_the_other_queries(case):
    scorer, rows = case.fit(), [17, 2, 9]
    alone = scorer.score(case.queries[rows], case.predicted[rows])
    np.testing.assert_allclose(alone, case.score()[rows], atol=1e-4)
    assert scorer.score(np.empty((0, 5)), []).shape == (0,)


def test_refitting_forgets_the_first_fit(case):
    scorer = case.fit(case.reference[:, :3] * 9)
    scorer.fit(case.reference, case.classes if case.per_class else None)
    np.testing.assert_array_equal(scorer.score(case.queries, case.predicted), case.score())


def test_neither_changes_nor_keeps_the_callers_arrays(case):
    reference, queries = case.reference.copy(), case.queries.copy()
    scorer = case.fit(reference)
    np.testing.assert_array_equal(reference, case.reference)
    reference[:] = 0
    np.testing.assert_array_equal(scorer.score(queries, case.predicted), case.score())
    np.testing.assert_array_equal(queries, case.queries)


@pytest.mark.parametrize("factor", [1e-25, 1e-3, 1e25])
@pytest.mark.parametrize("singular", [False, True])
def test_rescaling_changes_no_ranking(case, factor, singular):
    if singular:
        case.reference[:, 0] = case.queries[:, 0] = 0.1
    rescaled = case.score(case.reference * factor, case.queries * factor)
    np.testing.assert_array_equal(np.argsort(rescaled), np.argsort(case.score()))


def test_saves_and_loads_without_pickle(case, tmp_path):
    case.fit().save(tmp_path / "scorer")
    loaded = askance.load_scorer(tmp_path / "scorer")
    assert repr(loaded) == repr(case.kind())
    np.testing.assert_array_equal(loaded.score(case.queries, case.predicted), case.score())


def test_classes_may_be_names_or_floats(case):
    by_name = case.fit(classes=[f"class {number}" for number in case.classes])
    named = by_name.score(case.queries, [f"class {number}" for number in case.predicted])
    np.testing.assert_allclose(named, case.score())
    np.testing.assert_allclose(case.fit().score(case.queries, case.predicted * 1.0), case.score())


def test_a_column_constant_in_one_class_stays_finite(case):
    case.reference[case.classes == 7, 2] = 1.5
    assert np.isfinite(case.score()).all()


def test_a_dead_column_that_fires_is_surprising(case):
    case.reference[:, 4] = case.queries[:, 4] = 0
    case.queries[5, 4] = 20
    assert case.score().argmax() == 5


def test_fewer_rows_than_columns(case):
    generator = np.random.default_rng(1)
    reference, queries = generator.normal(size=(12, 50)) + 3, generator.normal(size=(30, 50)) + 3
    queries[8] -= 9
    scores = case.score(reference, queries)
    assert np.isfinite(scores).all()
    assert scores.argmax() == 8


@pytest.mark.parametrize("count", [1, 2])
def test_a_tiny_class_scores_its_own_members_low(case, count):
    case.classes[:count], case.reference[:count] = 99, case.reference[:count] * [1, -1, 1, -1, 1]
    scores = case.fit().score([case.reference[0], case.reference[0] + [0, 30, -30, 0, 0]], [99, 99])
    assert np.isfinite(scores).all()
    assert scores[0] < scores[1]


def test_identical_reference_traces(case):
    assert np.isfinite(case.score(np.ones((60, 5)))).all()


def test_nan_is_an_error_naming_the_row(case):
    case.queries[13, 1] = np.nan
    with pytest.raises(AskanceError, match="traces holds NaN or infinity in row 13"):
        case.score()
    case.reference[200, 0] = np.inf
    with pytest.raises(AskanceError, match="reference holds NaN or infinity in row 200"):
        case.fit()


def test_the_wrong_width_is_an_error_naming_both(case):
    with pytest.raises(AskanceError, match=r"has 4 columns.*fitted on 5"):
        case.score(queries=case.queries[:, :4])


def test_scoring_before_fitting_is_an_error(case):
    with pytest.raises(AskanceError, match="not fitted"):
        case.kind().score(case.queries)


@pytest.mark.parametrize("kind", [LSA, MDSA, MLSA, KNN, DSA])
def test_class_errors_name_the_remedy(kind):
    case = Case(kind, per_class=True)
    with pytest.raises(AskanceError, match="Class 5 has 0 reference traces; add some"):
        case.fit().score(case.queries[:1], [5])
    with pytest.raises(AskanceError, match="pass each trace's class"):
        case.fit().score(case.queries)
    with pytest.raises(AskanceError, match=r"shape \(2,\), but there are 30"):
        case.fit().score(case.queries, [3, 7])


@pytest.mark.parametrize("kind", [LSA, MDSA, MLSA])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_query_slightly_off_the_reference_plane_ranks_first(kind, dtype):
    a, b = np.random.default_rng(0).normal(size=(2, 330))
    traces = np.column_stack([a, 2.5 * a, b]).astype(dtype)
    traces[-1] = [0, 0.05, 0]
    scores = kind().fit(traces[:300]).score(traces[300:])
    assert np.isfinite(scores).all()
    assert scores.argmax() == 29
    np.testing.assert_array_equal(kind().fit(traces[:300]).score(traces[300:]), scores)
