"""Coverage and fuzzing in words, the same in the terminal and in the report."""

from askance.pages.sentences import Summary

CRITERIA = {
    "neuron": "a unit's last output is positive (the baseline)",
    "neuron_bins": "a unit's last output falls in one of ten bins",
    "neuron_tails": "a unit's last output is beyond ±0.7",
    "neuron_high": "a unit's last output is above 0.7",
    "cell": "the state changes sharply at a step",
    "gate": "the gate is wide open at a step",
    "sequence_positive": "the state's positive part spells a word over a few steps",
    "sequence_negative": "the state's negative part spells a word over a few steps",
    "boundary": "a step reaches the edge of what calibration saw",
    "stepwise": "a step changes the state as much as any in calibration",
    "temporal": "the state's size spells a word over the whole input",
    "temporal_positive": "the state's positive part spells a word over the whole input",
    "temporal_negative": "the state's negative part spells a word over the whole input",
}
PHASES = {
    "random": "random mutation",
    "paper": "the first paper's mutation",
    "gradient": "following gradients",
    "climbing": "mutating the nearest misses",
    "coverage": "aiming at unmet conditions",
    "shrinking": "shrinking the failures",
}


def covered(summary: Summary) -> str:
    coverage = summary["coverage"]
    met, total = (
        sum(c[key] for c in coverage["criteria"].values()) for key in ("met", "conditions")
    )
    return (
        f"{coverage['tests']:,} tests meet {met:,} of {total:,} conditions "
        f"on the layer {coverage['thresholds']['layer']}."
    )


def broken(summary: Summary) -> str:
    settings = summary["settings"]
    reach = "by another spelling of the same molecule"
    if settings["kind"] in ("text", "qa"):
        reach = f"by editing up to {settings['radius']:.0%} of the words"
    elif settings["kind"] != "smiles":
        norm = {"linf": "L∞", "l2": "L2"}[settings["norm"]]
        reach = (
            f"within {norm} {settings['radius']:.4g}{' standard deviations' * settings['relative']}"
        )
    change = "another class" if settings["tolerance"] is None else "a value beyond the tolerance"
    if settings["kind"] == "qa":
        change = "an answer with no word in common"
    elif settings.get("overlapping_pairs") is not None:
        change += ", and not one that overlaps"
    return (
        f"{summary['originals_broken']:,} of {summary['inputs']['count']:,} originals were broken: "
        f"{reach}, the model gives {change}."
    )


def spent(summary: Summary) -> str:
    goal = ", and stopped at the coverage goal" * summary["goal_reached"]
    return (
        f"The search used {summary['evaluations']:,} of {summary['settings']['budget']:,} "
        f"evaluations{goal}. "
        f"{summary['adversarial_rate']:.1%} of its {summary['mutants']:,} mutants were adversarial."
    )


def against_random(summary: Summary) -> str:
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


def coverage_gain(summary: Summary) -> str:
    aimed = summary["phases"].get("coverage")
    if not aimed:
        return "Coverage only measured this search, and did not guide it."
    return (
        f"Aiming at unmet conditions met {aimed['new_conditions']:,} more of them, and broke "
        f"{aimed['originals_broken']:,} originals that nothing before it had."
    )


def replayed(summary: Summary) -> str:
    return f"{summary['still_failing']:,} of {summary['failures']:,} stored failures still fail."
