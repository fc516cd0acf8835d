"""Auditing the answers of questions, with QA models as the experts."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.auditing.answers import AnswerFinding, find_in_answers
from askance.auditing.findings import KINDS
from askance.core.inputs import Inputs
from askance.core.measures import riskiest_first
from askance.core.outputs import Traced
from askance.decisions.rows import Rows
from askance.errors import AskanceError
from askance.jobs.shared.describing import describe_model
from askance.jobs.shared.predicting import read_predictions
from askance.jobs.shared.previews import preview
from askance.jobs.shared.reviewing import MAX_ROWS, make_review
from askance.ranking.answering import Answers, judge_answers
from askance.scratch import pick
from askance.tracing.filling import TraceSettings
from askance.tracing.sources import prepare_expert

_SHOWN_FINDINGS = 60


@dataclass(frozen=True)
class AuditedAnswers:
    """Its methods are those of `Audited`, for class labels."""

    inputs: Inputs
    given: list[list[str]]
    stores: list[Traced]
    experts: list[Answers]
    findings: list[AnswerFinding]
    abstain: bool

    @cached_property
    def order(self) -> Array:
        return riskiest_first(np.array([finding.score for finding in self.findings]))

    def summary(self, hashes: bool) -> dict[str, Any]:
        counts = Counter(finding.kind for finding in self.findings)
        verdicts: list[Any] = [judge_answers(expert.values, self.given) for expert in self.experts]
        return {
            "experts": [
                {
                    **(describe_model(store) or {}),
                    "exact_match": 100 * float(own.exact.mean()),
                    "f1": 100 * float(own.f1.mean()),
                }
                for store, own in zip(self.stores, verdicts, strict=True)
            ],
            "settings": {"unanswerable": self.abstain},
            "kinds": {kind: counts[kind] for kind in KINDS},
            "any_expert_disagrees": int(np.any([~own.exact for own in verdicts], axis=0).sum()),
            "notes": list(self.inputs.notes),
        }

    def in_order(self) -> dict[str, Any]:
        findings, given = pick(self.findings, self.order), pick(self.given, self.order)
        return {
            "ids": pick(self.inputs.ids, self.order),
            "scores": np.array([finding.score for finding in findings]),
            "kinds": [finding.kind for finding in findings],
            "given": [" · ".join(dict.fromkeys(answers)) for answers in given],
            "suggested": list(map(self._suggested, self.order.tolist())),
            "reasons": [finding.reason for finding in findings],
        }

    def tables(self, main: dict[str, Any]) -> dict[str, dict[str, Any]]:
        said = {f"expert_{n}": pick(e.values, self.order) for n, e in enumerate(self.experts, 1)}
        return {"findings": main | said}

    def details(self) -> dict[str, Any]:
        rows = [
            row
            for row in self.order[:_SHOWN_FINDINGS].tolist()
            if self.findings[row].kind != "fine"
        ]
        cards = [
            preview(self.inputs, row, about["span"], 400)
            | about
            | {"right": about["given"], "experts": [e.candidates(row)[:3] for e in self.experts]}
            for row, about in zip(rows, map(self._about, rows), strict=True)
        ]
        return {"findings": cards}

    def review(self, summary: dict[str, Any], whole: Rows) -> dict[str, Any]:
        rows = self.order[:MAX_ROWS].tolist()
        return make_review(summary, self.inputs, whole, None, rows, self._about)

    def _suggested(self, row: int) -> str:
        rival = self.findings[row].suggested
        return next(iter(self.given[row]), "") if rival is None else rival.text

    def _about(self, row: int) -> dict[str, Any]:
        finding = self.findings[row]
        return {
            "score": round(finding.score, 4),
            "kind": finding.kind,
            "given": list(dict.fromkeys(self.given[row])),
            "suggested": self._suggested(row),
            "span": finding.suggested and finding.suggested.span,
            "reason": finding.reason,
        }


def audit_answers(
    inputs: Inputs, models: list[Any], settings: TraceSettings, folder: Path, abstain: bool
) -> AuditedAnswers:
    checked = [prepare_expert(model, inputs, settings, folder) for model in models]
    stores, experts = [finish() for finish in checked], []
    for store in stores:
        if not isinstance(expert := read_predictions(store, abstain, None), Answers):
            raise AskanceError(f"{store.manifest['model']} answers no questions; pass a QA model.")
        experts.append(expert)
    given = [answers or [] for answers in inputs.answers or []]
    findings = [
        find_in_answers(answers, experts[0].contexts[row], [e.candidates(row) for e in experts])
        for row, answers in enumerate(given)
    ]
    return AuditedAnswers(inputs, given, stores, experts, findings, abstain)
