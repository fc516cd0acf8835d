"""The summaries of `askance cover`, `fuzz` and `replay`. docs/fuzz.md explains the figures."""

from typing import Any, NotRequired, TypedDict

from askance.core.summaries.common import Summary


class CriterionSummary(TypedDict):
    conditions: int
    met: int
    coverage: float
    originals_coverage: float
    minimal_suite: int
    suite_coverage: dict[str, float]


class CoverageSummary(TypedDict):
    tests: int
    thresholds: dict[str, object]
    criteria: dict[str, CriterionSummary]


class Untested(TypedDict):
    """The reference's inputs that meet a condition that no test meets. `to_add` meet them all."""

    inputs: int
    by_criterion: dict[str, int]
    to_add: int


class CoverSummary(Summary):
    untested: NotRequired[Untested]
    settings: dict[str, object]
    coverage: CoverageSummary


class SettledReach(TypedDict, total=False):
    """How far a mutant may lie from its original, with the defaults filled in."""

    norm: str
    radius: float | None
    relative: bool
    range: list[float | None]
    columns: list[str]
    mutations: list[str]


class FuzzSettings(SettledReach):
    kind: str  # the domain
    strategy: str
    budget: int
    tolerance: list[float] | None
    overlapping_pairs: int | None
    riskiest: int | None
    checker: str | None
    has_own_mutator: bool
    seed: int


class SearchSummary(TypedDict):
    evaluations: int
    originals_broken: int
    mutants: int
    adversarial: int
    adversarial_rate: float
    mean_perturbation: float | None
    goal_reached: bool
    phases: dict[str, dict[str, int]]


class BaselineSummary(SearchSummary):
    coverage: dict[str, float] | None


class MutationSummary(TypedDict):
    mutants: int
    adversarial: int
    failure_rate: float
    failures: int


class FragilePart(TypedDict):
    """A sensor, a word or the like, and the share of the failures that is owed to it."""

    by: str
    part: str
    share: float


class FuzzSummary(Summary, SearchSummary):
    settings: FuzzSettings
    coverage: CoverageSummary | None
    baseline: BaselineSummary | None
    mended: NotRequired[int]
    is_random: NotRequired[bool]
    mutations: NotRequired[dict[str, MutationSummary]]
    fragile: NotRequired[list[FragilePart]]


class AfreshSummary(TypedDict):
    originals: int
    broken: int | None  # None if no mutant could be run
    originals_before: int
    broken_before: int


class ReplaySummary(Summary):
    settings: dict[str, object]
    failures: int
    failures_sha256: NotRequired[str]
    mended: NotRequired[int]  # of `failures`, those that mended a prediction, and never count
    still_failing: int
    originals_changed: NotRequired[int | None]
    is_constant: NotRequired[bool]
    afresh: NotRequired[AfreshSummary]


class ReplaySettings(TypedDict):
    """What failures.json keeps, so that a replay feeds and judges a model as the run did."""

    kind: str  # the domain
    task: str
    tolerance: list[float] | None
    are_logits: bool
    own_oracle: bool
    fields: NotRequired[list[Any]]  # of a table
    overlaps: NotRequired[list[list[int]]]
    classes: NotRequired[list[str]]
    are_pixels: NotRequired[bool]
    unanswerable: NotRequired[bool]
    vocabulary: NotRequired[dict[str, int]]
    steps: NotRequired[int]
    padding: NotRequired[str]
    reading: NotRequired[dict[str, Any]]  # the keywords that named columns
    outputs: NotRequired[int]  # how many numbers the model gave for an input
    mends: NotRequired[list[str]]  # the originals whose mutant mends their prediction
    wrong: NotRequired[list[str]]  # those whose label shows that they were predicted wrongly
