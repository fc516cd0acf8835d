"""Checking `askance rank`'s options, as far as can be before any model runs."""

from askance.errors import AskanceError, choose
from askance.inputs.records import Inputs
from askance.jobs.signals import BUILT_IN_SIGNALS, Signals
from askance.ranking.surprises import make_scorers, score_names
from askance.surprise.catalogue import SCORERS
from askance.surprise.dsa import DSA
from askance.surprise.scorer import Scorer


def settle_signal(
    by: str | None,
    scorers: dict[str, Scorer],
    sections: int,
    has_reference: bool,
    has_experts: bool,
    seed: int,
) -> str | None:
    """Check `by` before any model runs, adding the score that it names to `scorers`."""
    if taken := {"id", "risk", "prediction", "random", *BUILT_IN_SIGNALS} & scorers.keys():
        raise AskanceError(f"The name {min(taken)!r} is taken; give your scorer another.")
    if by is None or by == "risk":
        return None
    surprises = ["surprise", *score_names({**SCORERS, **scorers}, sections)]
    by = choose("--by", by, dict.fromkeys([*BUILT_IN_SIGNALS, *surprises]))
    if by in surprises and not has_reference:
        raise AskanceError(f"--by {by} measures against training inputs; pass --reference.")
    if by == "experts" and not has_experts:
        raise AskanceError("--by experts needs a second model; pass --expert.")
    if (score := by.partition("_")[0]) in SCORERS and by not in score_names(scorers, sections):
        scorers |= make_scorers([score], seed)
    return by


def check_suits(
    inputs: Inputs, scorers: dict[str, Scorer], per_class: bool | None, wrong_below_f1: float | None
) -> None:
    if inputs.kind == "qa" and (per_class or any(isinstance(s, DSA) for s in scorers.values())):
        raise AskanceError(
            "DSA and --per-class need classes, which question answering has not; "
            "use lsa, mdsa, mlsa or knn."
        )
    if inputs.kind != "qa" and wrong_below_f1 is not None:
        raise AskanceError("--wrong-below-f1 is for question answering; leave it out.")


def available_signal(by: str | None, signals: Signals) -> str:
    for name in BUILT_IN_SIGNALS if by is None else [by]:
        if name in signals.values:
            return name
    raise AskanceError(
        "These inputs come with no confidence, so only surprise can rank them; "
        "pass --reference, and leave --by out or name a score."
    )
