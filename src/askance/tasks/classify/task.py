"""The task of a classifier."""

from collections.abc import Mapping

import numpy as np

from askance.arrays import Array
from askance.core.cells import row_numbers
from askance.core.classes import Classes
from askance.core.inputs import Inputs, Target
from askance.core.judgements import Judgements
from askance.core.models import Form
from askance.core.outputs import Outputs
from askance.core.predictions import Predictions, Verdicts
from askance.core.probabilities import class_count, look_like_logits
from askance.core.summaries.fuzz import FuzzSettings, ReplaySettings
from askance.errors import AskanceError
from askance.fuzzing.oracles import ClassOracle, Oracle
from askance.ranking.evidence import Doubt, Views
from askance.tasks.auditing import Audited, AuditRequest, AuditServices
from askance.tasks.classify.doubt import doubt_classes
from askance.tasks.classify.foresight import foresee_classes
from askance.tasks.classify.judging import judge_classes, renumbered
from askance.tasks.classify.logs import read_class_logs
from askance.tasks.classify.matching import match_labels
from askance.tasks.classify.predictions import Classified, bare_predictions, read_classified
from askance.tasks.foresight import Foresight
from askance.tasks.logged import Logged, LogRequest
from askance.tasks.task import Task, TaskWords, check_finite


class Classify(Task):
    name, form = "classify", Form.CLASS_SCORES
    words = TaskWords("classification", "a classifier")
    has_classes = is_rechecked = True

    def predictions(
        self, outputs: Outputs, *, abstain: bool = False, classes: Classes | None = None
    ) -> Predictions | None:
        if outputs.manifest is None:
            return bare_predictions(outputs.inputs, classes)
        predictions = read_classified(outputs, classes)
        return predictions.among(match_labels(predictions.classes, outputs.inputs).classes)

    def foresee(self, ranking: Foresight) -> list[str]:
        return foresee_classes(ranking)

    def read_logs(self, request: LogRequest) -> list[Logged]:
        return read_class_logs(request)

    def understood_labels(
        self, file: Judgements, predictions: Predictions, inputs: Inputs
    ) -> Judgements:
        if predictions.classes is None or (inputs.labels and file.label_names is None):
            return file
        return renumbered(file, predictions.classes)

    def judge(self, predictions: Predictions, targets: Mapping[int, Target]) -> Verdicts | str:
        return judge_classes(predictions, targets)

    def doubt(self, views: Views) -> Doubt | None:
        if not isinstance(views.predictions, Classified):
            return super().doubt(views)
        return doubt_classes(views)

    def compared(self, outputs: Outputs, abstain: bool) -> Array:
        """Return the scores, with the highest moved to the class that the model itself chose."""
        scores, chosen = outputs.arrays["scores"], outputs.arrays.get("chosen")
        if chosen is None or scores.shape[1] == 1:
            return scores
        rows, best, moved = np.arange(len(scores)), scores.argmax(axis=1), scores.copy()
        moved[rows, best] = scores[rows, chosen]
        moved[rows, chosen] = scores[rows, best] + 1e-6  # to win a tie
        return moved

    def oracle(self, before: Array, settings: ReplaySettings, classes: list[str] | None) -> Oracle:
        check_finite(before)
        count, overlaps = class_count(before), settings.get("overlaps", [])
        if np.max(overlaps, initial=0) >= count:
            raise AskanceError(f"The model has {count} classes, fewer than the run's taxonomy.")
        fitting = (n for n in (settings.get("classes"), classes) if n and len(n) == count)
        return ClassOracle(settings["are_logits"], next(fitting, row_numbers(count)), overlaps)

    def replayed(
        self, settings: ReplaySettings, before: Array, after: Array, notes: list[str]
    ) -> ReplaySettings:
        are_logits = look_like_logits(np.concatenate([before, after]))
        # Stored failures lie near the boundary, where a lone logit looks like a probability.
        if (
            before.shape[1] == settings.get("outputs", 1) == 1
            and settings["are_logits"]
            and not are_logits
        ):
            notes.append("The output is taken as a logit, as in the run.")
            return settings
        return {**settings, "are_logits": are_logits}

    def failure_in_words(self, settings: FuzzSettings) -> str:
        if settings.get("overlapping_pairs") is None:
            return "another class"
        return "another class, and not one that overlaps"

    def audit(self, request: AuditRequest, services: AuditServices) -> Audited:
        from askance.tasks.classify.audit import audit_classes

        return audit_classes(request, services)


CLASSIFY = Classify()
