import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import log_loss
from sklearn.preprocessing import normalize

from askance.auditing import descent
from askance.auditing.descent import descend
from askance.auditing.heads import dense_features, out_of_fold


def bags(count, classes, seed=0):
    """Rows of words. Each class leans to eight of them, and a tenth of the labels is random."""
    generator = np.random.default_rng(seed)
    truth, width = generator.integers(classes, size=count), 8 * classes + 100
    rates = np.where(np.arange(width) // 8 == truth[:, None], 0.4, 8 / width)
    words = normalize(generator.poisson(rates).astype(np.float32))
    given = np.where(generator.random(count) < 0.1, generator.permutation(truth), truth)
    return csr_array(words), given, truth, np.arange(count) % 5


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("classes", [2, 12, 40])
def test_it_predicts_as_well_as_a_tuned_logistic_regression(classes):
    words, given, truth, folds = bags(1000, classes)
    chances = descend(words, given, folds, classes)
    np.testing.assert_allclose(chances.sum(axis=1), 1, 1e-5)
    held_out = folds == 0
    peer = LogisticRegressionCV(Cs=[1, 4, 16], cv=2, scoring="neg_log_loss", tol=1e-3)
    theirs = peer.fit(words[~held_out], given[~held_out]).predict_proba(words[held_out])
    ours, theirs = (
        log_loss(truth[held_out], each, labels=range(classes))
        for each in (chances[held_out], theirs)
    )
    assert ours < 1.05 * theirs


@pytest.mark.parametrize("classes", [3, 25])
def test_a_folds_own_labels_never_move_its_logits(classes, monkeypatch):
    words, given, _, folds = bags(300, classes)
    steps = iter([3, 2, 1, 5, 5] * 2)  # the same choice of step, which every fold's labels inform
    monkeypatch.setattr(descent, "_calibrated_loss", lambda *_: (next(steps), 1.0))
    before = descend(words, given, folds, classes)
    after = descend(words, np.where(folds == 2, (given + 1) % classes, given), folds, classes)
    np.testing.assert_allclose(after[folds == 2], before[folds == 2], 1e-5)
    assert np.abs(after - before)[folds != 2].max() > 0.05


def test_two_folds_can_find_the_steps_for_all(monkeypatch):
    words, given, truth, folds = bags(1500, 6)
    together = descend(words, given, folds, 6)
    monkeypatch.setattr(descent, "_NUMBERS_IN_STEP", 0)
    apart = descend(words, given, folds, 6)
    assert np.mean(apart.argmax(axis=1) == together.argmax(axis=1)) > 0.95
    assert log_loss(truth, apart) == pytest.approx(log_loss(truth, together), rel=0.2)


def test_features_that_tell_nothing_give_no_confidence():
    words, given, _, folds = bags(1000, 4)
    shuffled = descend(words, np.random.default_rng(1).permutation(given), folds, 4)
    assert shuffled.max() < 0.6
    blank = descend(csr_array((1000, 9), dtype=np.float32), given, folds, 4)
    np.testing.assert_allclose(blank, 0.25, atol=0.05)


@pytest.mark.parametrize("seed", range(20))
def test_tiny_sets_with_absent_classes_give_probabilities(seed):
    generator = np.random.default_rng(seed)
    count, classes = generator.integers(5, 12), generator.integers(2, 30)
    words = csr_array(generator.integers(0, 2, (count, generator.integers(1, 4))).astype("f4"))
    given = np.append(generator.integers(min(classes, 1 + seed), size=count - 1), 1)
    chances = descend(words, given, np.arange(count) % 5, classes)
    np.testing.assert_allclose(chances.sum(axis=1), 1, 1e-5)


def test_many_classes_are_learned_behind_correlated_dense_columns():
    generator, truth = np.random.default_rng(0), np.arange(640) // 20
    values = generator.normal(size=(32, 20))[truth] + 0.5 * generator.normal(size=(640, 20))
    values += 10 * generator.normal(size=(640, 3)) @ generator.normal(size=(3, 20))
    chances = out_of_fold(dense_features(values), truth, np.arange(640) % 5, 32)
    assert np.mean(chances.argmax(axis=1) == truth) > 0.95
