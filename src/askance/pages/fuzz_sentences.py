"""Coverage and fuzzing in words, the same in the terminal and in the report."""

from askance.core.summaries.fuzz import (
    CoverageSummary,
    CoverSummary,
    FragilePart,
    FuzzSummary,
    ReplaySummary,
)
from askance.modalities.catalogue import all_domains
from askance.modalities.domains.domain import Domain
from askance.pages.sentences import task_in

CRITERIA = {
    "neuron": "a unit's last output is positive (the baseline)",
    "neuron_bins": "a unit's last output falls in one of ten bins",
    "neuron_tails": "a unit's last output is beyond ±0.7",
    "neuron_high": "a unit's last output is above 0.7",
    "cell": "the state changes sharply at a step",
    "gate": "the gate is wide open at a step",
    "sequence_positive": "the state's positive part takes one course over a few steps",
    "sequence_negative": "the state's negative part takes one course over a few steps",
    "boundary": "a step reaches the edge of what calibration saw",
    "stepwise": "a step changes the state as much as any in calibration",
    "temporal": "the state's size takes one course over the whole input",
    "temporal_positive": "the state's positive part takes one course over the whole input",
    "temporal_negative": "the state's negative part takes one course over the whole input",
}
PHASES = {
    "random": "random mutation",
    "paper": "testRNN's first mutation",
    "gradient": "following gradients",
    "climbing": "mutating the nearest misses",
    "coverage": "aiming at unmet conditions",
    "shrinking": "shrinking and explaining the failures",
}


def covered(coverage: CoverageSummary) -> str:
    met = sum(criterion["met"] for criterion in coverage["criteria"].values())
    total = sum(criterion["conditions"] for criterion in coverage["criteria"].values())
    return (
        f"{coverage['tests']:,} tests meet {met:,} of {total:,} conditions "
        f"on the layer {coverage['thresholds']['layer']}."
    )


def domain_in(summary: FuzzSummary | CoverSummary) -> Domain:
    return all_domains()[str(summary["settings"]["kind"])]


def broken(summary: FuzzSummary) -> str:
    reach = domain_in(summary).reach_in_words(summary["settings"])
    change = task_in(summary).failure_in_words(summary["settings"])
    if not summary["originals_broken"]:
        count = summary["inputs"]["count"]
        return (
            f"0 of {count:,} originals were broken: {reach}, nothing that was tried made one fail."
        )
    return (
        f"{summary['originals_broken']:,} of {summary['inputs']['count']:,} originals were broken: "
        f"{reach}, the model gives {change}."
    )


def spent(summary: FuzzSummary) -> str:
    goal = ", and stopped at the coverage goal" if summary["goal_reached"] else ""
    return (
        f"The search used {summary['evaluations']:,} of {summary['settings']['budget']:,} "
        f"evaluations{goal}. "
        f"{summary['adversarial_rate']:.1%} of its {summary['mutants']:,} mutants were adversarial."
    )


def against_random(summary: FuzzSummary) -> str:
    phases, baseline = summary["phases"], summary["baseline"]
    if baseline:
        return f"Random mutation with the same budget broke {baseline['originals_broken']:,}."
    if summary["settings"]["strategy"] == "random":
        return "This is the baseline: random mutation."
    if "random" not in phases:
        return "Pass --baseline to set this beside random mutation."
    return (
        f"Random mutation had {phases['random']['evaluations']:,} of the evaluations and broke "
        f"{phases['random']['originals_broken']:,}; "
        "pass --baseline to give it as many as the search."
    )


def coverage_gain(summary: FuzzSummary) -> str:
    aimed = summary["phases"].get("coverage")
    if not aimed:
        return "Coverage only measured this search, and did not guide it."
    return (
        f"Aiming at unmet conditions met {aimed['new_conditions']:,} more of them, and broke "
        f"{aimed['originals_broken']:,} originals that nothing before it had."
    )


def weaknesses(summary: FuzzSummary) -> list[str]:
    said, firsts = [], dict[str, FragilePart]()
    if mended := summary.get("mended"):
        said.append(f"Another {mended:,} mutants mend a wrong prediction, and are not counted.")
    kinds = [(k, m) for k, m in summary.get("mutations", {}).items() if m["failures"]]
    if kinds:
        each = (f"{kind} ({found['failures']:,})" for kind, found in kinds)
        said.append(f"The failures' kinds of change are {', '.join(each)}.")
    for part in summary.get("fragile", []):
        firsts.setdefault(part["by"], part)
    if firsts:
        each = (f"the {p['by']} {p['part']} ({p['share']:.0%})" for p in firsts.values())
        said.append(f"They lean most on {' and '.join(each)}.")
    return said


def replayed(summary: ReplaySummary) -> list[str]:
    total = summary["failures"] - summary.get("mended", 0)
    said = [f"{summary['still_failing']:,} of {total:,} stored failures still fail."]
    if summary.get("is_constant"):
        said.append("But the model now gives every original the same prediction.")
    elif (changed := summary.get("originals_changed")) is not None:
        said.append(f"{changed:,} of their originals get another prediction than in the run.")
    if (afresh := summary.get("afresh")) is None:
        return [*said, "That proves little of a model that trained on them; pass --afresh INPUTS."]
    if afresh["broken"] is None:
        return [*said, "The fresh search could run no mutant."]
    return [
        *said,
        f"A fresh search broke {afresh['broken']:,} of {afresh['originals']:,}, where the run "
        f"broke {afresh['broken_before']:,} of {afresh['originals_before']:,}.",
    ]
