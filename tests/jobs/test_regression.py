"""Regression, from a ranking to a corrected data set."""

import numpy as np
import pandas as pd
import pytest
import subjects
from playwright.sync_api import expect
from reviewing import export, opened, press
from tabular import notes
from torch import nn

import askance
from askance import AskanceError

RANDOM = np.random.default_rng(0)
TRUTH, HARDNESS = RANDOM.normal(50, 10, 400), RANDOM.choice([0.3, 3], 400)
OWN, OTHER = (TRUTH + HARDNESS * RANDOM.normal(size=400) for _ in range(2))
SMALL = pd.DataFrame({"prediction": [10.5, 20.0, 33.0, 0.3], "label": [10, 25, 30, 0.2]})


@pytest.mark.parametrize(
    ("tolerance", "wrong"), [(0.1, "012"), (0.5, "12"), ("3", "1"), ("10%", "13"), (0, "0123")]
)
def test_what_is_wrong_by_hand(tolerance, wrong):
    ranking = askance.rank(predictions=SMALL, tolerance=tolerance)
    assert {n for n, is_it in zip(ranking.ids, ranking.wrong, strict=True) if is_it} == set(wrong)
    assert ranking.summary["evaluation"]["mean_absolute_error"] == pytest.approx(8.6 / 4)


def test_a_run_says_its_tolerance_and_that_its_order_is_weak():
    said = notes(askance.rank(predictions=OWN, labels=TRUTH))
    assert f"off by more than {OWN.std() / 2:.4g}" in said
    assert "weak guess" in said


def test_an_expert_finds_the_errors_and_a_useless_one_does_no_harm():
    def auroc(*predictions):
        ranking = askance.rank(predictions=list(predictions), labels=TRUTH, tolerance=1.5)
        return ranking.summary["evaluation"]["signals"]["risk"]["auroc"]

    assert auroc(OWN, OTHER) > 0.8
    assert auroc(OWN, OTHER, RANDOM.normal(50, 30, 400)) > auroc(OWN, OTHER) - 0.02


def test_several_outputs_each_have_a_tolerance():
    values, right = np.array([[1.0, 100], [2, 200], [3, 300]]), [[1.1, 109], [2.6, 200], [3, 311]]
    ranking = askance.rank(values, model=nn.Identity(), labels=right, tolerance="0.5,10")
    assert dict(zip(ranking.ids, ranking.wrong, strict=True)) == {"0": False, "1": True, "2": True}
    with pytest.raises(AskanceError, match="predicts 1 numbers"):
        askance.rank(values, model=nn.Identity(), task="regress", predictions=[0.5, 1.5, 2.5])


def test_a_logged_probability_is_not_taken_for_a_value():
    ranking = askance.rank(predictions={"prediction": [0.1, 0.45, 0.8]}, labels=[0, 1, 1])
    assert (ranking.ids[0], ranking.predictions[0], ranking.wrong[0]) == ("1", "0", True)


def test_labels_teach_a_risk_and_estimate_the_share_within_the_tolerance(tmp_path, plain_pages):
    options = {"predictions": [OWN, OTHER], "tolerance": 1.5, "out": tmp_path}
    selected = askance.rank(select=120, for_="accuracy", **options).selected
    selected["label"] = [f"{TRUTH[int(row)]:.4f}".replace(".", ",") for row in selected["id"]]
    labelled = askance.rank(labelled=selected, **options).summary["labelled"]
    low, high = labelled["estimate"]["interval"]
    assert low < np.mean(np.abs(OWN - TRUTH) <= 1.5) < high
    assert labelled["learning"]["cross_validated"]["learned"]["auroc"] > 0.75
    assert (
        askance.rank(labelled=tmp_path / "labelled.csv", **options).summary["labelled"] == labelled
    )


def test_review_takes_only_numbers_and_corrects_whole_ones(page, tmp_path):
    (tmp_path / "in").mkdir()
    SMALL[:3].astype({"label": int}).assign(text=list("abc")).to_parquet(
        log := tmp_path / "in/t.parquet"
    )
    ranking = askance.rank(predictions=log, tolerance=1, out=tmp_path / "run")
    press(opened(page, ranking), "c")
    page.keyboard.type("many")
    press(page, "Enter")
    expect(page.locator("#progress")).to_contain_text("0 decided")
    page.fill("#label", "32.5")
    press(page, "Enter")
    fixed = askance.apply(log, decisions=export(page, tmp_path), out=tmp_path / "fixed")
    assert pd.read_parquet(fixed.data)["label"].tolist() == [10, 25, 32.5]


def test_a_corrected_number_keeps_the_files_decimal_comma(tmp_path):
    (tmp_path / "in").mkdir()
    (data := tmp_path / "in/t.csv").write_text("text;label\na;1,5\nb;2,25\n")
    fixed = askance.apply(data, decisions={"0": 1.5, "1": 7.75}, out=tmp_path / "fixed")
    assert fixed.data.read_text() == "text;label\na;1,5\nb;7,75\n"
    assert fixed.summary["confirmed"] == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tolerance": -1}, "give one positive"),
        ({"tolerance": "wide"}, "give one positive"),
        ({"labelled": {"0": "cheap"}}, "give a number"),
        ({"tolerance": 1, "task": "classify"}, "is for predicted numbers"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(AskanceError, match=message):
        askance.rank(subjects.points(4), predictions=SMALL, **options)


def test_the_labels_of_the_nearest_training_inputs_show_where_errors_are_large():
    def sample(count):
        frame = pd.DataFrame(
            {"x": RANDOM.normal(size=count), "site": RANDOM.choice(["calm", "wild"], count)}
        )
        return frame.assign(
            label=frame["x"] + np.where(frame["site"] == "wild", 3, 0.1) * RANDOM.normal(size=count)
        )

    inputs, model = sample(200), askance.Model(lambda rows: rows["x"], task="regress")
    ranking = askance.rank(inputs, model=model, reference=sample(500), tolerance=1)
    assert set(inputs["site"][list(map(int, ranking.ids[:80]))]) == {"wild"}


def test_gaps_and_large_numbers():
    frame = pd.DataFrame(
        {"prediction": [1.7e9 + 0.5, "NA", 1.7e9, 1.7e9], "label": [1.7e9 + 100, 1, -999, 1.7e9]}
    )
    ranking = askance.rank(predictions=frame, tolerance=10)
    assert dict(zip(ranking.ids, ranking.wrong, strict=True)) == {"0": True, "2": None, "3": False}


def test_runs_with_two_tolerances_are_not_compared(tmp_path, plain_pages):
    runs = [askance.rank(predictions=SMALL, tolerance=n, out=tmp_path / str(n)) for n in (1, 4)]
    summary = askance.report(runs).summary
    assert not summary["comparisons"] and "same --tolerance" in summary["uncompared"][0]["why"]


def test_fractions_that_the_data_has_already_are_corrected_as_classes():
    data = pd.DataFrame({"text": ["a", "b"], "label": ["1.1", "1.10"]})
    assert askance.apply(data, decisions={"0": "1.10"}).data["label"].tolist() == ["1.10", "1.10"]
