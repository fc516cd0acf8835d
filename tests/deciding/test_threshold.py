"""What may go through unchecked, and the accuracy to expect."""

from pathlib import Path

import numpy as np
import pytest
import subjects
from days import day, is_wrong
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

import askance
from askance import AskanceError
from askance.labelling import threshold
from askance.labelling.calibration import Calibration, thresholded_accuracy
from askance.labelling.sample import Sample

pytestmark = pytest.mark.usefixtures("plain_pages")


def plain(wrong):
    return Sample(np.arange(len(wrong), dtype=float), np.array(wrong, bool), np.ones(len(wrong)))


def accepted(sample, limit):
    return threshold.accept(threshold.cuts_of(sample), sample.risk, limit)


def test_five_percent_needs_45_labels_without_an_error():
    assert [accepted(plain([0] * count), 0.05).sum() for count in (44, 45)] == [0, 45]


@given(st.lists(st.booleans(), min_size=2).filter(lambda wrong: not all(wrong)), st.floats(1, 50))
def test_equal_weights_give_the_exact_binomial_bound(wrong, weight):
    cuts = threshold.cuts_of(plain(wrong)._replace(weights=np.full(len(wrong), weight)))
    exact = binomtest(sum(wrong), len(wrong), alternative="less").proportion_ci(0.9).high
    assert cuts.bounds(np.array([-1]))[0] == pytest.approx(exact)


def test_one_early_error_does_not_end_the_search():
    assert accepted(plain([1, 1] + [0] * 598), 0.05).all()


def test_a_sample_that_is_thin_where_errors_hide_keeps_the_promise():
    generator, risk = np.random.default_rng(0), np.linspace(0, 1, 20_000)
    wrong = generator.random(len(risk)) < np.where(risk < 0.5, 0.08, 0.005)
    chance, broken = np.where(risk < 0.5, 0.004, 0.056), {"weighted": 0, "binomial": 0}
    for _ in range(200):
        rows = generator.random(len(risk)) < chance
        for kind, weights in zip(broken, (1 / chance[rows], np.ones(rows.sum())), strict=True):
            cuts = threshold.cuts_of(Sample(risk[rows], wrong[rows], weights))
            marked = threshold.accept(cuts, risk, 0.04)
            broken[kind] += wrong[marked].sum() > 0.04 * marked.sum()
    assert broken["weighted"] <= 20 < 100 < broken["binomial"]


def test_atc_and_the_calibration_by_hand():
    sample = plain([0, 0, 0, 1])
    assert thresholded_accuracy(sample, np.array([0.5, 1.5, 2.5, 9, 9])) == pytest.approx(0.4)
    chances = Calibration.of(many := plain([0] * 70 + [0, 1] * 15)).chances(many.risk)
    assert chances.mean() == pytest.approx(0.15, abs=0.002) and (np.diff(chances) > 0).all()


def test_a_labelled_run_carries_its_threshold_to_a_new_day():
    usual = askance.rank(predictions=day(3000), accept_error=0.03, out="usual")
    new = day(3000, seed=1)
    ranking = askance.rank(predictions=new.drop(columns="label"), against=usual, out="new")
    marked = np.array(ranking.ids, int)[ranking.accepted]
    assert len(marked) > 1500 and is_wrong(new)[marked].mean() <= 0.03
    assert ranking.accepted == sorted(ranking.accepted)
    assert [int(r["accepted"]) for r in subjects.read_csv(Path("new/ranking.csv"))] == (
        ranking.to_dict()["accepted"]
    )
    assert ranking.summary["expected_accuracy"] == pytest.approx(1 - is_wrong(new).mean(), abs=0.02)


@pytest.mark.parametrize(("purpose", "is_enough"), [("accuracy", True), ("errors", False)])
def test_only_a_random_sample_is_evidence(purpose, is_enough):
    table = day(3000)
    log = table.drop(columns="label")
    selected = askance.rank(predictions=log, select=600, for_=purpose).selected
    selected["label"] = [table.label[int(name)] for name in selected["id"]]
    ranking = askance.rank(predictions=log, labelled=selected, accept_error=0.05)
    assert (sum(ranking.accepted) > 1000) == any(ranking.accepted) == is_enough
    assert ranking.summary["acceptance"]["by"] != "learned"


def test_too_few_labels_accept_none_and_say_how_many_more(run):
    day(30).to_csv("log.csv", index=False)
    _, said, _ = run("rank", "--predictions", "log.csv", "--accept-error", "0.02")
    assert "Accepted none" in said and "It takes about" in " ".join(said.split())


@pytest.mark.parametrize("limit", [0, 2, -0.1, "2%", float("nan")])
def test_a_limit_that_is_no_share_is_refused(limit):
    with pytest.raises(AskanceError, match="such as 0.02"):  # noqa: RUF043
        askance.rank(predictions=day(30), accept_error=limit)
