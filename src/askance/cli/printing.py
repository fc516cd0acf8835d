"""What each command prints when it is done."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from askance.pages import audit_sentences, fuzz_sentences, sentences

if TYPE_CHECKING:
    from askance import Audit, Coverage, Fuzzing, Ranking, Replay, Taxonomy, TraceStore

_NOTES_SHOWN = 10


def print_ranking(ranking: Ranking) -> None:
    summary = ranking.summary
    print(sentences.ranked(summary))
    if summary["drift"]:
        print(sentences.drift(summary))
    if evaluation := summary["evaluation"]:
        print(sentences.quality(summary))
        print(sentences.top(summary))
        if rows := sentences.evaluated_signals(summary):
            width = max(len(title) for title, _ in rows)
            top = evaluation["top"]
            print(f"\n{'signal':{width}}  AUROC  95% interval  APFD   right in top {top}")
            for title, result in rows:
                low, high = result["auroc_interval"]
                print(
                    f"{title:{width}}  {result['auroc']:.3f}  {low:.3f}–{high:.3f}   "
                    f"{result['apfd']:.3f}  {result['top']['exact_match']:.0f}%"
                )
    _print_ending(ranking.summary, ranking.out, "ranking.csv")


def print_store(store: TraceStore) -> None:
    print(sentences.traced(store.summary))
    _print_notes(store.summary)
    print(f"Pass {store.path} to askance rank, as INPUTS or as --reference.")


def print_audit(audit: Audit) -> None:
    summary = audit.summary
    print(audit_sentences.audited(summary))
    for kind, count in summary["kinds"].items():
        if count:
            print(f"{count:>9,}  {kind:20} {audit_sentences.KINDS[kind]}")
    print(audit_sentences.baselines(summary))
    _print_ending(audit.summary, audit.out, "findings.csv")


def print_taxonomy(taxonomy: Taxonomy) -> None:
    print(audit_sentences.related(taxonomy.summary))
    _print_ending(taxonomy.summary, taxonomy.out, "relations.csv")


def print_coverage(coverage: Coverage) -> None:
    _print_criteria(coverage.summary)
    _print_ending(coverage.summary, coverage.out, "conditions.csv")


def print_fuzzing(fuzzing: Fuzzing) -> None:
    summary = fuzzing.summary
    for sentence in (fuzz_sentences.broken, fuzz_sentences.spent, fuzz_sentences.against_random):
        print(sentence(summary))
    if summary["coverage"]:
        _print_criteria(summary)
    _print_ending(summary, fuzzing.out, "failures.csv")


def print_replay(replay: Replay) -> None:
    print(fuzz_sentences.replayed(replay.summary))
    _print_ending(replay.summary, replay.out, "replay.csv")


def _print_criteria(summary: dict[str, Any]) -> None:
    print(fuzz_sentences.covered(summary))
    for name, result in summary["coverage"]["criteria"].items():
        start = f", from {result['originals_coverage']:.1%}" * (summary["job"] == "fuzz")
        print(f"  {name:18} {result['coverage']:6.1%} of {result['conditions']:,}{start}")


def _print_ending(summary: dict[str, Any], out: Path | None, table: str) -> None:
    _print_notes(summary)
    if out is not None:
        print(f"\nTable:  {out / table}\nReport: {out / 'report.html'}")


def _print_notes(summary: dict[str, Any]) -> None:
    for note in summary["notes"][:_NOTES_SHOWN]:
        print(f"Note: {note}")
    if len(summary["notes"]) > _NOTES_SHOWN:
        print(f"{len(summary['notes']) - _NOTES_SHOWN:,} more notes are in the report.")
