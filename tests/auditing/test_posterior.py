"""The default rule: a chance for each label, and one count."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import subjects
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax
from sklearn.metrics import average_precision_score

import askance
from askance.auditing.neighbours import find_neighbours

pytestmark = pytest.mark.usefixtures("plain_pages")


def by_row(audit, values=None):
    return np.asarray(audit.scores if values is None else values)[np.argsort(np.int_(audit.ids))]


def planted(share, signal=2.5, classes=4, count=4000):
    """Return an exactly calibrated expert, the true labels and noisy ones."""
    generator = np.random.default_rng(0)
    truth = generator.integers(classes, size=count)
    logits = signal * (signal * np.eye(classes)[truth] + generator.normal(size=(count, classes)))
    others = (truth + generator.integers(1, classes, count)) % classes
    return softmax(logits, axis=1), truth, np.where(generator.random(count) < share, others, truth)


@pytest.mark.parametrize("share", [0.05, 0.2])
@pytest.mark.parametrize(("signal", "classes"), [(1.5, 2), (1.7, 10), (3.5, 4)])
def test_the_count_is_near_what_was_planted(share, signal, classes):
    probs, truth, labels = planted(share, signal, classes)
    audit = askance.audit(predictions=probs, labels=labels)
    assert audit.summary["advice"]["wrong_labels"] == pytest.approx(
        (labels != truth).sum(), rel=0.3
    )


def test_the_score_is_near_the_true_posterior_though_the_expert_has_learned_the_noise():
    probs, _, labels = planted(0.15)
    own = probs[np.arange(len(labels)), labels]
    exact = 0.05 * (1 - own) / (0.05 * (1 - own) + 0.85 * own)
    audit = askance.audit(predictions=0.8 * probs + 0.05, labels=labels)
    assert np.abs(by_row(audit) - exact).mean() < 0.03


def test_a_confusion_that_goes_one_way_is_learned():
    probs, truth, _ = planted(0, signal=2)
    labels = np.where((truth == 0) & (np.arange(len(truth)) % 3 == 0), 1, truth)
    ours, released = (
        average_precision_score(
            labels != truth, by_row(askance.audit(predictions=probs, labels=labels, rule=rule))
        )
        for rule in ("posterior", "pooled")
    )
    assert ours > released + 0.05


def test_a_rare_class_is_not_flagged_wholesale():
    generator = np.random.default_rng(0)
    positive = expit(generator.normal(-4.6, 1.2, 5000))
    labels = (generator.random(5000) < positive) * 1
    flagged = [
        5000 - askance.audit(predictions=positive, labels=labels, rule=rule).kinds.count("fine")
        for rule in ("posterior", "pooled")
    ]
    assert flagged[0] < 10 and flagged[1] > 80


@pytest.mark.filterwarnings("error")
@given(st.integers(0, 999), st.integers(2, 7), st.integers(1, 40), st.sampled_from([0.01, 1, 100]))
def test_any_expert_gives_chances(seed, width, count, evenness):
    generator = np.random.default_rng(seed)
    probs = generator.dirichlet(np.full(width, evenness), count)
    audit = askance.audit(predictions=probs, labels=generator.integers(width, size=count))
    assert ((audit.scores >= 0) & (audit.scores <= 1)).all()
    assert "fine" not in np.array(audit.kinds)[audit.scores >= 0.5]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda probs: probs[::-1], "near chance"),
        (lambda probs: np.eye(4)[probs.argmax(axis=1)], "always certain"),
        (lambda probs: softmax(np.log(probs) - [99, 0, 0, 0], axis=1), "expect 0 far less often"),
    ],
)
def test_experts_that_cannot_count_give_no_count(change, cause):
    probs, _, labels = planted(0.05)
    summary = askance.audit(predictions=change(probs), labels=labels).summary
    assert summary["advice"] is None and cause in summary["notes"][0]


def test_neighbours_are_the_nearest_of_the_other_folds():
    points, folds = subjects.points(100), np.arange(100) % 5
    gaps = np.linalg.norm(points[:, None] - points, axis=2) + 1e9 * (folds[:, None] == folds)
    rows, distances = find_neighbours(points, folds, 0)
    np.testing.assert_array_equal(rows, gaps.argsort(axis=1)[:, :15])
    np.testing.assert_allclose(distances, np.sort(gaps, axis=1)[:, :15], rtol=1e-4)


def test_junk_fits_no_class_and_is_listed_as_an_outlier():
    generator, labels = np.random.default_rng(0), np.arange(600) % 6
    features = 6 * np.eye(60)[labels] + generator.normal(size=(600, 60))
    features[:12] = 4 * generator.normal(size=(12, 60))
    audit = askance.audit(features, labels=labels, out="run")
    junk = set(map(str, range(12)))
    assert {row["id"] for row in subjects.read_csv(Path("run/outliers.csv"))} == junk
    assert set(audit.ids[:12]) == junk and sum("no class" in r for r in audit.reasons[:12]) >= 9


def test_trees_see_in_a_table_what_a_line_cannot():
    generator = np.random.default_rng(0)
    table = pd.DataFrame(generator.normal(size=(1500, 2)), columns=["x", "y"])
    table["shop"] = generator.choice(["a", "b"], 1500)
    wrong = np.arange(1500) % 20 == 0
    audit = askance.audit(table.assign(label=(table.x > 0.3) ^ (table.shop == "a") ^ wrong))
    assert average_precision_score(wrong, by_row(audit)) > 0.85
