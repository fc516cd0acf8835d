"""The conclusion of several runs together."""

from askance.core.summaries.others import Comparison, ReportSummary, TrendPoint
from askance.errors import listing
from askance.pages.conclusions.conclusion import (
    NOTABLE_FALL,
    Conclusion,
    Point,
    Tone,
    counted,
    verb,
)
from askance.pages.decision_sentences import share

_FAULTS = {
    "rank": "wrong prediction",
    "audit": "suspect label",
    "fuzz": "failure",
    "replay": "known failure",
    "cover": "gap",
}
# Other experts can change these, with no label any better.
_VERDICTS = {"audit": ("has more suspect labels", "has fewer suspect labels")}
_LEVEL, _LONGEST_NAME = 0.05, 30


def of_report(summary: ReportSummary) -> Conclusion | None:
    """Conclude from the last comparison, or else the trend. None if the runs have neither."""
    if summary["comparisons"]:
        return _compared(summary, summary["comparisons"][-1])
    if not (uncompared := summary.get("uncompared")):
        return _trend(summary["trend"]) if "trend" in summary else None
    pair = uncompared[-1]
    cause, _, remedy = pair["why"].partition("; ")
    return Conclusion(
        "What was fixed, and what broke?",
        Tone.UNKNOWN,
        f"{_named(pair['before'])} and {_named(pair['after'])} cannot be compared input by input.",
        [Point(f"{cause[0].upper()}{cause[1:]}.")],
        "A count of what was fixed or broke would mislead, so there is none.",
        [Point(f"{remedy[0].upper()}{remedy[1:]}.")],
    )


def _named(run: str) -> str:
    """Quote a run's folder, or the end of a long path."""
    return f"“{run if len(run) <= _LONGEST_NAME else '…' + run[-_LONGEST_NAME:]}”"


def _compared(summary: ReportSummary, pair: Comparison) -> Conclusion:
    question = "What was fixed, and what broke?"
    old, new = _named(pair["before"]), _named(pair["after"])
    anchor = f"pair-{len(summary['comparisons'])}"
    if not pair.get("judged", 1):
        return Conclusion(
            question,
            Tone.UNKNOWN,
            f"{old} and {new} differ on {pair['changed']:,} of {pair['compared']:,} predictions.",
            [Point("Each is shown beside its input.", anchor)] if pair["changed"] else [],
            "They share no right answers to go by, so neither can be called better.",
            [Point("Give both runs the same right answers.", command="--labels FILE")],
        )
    fixed, broke = pair["fixed"], pair["broke"]
    fault = counted(fixed, _FAULTS[pair["job"]])
    said = f"{fault} {verb(fixed, 'is', 'are')} gone, and {broke:,} {verb(broke, 'is', 'are')} new."
    found = [Point(said, anchor)]
    groups = [s for s in summary.get("slices", []) if s["after_run"] == pair["after"]]
    if worse := next((each for each in groups if each["change"] == "broke"), None):
        rates = f"{share(worse['after'])} are now wrong, from {share(worse['before'])}"
        found.append(Point(f"Where {worse['description']}, {rates}.", anchor))
    look = Point(f"Look at what is new, before you rely on {new}.", anchor)
    if pair["p_value"] is None or pair["p_value"] >= _LEVEL:
        headline = f"{new} is neither clearly better nor clearly worse than {old}."
        certainty = "So small a difference could be luck."
        if not fixed + broke:
            certainty = f"They fare alike in all {pair.get('judged', pair['compared']):,} cases."
        step = look if broke else Point("Compare them on more inputs, or choose on other grounds.")
        return Conclusion(question, Tone.MIXED, headline, found, certainty, [step])
    is_better = fixed > broke
    return Conclusion(
        question,
        Tone.BAD if not is_better else Tone.MIXED if worse else Tone.GOOD,
        f"{new} {_VERDICTS.get(pair['job'], ('is worse', 'is better'))[is_better]} than {old}.",
        found,
        "Luck alone gives so large a difference less than once in twenty.",
        [look if broke else Point(f"Go on with {new}.")],
    )


def _trend(points: list[TrendPoint]) -> Conclusion:
    drifted, last = [_named(point["run"]) for point in points if point["drift"]], points[-1]
    # Drift voids an expected accuracy.
    shares = [p["accuracy"] or (None if p["drift"] else p["expected_accuracy"]) for p in points]
    known, found = [value for value in shares if value is not None], []
    if len(known) > 1:
        said = f"The share of right predictions goes from {share(known[0])} to {share(known[-1])}."
        found.append(Point(said, "trend"))
    if drifted:
        found.append(Point(f"The inputs were unusual in {listing(drifted, 3)}.", "trend"))
    tone, headline = Tone.GOOD, f"Over {len(points)} runs, nothing has clearly worsened."
    step = Point("Carry on, and judge a sample of the predictions now and then.")
    if last["drift"] or (len(known) > 1 and known[-1] < known[0] - NOTABLE_FALL):
        what = "has unusual inputs" if last["drift"] else "does worse than the first"
        tone, headline = Tone.BAD, f"The last of {len(points)} runs {what}."
        step = Point("Have someone judge a sample of it.", command="--select 300 --for accuracy")
    elif len(known) < 2 and last["drift"] is None:
        tone, headline = Tone.UNKNOWN, f"The {len(points)} runs have no right answers to go by."
    elif drifted:
        tone, headline = Tone.MIXED, f"The last of {len(points)} runs looks usual; not all did."
    certainty = "Where nobody judged the predictions, the share that is right is an estimate."
    return Conclusion("How is the model doing over time?", tone, headline, found, certainty, [step])
