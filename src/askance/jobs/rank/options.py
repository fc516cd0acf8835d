"""The options of `askance rank`, checked as far as can be before any model runs."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

from askance.core.predictions import GRADINGS
from askance.errors import AskanceError, check_count, choose
from askance.jobs.shared.asking import Asking
from askance.jobs.shared.gates import Gate
from askance.ranking.projection import MAX_MAP_POINTS
from askance.ranking.signals.catalogue import LEARNED, SIGNALS
from askance.ranking.surprises import (
    DEFAULT_SCORES,
    Scorers,
    Scores,
    is_scorer,
    make_scorers,
    score_names,
)
from askance.surprise.catalogue import SCORERS
from askance.surprise.dsa import DSA
from askance.tasks.task import Task

PURPOSES = ("errors", "accuracy")
_LEAST_ERROR = 1e-9
# A user's scorer may have the name of any later signal, as it could before there was one.
_TAKEN_NAMES = (
    "id",
    "risk",
    "prediction",
    "random",
    LEARNED,
    "experts",
    "doubt",
    "confidence",
    "surprise",
)


@dataclass(frozen=True, kw_only=True)
class RankOptions:
    """The keywords of `rank` that shape the ranking, and which of its sources were given."""

    sample: int | None
    reference_sample: int | None
    scores: Scores | None
    per_class: bool | None
    sections: int
    recheck: bool
    by: str | None
    select: int | None
    for_: str | None
    max_drift: float | None
    accept_error: float | None
    fail_on_drift: bool
    min_expected_accuracy: float | None
    approximate: bool
    unanswerable: bool | None
    wrong_below_f1: float | None
    map_points: int
    seed: int
    tolerance: Any
    grading: str | None
    asking: Asking
    has_classes: bool
    has_reference: bool
    has_experts: bool
    has_labelled: bool
    has_earlier: bool

    def __post_init__(self) -> None:
        check_count("--sample", self.sample)
        check_count("--reference-sample", self.reference_sample)
        check_count("--sections", self.sections)
        check_count("--select", self.select)
        check_count("--seed", self.seed, 0)
        check_count("--map-points", self.map_points, 0)
        if self.map_points > MAX_MAP_POINTS:
            raise AskanceError(f"--map-points is {self.map_points}; the limit is {MAX_MAP_POINTS}.")
        if (least_f1 := self.wrong_below_f1) is not None and not 0 < least_f1 <= 1:
            raise AskanceError(f"--wrong-below-f1 is {least_f1}; give a share above 0, up to 1.")
        Gate("--max-drift", self.max_drift)
        Gate("--min-expected-accuracy", self.min_expected_accuracy)
        limit: Any = self.accept_error
        if limit is not None and not (isinstance(limit, Real) and _LEAST_ERROR <= float(limit) < 1):
            raise AskanceError(
                f"--accept-error is {limit!r}; give a share under 1, such as 0.02 for 2%."
            )
        if self.fail_on_drift and not self.has_earlier:
            raise AskanceError(
                "--fail-on-drift needs a run of ordinary inputs; pass it as --against."
            )
        if self.grading is not None:
            object.__setattr__(self, "grading", choose("--grading", self.grading, GRADINGS))
            if self.wrong_below_f1 is not None:
                raise AskanceError(
                    "--grading and --wrong-below-f1 both say what is wrong; pass one."
                )
        if self.for_ is not None and self.select is None:
            raise AskanceError("--for says what to select for; add --select N.")
        for flag, is_set in (
            ("--reference-sample", self.reference_sample is not None),
            ("--max-drift", self.max_drift is not None and not self.has_earlier),
            ("--approximate", self.approximate),
        ):
            if is_set and not self.has_reference:
                raise AskanceError(f"{flag} needs training inputs; pass --reference.")

    def purpose(self) -> str:
        return choose("--for", self.for_ or "errors", PURPOSES)

    def scorers_and_signal(self) -> tuple[Scorers, str | None]:
        """Return the scorers, with any that `by` names, and `by` as the signals spell it."""
        usual = DEFAULT_SCORES if self.has_reference else ()
        scorers, signals = make_scorers(self.scores or usual, self.seed), [LEARNED, *SIGNALS]
        if not self.has_reference and (self.sections > 1 or any(map(is_scorer, scorers.values()))):
            raise AskanceError("Surprise is measured against training inputs; pass --reference.")
        if taken := scorers.keys() & _TAKEN_NAMES:
            raise AskanceError(f"The name {min(taken)!r} is taken; give your scorer another.")
        if self.by is None or self.by == "risk":
            return scorers, None
        surprises = ["surprise", *score_names({**SCORERS, **scorers}, self.sections)]
        by = choose("--by", self.by, dict.fromkeys([*signals, *surprises]))
        is_ready = bool(scorers) and by in ("surprise", *scorers)
        if by in surprises and not self.has_reference and not is_ready:
            raise AskanceError(f"--by {by} measures against training inputs; pass --reference.")
        if by == "experts" and not self.has_experts:
            raise AskanceError("--by experts has nothing to go by; pass --expert.")
        if by == LEARNED and not self.has_labelled:
            raise AskanceError("--by learned has nothing to go by; pass --labelled.")
        score = by.partition("_")[0]
        if score in SCORERS and by not in score_names(scorers, self.sections):
            scorers |= make_scorers([score], self.seed)
        return scorers, by

    def check_suits(self, task: Task, scorers: Scorers) -> None:
        """Refuse the options that `task` gives no meaning."""
        self.asking.check_suits(task)
        if self.grading is not None and task.grading is None:
            raise AskanceError("--grading is for answers to questions; leave it out.")
        needs_classes = self.per_class or any(isinstance(s, DSA) for s in scorers.values())
        if needs_classes and not task.has_classes:
            raise AskanceError(
                f"DSA and --per-class need classes, which {task.words.title} has not; "
                "use lsa, mdsa, mlsa or knn."
            )
        if self.wrong_below_f1 is not None and not task.has_f1:
            raise AskanceError("--wrong-below-f1 is for answers and multiple labels; leave it out.")
        if self.tolerance is not None and not task.takes_tolerance:
            raise AskanceError(
                "--tolerance is for predicted numbers; leave it out, or pass --task regress."
            )


def is_given(value: object) -> bool:
    return value is not None and not (isinstance(value, list | tuple) and not value)
