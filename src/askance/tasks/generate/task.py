"""The task of a generative model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from askance.core.classes import Classes
from askance.core.inputs import Inputs, Target
from askance.core.judgements import Judgements
from askance.core.models import Form
from askance.core.outputs import RECORDS, Outputs, as_records
from askance.core.predictions import Predictions, Verdicts
from askance.errors import AskanceError, listing
from askance.modalities.question import has_passages
from askance.ranking.evidence import Doubt, Views
from askance.tasks.answering import Answering
from askance.tasks.auditing import Audited, AuditRequest, AuditServices
from askance.tasks.editing import Editor, TargetCells
from askance.tasks.foresight import Foresight
from askance.tasks.generate.audit import audit_with_generators
from askance.tasks.generate.doubt import doubt_generated
from askance.tasks.generate.judging import holds_verdicts, judge_leniently, with_verdicts
from askance.tasks.generate.predictions import Generated, commonest_failure, read_generated
from askance.tasks.generate.reasons import why_risky
from askance.tasks.logged import Logged, LogRequest
from askance.tasks.qa.editing import AnswerEditor
from askance.tasks.task import Task, TaskWords


class Generating(Answering):
    name, form = "generate", Form.TEXTS
    words = TaskWords(
        "generation",
        "a generative model",
        target="answer",
        targets_heading="Answers",
        correction="answer",
        share_right="Share right",
        judged="answers",
        nothing="none, it is unanswerable",
        groups="articles or passages",
    )
    grading = "lenient"

    def editor(self, cells: TargetCells, classes: Classes | None) -> Editor:
        return AnswerEditor(cells, is_extractive=False)

    def predictions(
        self, outputs: Outputs, *, abstain: bool = False, classes: Classes | None = None
    ) -> Generated:
        return read_generated(outputs)

    def read_logs(self, request: LogRequest) -> list[Logged]:
        read = []
        for log in request.logs:
            records = log.generations or []
            if (count := request.generations) is not None:
                if count > (most := max(len(record.get("samples", [])) for record in records)):
                    raise AskanceError(
                        f"--generations is {count}, but {log.name} has {most} samples of an answer "
                        "at most; leave it out."
                    )
                records = [r | {"samples": r.get("samples", [])[:count]} for r in records]
            held = ["answers"]
            if most := max(len(record.get("samples", [])) for record in records):
                held.append(f"up to {most} samples of each")
            if any("logprobs" in record for record in records):
                held.append("log-probabilities")
            read.append(Logged({RECORDS: as_records(records)}, " and ".join(held)))
        return read

    def answered(self, outputs: Outputs) -> Outputs:
        records = outputs.arrays[RECORDS].tolist()
        if not (failed := np.array([record["answer"] is None for record in records])).any():
            return outputs
        cause, inputs = commonest_failure(records), outputs.inputs
        if failed.all():
            raise AskanceError(f"{outputs.stored.model} answered no question: {cause}. Mend that.")
        ids = listing(inputs.ids[row] for row in np.flatnonzero(failed))
        note = f"Left out {failed.sum():,} questions that got no answer, such as {ids}: {cause}."
        kept = outputs.take(np.flatnonzero(~failed))
        return replace(kept, inputs=kept.inputs.with_notes(note))

    def judge(self, predictions: Predictions, targets: Mapping[int, Target]) -> Verdicts | str:
        assert isinstance(predictions, Generated)
        if holds_verdicts(predictions.values, targets):
            return (
                "The right answers are only marks such as 0 and 1, and no answers. For verdicts, "
                "pass --labelled a table of id and decision, which is right or wrong."
            )
        questions = [item.question for item in predictions.questions]
        verdicts = judge_leniently(predictions.values, questions, targets)
        if predictions.grading == "exact":
            return replace(verdicts, exact=np.asarray(verdicts.strict), strict=None)
        return verdicts

    def hears(self, expert: Task) -> bool:
        return isinstance(expert, Answering)

    def foresee(self, ranking: Foresight) -> list[str]:
        self.check_experts(ranking.experts, ranking.inputs)
        if ranking.experts or not has_passages(ranking.inputs):
            return []
        return [
            "The questions have passages, so an extractive reader would find far more of the wrong "
            "answers: add --expert deepset/tinyroberta-squad2."
        ]

    def understood_labels(
        self, file: Judgements, predictions: Predictions, inputs: Inputs
    ) -> Judgements:
        return with_verdicts(file, predictions, inputs)

    def doubt(self, views: Views) -> Doubt | None:
        return doubt_generated(views)

    def reasons(
        self, predictions: Predictions, row: int, experts: Sequence[tuple[str, Predictions]]
    ) -> list[str]:
        assert isinstance(predictions, Generated)
        return why_risky(predictions, row, experts)

    def check_audit(self, request: AuditRequest) -> None:
        others = request.encoders or request.features or request.classes
        if others or not (request.models or request.logs):
            raise AskanceError(
                "Answers are audited by models that answer the same questions; pass one or more as "
                "--model, or their logs as --predictions."
            )

    def audit(self, request: AuditRequest, services: AuditServices) -> Audited:
        prepared = services.experts(request.models, request.inputs)
        self.check_experts([each.glance for each in prepared], request.inputs)
        return audit_with_generators(request, services, prepared)


GENERATE = Generating()
