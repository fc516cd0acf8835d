"""Any run's main findings in a few sentences, for the terminal, notebooks and pages."""

from collections.abc import Callable
from typing import Any

from askance.core.summaries.common import GateSummary, Summary
from askance.core.summaries.fuzz import CoverSummary, FuzzSummary
from askance.core.summaries.others import ApplySummary, Comparison, ReportSummary
from askance.core.summaries.rank import RankSummary
from askance.pages import audit_sentences, decision_sentences, fuzz_sentences, sentences

# What a fault is to each job.
FAULTS = {
    "rank": "wrong predictions",
    "audit": "suspect labels",
    "fuzz": "broken originals",
    "replay": "stored failures",
    "cover": "unmet conditions",
}


def headlines(summary: Summary) -> list[str]:
    return _HEADLINES[summary["job"]](summary)


def gate_sentences(summary: Summary) -> list[tuple[bool, str]]:
    """Return whether each gate passed, and a sentence that says so."""
    return [(gate["passed"], _gate_in_words(gate)) for gate in summary.get("gates", [])]


def _gate_in_words(gate: GateSummary) -> str:
    value = "could not be measured" if gate["value"] is None else f"is {gate['value']:.4g}"
    limit = f" {gate['limit']:g}" if gate["flag"].startswith(("--min", "--max")) else ""
    verdict = "passed" if gate["passed"] else "FAILED"
    return f"Gate {verdict}: {gate['what']} {value}, with {gate['flag']}{limit}."


def _of_ranking(summary: RankSummary) -> list[str]:
    said = [sentences.ranked(summary)]
    if labelled := summary.get("labelled"):
        said += sentences.labelled(labelled)
    if evaluation := summary.get("evaluation"):
        said.append(sentences.quality(summary, evaluation))
    if (declined := summary.get("declined")) and declined["count"]:
        said.append(sentences.declined(declined, evaluation))
    if order := sentences.order_quality(summary):
        said.append(order)
    said += decision_sentences.decisions(summary)
    if errors := summary.get("approximation"):
        said.append(sentences.approximation(errors))
    if selected := summary.get("selected"):
        said.append(sentences.selected(summary, selected))
    return said


def _of_fuzzing(summary: FuzzSummary) -> list[str]:
    parts = fuzz_sentences.broken, fuzz_sentences.spent, fuzz_sentences.against_random
    said = [part(summary) for part in parts]
    said[1:1] = fuzz_sentences.weaknesses(summary)
    if coverage := summary["coverage"]:
        said.append(f"{fuzz_sentences.covered(coverage)} {fuzz_sentences.coverage_gain(summary)}")
    return said


def _of_coverage(summary: CoverSummary) -> list[str]:
    said = [fuzz_sentences.covered(summary["coverage"])]
    if (untested := summary.get("untested")) and untested["inputs"]:
        said.append(
            f"{untested['inputs']:,} inputs of the reference meet a condition that no test does. "
            f"The {untested['to_add']:,} in missing.csv meet all of those."
        )
    return said


def _of_correction(summary: ApplySummary) -> list[str]:
    return [
        f"Of {summary['inputs']['count']:,} inputs, {summary['relabelled']:,} were relabelled and "
        f"{summary['removed']:,} removed. {summary['confirmed']:,} labels were confirmed, and "
        f"{summary['undecided']:,} left undecided."
    ]


def _compared(pair: Comparison) -> str:
    if not pair.get("judged", 1):
        return (
            f"From {pair['before']} to {pair['after']}, {pair['changed']:,} of "
            f"{pair['compared']:,} predictions differ. No label says which are right."
        )
    sentence = (
        f"From {pair['before']} to {pair['after']}, {pair['fixed']:,} {FAULTS[pair['job']]} are "
        f"fixed and {pair['broke']:,} are new"
    )
    if pair["p_value"] is not None:
        size = "< 0.0001" if pair["p_value"] < 1e-4 else f"= {pair['p_value']:.2g}"
        sentence += f" (p {size} if neither run is the better)"
    if pair["changed"]:
        sentence += (
            f". {pair['changed']:,} more predictions differ, with no verdict changed or known"
        )
    return f"{sentence}."


def _of_report(summary: ReportSummary) -> list[str]:
    said = [decision_sentences.trend(summary["trend"])] if "trend" in summary else []
    said += map(_compared, summary["comparisons"])
    said += (
        f"{pair['before']} and {pair['after']} are not compared: {pair['why']}."
        for pair in summary.get("uncompared", [])
    )
    return said + decision_sentences.slice_changes(summary.get("slices", []))


_HEADLINES: dict[str, Callable[[Any], list[str]]] = {
    "rank": _of_ranking,
    "trace": lambda s: [sentences.traced(s)],
    "audit": audit_sentences.findings,
    "taxonomy": lambda s: [audit_sentences.related(s)],
    "cover": _of_coverage,
    "fuzz": _of_fuzzing,
    "replay": fuzz_sentences.replayed,
    "apply": _of_correction,
    "export": lambda s: [f"Exported {s['tasks']:,} tasks for Label Studio."],
    "report": _of_report,
    "demo": lambda s: ["A small LSTM that reads digits was ranked, audited and fuzzed."],
}
