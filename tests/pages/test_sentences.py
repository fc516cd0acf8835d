"""What the reports conclude, on runs whose truth is known."""

from pathlib import Path

import days
import gallery
import generators
import numpy as np
import pytest
import subjects
from scipy.stats import binomtest
from sklearn.datasets import load_digits
from torch import nn

import askance
from askance.coverage.criteria import Words
from askance.coverage.gaps import describe_gap
from askance.modalities.previews import array_preview, change_preview, picture_side
from askance.pages import sentences
from askance.pages.conclusions.catalogue import conclusion_of
from askance.pages.conclusions.comparison import of_report
from askance.pages.conclusions.conclusion import Tone
from askance.pages.conclusions.ranking import _wilson


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def said(result):
    found = conclusion_of(result.summary)
    return " ".join([found.headline, *(point.text for point in found.found + found.steps)])


@pytest.mark.parametrize(
    ("own", "verdict", "found"), [(1, "beats", 12), (-1, "loses to", 0)], ids=["good", "bad"]
)
def test_one_sentence_says_whether_the_ranking_beats_confidence(own, verdict, found):
    inputs, is_wrong = subjects.points(120), np.arange(120) % 10 == 0
    ranking = askance.rank(
        inputs,
        model=nn.Identity(),
        labels=(inputs.argmax(1) + is_wrong) % 4,
        reference=subjects.points(99, 1),
        scores={"mine": own * (is_wrong + np.linspace(0, 0.5, 120))},
        by="mine",
    )
    least_sure = np.argsort(ranking.confidence)[:12]
    assert sentences.order_quality(ranking.summary) == (
        f"Sorted by risk, the first 10% hold {found} of the 12 mistakes, against "
        f"{sum(np.array(ranking.wrong)[least_sure])} by the model's own confidence. Over the whole "
        f"list, askance {verdict} confidence."
    )
    assert ("Go by the model's own confidence" in said(ranking)) == (own < 0)


def test_learning_that_sharpens_the_chances_and_harms_the_order_says_both():
    figures = {"learned": {"log_loss": 0.3, "auroc": 0.863}}
    figures["default"] = {"log_loss": 0.4, "auroc": 0.875}
    assert sentences.learned({"cross_validated": figures}).endswith(
        "the chances of error are better, and the order is worse."
    )


def test_a_likelier_rival_is_called_that():
    log = [{"prediction": "no", "prob_no": 0.3, "prob_yes": 0.7}] * 3
    askance.rank(predictions=log, out="run")
    assert "30% sure of this, and surer of “yes” (70%)" in Path("run/report.html").read_text(
        "utf-8"
    )


@pytest.mark.parametrize(("wrong", "count"), [(0, 10), (3, 120), (40, 40), (500, 9000)])
def test_the_interval_of_an_error_rate_is_wilsons(wrong, count):
    expected = binomtest(wrong, count).proportion_ci(method="wilson")
    assert _wilson(wrong, count) == pytest.approx(expected, abs=2e-4)


def test_the_tone_follows_the_findings():
    def tone(log, **options):
        return conclusion_of(askance.rank(predictions=log, **options).summary).tone

    usual = askance.rank(predictions=days.day(1500), accept_error=0.08, out="usual")
    assert conclusion_of(usual.summary).tone is Tone.GOOD
    assert tone(days.day(300, labelled=False)) is Tone.UNKNOWN
    assert tone(days.day(1500, weak=0.6)) is Tone.BAD
    today = days.day(400, 1, labelled=False)
    assert tone(today, against=usual) is Tone.GOOD
    assert tone(today, against=usual, min_expected_accuracy=0.99) is Tone.BAD
    assert tone(today.assign(hours=today.hours * 60), against=usual) is Tone.BAD


