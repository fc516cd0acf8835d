"""What each command prints when it is done."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from askance.pages import audit_sentences, sentences

if TYPE_CHECKING:
    from askance import Audit, Ranking, Taxonomy, TraceStore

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
    print_notes(summary)
    if ranking.out is not None:
        print(f"\nRanking: {ranking.out / 'ranking.csv'}\nReport:  {ranking.out / 'report.html'}")


def print_store(store: TraceStore) -> None:
    print(sentences.traced(store.summary))
    print_notes(store.summary)
    print(f"Pass {store.path} to askance rank, as INPUTS or as --reference.")


def print_audit(audit: Audit) -> None:
    summary = audit.summary
    print(audit_sentences.audited(summary))
    for kind, count in summary["kinds"].items():
        if count:
            print(f"{count:>9,}  {kind:20} {audit_sentences.KINDS[kind]}")
    print(audit_sentences.baselines(summary))
    print_notes(summary)
    if audit.out is not None:
        print(f"\nFindings: {audit.out / 'findings.csv'}\nReport:   {audit.out / 'report.html'}")


def print_taxonomy(taxonomy: Taxonomy) -> None:
    print(audit_sentences.related(taxonomy.summary))
    print_notes(taxonomy.summary)
    if (out := taxonomy.out) is not None:
        print(f"\nRelations: {out / 'relations.csv'}\nReport:    {out / 'report.html'}")


def print_notes(summary: dict[str, Any]) -> None:
    for note in summary["notes"][:_NOTES_SHOWN]:
        print(f"Note: {note}")
    if len(summary["notes"]) > _NOTES_SHOWN:
        print(f"{len(summary['notes']) - _NOTES_SHOWN:,} more notes are in the report.")
