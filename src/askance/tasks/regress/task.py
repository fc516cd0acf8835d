"""The task of a regressor."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from askance.arrays import Array, Arrays
from askance.core.classes import Classes
from askance.core.inputs import Inputs, Target
from askance.core.logs import Log
from askance.core.models import Form
from askance.core.outputs import Outputs
from askance.core.predictions import Predictions, Verdicts
from askance.core.summaries.fuzz import FuzzSettings, ReplaySettings
from askance.errors import AskanceError, listing
from askance.fuzzing.oracles import Oracle, ValueOracle
from askance.inputs.label_cells import read_label_list
from askance.inputs.tabular.number_columns import GAPS
from askance.modalities.domains.domain import Domain
from askance.ranking.evidence import Doubt, Views
from askance.tasks.auditing import Audited, AuditRequest, AuditServices
from askance.tasks.editing import Editor, TargetCells
from askance.tasks.foresight import Foresight
from askance.tasks.logged import Logged, LogRequest, refuse_rows
from askance.tasks.plain_audit import check_rule
from askance.tasks.regress.audit import audit_values
from askance.tasks.regress.editing import NumberEditor
from askance.tasks.regress.predictions import (
    Valued,
    doubt_values,
    judge_values,
    numbers_in,
    parse_tolerances,
    with_tolerance,
)
from askance.tasks.task import Task, TaskWords, check_finite


class Regress(Task):
    name, form = "regress", Form.VALUES
    words = TaskWords(
        "regression",
        "a regressor",
        target="value",
        targets_heading="Value",
        correction="number",
        share_right="Share within the tolerance",
    )
    takes_tolerance = True
    audit_page = "audit_plain.html"

    def read_target(self, cell: object, where: str) -> Target | None:
        if not (parts := read_label_list(cell)) or parts[0] in (*GAPS, "?", "-"):
            return None
        if not np.isfinite(numbers_in(parts)).all():
            raise AskanceError(f"{where} has the label {listing(parts)}; give a number, as 1234.5.")
        return [word for part in parts for word in part.split()]

    def write_target(self, target: Target) -> str:
        return " ".join(target)

    def with_targets(self, inputs: Inputs, class_names: Sequence[str] | None) -> Inputs:
        if inputs.label_lists is None:
            inputs.check_labels()
        return inputs

    def targets(self, inputs: Inputs) -> dict[int, Target]:
        if inputs.label_lists is None:
            return super().targets(inputs)
        return {row: numbers for row, numbers in enumerate(inputs.label_lists) if numbers}

    def editor(self, cells: TargetCells, classes: Classes | None) -> Editor:
        return NumberEditor(cells)

    def predictions(
        self, outputs: Outputs, *, abstain: bool = False, classes: Classes | None = None
    ) -> Valued:
        scores = outputs.arrays["scores"]
        numbers = scores.astype(np.float64)
        if not (finite := np.isfinite(numbers).all(axis=1)).all():
            raise AskanceError(
                f"The id {outputs.inputs.ids[finite.argmin()]} is predicted as infinite; drop it."
            )
        deviations = numbers.std(axis=0)
        return Valued(
            [" ".join(map(str, values)) for values in scores],
            outputs.arrays.get("confidence"),
            numbers=numbers,
            spread=outputs.arrays.get("spread"),
            tolerances=np.where(deviations > 0, deviations / 2, 1),
        )

    def tolerating(self, predictions: Predictions, tolerance: Any) -> Valued:
        assert isinstance(predictions, Valued)
        return with_tolerance(predictions, tolerance)

    def read_logs(self, request: LogRequest) -> list[Logged]:
        logged = [_logged(log, request.inputs) for log in request.logs]
        first = logged[0].arrays if request.model is None else request.model.first()
        for log, each in zip(request.logs, logged, strict=True):
            _check_width(log.name, each.arrays, first)
        return logged

    def judge(self, predictions: Predictions, targets: Mapping[int, Target]) -> Verdicts | str:
        assert isinstance(predictions, Valued)
        return judge_values(predictions, targets)

    def foresee(self, ranking: Foresight) -> list[str]:
        if ranking.classes is not None:
            raise AskanceError("A regressor has no classes; leave out --classes, or pass --task.")
        if ranking.model is not None:
            for expert in ranking.experts:
                _check_width(expert.name, expert.first(), ranking.model.first())
        return []

    def doubt(self, views: Views) -> Doubt | None:
        by_spread, by_confidence = doubt_values(views), super().doubt(views)
        if by_spread is None or by_confidence is None:
            return by_spread or by_confidence
        return Doubt(by_confidence.alone, (by_spread.with_experts + by_confidence.with_experts) / 2)

    def tolerances(
        self, before: Array, asked: Any, domain: Domain, notes: list[str]
    ) -> list[float]:
        """Return one tolerance for each output."""
        if asked is None and domain.usual_tolerance is None:
            notes.append("With no --tolerance, an output may move by half its standard deviation.")
            return [float(spread / 2 or 1) for spread in before.std(axis=0)]
        wanted = domain.usual_tolerance if asked is None else asked
        return list(map(float, parse_tolerances(wanted, before.shape[1], least=1e-300)))

    def oracle(self, before: Array, settings: ReplaySettings, classes: list[str] | None) -> Oracle:
        check_finite(before)
        if len(tolerances := settings["tolerance"] or []) != before.shape[1]:
            raise AskanceError(
                f"The model has {before.shape[1]} outputs, but the run had {len(tolerances)}."
            )
        return ValueOracle(np.array(tolerances))

    def check_audit(self, request: AuditRequest) -> None:
        check_rule(request, self)

    def audit(self, request: AuditRequest, services: AuditServices) -> Audited:
        return audit_values(self, request, services)

    def failure_in_words(self, settings: FuzzSettings) -> str:
        return "a value beyond the tolerance"


REGRESS = Regress()


def _logged(log: Log, inputs: Inputs) -> Logged:
    if log.predicted is not None:
        rows = [numbers_in(read_label_list(cell) or []) for cell in log.predicted]
        is_bad = np.array([len(row) != len(rows[0]) or not np.isfinite(sum(row)) for row in rows])
        refuse_rows(
            log, inputs, is_bad, "has a prediction unlike the others; write numbers as 1234.5."
        )
        arrays = {"scores": np.array(rows)}
    elif log.values is not None and log.listed is None:
        arrays = {"scores": log.values}
    else:
        raise AskanceError(f"{log.name} holds top classes, not numbers; pass --task classify.")
    if log.spread is not None:
        arrays["spread"] = np.abs(log.spread)[:, None]
    if log.confidence is not None:
        arrays["confidence"] = log.confidence
    return Logged(arrays, "predicted numbers")


def _check_width(name: str, arrays: Arrays, of_model: Arrays) -> None:
    if (width := arrays["scores"].shape[1]) != of_model["scores"].shape[1]:
        raise AskanceError(
            f"The expert {name} predicts {width} numbers for an input, and the model "
            f"{of_model['scores'].shape[1]}; use an expert trained for the same task."
        )
