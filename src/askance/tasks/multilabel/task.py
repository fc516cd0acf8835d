"""The task of a multi-label model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from askance.arrays import Array
from askance.core.cells import label_text, row_numbers
from askance.core.classes import Classes, class_key
from askance.core.inputs import Inputs, Target
from askance.core.judgements import Judgements
from askance.core.models import Form
from askance.core.outputs import Outputs
from askance.core.predictions import Predictions, Verdicts
from askance.core.summaries.fuzz import FuzzSettings, ReplaySettings
from askance.errors import AskanceError
from askance.fuzzing.oracles import LabelsOracle, Oracle
from askance.inputs.label_cells import read_label_list
from askance.ranking.evidence import Doubt, Views
from askance.tasks.auditing import Audited, AuditRequest, AuditServices
from askance.tasks.classify.matching import classes_in_words
from askance.tasks.editing import Editor, TargetCells
from askance.tasks.foresight import Foresight, Glance
from askance.tasks.logged import Logged, LogRequest
from askance.tasks.multilabel.audit import audit_tags
from askance.tasks.multilabel.editing import LabelsEditor
from askance.tasks.multilabel.label_sets import MARKS
from askance.tasks.multilabel.logs import read_tag_logs
from askance.tasks.multilabel.predictions import (
    Tagged,
    as_cell,
    classes_of,
    doubt_tags,
    judge_tags,
    read_tagged,
)
from askance.tasks.plain_audit import check_rule
from askance.tasks.task import Task, TaskWords, check_finite


class Multilabel(Task):
    name, form = "multilabel", Form.LABEL_SCORES
    words = TaskWords(
        "multi-label classification",
        "a multi-label classifier",
        targets_heading="Labels",
        share_right="Exact match",
    )
    has_f1 = has_several_labels = True
    audit_page = "audit_plain.html"

    @property
    def hashed_name(self) -> str:
        """Released hashes took a multi-label model for a classifier."""
        return "classify"

    def read_target(self, cell: object, where: str) -> Target | None:
        return read_label_list(cell)

    def write_target(self, target: Target) -> str:
        return as_cell(target)

    def with_targets(self, inputs: Inputs, class_names: Sequence[str] | None) -> Inputs:
        """Where the inputs have no labels, look for a column of 0 and 1 for each class."""
        if inputs.label_lists is not None:
            return inputs
        inputs.check_labels()
        spare = {class_key(name): name for name in inputs.other_columns.columns}
        if inputs.labels or not class_names or not spare.keys() >= set(map(class_key, class_names)):
            return inputs
        columns = (inputs.other_columns.cells(spare[class_key(name)]) for name in class_names)
        rows = (
            [MARKS.get(label_text(cell) or "") for cell in row]
            for row in zip(*columns, strict=True)
        )
        lists = [None if None in row else list(compress(class_names, row)) for row in rows]
        said = "The labels are from the columns that are named as the classes, after all."
        return replace(inputs, label_lists=lists, reading=(*inputs.reading, said))

    def targets(self, inputs: Inputs) -> dict[int, Target]:
        if inputs.label_lists is None:
            return super().targets(inputs)
        return {row: labels for row, labels in enumerate(inputs.label_lists) if labels is not None}

    def editor(self, cells: TargetCells, classes: Classes | None) -> Editor:
        return LabelsEditor(cells, classes)

    def predictions(
        self, outputs: Outputs, *, abstain: bool = False, classes: Classes | None = None
    ) -> Tagged:
        return read_tagged(outputs, classes)

    def read_logs(self, request: LogRequest) -> list[Logged]:
        return read_tag_logs(request)

    def judge(self, predictions: Predictions, targets: Mapping[int, Target]) -> Verdicts | str:
        assert isinstance(predictions, Tagged)
        return judge_tags(predictions, targets)

    def foresee(self, ranking: Foresight) -> list[str]:
        assert ranking.model is not None
        classes = classes_of(ranking.model.classes, _count(ranking.model), ranking.classes)
        for expert in ranking.experts:
            if _count(expert) != len(classes):
                raise AskanceError(
                    f"The expert {expert.name} has {_count(expert)} labels and the model has "
                    f"{len(classes)}; use an expert trained for the same task."
                )
        return [classes_in_words(classes, "the model" if ranking.classes is None else "--classes")]

    def understood_labels(
        self, file: Judgements, predictions: Predictions, inputs: Inputs
    ) -> Judgements:
        """Spell every label by its class's name, so that rounds agree however they were typed."""
        by_id = {
            name: replace(said, right=predictions.spelled_alike(said.right)) if said.right else said
            for name, said in file.by_id.items()
        }
        return replace(file, by_id=by_id)

    def doubt(self, views: Views) -> Doubt:
        return doubt_tags(views)

    def oracle(self, before: Array, settings: ReplaySettings, classes: list[str] | None) -> Oracle:
        check_finite(before)
        names = classes if len(classes or []) == before.shape[1] else None
        return LabelsOracle(settings["are_logits"], names or row_numbers(before.shape[1]))

    def are_logits(self, outputs: Array) -> bool:
        return bool(np.min(outputs) < 0 or np.max(outputs) > 1)

    def check_audit(self, request: AuditRequest) -> None:
        check_rule(request, self)

    def audit(self, request: AuditRequest, services: AuditServices) -> Audited:
        return audit_tags(self, request, services)

    def failure_in_words(self, settings: FuzzSettings) -> str:
        return "other labels"


MULTILABEL = Multilabel()


def _count(model: Glance) -> int:
    return len(model.classes) if model.classes else int(model.first()["scores"].shape[1])
