"""The conclusion of a ranking."""

import math
from typing import NamedTuple

from askance.core.summaries.rank import Acceptance, Evaluation, RankSummary, SignalSummary
from askance.pages import sentences
from askance.pages.conclusions.conclusion import FEW, NOTABLE_FALL, Conclusion, Point, Tone, counted
from askance.pages.decision_sentences import share
from askance.ranking.signals.catalogue import NOTHING

_SAMPLE, _MOST_FOUND = 300, 3
_SECOND_MODEL = "--expert MODEL, or a second --predictions LOG"
_AFTER_JUDGING = "--labelled decisions.json in place of --select"


class _Lead(NamedTuple):
    """The finding that matters most, with what follows from it."""

    tone: Tone
    headline: str
    certainty: str
    steps: list[Point]
    found: tuple[Point, ...] = ()


def of_ranking(summary: RankSummary) -> Conclusion:
    parts = _drifted, _accepted, _measured, _estimated, _like_usual, _unmeasured
    lead = next(filter(None, (part(summary) for part in parts)))
    found = [*lead.found, *_order(summary), *_weakest_group(summary)]
    steps = lead.steps
    if selected := summary.get("selected"):
        picked = f"the {selected['count']:,} that askance picked, in review.html"
        judge = Point(f"Have someone judge {picked}.", command=_AFTER_JUDGING)
        others = [step for step in steps if "--select" not in step.command]
        if summary.get("labelled") and others == steps:
            steps = [*steps, judge._replace(text=f"To be surer, have someone judge {picked}.")]
        else:
            steps = [judge, *others]
    question = f"Which {sentences.noun(summary)} will the model get wrong?"
    return Conclusion(
        question, lead.tone, lead.headline, found[:_MOST_FOUND], lead.certainty, steps
    )


def _label_a_sample(summary: RankSummary, purpose: str, count: int = _SAMPLE) -> Point:
    count = min(count, summary["inputs"]["count"])
    return Point(
        f"Have someone judge a sample of {count:,} predictions, {purpose}.",
        command=f"--select {count} --for accuracy",
    )


def _check_riskiest(summary: RankSummary) -> Point:
    if summary["settings"]["by"] == NOTHING:
        return Point("Add a second model's answers.", command=_SECOND_MODEL)
    own: SignalSummary = {}
    if evaluation := summary.get("evaluation"):
        own = evaluation["signals"]["risk"]
    if own.get("gain_interval", (0, 0))[1] < 0:
        return Point("Go by the model's own confidence.", command="--by confidence")
    if own.get("auroc_interval", (1, 1))[0] <= 0.5:
        doubt = "Do not rely on this order, which may be no better than chance. Add a second model."
        return Point(doubt, command=_SECOND_MODEL)
    return Point("Have someone check the riskiest first, in review.html.", "first")


def _drifted(summary: RankSummary) -> _Lead | None:
    if not (drift := summary.get("drift")) or not drift.get("detected"):
        return None
    moved = drift["moved"][0]
    change = (
        f"The clearest change: {moved['what']} in {share(moved['now'])} of them, where "
        f"{share(moved['usual'])} is usual."
    )
    step = _label_a_sample(summary, "to see if the model still copes")
    found = [Point(change, "drift")]
    if evaluation := summary.get("evaluation"):
        step = Point("Find out what changed where the inputs come from.", "drift")
        found.append(Point(_mistakes(summary, evaluation)))
    return _Lead(
        Tone.BAD,
        f"These {sentences.noun(summary)} differ from the usual ones, so earlier test results may "
        "no longer hold.",
        "Ordinary inputs raise this alarm at most once in twenty runs.",
        [step],
        tuple(found),
    )


