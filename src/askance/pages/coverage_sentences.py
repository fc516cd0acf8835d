"""What no test does, in the terms of the inputs."""

from itertools import groupby
from typing import Any

from askance.core.summaries.fuzz import CoverSummary
from askance.errors import listing
from askance.pages.fuzz_sentences import domain_in

_GATES = {"f": "keep", "i": "take in", "o": "pass on"}
_LEVELS = {2: ["low", "high"], 3: ["low", "middling", "high"]}
_UNITS = {
    "neuron": "switched on",
    "neuron_bins": "at every level",
    "neuron_tails": "both very high and very low",
    "neuron_high": "very high",
}


def gap(summary: CoverSummary, criterion: str, found: dict[str, Any]) -> str:
    figures, step = summary["coverage"]["criteria"][criterion], domain_in(summary).step
    if found["of"] == "unit":
        count = len(found["places"])
        return f"{count:,} of the memory's cells are never seen {_UNITS[criterion]} at the end."
    if found["of"] == "step":
        act = _GATES[str(summary["coverage"]["thresholds"]["gate_name"])]
        deed = {
            "cell": "makes the memory change sharply",
            "stepwise": "makes the memory change extremely sharply",
            "gate": f"makes the memory {act} unusually much",
            "boundary": "takes the memory to all its extremes",
        }[criterion]
        return (
            f"No test {deed} at {step}{'s' * (len(found['places']) > 1)} {_runs(found['places'])}."
        )
    levels = _LEVELS.get(found["symbols"]) or [f"level {n + 1}" for n in range(found["symbols"])]
    patterns = (_pattern([levels[symbol] for symbol in word]) for word in found["words"])
    family, _, part = criterion.partition("_")
    where = f"a few {step}s in a row" if family == "sequence" else "a whole input"
    return (
        f"Over {where}, the memory's {part or 'total'} activity never takes "
        f"{figures['conditions'] - figures['met']:,} of {figures['conditions']:,} courses, such as "
        f"{', or '.join(patterns)}."
    )


def _runs(places: list[int]) -> str:
    runs = ([n for _, n in run] for _, run in groupby(enumerate(places), lambda p: p[1] - p[0]))
    return listing(f"{run[0]}–{run[-1]}" if run[1:] else run[0] for run in runs)


def _pattern(levels: list[str]) -> str:
    if len(set(levels)) == 1:
        return f"“{levels[0]} throughout”"
    return f"“{'-'.join(levels)}”"
