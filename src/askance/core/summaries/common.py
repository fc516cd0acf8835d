"""What the summaries of all jobs share."""

from collections.abc import Sequence
from typing import Any, NotRequired, TypedDict

from askance.core.models import Sampling

# What a report shows beyond its summary. Only templates read it.
Details = dict[str, object]
# A table by column, as a CSV file or a data frame takes it.
TableCells = dict[str, Sequence[Any]]


class GateSummary(TypedDict):
    flag: str
    limit: float
    what: str
    value: float | None  # None if it could not be measured, which does not pass
    passed: bool


class DataSummary(TypedDict):
    """The inputs or the reference. `kind` is their modality, or "traces" or "predictions"."""

    source: str
    kind: NotRequired[str]
    count: int
    sampled_from: NotRequired[int | None]
    sha256: str
    trace_width: NotRequired[int]
    store: NotRequired[str | None]


class PrecisionTrial(TypedDict):
    """How the precision that was `tried` did on a sample. It has no figures if the model failed."""

    tried: str
    sample: int
    speedup: NotRequired[float]
    changed: NotRequired[int]
    largest_confidence_change: NotRequired[float | None]


class ModelSummary(TypedDict):
    name: str
    sha256: str
    task: NotRequired[str]
    layer: NotRequired[str | None]
    pooling: NotRequired[str | None]
    window: NotRequired[int | None]
    overlap: NotRequired[int | None]
    precision: NotRequired[str]
    precision_trial: NotRequired[PrecisionTrial]
    sampling: NotRequired[Sampling]


class ConflictsSummary(TypedDict):
    """Where annotators disagree within one file, and where a later file overrules an earlier."""

    disagreements: dict[str, list[str]]
    conflicts: list[dict[str, str]]


class DuplicatesSummary(TypedDict):
    """How many inputs repeat an earlier one or one of the reference; `exact` without any change."""

    count: int
    exact: int
    in_inputs: int
    in_reference: int | None


class Summary(TypedDict):
    """Any job's summary. `make_summary` adds the format, the job and the versions."""

    format_version: NotRequired[int]
    job: NotRequired[str]
    gates: NotRequired[list[GateSummary]]
    inputs: NotRequired[DataSummary]
    reference: NotRequired[DataSummary | None]
    task: NotRequired[str]
    model: NotRequired[ModelSummary | None]
    understood: NotRequired[list[str]]
    notes: list[str]
    versions: NotRequired[dict[str, str]]
