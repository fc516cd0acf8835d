"""The summaries of `askance trace`, `apply`, `export`, `report` and `demo`."""

from typing import NotRequired, TypedDict

from askance.core.summaries.common import ConflictsSummary, Summary


class TraceSummary(Summary):
    settings: dict[str, object]


class ApplySummary(Summary, ConflictsSummary):
    copy: str | None
    relabelled: int
    removed: int
    confirmed: int
    undecided: int
    settings: dict[str, object]


class ExportSummary(Summary):
    tasks: int
    settings: dict[str, object]


class Comparison(TypedDict):
    job: str
    before: str
    after: str
    compared: int
    broke: int
    fixed: int
    changed: int
    p_value: float | None
    judged: NotRequired[int]  # of those compared, how many have a verdict in both runs


class Uncompared(TypedDict):
    before: str
    after: str
    why: str


class SliceChange(TypedDict):
    """A slice's error rate in two runs. `change` is "fixed", "broke" or "same"."""

    after_run: str
    description: str
    change: str
    count: int
    before: float
    after: float


class TrendPoint(TypedDict):
    run: str
    count: int
    accuracy: float | None
    expected_accuracy: float | None
    confidence: float | None
    accepted: float | None
    drift: bool | None


class ReportSummary(Summary):
    runs: list[dict[str, str]]
    comparisons: list[Comparison]
    uncompared: NotRequired[list[Uncompared]]
    slices: NotRequired[list[SliceChange]]
    trend: NotRequired[list[TrendPoint]]
    settings: dict[str, object]


class DemoSummary(Summary):
    planted: dict[str, int]  # wrong labels
    negatives: NotRequired[dict[str, int]]
    fuzzed: NotRequired[dict[str, int]]
    slice: NotRequired[str | None]  # the largest that the ranking found
    settings: dict[str, object]
