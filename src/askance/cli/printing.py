"""What each command prints when it is done."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from askance.core.summaries.fuzz import CoverageSummary
from askance.core.summaries.rank import SignalSummary
from askance.pages import audit_sentences, sentences
from askance.pages.headlines import gate_sentences, headlines
from askance.progress import first_lines_printer, printable

_NOTES_SHOWN = 10
_MAIN_FILES = {
    "rank": [
        "ranking.csv",
        "slices.csv",
        "selected.csv",
        "labelled.csv",
        "conflicts.csv",
        "review.html",
    ],
    "audit": ["findings.csv", "pairs.csv", "duplicates.csv", "outliers.csv", "review.html"],
    "taxonomy": ["relations.csv"],
    "cover": ["conditions.csv", "missing.csv"],
    "fuzz": ["failures.csv", "radii.csv", "test_failures.py"],
    "replay": ["replay.csv"],
    "apply": ["changes.csv", "conflicts.csv", "disagreements.csv"],
    "export": ["tasks.json", "config.xml"],
    "report": ["changes.csv", "slice_changes.csv", "trend.csv"],
}


@contextmanager
def printing_first_lines() -> Iterator[list[str]]:
    """Print what a run understood as soon as it knows, and collect the notes printed with that."""
    shown: list[str] = []

    def print_first(sentences: list[str], notes: list[str]) -> None:
        shown.extend(notes[:_NOTES_SHOWN])
        _say("\n".join([*sentences, *(f"Note: {note}" for note in shown), ""]))

    token = first_lines_printer.set(print_first)
    try:
        yield shown
    finally:
        first_lines_printer.reset(token)


def _say(text: str) -> None:
    print(printable(text), flush=True)


def print_result(result: Any, shown_notes: Collection[str] = ()) -> None:
    summary, job = result.summary, result.summary["job"]
    for line in [*headlines(summary), *_figures(summary)]:
        _say(line)
    notes = [note for note in summary["notes"] if note not in shown_notes]
    for note in notes[:_NOTES_SHOWN]:
        _say(f"Note: {note}")
    if len(notes) > _NOTES_SHOWN:
        _say(f"{len(notes) - _NOTES_SHOWN:,} more notes are in the report.")
    if job == "trace":
        _say(f"Pass {result.path} to askance rank, as INPUTS or as --reference.")
        return
    names = [summary.get("copy"), *_MAIN_FILES[job], "gates.md", "report.html"]
    paths = (Path(result.out, name) for name in names if name)
    _say("\nWrote " + "\n      ".join(str(path) for path in paths if path.exists()))
    for _, sentence in gate_sentences(summary):
        _say(sentence)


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
