"""What each command prints when it is done."""

from pathlib import Path
from typing import Any

from askance.core.summaries.fuzz import CoverageSummary
from askance.core.summaries.rank import SignalSummary
from askance.pages import audit_sentences, sentences
from askance.pages.headlines import gate_sentences, headlines

_NOTES_SHOWN = 10
_MAIN_FILES = {
    "rank": ["ranking.csv", "selected.csv", "labelled.csv", "conflicts.csv", "review.html"],
    "audit": ["findings.csv", "review.html"],
    "taxonomy": ["relations.csv"],
    "cover": ["conditions.csv"],
    "fuzz": ["failures.csv", "test_failures.py"],
    "replay": ["replay.csv"],
    "apply": ["changes.csv", "conflicts.csv", "disagreements.csv"],
    "export": ["tasks.json", "config.xml"],
    "report": ["changes.csv"],
}


def print_result(result: Any) -> None:
    summary, job = result.summary, result.summary["job"]
    for line in [*headlines(summary), *_figures(summary)]:
        print(line)
    for note in summary["notes"][:_NOTES_SHOWN]:
        print(f"Note: {note}")
    if len(summary["notes"]) > _NOTES_SHOWN:
        print(f"{len(summary['notes']) - _NOTES_SHOWN:,} more notes are in the report.")
    if job == "trace":
        print(f"Pass {result.path} to askance rank, as INPUTS or as --reference.")
        return
    names = [summary.get("copy"), *_MAIN_FILES[job], "report.html"]
    paths = (Path(result.out, name) for name in names if name)
    print("\nWrote " + "\n      ".join(str(path) for path in paths if path.exists()))
    for _, sentence in gate_sentences(summary):
        print(sentence)


def _figures(summary: Any) -> list[str]:
    if summary.get("evaluation") and (rows := sentences.evaluated_signals(summary)):
        return _signal_table(rows, summary["evaluation"]["top"])
    if summary.get("coverage"):
        return _coverage_table(summary["coverage"], has_mutants=summary["job"] == "fuzz")
    kinds = summary.get("kinds", {}).items()
    return [
        f"{count:>9,}  {kind:20} {audit_sentences.KINDS[kind]}" for kind, count in kinds if count
    ]


def _signal_table(rows: list[tuple[str, SignalSummary]], top: int) -> list[str]:
    width = max(len(name) for name, _ in rows)
    lines = [f"\n{'signal':{width}}  AUROC  95% interval  APFD   right in top {top}"]
    for name, signal in rows:
        low, high = signal["auroc_interval"]
        lines.append(
            f"{name:{width}}  {signal['auroc']:.3f}  {low:.3f}–{high:.3f}   "
            f"{signal['apfd']:.3f}  {signal['top']['exact_match']:.0f}%"
        )
    return lines


def _coverage_table(coverage: CoverageSummary, has_mutants: bool) -> list[str]:
    lines = []
    for name, criterion in coverage["criteria"].items():
        start = f", from {criterion['originals_coverage']:.1%}" if has_mutants else ""
        lines.append(
            f"  {name:18} {criterion['coverage']:6.1%} of {criterion['conditions']:,}{start}"
        )
    return lines
