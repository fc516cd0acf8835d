"""The summaries of `askance audit` and `taxonomy`. docs/audit.md explains the figures."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict

from askance.core.summaries.common import ModelSummary, Summary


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


class AuditSummary(Summary):
    """The keys that are not required are those of an audit of classes."""

    classes: NotRequired[int]
    classes_in_wordnet: NotRequired[int]
    experts: Sequence[ClassExpertSummary | AnswerExpertSummary]
    settings: AuditSettings
    kinds: dict[str, int]
    consensus_misses: NotRequired[int]
    consensus_misses_found: NotRequired[int]
    any_expert_disagrees: int
    conflicting_duplicates: NotRequired[int]


class TaxonomySummary(Summary):
    classes_in_wordnet: int
    relations: dict[str, int]
    settings: dict[str, object]
