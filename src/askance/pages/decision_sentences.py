"""A ranking's decisions in words, the same in the terminal and in the report."""

from askance.core.summaries.others import SliceChange, TrendPoint
from askance.core.summaries.rank import (
    Acceptance,
    Drift,
    Expectation,
    RankSummary,
    Shift,
    SliceSummary,
)
from askance.errors import listing
from askance.pages.sentences import noun
from askance.ranking.signals.catalogue import NOTHING

_SAID_SHIFTS = _SAID_SLICES = 3


def decisions(summary: RankSummary) -> list[str]:
    said, found = [], summary.get("drift")
    if found and found.get("detected") is not None:
        said.append(drift(summary, found))
    if found and summary.get("reference"):
        said.append(distance(summary, found))
    expectation, acceptance = summary.get("expectation"), summary.get("acceptance")
    # A run's own labels say its accuracy better.
    if expectation and expectation["source"]:
        said.append(expected(expectation))
    if acceptance:
        said.append(accepted(summary, acceptance))
    if expectation and not expectation["is_reliable"]:
        what = "neither the expected accuracy nor the threshold can" if acceptance else "it cannot"
        said.append(
            f"As the inputs have drifted, {what} be relied on. Label a sample of them, with "
            "--select N --for accuracy, and rank them without --against."
        )
    return said + slices(summary)


def share(value: float) -> str:
    return f"{value:.1%}" if 0 < value < 0.1 or 0.99 < value < 1 else f"{value:.0%}"


def shift(moved: Shift) -> str:
    return f"{moved['what']} in {share(moved['now'])}, against {share(moved['usual'])}"


def drift(summary: RankSummary, found: Drift) -> str:
    if not found["detected"] and not found["tested"]:
        return f"Drift from {found['against']} could not be tested, with so little to compare."
    if not found["detected"]:
        return f"No drift from {found['against']} shows in the {listing(found['tested'])}."
    moved, more = found["moved"][:_SAID_SHIFTS], len(found["moved"]) - _SAID_SHIFTS
    rest = f"; and {more} more" if more > 0 else ""
    what = "; ".join(map(shift, moved))
    return f"The {noun(summary)} have drifted from {found['against']}: {what}{rest}."


def distance(summary: RankSummary, found: Drift) -> str:
    parts = ""
    if "scale" in found:
        parts = f" ({found['direction']:.2f} in direction, {found['scale']:.2f} in scale)"
    said = (
        f"The distance from the reference is {found['auroc']:.2f}{parts}, where 0.50 is none and 1 "
        f"is no overlap. {found['share_far']:.1%} of the {noun(summary)} lie far out, against 5% "
        "of the reference."
    )
    if found.get("detected") is not None:
        return said
    return (
        f"{said} An overfitted model shows such a distance on any new input; to test for drift, "
        "pass a run of ordinary inputs as --against."
    )


def expected(expectation: Expectation) -> str:
    baseline = expectation["baseline"]
    plain = "" if baseline is None else f" A plain threshold on confidence gives {baseline:.1%}."
    return (
        f"The expected accuracy is {expectation['accuracy']:.1%}, against "
        f"{expectation['labelled_accuracy']:.1%} by the {expectation['labels']:,} labels of "
        f"{expectation['source']}.{plain}"
    )


def accepted(summary: RankSummary, found: Acceptance) -> str:
    limit, total, more = (
        f"{100 * found['error']:g}%",
        summary["inputs"]["count"],
        found["more_labels"],
    )
    if found["has_threshold"]:
        plain = found["baseline_count"]
        order = "" if found["by"] == NOTHING else ", the safest"
        return (
            f"Accepted {found['count']:,} of {total:,} predictions "
            f"({share(found['count'] / total)}){order}. With {found['confidence']:.0%} certainty, "
            f"at most {limit} of such predictions are wrong."
            + ("" if plain is None else f" The model's confidence alone would accept {plain:,}.")
        )
    if not found["labels"]:
        return (
            f"Accepted none: to promise at most {limit} of errors takes labels on a random sample, "
            "or on 95% of the inputs. "
            f"Label about {more:,}, with --select {more} --for accuracy, or pass a labelled run as "
            "--against."
        )
    said = (
        f"Accepted none: by {found['labels']:,} labels, none is sure to keep to {limit} of errors."
    )
    if more is None:
        return f"{said} More labels would hardly help; allow more errors, or add an --expert."
    source = (summary.get("expectation") or {"source": None})["source"]
    if source:
        return f"{said} It takes about {more:,} more in {source}."
    if more > total - found["labels"]:
        return f"{said} It takes about {more:,} more, and so more inputs than these."
    return f"{said} Label about {more:,} more, with --select {more} --for accuracy."


def slice_rates(summary: RankSummary, found: SliceSummary) -> str:
    what = "risk" if summary["slices"]["by"] == "risk" else "wrong"
    return f"{share(found['error_rate'])} {what}, against {share(found['rest_error_rate'])}"


def slices(summary: RankSummary) -> list[str]:
    if "slices" not in summary or not (found := summary["slices"]["found"]):
        return []
    named = "; ".join(
        f"{each['description']}: {slice_rates(summary, each)} ({each['count']:,} {noun(summary)})"
        for each in found[:_SAID_SLICES]
    )
    rest = f" slices.csv has {len(found) - _SAID_SLICES} more." if found[_SAID_SLICES:] else ""
    if summary["slices"]["by"] == "risk":
        return [
            f"Going by risk, which no labels confirm, the model is weakest where {named}.{rest}"
        ]
    return [f"The model fails most where {named}.{rest}"]


def slice_changes(changes: list[SliceChange]) -> list[str]:
    return [
        f"The slice where {each['description']} "
        f"{'is better' if each['change'] == 'fixed' else 'broke'} in {each['after_run']}: "
        f"{share(each['after'])} wrong, from {share(each['before'])}."
        for each in changes
        if each["change"] != "same"
    ]


def trend(points: list[TrendPoint]) -> str:
    said = f"{len(points)} rankings show a trend."
    for key, name in (("accuracy", "Accuracy"), ("expected_accuracy", "Expected accuracy")):
        if len(values := [v for v in (dict(p)[key] for p in points) if v is not None]) > 1:
            said += f" {name} goes from {values[0]:.1%} to {values[-1]:.1%}."
    if drifted := [point["run"] for point in points if point["drift"]]:
        said += f" Drift shows in {listing(drifted)}."
    return said
