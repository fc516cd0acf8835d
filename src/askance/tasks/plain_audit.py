"""An audit whose targets are sets of labels or numbers, which need no model of classes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from askance.arrays import Array
from askance.auditing.findings import Findings
from askance.auditing.neighbours import Neighbours
from askance.core.classes import Classes
from askance.core.inputs import Inputs
from askance.core.outputs import Outputs
from askance.core.reviews import Remarks
from askance.core.summaries.audit import AuditSummary
from askance.core.summaries.common import Details, TableCells
from askance.digests import digest_of
from askance.errors import AskanceError
from askance.modalities.catalogue import modality_of
from askance.scratch import pick
from askance.tasks.auditing import Audited, AuditRequest, AuditServices
from askance.tasks.foresight import PreparedExpert
from askance.tasks.task import Task

_SHOWN_FINDINGS, _SHOWN_CHARACTERS = 60, 600


class Heard(NamedTuple):
    """An expert's name and numbers, and how well it agrees with the targets, in words."""

    name: str
    values: Array
    agreement: str


def check_rule(request: AuditRequest, task: Task) -> None:
    if request.rule != "posterior" or request.top_k is not None:
        raise AskanceError(f"--rule and --top-k are not for {task.words.title}; leave them out.")


def prepared_models(
    request: AuditRequest, services: AuditServices, task: Task
) -> list[PreparedExpert]:
    prepared = services.experts(request.models, request.inputs)
    for glance in (each.glance for each in prepared):
        if glance.task != task.stored_name:
            raise AskanceError(
                f"--model must be {task.words.model}, but {glance.name} is for {glance.task}. "
                "Pass a feature model as --encoder, or say what it is with --task."
            )
    return prepared


def outputs_of(request: AuditRequest, prepared: list[PreparedExpert]) -> list[Outputs]:
    return [*request.logs, *(each.finish() for each in prepared)]


@dataclass(kw_only=True)
class AuditedPlainly(Audited):
    """`reviewed` has each input's given and rival target as a review holds them.

    Attributes:
        disputed: How many targets the plain rule would flag.
        more: Further columns of findings.csv, in the inputs' order.
    """

    inputs: Inputs = field()
    classes: Classes | None = field()
    found: Findings = field()
    given: list[str] = field()
    rivals: list[str] = field()
    reviewed: tuple[Sequence[str | list[int]], Sequence[str | list[int]]]
    experts: list[Heard]
    disputed: int
    more: TableCells
    neighbours: Neighbours | None = field()
    notes: list[str]

    def summary(self, *, with_hashes: bool) -> AuditSummary:
        return {
            "experts": [
                {
                    "name": name,
                    "agreement": agreement,
                    "sha256": digest_of([values]) if with_hashes else None,
                }
                for name, values, agreement in self.experts
            ],
            "settings": {"rule": "posterior"},
            "kinds": self.kind_counts(),
            "any_expert_disagrees": self.disputed,
            "notes": self.notes,
        }

    def tables(self, main: TableCells) -> dict[str, TableCells]:
        return {"findings": main | {n: pick(cells, self.order) for n, cells in self.more.items()}}

    def details(self) -> Details:
        first = self.order[:_SHOWN_FINDINGS].tolist()
        return {"findings": [self._card(row) for row in first if self.found.kinds[row] != "fine"]}

    def remarks(self, row: int) -> Remarks:
        given, rivals = self.reviewed
        is_fine = self.found.kinds[row] == "fine"
        suggested = given[row] if is_fine else rivals[row]
        return {**self.common_remarks(row), "given": given[row], "suggested": suggested}

    def _card(self, row: int) -> Details:
        shown = modality_of(self.inputs).preview(self.inputs, row, characters=_SHOWN_CHARACTERS)
        targets = {"given": self.given[row], "suggested": self.rivals[row]}
        return {**shown, **self.common_remarks(row), **targets}
