"""Auditing sets of labels and numbers, through to the corrected copy."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import reviewing
import subjects
from scipy.special import expit

import askance
from askance import AskanceError

WORDS = np.array(["card", "fee", "loan", "pin"])
MARKED = np.random.default_rng(0).random((240, 4)) < 0.35
TEXTS = [f"{subjects.sentence(3, n)} {' '.join(WORDS[row])}" for n, row in enumerate(MARKED)]
ADDED, DROPPED = np.flatnonzero(~MARKED[:, 0])[3], np.flatnonzero(MARKED[:, 1:3].all(axis=1))[0]
NOISY = MARKED.copy()
NOISY[ADDED, 0], NOISY[DROPPED, 1] = True, False
LISTS = [WORDS[row].tolist() for row in NOISY]
PROBS = expit(8 * MARKED - 4.0)


def houses(count=400):
    generator = np.random.default_rng(0)
    table = pd.DataFrame({"area": generator.uniform(40, 200, count).round(1)})
    table["town"] = generator.choice(["Bath", "Hull"], count)
    table["truth"] = table.area * np.where(table.town == "Bath", 5, 2)
    table["label"] = (table.truth * generator.normal(1, 0.03, count)).round(1)
    table.loc[[3, 7], "label"] *= [1000, 0.4]
    return table.drop(columns="truth"), table.truth.to_numpy()


@pytest.mark.parametrize(
    "keywords",
    [
        {"inputs": pd.DataFrame({"text": TEXTS, "label": LISTS})},
        {"inputs": TEXTS, "labels": NOISY.astype(int), "classes": list(WORDS)},
        {"inputs": TEXTS, "labels": [", ".join(n) or "[]" for n in LISTS], "task": "multilabel"},
        {"predictions": PROBS, "labels": LISTS, "classes": list(WORDS)},
        {"predictions": pd.DataFrame(PROBS, columns="prob_" + WORDS).assign(label=LISTS)},
        {
            "inputs": TEXTS,
            "labels": LISTS,
            "model": askance.Model(
                lambda texts: np.array([[0.02 + 0.96 * (w in t) for w in WORDS] for t in texts]),
                task="multilabel",
                classes=list(WORDS),
            ),
        },
    ],
)
def test_findings_say_which_label_to_add_or_drop(keywords):
    audit = askance.audit(**keywords)
    reasons = dict(zip(audit.ids, audit.reasons, strict=True))
    assert (set(audit.ids[:2]), audit.kinds[2]) == ({str(ADDED), str(DROPPED)}, "fine")
    assert reasons[str(ADDED)].startswith("Drop card") and "Add fee" in reasons[str(DROPPED)]


@pytest.mark.parametrize("how", ["review", "findings"])
def test_label_sets_are_mended(page, tmp_path, how):
    pd.DataFrame({"text": TEXTS, "label": LISTS}).to_json("d.jsonl", orient="records", lines=True)
    audit = askance.audit("d.jsonl", out=tmp_path / "run")
    decisions = "run/findings.csv"
    if how == "review":
        reviewing.press(reviewing.opened(page, audit), "a", "a", "g")
        decisions = reviewing.export(page, tmp_path)
    askance.apply("d.jsonl", decisions=decisions, out="fixed")
    lines = Path("fixed/d.jsonl").read_text().splitlines()
    assert [json.loads(line)["label"] for line in lines] == [WORDS[r].tolist() for r in MARKED]
    assert askance.export(audit).tasks[0]["data"]["given"] in WORDS


@pytest.mark.parametrize("source", ["no model", "array", "log"])
def test_findings_say_what_value_is_expected(source):
    table, truth = houses()
    audit = askance.audit(
        **{
            "no model": {"inputs": table},
            "array": {"predictions": truth, "labels": table.label.round().astype(int)},
            "log": {"predictions": table.assign(prediction=truth)},
        }[source]
    )
    assert audit.ids[:2] == ["3", "7"] and audit.kinds.count("fine") >= 394
    assert np.array(audit.suggested[:2], float) == pytest.approx(truth[[3, 7]], rel=0.15)


def test_the_count_of_swapped_values():
    generator = np.random.default_rng(0)
    truth = generator.normal(size=3000)
    labels = np.where(np.arange(3000) < 300, truth[::-1], truth) + generator.normal(0, 0.2, 3000)
    advice = askance.audit(predictions=truth, labels=labels).summary["advice"]
    assert advice["wrong_labels"] == pytest.approx(300, rel=0.3)
    assert advice["without_review"] == "drop"


@pytest.mark.parametrize("kind", ["counts", "rounded", "zeros"])
def test_right_values_that_come_in_lumps_are_left_alone(kind):
    generator = np.random.default_rng(0)
    means = generator.uniform(0.2, 3, 2000)
    labels = {
        "counts": generator.poisson(means),
        "rounded": np.round(means + generator.normal(0, 0.3, 2000)),
        "zeros": (generator.random(2000) < 0.25) * generator.uniform(2, 6, 2000) * means,
    }[kind]
    audit = askance.audit(predictions=means, labels=labels, task="regress")
    assert audit.kinds.count("fine") >= 1940


def test_prices_a_hundred_times_too_low_and_all_their_digits():
    generator = np.random.default_rng(0)
    truth = generator.lognormal(10, 1, 600)
    labels = truth * generator.lognormal(0, 0.2, 600) / np.where(np.arange(600) < 9, 100, 1)
    pd.DataFrame({"x": np.log(truth), "label": labels}).to_csv("d.csv", index=False)
    askance.audit("d.csv", predictions=truth, out="run")
    fixed = askance.apply("d.csv", decisions="run/findings.csv", out="fixed")
    assert fixed.to_dict()["id"] == list(map(str, range(9)))


def test_values_are_mended_in_the_datas_own_spelling(page, tmp_path):
    table, truth = houses()
    table.to_csv("d.csv", index=False, float_format="%.2f")
    audit = askance.audit("d.csv", out=tmp_path / "run")
    reviewing.press(reviewing.opened(page, audit), "a", "c")
    page.keyboard.type("123.5\n")
    reviewing.press(page, "g")
    decisions = reviewing.export(page, tmp_path)
    fixed = askance.apply("d.csv", decisions=decisions, out="fixed")
    assert (fixed.summary["relabelled"], fixed.summary["confirmed"]) == (2, 1)
    assert pd.read_csv("fixed/d.csv").label[[3, 7]].tolist() == pytest.approx(
        [truth[3], 123.5], 0.15
    )
    judged = askance.audit("d.csv", labelled=decisions).summary["labelled"]
    assert judged == {"count": 3, "wrong": 2, "has_learned": True}


def test_gaps_are_left_out_and_words_are_refused():
    table, truth = houses(60)
    labels = [None, "NA", *table.label[2:]]
    assert len(askance.audit(predictions=truth, labels=labels, task="regress")) == 58
    with pytest.raises(AskanceError, match="give a number"):
        askance.audit(predictions=truth, labels=["dear", *labels[1:]], task="regress")
    with pytest.raises(AskanceError, match="not for regression"):
        askance.audit(table, rule="consensus")
