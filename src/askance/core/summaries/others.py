"""The summaries of `askance trace`, `apply`, `export`, `report` and `demo`."""

from typing import TypedDict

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


class ReportSummary(Summary):
    runs: list[dict[str, str]]
    comparisons: list[Comparison]
    settings: dict[str, object]


class DemoSummary(Summary):
    planted: dict[str, int]
    settings: dict[str, object]