def _accepted(summary: RankSummary) -> _Lead | None:
    if not (found := summary.get("acceptance")):
        return None
    total, limit = summary["inputs"]["count"], f"{100 * found['error']:g}%"
    known = (part(summary) for part in (_measured, _estimated, _like_usual))
    mistakes = tuple(Point(lead.headline) for lead in filter(None, known))[:1]
    if not found["count"]:
        tone, step = _towards_a_threshold(summary, found)
        return _Lead(
            tone,
            f"No prediction can go through unchecked, if at most {limit} may be wrong.",
            f"This rests on {counted(found['labels'], 'prediction')} whose right answer is known.",
            [step],
            mistakes,
        )
    rest = total - found["count"]
    let = "Let through those that ranking.csv marks as accepted"
    return _Lead(
        Tone.GOOD if found["count"] > rest else Tone.MIXED,
        f"{found['count']:,} of {total:,} predictions ({share(found['count'] / total)}) can go "
        f"through unchecked, with at most {limit} of them wrong.",
        f"Such a promise holds nine times in ten, while the inputs stay like the "
        f"{found['labels']:,} whose right answer is known.",
        [Point(f"{let}, and check the other {rest:,}." if rest else f"{let}.", "accept")],
        mistakes,
    )


def _towards_a_threshold(summary: RankSummary, found: Acceptance) -> tuple[Tone, Point]:
    """Ask for more labels, unless there are many already and it would take several times more."""
    more, labels, curve = found["more_labels"], found["labels"], found["curve"]
    if curve and labels >= _SAMPLE and (more is None or more > 3 * labels):
        # The search tries many cuts, so it needs some room above the lowest bound.
        limit = math.ceil(130 * max(min(curve["bound"]), found["error"])) / 100
        if limit >= 0.5:
            return Tone.BAD, Point("Check them all, or improve the model.", "accept")
        allow = f"Check them all, or allow more mistakes: {limit:.0%} may work."
        return Tone.BAD, Point(allow, "accept", f"--accept-error {limit:g}")
    source = (summary.get("expectation") or {"source": None})["source"]
    if more is None or source or more > summary["inputs"]["count"] - labels:
        count = "more predictions" if more is None else f"about {more:,} more predictions"
        return Tone.UNKNOWN, Point(f"Have {count} judged, or allow more mistakes.", "accept")
    return Tone.UNKNOWN, _label_a_sample(summary, "as too few are judged to promise that", more)


def _mistakes(summary: RankSummary, result: Evaluation) -> str:
    among = counted(result["count"], sentences.noun(summary).removesuffix("s"))
    more = ""
    if declined := summary.get("declined", {"count": 0})["count"]:
        among, more = f"{among} that it answers", f" It declines {declined:,} more."
    elif result["count"] < summary["inputs"]["count"]:
        among += " that could be checked"
    fault = "wrong"
    if "mean_absolute_error" in result:
        fault = f"off by more than {summary['settings']['tolerance']}"
    if not result["wrong"]:
        return f"The model is {fault} on none of {among}.{more}"
    rate = share(result["wrong"] / result["count"])
    return f"The model is {fault} on {result['wrong']:,} of {among} ({rate}).{more}"


def _measured(summary: RankSummary) -> _Lead | None:
    if not (result := summary.get("evaluation")):
        return None
    low, high = _wilson(result["wrong"], result["count"])
    certainty = f"On more inputs like these, expect {share(low)} to {share(high)} to be wrong."
    trust = Point(
        "Decide how many mistakes you can bear, to learn what can go through unchecked.",
        command=f"--accept-error {max(round(0.6 * high, 2), 0.01):g}",
    )
    if "mean_absolute_error" in result:
        certainty += " The limit for that is a setting, --tolerance."
    tone, steps = Tone.MIXED, [_check_riskiest(summary), trust]
    if result["count"] < FEW:
        tone, steps = Tone.UNKNOWN, [Point("Try more inputs whose right answer is known.")]
    elif not result["wrong"]:
        tone, steps = Tone.GOOD, [Point("Try harder inputs, or more of them."), trust]
    elif result["wrong"] == result["count"]:
        tone, steps = Tone.BAD, [Point("Check that the known answers suit this model.", "first")]
    elif (group := _weakest_group(summary)) and summary["slices"]["by"] != "risk":
        mend = "Look at that group's examples to see why it fails, and train on more like them."
        tone, steps = Tone.BAD, [Point(mend, group[0].anchor), trust]
    elif 2 * result["wrong"] > result["count"]:
        tone = Tone.BAD
    return _Lead(tone, _mistakes(summary, result), certainty, steps)


