"""Holding a day against ordinary inputs."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import subjects
from days import day
from generators import logged

import askance
from askance import AskanceError
from askance.facets.facet import Categories, Numbers
from askance.jobs.rank.against import Earlier
from askance.ranking.shifts import find_shifts
from askance.ranking.sides import Side

pytestmark = pytest.mark.usefixtures("plain_pages")
TESTS = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    return askance.rank(predictions=day(1500), out=tmp_path_factory.mktemp("usual") / "run")


def drift(log, usual, **options):
    return askance.rank(predictions=log, against=usual, **options).summary["drift"]


def test_ordinary_days_seldom_raise_an_alarm(usual):
    days = (day(300, seed, labelled=False) for seed in range(1, 21))
    assert sum(drift(each, usual)["detected"] for each in days) <= 2


@pytest.mark.parametrize(
    ("change", "what"),
    [
        (lambda t: t.assign(hours=60 * t.hours), "hours over"),
        (lambda t: t.assign(region=t.region.replace("east", "EAST")), "region is"),
        (lambda t: t.assign(age=t.age.mask(t.index < 100)), "age is blank"),
        (lambda t: t.drop(columns="age"), "age is missing"),
        (lambda t: t.assign(age=t.age.astype(str) + " y"), "age is not all numbers"),
        (lambda t: t.rename(columns={"age": "Age"}).eval("Age = 12 * Age"), "age over"),
        (lambda t: t.assign(confidence=t.confidence**3), "confidence at most"),
        (
            lambda t: pd.concat([t, t[t.prediction == "yes"]], ignore_index=True),
            "prediction is yes",
        ),
        (lambda t: t.assign(years=t.years.to_numpy()[::-1]), "seldom go together"),
    ],
)
def test_what_moved_is_named(usual, change, what):
    found = drift(change(day(500, seed=1, labelled=False)), usual)
    assert found["detected"] and what in found["moved"][0]["what"]


@pytest.mark.parametrize(
    "spell",
    [
        lambda n, row: 1_700_000_000.5 + 86_400 * n + row % 7,
        lambda n, row: 20240301 + n,
        lambda n, row: f"Mar {n + 1}, 2024",
        lambda n, row: 1000 * n + row * 7 % 300,
        lambda n, row: f"req-2024030{n}-{row}",
    ],
)
def test_times_and_counters_are_no_drift(spell):
    first, second = (day(300, n).assign(x=[spell(n, row) for row in range(300)]) for n in (0, 1))
    askance.rank(predictions=first.assign(Correct=1), out="usual")
    assert drift(second, "usual")["moved"] == []


def test_retries_and_rounding_are_no_drift():
    def repeated(seed):
        table = day(700, seed)
        times = np.minimum(np.random.default_rng(seed).zipf(2, 700), 30)
        return table.loc[table.index.repeat(times)].reset_index(drop=True)

    askance.rank(predictions=repeated(0), out="usual")
    assert drift(repeated(1).round(2), "usual")["moved"] == []


def test_a_days_own_labels_can_refute_the_earlier_ones(usual):
    worse = day(1000, seed=1).assign(label="no")
    ranking = askance.rank(predictions=worse, against=usual, accept_error=0.05)
    assert ranking.summary["expected_accuracy"] < 0.8 and not any(ranking.accepted)


def test_the_rule_for_wrong_carries_over():
    askance.rank(predictions=logged(100), wrong_below_f1=0.5, out="usual")
    summary = askance.rank(predictions=logged(100, 1), against="usual").summary
    assert summary["evaluation"]["wrong_below_f1"] == 0.5
    with pytest.raises(AskanceError, match="the same --wrong-below-f1"):
        askance.rank(predictions=logged(100, 1), against="usual", wrong_below_f1=0.9)


def test_a_trifle_is_no_drift_however_sure():
    def side(share):
        values = np.where(np.arange(200_000) < share * 200_000, "a", "b").tolist()
        return Side(len(values), {"predictions": [Categories("it", values)]})

    assert [bool(find_shifts(side(0.5), side(share), 0).moved) for share in (0.53, 0.6)] == [
        *(False, True)
    ]


def test_whole_groups_of_alike_inputs_are_no_drift():
    def side(seed, is_grouped):
        values = np.repeat(np.random.default_rng(seed).normal(size=12), 50)
        groups = [f"{seed} {n // 50}" for n in range(600)] if is_grouped else None
        return Side(600, {"inputs": [Numbers("x", values)]}, groups=groups)

    alarms = [
        sum(bool(find_shifts(side(n, grouped), side(n + 50, grouped), 0).moved) for n in range(20))
        for grouped in (True, False)
    ]
    assert alarms[0] <= 2 and alarms[1] >= 15


def test_off_topic_texts_are_caught_and_shown():
    def log(texts):
        return [{"text": text, "prediction": "a", "confidence": 0.9} for text in texts]

    askance.rank(predictions=log(subjects.sentence(8, n) for n in range(400)), out="usual")
    texts = [subjects.sentence(8, n) if n % 5 else f"zebra{n} quux{n}" for n in range(400, 700)]
    moved = drift(log(texts), "usual", out="new")["moved"]
    assert "the text has unfamiliar words" in [each["what"] for each in moved]
    assert "zebra" in Path("new/details.json").read_text().partition('"drifted"')[2]


def test_a_change_of_scale_shows_with_a_reference_and_against_a_run():
    reference, new = subjects.points(300), subjects.points(200, 1)
    plain = askance.rank(255 * new, reference=reference, max_drift=0.8)
    assert not plain.passed and plain.summary["drift"]["detected"] is None
    assert plain.summary["drift"]["direction"] < 0.6 < 0.99 < plain.summary["drift"]["auroc"]
    askance.rank(subjects.points(200, 2), reference=reference, map_points=0, out="usual")
    verdicts = [
        askance.rank(scale * new, reference=reference, against="usual", fail_on_drift=True).passed
        for scale in (1, 255)
    ]
    assert verdicts == [True, False]


def test_under_drift_neither_figure_can_be_relied_on(usual, run):
    day(500, 1, labelled=False).eval("hours = 60 * hours").to_csv("new.csv", index=False)
    flags = "--against", usual.out, "--accept-error", 0.05, "--fail-on-drift"
    status, said, _ = run("rank", "--predictions", "new.csv", *flags)
    assert status == 1 and "neither the expected accuracy nor the threshold" in " ".join(
        said.split()
    )


def test_a_gate_that_could_test_nothing_fails(usual):
    few = askance.rank(predictions=day(3, 1, labelled=False), against=usual, fail_on_drift=True)
    assert not few.passed
    assert not askance.rank(predictions=day(50, labelled=False), min_expected_accuracy=0.1).passed


def test_another_model_task_or_list_of_classes_is_refused(usual):
    inputs = subjects.sequences(20)
    askance.rank(inputs, model=subjects.Reader(), map_points=0, out="first")
    with pytest.raises(AskanceError, match="another model"):
        askance.rank(inputs, model=subjects.Reader(seed=1), against="first")
    with pytest.raises(AskanceError, match="of the task classify"):
        askance.rank(predictions=logged(20), against=usual)
    askance.rank(predictions=np.eye(2), classes=["a", "b"], out="two")
    with pytest.raises(AskanceError, match="has the classes"):
        askance.rank(predictions=np.eye(3), classes=["a", "b", "c"], against="two")


@pytest.mark.parametrize("task", ["generate", "regress", "multilabel"])
def test_other_tasks_get_an_expected_accuracy(task):
    generator = np.random.default_rng(0)
    scores, values = generator.random((600, 3)), generator.normal(size=(600, 2))
    log = {
        "generate": pd.DataFrame(logged(600)),
        "regress": pd.DataFrame({"prediction": values[:, 0], "label": values.sum(axis=1)}),
        "multilabel": pd.DataFrame(scores, columns=["prob_a", "prob_b", "prob_c"]).assign(
            label=[
                [n for n, p in zip("abc", s, strict=True) if generator.random() < p] for s in scores
            ]
        ),
    }[task].sample(frac=1, random_state=0)
    first = askance.rank(predictions=log[:300], task=task, out="usual").summary
    new = log[300:].drop(columns=["label", "answers"], errors="ignore")
    second = askance.rank(predictions=new, against="usual").summary
    assert second["drift"]["detected"] is False
    assert second["expected_accuracy"] == pytest.approx(
        first["evaluation"]["exact_match"] / 100, abs=0.07
    )


def test_a_run_of_the_release_serves_by_its_tables():
    shutil.copytree(TESTS / "runs/format_1/rank", "old")
    earlier = Earlier.read("old", None)
    assert earlier.usual.side.count == len(earlier.usual.samples["confidence"].wrong) == 12


def test_the_first_format_of_usual_inputs_still_serves():
    shutil.copytree(TESTS / "runs/usual_1", "old")
    new = day(300, seed=1, labelled=False)
    summary = askance.rank(predictions=new, against="old").summary
    assert not summary["drift"]["detected"] and 0.85 < summary["expected_accuracy"] < 0.95
    assert drift(new.assign(region="west"), "old")["detected"]
