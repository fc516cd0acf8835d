"""What each command prints when it is done."""

from pathlib import Path
from typing import Any, NoReturn

import typer

from askance.pages import audit_sentences, sentences
from askance.pages.headlines import gate_sentences, headlines

GATE_FAILED = 1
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


def conclude(result: Any) -> NoReturn:
    print_result(result)
    raise typer.Exit(0 if result.passed else GATE_FAILED)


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


def _figures(summary: dict[str, Any]) -> list[str]:
    if summary.get("evaluation") and (rows := sentences.evaluated_signals(summary)):
        width, top = max(len(title) for title, _ in rows), summary["evaluation"]["top"]
        return [f"\n{'signal':{width}}  AUROC  95% interval  APFD   right in top {top}"] + [
            f"{title:{width}}  {own['auroc']:.3f}  "
            + "{:.3f}–{:.3f}   ".format(*own["auroc_interval"])
            + f"{own['apfd']:.3f}  {own['top']['exact_match']:.0f}%"
            for title, own in rows
        ]
    if summary.get("coverage"):
        return [
            f"  {name:18} {own['coverage']:6.1%} of {own['conditions']:,}"
            + f", from {own['originals_coverage']:.1%}" * (summary["job"] == "fuzz")
            for name, own in summary["coverage"]["criteria"].items()
        ]
    kinds = summary.get("kinds", {}).items()
    return [
        f"{count:>9,}  {kind:20} {audit_sentences.KINDS[kind]}" for kind, count in kinds if count
    ]
