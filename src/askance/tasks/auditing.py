"""What passes between `askance audit` and the task whose targets it audits."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

from askance.arrays import Array, Arrays
from askance.auditing.findings import KINDS, Findings
from askance.auditing.neighbours import Neighbours
from askance.core.classes import Classes
from askance.core.inputs import Inputs
from askance.core.measures import riskiest_first
from askance.core.models import ModelInfo
from askance.core.outputs import Outputs
from askance.core.reviews import Remarks
from askance.core.summaries.audit import AuditSummary
from askance.core.summaries.common import Details, TableCells
from askance.inputs.predictions import SavedPredictions
from askance.scratch import pick
from askance.tasks.foresight import PreparedExpert


@dataclass(frozen=True, kw_only=True)
class AuditRequest:
    """The inputs to audit, and all that the user gave as experts.

    Attributes:
        everything: All inputs, with those that are left out. `saved` has a row for each.
        rows: Where `inputs` stand in `everything`.
        logs: Experts' logs, for a task other than classification, with a row for each of `inputs`.
        features: Each set's name, and its values for `inputs`.
        classes: The user's own list of the classes.
    """

    inputs: Inputs
    everything: Inputs
    rows: Array
    saved: list[SavedPredictions]
    logs: list[Outputs]
    models: list[Any]
    encoders: list[Any]
    features: list[tuple[str, Array]]
    classes: Classes | None
    rule: str
    top_k: int | None
    abstain: bool
    seed: int


class ExpertModel(Protocol):
    """A model that the audit can run."""

    def describe(self, inputs: Inputs) -> ModelInfo:
        """Load the model, and say what it is."""

    def first(self, inputs: Inputs) -> Arrays:
        """Return the arrays of one input."""

    def outputs(self, role: str, inputs: Inputs) -> Outputs:
        """Run the model, or reuse the store that an earlier run left under this role."""


class AuditServices(Protocol):
    """The job's ways to run models and to keep slow results."""

    def model(self, source: Any, *, as_encoder: bool = False) -> ExpertModel: ...

    def experts(self, sources: Sequence[Any], inputs: Inputs) -> list[PreparedExpert]:
        """Load and check models or their stores, and run none of them yet."""

    def understood(self, inputs: Inputs, sentences: list[str]) -> None:
        """Say which inputs are audited and how, before the first long run."""

    def kept(
        self, name: str, sources: Iterable[object], compute: Callable[[], Array], message: str
    ) -> Array:
        """Return an earlier result from the same `sources`; or say `message`, and compute one."""


@dataclass(frozen=True)
class OrderedFindings:
    """A finding for every input, most suspect first."""

    ids: list[str]
    scores: Array
    kinds: list[str]
    given: list[str]
    suggested: list[str]
    reasons: list[str]


class Audited(ABC):
    """A finished audit, in each form that the job writes.

    Attributes:
        inputs: Those that were audited, which may be fewer than were asked for.
        given, rivals: Each input's target as text, and what is suggested for it if it is suspect.
        neighbours: Each input's nearest others, where the audit had features.
        classes: What the classes in `remarks` are numbers of; None if there are none.
    """

    inputs: Inputs
    classes: Classes | None
    found: Findings
    given: list[str]
    rivals: list[str]
    neighbours: Neighbours | None = None

    @cached_property
    def order(self) -> Array:
        """The inputs' rows, most suspect first. The findings may change until this is asked."""
        return riskiest_first(self.found.scores)

    def findings(self) -> OrderedFindings:
        order, found = self.order, self.found
        return OrderedFindings(
            ids=pick(self.inputs.ids, order),
            scores=found.scores[order],
            kinds=pick(found.kinds, order),
            given=pick(self.given, order),
            suggested=list(map(self.suggested, order.tolist())),
            reasons=pick(found.reasons, order),
        )

    def suggested(self, row: int) -> str:
        return self.given[row] if self.found.kinds[row] == "fine" else self.rivals[row]

    def kind_counts(self) -> dict[str, int]:
        return dict.fromkeys(KINDS, 0) | Counter(self.found.kinds)

    def common_remarks(self, row: int) -> Remarks:
        score, kind = round(float(self.found.scores[row]), 4), self.found.kinds[row]
        return {"score": score, "kind": kind, "reason": self.found.reasons[row]}

    def evidence(self) -> Arrays:
        """Return what else people's decisions may show to foretell a wrong target, by name."""
        return {}

    @abstractmethod
    def summary(self, *, with_hashes: bool) -> AuditSummary:
        """Return the task's part of the summary. Hashes are slow, and only a kept run has them."""

    @abstractmethod
    def tables(self, main: TableCells) -> dict[str, TableCells]:
        """Return each CSV file by its stem. findings.csv begins with the columns of `main`."""

    @abstractmethod
    def details(self) -> Details: ...

    @abstractmethod
    def remarks(self, row: int) -> Remarks:
        """Return what the review page says of one input."""
