"""The task of a QA model."""

from collections.abc import Mapping
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from askance.arrays import Array
from askance.core.classes import Classes
from askance.core.inputs import Inputs, Target
from askance.core.models import Form
from askance.core.outputs import Outputs
from askance.core.predictions import Predictions, Verdicts
from askance.core.summaries.fuzz import FuzzSettings, ReplaySettings
from askance.errors import AskanceError
from askance.fuzzing.oracles import AnswerOracle, Oracle
from askance.inputs.label_studio import NO_ANSWER
from askance.ranking.evidence import Doubt, Views
from askance.tasks.answering import Answering, check_passages
from askance.tasks.auditing import Audited, AuditRequest, AuditServices
from askance.tasks.editing import Editor, TargetCells
from askance.tasks.foresight import Foresight
from askance.tasks.generate.judging import judge_leniently
from askance.tasks.logged import Logged, LogRequest
from askance.tasks.qa.audit import audit_answers
from askance.tasks.qa.doubt import doubt_answers
from askance.tasks.qa.editing import AnswerEditor
from askance.tasks.qa.predictions import Answers, judge_answers, read_answers
from askance.tasks.task import TaskWords


class QuestionAnswering(Answering):
    name, form = "qa", Form.SPANS
    words = TaskWords(
        "question answering",
        "a QA model",
        target="answer",
        targets_heading="Answers",
        correction="answer",
        share_right="Exact match",
        judged="answers",
        nothing="none, it is unanswerable",
        groups="articles or passages",
    )
    grading, is_rechecked = "exact", True

    def check_inputs(self, model: str, inputs: Inputs) -> None:
        check_passages(model, inputs)

    def editor(self, cells: TargetCells, classes: Classes | None) -> Editor:
        return AnswerEditor(cells)

    def label_studio_controls(self) -> list[Element]:
        answer = Element("Labels", name="answer", toName="input")
        SubElement(answer, "Label", value="Answer")
        no_answer = Element("Choices", name=NO_ANSWER, toName="input")
        SubElement(no_answer, "Choice", value="The passage has no answer")
        return [answer, no_answer]

    def predictions(
        self, outputs: Outputs, *, abstain: bool = False, classes: Classes | None = None
    ) -> Answers:
        return read_answers(outputs, abstain)

    def judge(self, predictions: Predictions, targets: Mapping[int, Target]) -> Verdicts:
        if predictions.grading == "lenient":
            assert isinstance(predictions, Answers)
            return judge_leniently(predictions.values, predictions.questions, targets)
        return judge_answers(predictions.values, targets)

    def read_logs(self, request: LogRequest) -> list[Logged]:
        raise AskanceError(
            "A log has no spans, so askance cannot rank it as extractive question answering. Rank "
            "it alone, with --task generate --grading exact; a QA model can be its --expert."
        )

    def foresee(self, ranking: Foresight) -> list[str]:
        return []

    def caveats(self, targets: Mapping[int, Target], abstain: bool) -> list[str]:
        if abstain or not (impossible := list(targets.values()).count([])):
            return []
        return [
            f"{impossible:,} questions are unanswerable, but the model was made to answer all; "
            "pass --unanswerable if it was trained to abstain."
        ]

    def focus(self, outputs: Outputs) -> Array:
        return outputs.arrays["spans"][:, 0]

    def doubt(self, views: Views) -> Doubt:
        return doubt_answers(views)

    def compared(self, outputs: Outputs, abstain: bool) -> Array:
        """Return for each question a dict of its answers' probabilities, likeliest first."""
        answers, compared = read_answers(outputs, abstain), np.empty(len(outputs.inputs), object)
        for row in range(len(compared)):
            ranked = sorted(answers.candidates(row), key=lambda answer: -answer.probability)
            compared[row] = {answer.text: answer.probability for answer in ranked} or {"": 1.0}
        return compared

    def oracle(self, before: Array, settings: ReplaySettings, classes: list[str] | None) -> Oracle:
        return AnswerOracle()

    def failure_in_words(self, settings: FuzzSettings) -> str:
        return "an answer with no word in common"

    def check_audit(self, request: AuditRequest) -> None:
        others = request.logs or request.encoders or request.features or request.classes
        if others or not request.models:
            raise AskanceError(
                "Answers are audited by QA models alone; pass one or more as --model."
            )

    def audit(self, request: AuditRequest, services: AuditServices) -> Audited:
        prepared = services.experts(request.models, request.inputs)
        self.check_experts([each.glance for each in prepared], request.inputs)
        return audit_answers(request, services, prepared)


QA = QuestionAnswering()
