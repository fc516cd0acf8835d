"""What the tasks that answer questions share."""

import json
from collections.abc import Sequence

from askance.core.inputs import Inputs, Target
from askance.errors import AskanceError
from askance.inputs.answers import parse_answers
from askance.modalities.question import has_passages
from askance.tasks.foresight import Glance
from askance.tasks.task import Task


class Answering(Task):
    """A task whose target is a list of right answers, which may be empty."""

    target_role = "answers"
    has_f1 = True
    audit_page = "audit_answers.html"

    def read_target(self, cell: object, where: str) -> Target | None:
        return parse_answers(cell, where)

    def write_target(self, target: Target) -> str:
        return json.dumps(target, ensure_ascii=False)

    def targets(self, inputs: Inputs) -> dict[int, Target]:
        return {row: right for row, right in enumerate(inputs.answers or []) if right is not None}

    def check_experts(self, experts: Sequence[Glance], inputs: Inputs) -> None:
        for expert in experts:
            if expert.task not in ("qa", "generate"):
                raise AskanceError(f"{expert.name} answers no questions; pass a QA model.")
            if expert.task == "qa":
                check_passages(expert.name, inputs)


def check_passages(model: str, inputs: Inputs) -> None:
    if not has_passages(inputs):
        raise AskanceError(
            f"{model} picks its answers from passages, but {inputs.source} has none; name their "
            "column with --context, or use a generative model."
        )
