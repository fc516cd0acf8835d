"""What people said of inputs."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from askance.core.fingerprints import Fingerprint
from askance.core.inputs import Target

DECISIONS = ("accept", "correct", "skip", "remove", "wrong")


class Origin(NamedTuple):
    """How an input came to be labelled, in the columns of selected.csv."""

    inclusion_probability: float | None = None
    stratum: str | None = None
    stratum_size: int | None = None
    draw: str | None = None


class Outline(NamedTuple):
    """How many rows the judged data had, and the labels of some, by row number."""

    rows: int
    labels: dict[int, str]


@dataclass(frozen=True)
class Judgement:
    """What was said of one input.

    Attributes:
        right: Its right class, or its right answers; None if it has been given none yet.
        decision: One of `DECISIONS`; None where a table gives only a label. "wrong" rejects
            a generated answer, and needs no label.
        class_name: The name of the right class, for a label that could be a name or a number.
        is_data_spelling: Whether `right` was picked from the data's own labels, and not typed.
        starts: Where in their passage the answers were marked.
        disputed: The opinions, in words, where one file holds several.
        given: The labels that the data had when the input was judged.
        predicted: What the model said then.
        shown: A fingerprint made from the input itself, where askance's own file has that.
    """

    right: Target | None
    decision: str | None = None
    class_name: str | None = None
    is_data_spelling: bool = False
    starts: tuple[int, ...] = ()
    disputed: tuple[str, ...] = ()
    given: tuple[str, ...] = ()
    predicted: str | None = None
    fingerprint: str | None = None
    shown: Fingerprint | None = None
    origin: Origin = field(default_factory=Origin)

    @property
    def remove(self) -> bool:
        return self.decision == "remove"

    @property
    def is_decided(self) -> bool:
        return self.right is not None or self.remove

    def in_words(self) -> str:
        if self.decision == "wrong" and not self.right:
            return "wrong"
        return "remove" if self.remove else "; ".join(self.right or []) or "no answer"

    def followed_by(self, later: "Judgement") -> "Judgement":
        """Join two judgements. A blank takes nothing away, and a label keeps its own draw."""
        is_answered = self.right is not None and any(self.origin)
        return replace(
            later if later.is_decided else self,
            origin=(self if is_answered or not any(later.origin) else later).origin,
            given=tuple(dict.fromkeys(self.given + later.given)),
        )


@dataclass
class Judgements:
    """One file's judgements by id, in the order that they were made.

    Attributes:
        review_id: For a review, the hash of its job and inputs.
        outline, sketch, has_labels_apart: For a review, what it says of the whole data set.
        task: For a review, the name of its task, if the file gives one.
        label_names: The class that each number stands for, where the file declares that.
        is_verified: Whether each has been matched to its row by content.
    """

    source: str
    by_id: dict[str, Judgement] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    review_id: str | None = None
    outline: Outline | None = None
    sketch: list[str] | None = None
    has_labels_apart: bool = False
    task: str | None = None
    label_names: list[str] | None = None
    is_verified: bool = False
