"""Auditing the answers of questions, with QA models as the experts."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from askance.auditing.answers import AnswerFinding, find_in_answers
from askance.auditing.findings import Findings
from askance.core.inputs import Inputs, Target
from askance.core.outputs import Outputs
from askance.core.predictions import Predictions, Verdicts
from askance.core.reviews import Remarks
from askance.core.summaries.audit import AnswerExpertSummary, AuditSummary
from askance.core.summaries.common import Details, TableCells
from askance.errors import listing
from askance.modalities.catalogue import modality_of
from askance.ranking.evidence import numbered
from askance.scratch import pick
from askance.tasks.auditing import Audited, AuditRequest, AuditServices
from askance.tasks.foresight import PreparedExpert
from askance.tasks.qa.predictions import judge_answers, read_answers

_SHOWN_FINDINGS, _SHOWN_CHARACTERS, _SHOWN_CANDIDATES = 60, 400, 3


def audit_answers(
    request: AuditRequest, services: AuditServices, prepared: list[PreparedExpert]
) -> "AuditedAnswers":
    inputs = request.inputs
    services.understood(
        inputs, [f"The experts are {listing(each.glance.name for each in prepared)}."]
    )
    stores = [each.finish() for each in prepared]
    experts = [read_answers(store, request.abstain) for store in stores]
    targets = [answers or [] for answers in inputs.answers or []]
    found = [
        find_in_answers(answers, experts[0].contexts[row], [e.candidates(row) for e in experts])
        for row, answers in enumerate(targets)
    ]
    verdicts = [judge_answers(expert.values, dict(enumerate(targets))) for expert in experts]
    return AuditedAnswers(inputs, targets, stores, experts, verdicts, found, request.abstain)


@dataclass
class AuditedAnswers(Audited):
    inputs: Inputs = field()
    targets: list[Target]
    stores: list[Outputs]
    experts: Sequence[Predictions]
    verdicts: list[Verdicts]
    each: list[AnswerFinding]
    abstain: bool

    def __post_init__(self) -> None:
        scores, kinds, rivals, reasons = map(list, zip(*self.each, strict=True))
        self.found, self.classes = Findings(np.array(scores), kinds, reasons), None
        self.given = [" · ".join(dict.fromkeys(answers)) for answers in self.targets]
        self.rivals = [
            next(iter(answers), "") if rival is None else rival.text
            for answers, rival in zip(self.targets, rivals, strict=True)
        ]

    def suggested(self, row: int) -> str:
        is_fine = self.found.kinds[row] == "fine"
        return next(iter(self.targets[row]), "") if is_fine else self.rivals[row]

    def summary(self, *, with_hashes: bool) -> AuditSummary:
        verdicts = self.verdicts
        return {
            "experts": list(map(_expert_summary, self.stores, verdicts)),
            "settings": {"unanswerable": self.abstain},
            "kinds": self.kind_counts(),
            "any_expert_disagrees": int(np.any([~each.exact for each in verdicts], axis=0).sum()),
            "notes": [
                *self.inputs.notes,
                *(note for store in self.stores for note in store.notes()),
                *(note for expert in self.experts for note in expert.notes),
            ],
        }

    def tables(self, main: TableCells) -> dict[str, TableCells]:
        answers = numbered("expert", [pick(e.values, self.order) for e in self.experts])
        return {"findings": main | answers}

    def details(self) -> Details:
        first = self.order[:_SHOWN_FINDINGS].tolist()
        return {"findings": [self._card(row) for row in first if self.found.kinds[row] != "fine"]}

    def remarks(self, row: int) -> Remarks:
        rival = None if self.found.kinds[row] == "fine" else self.each[row].suggested
        return {
            **self.common_remarks(row),
            "given": list(dict.fromkeys(self.targets[row])),
            "suggested": self.suggested(row),
            "span": None if rival is None else rival.span,
        }

    def _card(self, row: int) -> Details:
        remarks, modality = self.remarks(row), modality_of(self.inputs)
        return {
            **modality.preview(
                self.inputs, row, span=remarks["span"], characters=_SHOWN_CHARACTERS
            ),
            **remarks,
            "right": remarks["given"],
            "experts": [expert.candidates(row)[:_SHOWN_CANDIDATES] for expert in self.experts],
        }


def _expert_summary(store: Outputs, verdicts: Verdicts) -> AnswerExpertSummary:
    assert verdicts.f1 is not None
    strict = verdicts.exact if verdicts.strict is None else verdicts.strict
    summary: AnswerExpertSummary = {
        **store.stored.model_summary(),  # type: ignore[typeddict-item]
        "exact_match": 100 * float(strict.mean()),
        "f1": 100 * float(verdicts.f1.mean()),
    }
    if verdicts.strict is not None:
        summary["lenient_match"] = 100 * float(verdicts.exact.mean())
    return summary
