"""What a run offers to people for review. docs/formats.md has the layout."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict

from askance.core.previews import Preview


class Remarks(TypedDict, total=False):
    """What a job says of one input. A class is its number."""

    score: float
    kind: str
    given: int | str | list[int] | list[str]
    suggested: int | str | list[int]
    span: Sequence[int] | None
    reason: str
    inclusion_probability: float | None
    stratum: int | None
    stratum_size: int | None
    draw: str


class Shown(Preview, total=False):
    """One input, in full where there is room."""

    context: int  # its place among the review's contexts
    file: str
    has_no_room: bool  # for its picture, so the page leaves the row out


class ReviewRow(Shown, Remarks, total=False):
    fingerprint: str | None


class ReviewClass(TypedDict):
    name: str
    label: str  # as the data spells it
    synonyms: NotRequired[Sequence[str]]
    gloss: NotRequired[str]
    examples: NotRequired[list[Preview]]  # pictures that surely show it


class StoredOutline(TypedDict):
    count: int
    labels: dict[str, str | None]


class DataSetMarks(TypedDict):
    """What tells the reviewed data set from another."""

    outline: StoredOutline | None
    sketch: list[str] | None
    labels_apart: bool


class Review(DataSetMarks):
    job: str
    subject: str  # the review's id
    source: str
    kind: str  # the modality
    task: NotRequired[str]
    count: int
    classes: list[ReviewClass] | None
    contexts: list[str]
    columns: NotRequired[list[str]]
    rows: list[ReviewRow]