def _wilson(wrong: int, count: int) -> tuple[float, float]:
    """Return Wilson's 95% interval for a share."""
    middle, reach = wrong + 1.92, 1.96 * math.sqrt(wrong * (count - wrong) / count + 0.96)
    return max(middle - reach, 0) / (count + 3.84), min((middle + reach) / (count + 3.84), 1)


def _estimated(summary: RankSummary) -> _Lead | None:
    if not (labelled := summary.get("labelled")):
        return None
    if not (estimate := labelled["estimate"]):
        return _Lead(
            Tone.UNKNOWN,
            f"People found {labelled['wrong']:,} of {labelled['count']:,} predictions wrong.",
            "Those were no fair sample, so they do not show how often the model is wrong.",
            [_label_a_sample(summary, "to learn how often it is"), _check_riskiest(summary)],
        )
    low, high = estimate["interval"]
    return _Lead(
        Tone.BAD if estimate["accuracy"] < 0.5 else Tone.MIXED,
        f"About {share(1 - estimate['accuracy'])} of the {summary['inputs']['count']:,} "
        "predictions are wrong.",
        f"People judged a sample of {estimate['labels']:,}. The true share is very likely "
        f"{share(1 - high)} to {share(1 - low)}.",
        [_check_riskiest(summary)],
    )


def _like_usual(summary: RankSummary) -> _Lead | None:
    if not (drift := summary.get("drift")) or not drift.get("tested"):
        return None
    like = (
        f"These {summary['inputs']['count']:,} {sentences.noun(summary)} look like the usual ones"
    )
    certainty = "Nobody has judged these. If the right answers had changed, this would not show."
    if not (expectation := summary.get("expectation")):
        step = _label_a_sample(summary, "to learn how often the model is right")
        return _Lead(Tone.GOOD, f"{like}.", certainty, [step])
    now, usual = expectation["accuracy"], expectation["labelled_accuracy"]
    is_worse = now < usual - NOTABLE_FALL
    return _Lead(
        Tone.MIXED if is_worse else Tone.GOOD,
        f"{like}. About {share(now)} of the predictions should be right; {share(usual)} is usual.",
        certainty,
        [_label_a_sample(summary, "to confirm the fall") if is_worse else _check_riskiest(summary)],
    )


def _unmeasured(summary: RankSummary) -> _Lead:
    total = summary["inputs"]["count"]
    headline = f"The {total:,} {sentences.noun(summary)} are sorted, the likeliest mistakes first."
    if summary.get("declined", {"count": 0})["count"] == total:
        step = Point("Check the prompt and the model's settings.", "first")
        sure = "An empty answer, or one such as “I don't know”, counts as declining."
        return _Lead(
            Tone.BAD, f"The model declines to answer all {total:,} questions.", sure, [step]
        )
    if summary["settings"]["by"] == NOTHING:
        headline = f"Nothing in these {total:,} answers tells the risky ones from the safe."
    return _Lead(
        Tone.UNKNOWN,
        headline,
        "No right answers were given, so neither the model nor this order could be checked.",
        [_check_riskiest(summary), _label_a_sample(summary, "to learn how often it is wrong")],
    )


def _order(summary: RankSummary) -> list[Point]:
    if not (said := sentences.order_quality(summary)):
        return []
    return [Point(said, "works")]


def _weakest_group(summary: RankSummary) -> list[Point]:
    """Name the group that holds the most errors beyond its share."""
    if "slices" not in summary or not (groups := summary["slices"]["found"]):
        return []
    worst = max(groups, key=lambda g: g["count"] * (g["error_rate"] - g["rest_error_rate"]))
    anchor, count = f"slice-{worst['slice']}", worst["count"]
    if summary["slices"]["by"] == "risk":
        said = f"The model is least sure of one group: {worst['description']} ({count:,} inputs)."
        return [Point(said, anchor)]
    return [
        Point(
            f"One group is {share(worst['error_rate'])} wrong, against "
            f"{share(worst['rest_error_rate'])} for the rest: {worst['description']} "
            f"({count:,} inputs).",
            anchor,
        )
    ]
