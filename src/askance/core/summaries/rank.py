"""The summary of `askance rank`. docs/rank.md explains the figures."""

from typing import NotRequired, TypedDict

from askance.core.summaries.common import ConflictsSummary, ModelSummary, Summary


class RankSettings(TypedDict):
    by: str
    scores: dict[str, str]
    per_class: bool
    sections: int
    recheck: bool
    unanswerable: bool
    approximate: bool
    sample: int | None
    reference_sample: int | None
    seed: int
    tolerance: NotRequired[str]
    grading: NotRequired[str]
    wrong_below_f1: NotRequired[float]
    template: NotRequired[str]


class StoredExpert(ModelSummary):
    store: str | None


class Shift(TypedDict):
    """A condition whose share of the inputs has moved. `size` is Cohen's h."""

    family: str
    what: str
    usual: float
    now: float
    size: float


class Drift(TypedDict):
    """The traces' distance, and with `--against` a verdict. Without it, `detected` is None."""

    auroc: float | None
    share_far: float | None
    direction: NotRequired[float]
    scale: NotRequired[float]
    detected: bool | None
    against: NotRequired[str]
    tested: NotRequired[list[str]]
    moved: NotRequired[list[Shift]]


class Expectation(TypedDict):
    """An accuracy from calibrated risks. `source` is the run that had the labels, if another."""

    accuracy: float
    by: str
    labels: int
    labelled_accuracy: float
    source: str | None
    baseline: float | None
    is_reliable: bool


class Acceptance(TypedDict):
    """The threshold. `more_labels` is None once one passes, or if more would hardly help."""

    error: float
    confidence: float
    by: str | None
    labels: int
    count: int
    has_threshold: bool
    more_labels: int | None
    baseline_count: int | None
    curve: dict[str, list[float]] | None
    is_reliable: bool


class SliceSummary(TypedDict):
    slice: int
    description: str
    count: int
    error_rate: float
    rest_error_rate: float


class SlicesSummary(TypedDict):
    by: str
    found: list[SliceSummary]


class Spread(TypedDict):
    mean: float
    percentiles: list[float]


class SignalSummary(TypedDict, total=False):
    """One signal against the targets. Only `top` and `curves` remain if all are right, or wrong."""

    top: dict[str, float]
    curves: dict[str, dict[str, list[float]]]
    auroc: float
    apfd: float
    mann_whitney_u: float
    p_value: float
    right: Spread
    wrong: Spread
    auroc_interval: list[float]
    gain_interval: list[float]
    calibration_error: float


class Quality(TypedDict):
    exact_match: float
    f1: NotRequired[float]
    mean_absolute_error: NotRequired[float]
    strict_match: NotRequired[float]


class FirstLook(TypedDict):
    """The errors among the first `count` inputs, by "risk" and by "confidence"."""

    count: int
    found: dict[str, int]


class Evaluation(Quality):
    count: int
    wrong: int
    wrong_below_f1: float | None
    resampled: str
    groups: int
    top: int
    first_look: NotRequired[FirstLook]
    random_draws: dict[str, list[float]]
    curve_sizes: list[int]
    signals: dict[str, SignalSummary]


class Declined(TypedDict):
    """The questions that a model declined, which its evaluation leaves out."""

    count: int
    graded: int
    rightly: int


class RiskQuality(TypedDict):
    auroc: float
    log_loss: float
    calibration_error: float


class LearningSummary(TypedDict):
    folds_by: str
    signals: list[str]
    cross_validated: dict[str, RiskQuality]


class Accuracy(TypedDict):
    accuracy: float
    interval: list[float]
    random_interval: list[float]


class Estimate(Accuracy):
    labels: int


class LabelledSummary(ConflictsSummary):
    count: int
    wrong: int
    learning: LearningSummary | None
    estimate: Estimate | None


SelectedSummary = TypedDict("SelectedSummary", {"count": int, "for": str, "draw": str})


class RankSummary(Summary):
    experts: list[StoredExpert]
    settings: RankSettings
    drift: Drift | None
    approximation: dict[str, dict[str, float]] | None
    labelled: LabelledSummary | None
    selected: SelectedSummary | None
    evaluation: Evaluation | None
    declined: NotRequired[Declined]
    expected_accuracy: NotRequired[float]
    expectation: NotRequired[Expectation]
    acceptance: NotRequired[Acceptance]
    slices: NotRequired[SlicesSummary]