def test_pairs_are_counted_once_and_in_inputs():
    labels = np.repeat([0, 1, 2], 50)
    answers = np.where(np.arange(150) < 20, 1, np.where(np.arange(150) // 5 == 10, 0, labels))
    expert = np.eye(3)[answers] * 0.85 + 0.05
    audit = askance.audit(
        predictions=[expert] * 4, labels=labels, classes=["car", "automobile", "owl"], out="run"
    )
    (pair,) = subjects.read_csv(Path("run/pairs.csv"))
    assert list(pair.values())[:5] == ["car", "automobile", "25", "20", "5"]
    assert "“car” and “automobile” may be one class: they are mixed up on 25 inputs" in said(audit)


@pytest.mark.parametrize(
    ("first", "second", "relation"),
    [
        ("giant panda", "lesser panda", "homonym"),
        ("cougar", "lynx", "homonym"),
        ("n02808440", "n04493381", "synonym"),  # bathtub and tub
    ],
)
def test_a_shared_nickname_is_no_reason_to_merge_or_excuse(first, second, relation):
    classes, labels = [first, second, "car"], np.arange(90) % 3
    assert askance.taxonomy(classes).relations[0].relation == relation
    expert = np.eye(3)[np.where(np.arange(90) == 0, 1, labels)] * 0.97 + 0.01
    audit = askance.audit(predictions=expert, labels=labels, classes=classes)
    assert (audit.kinds[0] == "overlapping_classes") == (relation == "synonym")


def test_no_failure_is_said_truly_and_so_is_no_coverage():
    run = askance.fuzz(np.eye(4, dtype="f4"), model=nn.Identity(), radius=0.01, out="run")
    page = Path("run/report.html").read_text("utf-8")
    assert conclusion_of(run.summary).tone is Tone.GOOD and "gives another class" not in page
    assert "It needs a recurrent layer" in page


@pytest.mark.parametrize(
    ("labels", "shown"),
    [
        (None, '<b class="">0</b> becomes <b class="">1</b>'),
        ([0], '<b class="right">0</b> (right) becomes <b class="wrong">1</b> (wrong)'),
        ([2], "The right answer is <b>2</b>"),
    ],
)
def test_only_a_label_colours_a_failure(labels, shown):
    askance.fuzz(np.float32([[0.51, 0.5, 0]]), model=nn.Identity(), labels=labels, out="run")
    assert shown in Path("run/report.html").read_text("utf-8")


def test_the_training_inputs_that_cover_names_close_the_gaps_that_matter():
    tests, training = subjects.sequences(20), subjects.sequences(99, 1)
    options = {"model": subjects.Reader(), "reference": training}
    run = askance.cover(tests, out="run", **options)
    rows = [int(row["reference_id"]) for row in subjects.read_csv(Path("run/missing.csv"))]
    assert 0 < len(rows) == run.summary["untested"]["to_add"] < run.summary["untested"]["inputs"]
    fuller = askance.cover(np.concatenate([tests, training[rows]]), **options)
    assert conclusion_of(fuller.summary).tone is Tone.GOOD
    assert "No test makes the memory" in Path("run/report.html").read_text("utf-8")


def test_the_plainest_unspelled_words_are_named():
    criterion = Words(None, 3, 2)
    is_unmet = np.isin(criterion.conditions(), ["aba", "abb", "bbb"])
    assert describe_gap(criterion, is_unmet)["words"] == [[1, 1, 1], [0, 1, 1]]


def test_an_array_is_shown_as_what_it_is():
    generator = np.random.default_rng(0)
    assert picture_side(load_digits().data[:16]) == 8
    assert picture_side(generator.random((16, 64))) is None
    assert picture_side(generator.normal(size=(16, 64)).cumsum(axis=1)) is None
    for shape in [(96, 2), (2, 96), (50, 1)]:
        assert array_preview(generator.random(shape), 99)["is_chart"]
    assert array_preview(generator.random((28, 28)), 99)["pixelated"]
    assert "+0.005" in change_preview(np.full((8, 8), -0.005), 99)["text"]


def compared(*logs, **later):
    runs = [
        askance.rank(predictions=log, out=f"run{n}", overwrite=True, **(later if n else {}))
        for n, log in enumerate(logs)
    ]
    return askance.report(runs, out="both", overwrite=True).summary


def without(name, log):
    return [{key: value for key, value in row.items() if key != name} for row in log]


def test_shuffled_rows_are_matched_by_content():
    before, after = (without("id", gallery.texts(skill=skill)) for skill in (0, 0.6))
    fixed = sum(a["prediction"] != b["prediction"] for a, b in zip(before, after, strict=True))
    summary = compared(before, after[::-1])
    assert [summary["comparisons"][0][key] for key in ("fixed", "broke")] == [fixed, 0]
    assert of_report(summary).headline == "“run1” is better than “run0”."


@pytest.mark.parametrize(
    ("before", "after", "later", "why"),
    [
        (days.day(200), days.day(200, 1).assign(age=1), {}, "share no input"),
        (days.day(200).iloc[:, 4:], days.day(200, 1).iloc[:, 4:], {}, "other rows"),
        (gallery.tags(), gallery.tags(), {"wrong_below_f1": 0.5}, "same --wrong-below-f1"),
    ],
    ids=["other rows", "no inputs", "other rule"],
)
def test_unlike_rankings_are_not_compared(before, after, later, why):
    summary = compared(before, after, **later)
    assert not summary["comparisons"] and why in summary["uncompared"][0]["why"]
    assert of_report(summary).tone is Tone.UNKNOWN


def test_changed_labels_fix_nothing_and_no_labels_judge_nothing():
    log = gallery.texts()
    summary = compared(log, [row | {"label": row["prediction"]} for row in log])
    assert summary["comparisons"][0]["fixed"] == 0 and "different labels" in summary["notes"][0]
    summary = compared(without("label", log), without("label", gallery.texts(skill=0.6)))
    assert "differ on" in of_report(summary).headline
    assert "are new" not in Path("both/report.html").read_text("utf-8")


@pytest.mark.parametrize("other", [{"radius": 0.5}, {"budget": 9000}])
def test_searches_of_another_reach_are_not_compared(other):
    options = {"inputs": subjects.points(20), "model": subjects.perceptron(), "radius": 2}
    runs = [askance.fuzz(out=out, **(options | more)) for out, more in (("a", {}), ("b", other))]
    assert f"same --{next(iter(other))}" in askance.report(runs).summary["uncompared"][0]["why"]


def test_a_comparison_can_be_redacted_afterwards():
    compared(gallery.texts(), gallery.texts(skill=0.6))
    askance.report("both", redact=True, out="sent")
    page = Path("sent/report.html").read_text("utf-8")
    assert "“run1” is better than “run0”" in page and gallery.SECRET not in page


def test_a_round_of_an_audit_is_no_improvement_of_the_data():
    probs, labels, _ = subjects.noisy_predictions()
    first = askance.audit(predictions=probs, labels=labels, out="first")
    judged = dict(zip(first.ids[:20], first.suggested, strict=False))
    second = askance.audit(predictions=probs, labels=labels, labelled=judged, out="second")
    assert "apply the decisions" in askance.report([first, second]).summary["uncompared"][0]["why"]


def test_a_limit_that_is_out_of_reach_leads_to_one_that_works():
    log = days.day(1500)
    log.loc[::15, "label"] = log.prediction.map({"yes": "no", "no": "yes"})
    refused = askance.rank(predictions=log, accept_error=0.02)
    (step,) = conclusion_of(refused.summary).steps
    assert "The model is wrong on" in said(refused) and not any(refused.accepted)
    assert any(askance.rank(predictions=log, accept_error=float(step.command.split()[1])).accepted)


def test_declined_answers_are_no_slice_and_no_lack_of_answers():
    log = generators.logged(200)
    declining = [row | {"prediction": "I don't know"} for row in log]
    assert "is declined" not in said(askance.rank(predictions=declining[:40] + log[40:]))
    assert "declines to answer all 200" in said(askance.rank(predictions=declining))


def test_a_handful_of_inputs_is_too_few_to_tell():
    runs = [
        askance.rank(predictions=days.day(5)),
        askance.rank(predictions=days.day(5), accept_error=0.02),
        askance.audit(gallery.texts(6)),
        askance.taxonomy(["cat", "dog", "top_up_failed", "topup_failed", "card_lost"]),
    ]
    assert {conclusion_of(run.summary).tone for run in runs} == {Tone.UNKNOWN}
