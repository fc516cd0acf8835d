"""The conclusion of any run."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from askance.core.summaries.common import Summary
from askance.core.summaries.others import ApplySummary, DemoSummary, ExportSummary
from askance.pages.conclusions import labels, ranking, robustness
from askance.pages.conclusions.conclusion import Conclusion, Point, Tone, counted
from askance.pages.sentences import noun


def conclusion_of(summary: Summary) -> Conclusion:
    """Conclude from a run of one job. A gate that failed makes the news bad."""
    found = _CONCLUSIONS[summary["job"]](summary)
    failed = sum(not gate["passed"] for gate in summary.get("gates", []))
    if not failed or (found.tone is Tone.BAD and summary["job"] == "replay"):
        return found  # a replay's gates are always set, and say what its headline does
    said = Point(f"This run fails {counted(failed, 'automatic check')}.", "gates")
    return replace(found, tone=Tone.BAD, found=[*found.found[:2], said])


def overview(parts: dict[str, Conclusion], are_shown: bool) -> Conclusion:
    """Sum up runs of different jobs, given by the anchor that each has if the page shows it."""
    bad = [anchor for anchor, each in parts.items() if each.tone is Tone.BAD]
    tones = {each.tone for each in parts.values()} - {Tone.DONE}
    tone = Tone.BAD if bad else Tone.MIXED if len(tones) > 1 else next(iter(tones), Tone.DONE)
    first = [*bad, *parts][:1]
    if are_shown:
        certainty = "Each part below says how sure its own finding is."
        steps = [Point(f"Read the part “{parts[anchor].question}”", anchor) for anchor in first]
    else:
        certainty = "Each run's own report says how sure its finding is."
        steps = [Point(f"Open the report on “{parts[anchor].question}”") for anchor in first]
    return Conclusion(
        "What did askance find?",
        tone,
        f"{len(bad) or 'None'} of {counted(len(parts), 'run')} brought bad news.",
        [Point(each.headline, anchor if are_shown else "") for anchor, each in parts.items()],
        certainty,
        steps,
    )


def _of_trace(summary: Summary) -> Conclusion:
    return Conclusion(
        "A saved run of the model",
        Tone.DONE,
        f"What the model did on {summary['inputs']['count']:,} {noun(summary)} is saved.",
        [Point("Later checks can use it, without running the model again.")],
        "Nothing has been judged yet.",
        [Point("Look for likely mistakes.", command="askance rank THIS_FOLDER")],
    )


def _of_correction(summary: ApplySummary) -> Conclusion:
    changes = (
        f"Of {summary['inputs']['count']:,} inputs, {summary['relabelled']:,} got another answer "
        f"and {summary['removed']:,} were removed."
    )
    left = f"People confirmed {summary['confirmed']:,}, and skipped {summary['undecided']:,}."
    copy = f"the copy of {summary['copy']} in this report's folder"
    copy = copy if summary["copy"] else "the corrected data"
    return Conclusion(
        "A corrected copy",
        Tone.DONE,
        changes,
        [Point(left, "changes")],
        "Only what people decided was changed, and the original is untouched.",
        [Point(f"Train and test on {copy} from now on.")],
    )


def _of_export(summary: ExportSummary) -> Conclusion:
    return Conclusion(
        "Tasks for Label Studio",
        Tone.DONE,
        f"{summary['tasks']:,} inputs are ready for people to judge.",
        [Point("They are saved for Label Studio, a tool in which a team can do that.")],
        "Nothing has been judged yet.",
        [Point("Load them into a project there.", "steps")],
    )


def _of_demo(summary: DemoSummary) -> Conclusion:
    planted = summary["planted"]
    found = [
        Point(
            f"Of {planted['count']} planted wrong labels, {planted['found']} are among the "
            f"{planted['count']} most suspect.",
            "audit-top",
        )
    ]
    headline = "askance tested a small model that reads handwritten digits."
    if negatives := summary.get("negatives"):
        headline = (
            f"A digit reader misreads {negatives['wrong']} of {negatives['count']} scans that were "
            "planted as negatives."
        )
        caught = (
            f"Checking the {negatives['checked']} scans that askance finds most unusual catches "
            f"{negatives['found']} of those. Going by the model's own confidence catches "
            f"{negatives['found_by_confidence']}."
        )
        group = [Point(f"It names the group that fails: {summary['slice']}.", "rank-slices")]
        fragile = f"Faint noise alters its answer on {summary['fuzzed']['broken']} of "
        found = [
            Point(caught, "rank-top"),
            *(group if summary["slice"] else []),
            *found,
            Point(f"{fragile}{summary['fuzzed']['count']} good scans.", "fuzz-top"),
        ]
    return Conclusion(
        "What can askance find?",
        Tone.BAD,
        headline,
        found,
        "Every figure was measured just now. Real faults can be harder to find than planted ones.",
        [
            Point(
                "Try it on what your own model predicted.",
                command="askance rank --predictions log.csv",
            )
        ],
    )


_CONCLUSIONS: dict[str, Callable[[Any], Conclusion]] = {
    "rank": ranking.of_ranking,
    "audit": labels.of_audit,
    "taxonomy": labels.of_taxonomy,
    "fuzz": robustness.of_fuzzing,
    "replay": robustness.of_replay,
    "cover": robustness.of_coverage,
    "trace": _of_trace,
    "apply": _of_correction,
    "export": _of_export,
    "demo": _of_demo,
}
