"""The summaries of `askance audit` and `taxonomy`. docs/audit.md explains the figures."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict

from askance.core.summaries.common import DuplicatesSummary, ModelSummary, Summary


class AuditSettings(TypedDict, total=False):
    rule: str
    top_k: int
    unanswerable: bool
    sample: int | None
    seed: int


class EntropyHistogram(TypedDict):
    mean: float
    edges: list[float]
    consensus_misses: list[int]
    others: list[int]


class Reliability(TypedDict):
    confidence: list[float]
    accuracy: list[float]
    count: list[int]


class ClassExpertSummary(TypedDict):
    name: str
    weight: float
    top_answers_only: bool
    accuracy: float
    top_k_accuracy: float
    near_accuracy: float | None
    mistake_severity: float | None
    calibration_error: float
    reliability: Reliability
    entropy: EntropyHistogram
    sha256: NotRequired[str | None]


class AnswerExpertSummary(ModelSummary):
    exact_match: float
    f1: float
    lenient_match: NotRequired[float]


class PlainExpertSummary(TypedDict):
    name: str
    agreement: str
    sha256: str | None


class Advice(TypedDict):
    """Sums and means of the chances that labels are wrong.

    Attributes:
        review, review_finds: How many labels are worth a look, and how many of those are wrong.
        likely_wrong, suggestions_right: How many score 0.5 or more, and the share of their
            suggestions that is right.
        without_review: What to do with those if nobody looks: "drop", "relabel" or "keep".
    """

    wrong_labels: float
    review: int
    review_finds: float
    likely_wrong: int
    suggestions_right: float | None
    without_review: str


class JudgedSummary(TypedDict):
    count: int
    wrong: int
    has_learned: bool


class Merge(TypedDict):
    """Two classes that might better be one, and how many inputs are mixed up between them."""

    a: str
    b: str
    inputs: int


class AuditSummary(Summary):
    """Of the keys that are not required, the first few are those of an audit of classes."""

    classes: NotRequired[int]
    classes_in_wordnet: NotRequired[int]
    experts: Sequence[ClassExpertSummary | AnswerExpertSummary | PlainExpertSummary]
    settings: AuditSettings
    kinds: dict[str, int]
    consensus_misses: NotRequired[int]
    consensus_misses_found: NotRequired[int]
    any_expert_disagrees: int
    conflicting_duplicates: NotRequired[int]
    merges: NotRequired[list[Merge]]
    advice: NotRequired[Advice | None]
    labelled: NotRequired[JudgedSummary | None]
    duplicates: NotRequired[DuplicatesSummary | None]
    outliers: NotRequired[int | None]


class TaxonomySummary(Summary):
    classes_in_wordnet: int
    relations: dict[str, int]
    settings: dict[str, object]
