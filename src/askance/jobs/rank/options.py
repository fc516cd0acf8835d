"""Checking `askance rank`'s options, as far as can be before any model runs."""

from collections.abc import Collection, Mapping
from typing import Any

from askance.core.inputs import Inputs
from askance.errors import AskanceError, check_count, choose
from askance.jobs.rank.signals import BUILT_IN_SIGNALS, Signals
from askance.ranking.projection import MAX_MAP_POINTS
from askance.ranking.surprises import DEFAULT_SCORES, is_scorer, make_scorers, score_names
from askance.surprise.catalogue import SCORERS
from askance.surprise.dsa import DSA

PURPOSES = ("errors", "accuracy")
# What each flag, or the signal of that name, cannot do without.
_NEEDS = {"experts": "expert", "learned": "labelled"}
_NEED_A_REFERENCE = ("reference_sample", "max_drift", "approximate")


def check_options(flags: Mapping[str, Any]) -> None:
    """`flags` are the job's keywords."""
    for name in ("sample", "reference_sample", "sections", "select"):
        check_count(f"--{name.replace('_', '-')}", flags[name])
    check_count("--seed", flags["seed"], 0)
    check_count("--map-points", points := flags["map_points"], 0)
    if points > MAX_MAP_POINTS:
        raise AskanceError(f"--map-points is {points}; the limit is {MAX_MAP_POINTS}.")
    if (least_f1 := flags["wrong_below_f1"]) is not None and not 0 < least_f1 <= 1:
        raise AskanceError(f"--wrong-below-f1 is {least_f1}; give a share above 0, up to 1.")
    if flags["for_"] is not None and flags["select"] is None:
        raise AskanceError("--for says what to select for; add --select N.")
    for name in _NEED_A_REFERENCE:
        if flags["reference"] is None and flags[name] is not None and flags[name] is not False:
            raise AskanceError(
                f"--{name.replace('_', '-')} needs training inputs; pass --reference."
            )


def settle_scores(flags: Mapping[str, Any]) -> tuple[dict[str, Any], str | None]:
    """The scorers, with any that `by` names; and `by` as it is spelled among the signals."""
    scores, by, sections, seed = (flags[name] for name in ("scores", "by", "sections", "seed"))
    has_reference = flags["reference"] is not None
    scorers = make_scorers(scores or (DEFAULT_SCORES if has_reference else ()), seed)
    if not has_reference and (sections > 1 or any(map(is_scorer, scorers.values()))):
        raise AskanceError("Surprise is measured against training inputs; pass --reference.")
    if taken := {"id", "risk", "prediction", "random", *BUILT_IN_SIGNALS} & scorers.keys():
        raise AskanceError(f"The name {min(taken)!r} is taken; give your scorer another.")
    if by is None or by == "risk":
        return scorers, None
    surprises = ["surprise", *score_names({**SCORERS, **scorers}, sections)]
    by = choose("--by", by, dict.fromkeys([*BUILT_IN_SIGNALS, *surprises]))
    if by in surprises and not has_reference and not (scorers and by in ("surprise", *scorers)):
        raise AskanceError(f"--by {by} measures against training inputs; pass --reference.")
    if by in _NEEDS and not is_given(flags[_NEEDS[by]]):
        raise AskanceError(f"--by {by} has nothing to go by; pass --{_NEEDS[by]}.")
    if (score := by.partition("_")[0]) in SCORERS and by not in score_names(scorers, sections):
        scorers |= make_scorers([score], seed)
    return scorers, by


def is_given(value: object) -> bool:
    return value is not None and not (isinstance(value, list | tuple) and not value)


def check_suits(
    inputs: Inputs, scorers: Collection[Any], per_class: bool | None, wrong_below_f1: float | None
) -> None:
    if inputs.kind == "qa" and (per_class or any(isinstance(s, DSA) for s in scorers)):
        raise AskanceError(
            "DSA and --per-class need classes, which question answering has not; "
            "use lsa, mdsa, mlsa or knn."
        )
    if inputs.kind != "qa" and wrong_below_f1 is not None:
        raise AskanceError("--wrong-below-f1 is for question answering; leave it out.")


def available_signal(by: str | None, signals: Signals) -> str:
    """With too few labels, "learned" falls back to the default."""
    for name in BUILT_IN_SIGNALS if by in (None, "learned") else [by]:
        if name in signals.values:
            return name
    raise AskanceError(
        "These inputs come with no confidence, so only surprise can rank them; "
        "pass --reference, and leave --by out or name a score."
    )
