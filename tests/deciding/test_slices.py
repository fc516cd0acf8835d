"""The groups on which a model fails."""

from pathlib import Path

import numpy as np
import pytest
import subjects
from days import day, is_weak, is_wrong
from hypothesis import given
from hypothesis import strategies as st

import askance
from askance.facets.facet import Categories, Numbers, Words
from askance.facets.tallies import Tallies
from askance.slices.search import find_slices


def slices(log, **options):
    return askance.rank(predictions=log, **options).summary["slices"]


def test_a_planted_slice_is_named_listed_and_opens_its_examples(page):
    table = day(4000, weak=0.4)
    slices(table, out="run")
    found, marked = subjects.read_csv(Path("run/slices.csv"))[0], is_weak(table)
    assert found["description"] == "hours over 50 and region is north"
    assert float(found["error_rate"]) == pytest.approx(is_wrong(table)[marked].mean())
    members = subjects.read_csv(Path("run/slice_members.csv"))
    assert [int(row["id"]) for row in members if row["slice"] == "1"] == np.flatnonzero(
        marked
    ).tolist()
    page.goto(Path("run/report.html").absolute().as_uri())
    page.click("details.group summary")
    assert "north" in page.inner_text("details.group article")


@given(st.lists(st.sampled_from([None, 0.0, 1.0, 1.5, -3e9, 1e-9]), min_size=1, max_size=60))
def test_sums_are_those_of_each_conditions_rows(cells):
    facets = [
        Numbers("n", np.array(cells, float)),
        Categories("c", [(cell and str(cell)) or None for cell in cells]),
        Words("w", [f"x{cell}y and" for cell in cells]),
    ]
    tallies, values = Tallies(facets, 1), np.arange(len(cells), dtype=float)[:, None]
    pairs = zip(tallies.owners, tallies.conditions, strict=True)
    direct = [values[facets[owner].holds(condition)].sum() for owner, condition in pairs]
    assert tallies.sums(values)[:, 0].tolist() == direct


def test_errors_at_random_seldom_make_a_slice():
    generator = np.random.default_rng(0)
    facets = [Numbers(str(n), generator.normal(size=800)) for n in range(8)]
    runs = ((generator.random(800) < 0.15).astype(float) for _ in range(60))
    assert sum(bool(find_slices(facets, errors, np.ones(800))) for errors in runs) <= 4


def test_twin_columns_make_one_slice():
    table = day(3000).eval("minutes = 60 * hours")
    table.loc[table.hours > 60, "label"] = "yes"
    found = [each["description"] for each in slices(table)["found"]]
    assert len(found) == 1 and ("hours over 60" in found[0] or "minutes over 3600" in found[0])


def test_a_column_that_restates_the_verdict_is_no_slice():
    table = day(4000, weak=0.4)
    found = slices(table.assign(is_correct=~is_wrong(table), true_label=table.label))["found"]
    assert found[0]["description"] == "hours over 50 and region is north"


def test_words_keep_their_vowel_signs():
    assert Words("w", ["भुगतान। It's 北京"]).sets == [["भुगतान", "it's", "北", "京"]]


def test_a_word_and_a_column_that_is_no_input_make_slices():
    rows = [
        {"text": subjects.sentence(6, n) + " refund" * (n % 10 == 0), "source": "ab"[n % 7 == 0]}
        | {"prediction": "x", "confidence": 0.8, "label": "xy"[n % 10 == 0 or n % 7 == 0]}
        for n in range(1000)
    ]
    found = [each["description"] for each in slices(rows)["found"]]
    assert sorted(found) == ["source is b", "the text has “refund”"]


def test_a_cluster_of_traces_is_named_by_its_examples():
    generator = np.random.default_rng(0)
    clusters = np.arange(200) % 5
    features = 9 * np.eye(5)[clusters] + generator.normal(size=(200, 5))
    log = {
        "prediction": ["x"] * 200,
        "confidence": [0.8] * 200,
        "label": ["xy"[int(c == 0)] for c in clusters],
    }
    [found] = slices(log, features=features)["found"]
    assert found["description"].startswith("the input is like id ") and found["count"] == 40


def test_without_labels_risk_is_used_and_that_is_said(run, plain_pages):
    table = day(2000, labelled=False)
    table.loc[table.region == "east", "confidence"] = 0.55
    table.to_csv("log.csv", index=False)
    said = " ".join(run("rank", "--predictions", "log.csv")[1].split())
    assert "which no labels confirm, the model is weakest where region is east" in said


def test_a_report_says_which_slices_a_new_model_fixed_and_broke():
    before = day(3000, weak=0.5)
    mended = before.prediction.mask(is_weak(before), before.label)
    after = before.assign(prediction=mended.mask(before.age < 26, "maybe"))
    for name, table in (("before", before), ("after", after[::-1])):
        askance.rank(predictions=table.assign(id="r" + table.index.astype(str)), out=name)
    changes = askance.report(["before", "after"], out="both").summary["slices"]
    by_change = {each["change"]: each["description"] for each in changes}
    assert by_change["fixed"] == "hours over 50 and region is north" and "broke" in by_change
    assert by_change["fixed"] in Path("both/report.html").read_text()
