"""Any run's main findings in a few sentences, for the terminal, notebooks and pages."""

from collections.abc import Callable
from typing import Any

from askance.pages import audit_sentences, fuzz_sentences, sentences
from askance.pages.sentences import Summary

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
    """Whether each gate passed, and that in words."""
    return [
        (
            gate["passed"],
            f"Gate {'passed' if gate['passed'] else 'FAILED'}: {gate['what']} is "
            f"{gate['value']:.4g}, with {gate['flag']} {gate['limit']:g}.",
        )
        for gate in summary.get("gates", [])
    ]


def _of_ranking(summary: Summary) -> list[str]:
    said = {
        "labelled": sentences.labelled,
        "evaluation": lambda s: [sentences.quality(s), sentences.top(s)],
        "drift": lambda s: [sentences.drift(s)],
        "approximation": lambda s: [sentences.approximation(s)],
        "selected": lambda s: [sentences.selected(s)],
    }
    rest = (line for part, say in said.items() if summary.get(part) for line in say(summary))
    return [sentences.ranked(summary), *rest]


def _of_fuzzing(summary: Summary) -> list[str]:
    parts = fuzz_sentences.broken, fuzz_sentences.spent, fuzz_sentences.against_random
    said = [part(summary) for part in parts]
    if summary["coverage"]:
        said.append(f"{fuzz_sentences.covered(summary)} {fuzz_sentences.coverage_gain(summary)}")
    return said


def _of_correction(summary: Summary) -> list[str]:
    return [
        f"Of {summary['inputs']['count']:,} inputs, {summary['relabelled']:,} were relabelled and "
        f"{summary['removed']:,} removed. {summary['confirmed']:,} labels were confirmed, and "
        f"{summary['undecided']:,} left undecided."
    ]


def _compared(pair: dict[str, Any]) -> str:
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
    return sentence + ("." if pair["compared"] else ". They share no id.")


_HEADLINES: dict[str, Callable[[Summary], list[str]]] = {
    "rank": _of_ranking,
    "trace": lambda s: [sentences.traced(s)],
    "audit": lambda s: [audit_sentences.audited(s), audit_sentences.baselines(s)],
    "taxonomy": lambda s: [audit_sentences.related(s)],
    "cover": lambda s: [fuzz_sentences.covered(s)],
    "fuzz": _of_fuzzing,
    "replay": lambda s: [fuzz_sentences.replayed(s)],
    "apply": _of_correction,
    "export": lambda s: [f"Exported {s['tasks']:,} tasks for Label Studio."],
    "report": lambda s: list(map(_compared, s["comparisons"])),
    "demo": lambda s: ["Every job was run on a small LSTM that reads digits."],
}
