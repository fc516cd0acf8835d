"""What askance asks of a task. The defaults suit a target that is one label."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from askance.arrays import Array
from askance.core.classes import Classes
from askance.core.inputs import Inputs, Target
from askance.core.judgements import Judgements
from askance.core.models import Form
from askance.core.outputs import Outputs
from askance.core.predictions import Predictions, Verdicts
from askance.core.probabilities import look_like_logits
from askance.core.summaries.fuzz import FuzzSettings, ReplaySettings
from askance.errors import AskanceError
from askance.fuzzing.oracles import Oracle
from askance.inputs.label_cells import read_label
from askance.modalities.domains.domain import Domain
from askance.ranking.doubt import log_odds_of_confidence
from askance.ranking.evidence import Doubt, Views
from askance.ranking.reasons import reasons
from askance.tasks.auditing import Audited, AuditRequest, AuditServices
from askance.tasks.editing import Editor, LabelEditor, TargetCells
from askance.tasks.foresight import Foresight
from askance.tasks.logged import Logged, LogRequest


@dataclass(frozen=True)
class TaskWords:
    """How pages and messages speak of a task.

    Attributes:
        title: The task, as in "question answering has no classes".
        model: A model for it, as in "the model was taken for a classifier".
        target: One right answer, as in "label: cat".
        targets_heading: The heading above an input's right answers.
        correction: What a reviewer types, as in "the right class".
        share_right: The share of predictions that are exactly right.
        judged: What is counted as right or wrong.
        nothing: An empty target.
        groups: What the groups of inputs are.
    """

    title: str
    model: str
    target: str = "label"
    targets_heading: str = "Label"
    correction: str = "class"
    share_right: str = "Accuracy"
    judged: str = "labelled inputs"
    nothing: str = "none"
    groups: str = "groups"


class Task(ABC):
    """What a model is for.

    Attributes:
        name: Its name in the catalogue, in `askance.Model` and in `--task`.
        form: The arrays that a backend must make of the model's output.
        target_role: The column of its targets. It suits the modalities that have the same.
        has_classes: Whether each prediction is one of a list of classes.
        has_f1: Whether a prediction can be partly right.
        is_rechecked: Whether a model runs again on changed inputs, as a witness.
        takes_tolerance: Whether a prediction is a number, which is right if it is near enough.
        grading: How answers are graded unless `--grading` says; None if there are no answers.
        has_several_labels: Whether a target is any number of classes.
        audit_page: The template of an audit's report.
    """

    name: str
    form: Form
    words: TaskWords
    target_role = "label"
    has_classes = False
    has_f1 = False
    is_rechecked = False
    takes_tolerance = False
    has_several_labels = False
    grading: str | None = None
    audit_page = "audit.html"

    @property
    def stored_name(self) -> str:
        """The name in a store's manifest."""
        return self.name

    @property
    def hashed_name(self) -> str:
        """The name in a PyTorch model's hash."""
        return self.stored_name

    @property
    def marks_spans(self) -> bool:
        return self.form is Form.SPANS

    @property
    def is_generative(self) -> bool:
        """Whether the model writes answers, which a person may call right or wrong."""
        return self.form is Form.TEXTS

    def check_inputs(self, model: str, inputs: Inputs) -> None:
        """Refuse inputs of the right modality that lack what such a model needs."""
        return

    # Targets

    def read_target(self, cell: object, where: str) -> Target | None:
        """Read a cell that a person filled in; None if it is blank. `where` is for messages."""
        label = read_label(cell, where)
        return None if label is None else [label]

    def write_target(self, target: Target) -> str:
        """Return the CSV cell from which `read_target` reads `target` again."""
        return target[0]

    def with_targets(self, inputs: Inputs, class_names: Sequence[str] | None) -> Inputs:
        """Return the inputs with targets that this task can read, or refuse theirs."""
        inputs.check_labels()
        return inputs

    def targets(self, inputs: Inputs) -> dict[int, Target]:
        """Return the targets that came with the inputs, by row."""
        labels = inputs.labels or []
        shared = {label: [label] for label in set(labels) if label is not None}  # to spare memory
        return {row: shared[label] for row, label in enumerate(labels) if label is not None}

    def editor(self, cells: TargetCells, classes: Classes | None) -> Editor:
        """Return what writes people's decisions into a data set's own cells."""
        return LabelEditor(cells, classes)

    def label_studio_controls(self) -> list[Element]:
        """Return what an annotator fills in, where there is no list of classes to choose from."""
        return [Element("TextArea", name="label", toName="input", maxSubmissions="1")]

    # Predictions

    @abstractmethod
    def predictions(
        self, outputs: Outputs, *, abstain: bool = False, classes: Classes | None = None
    ) -> Predictions | None:
        """Read what the model predicted; None for ready-made traces that came with nothing.

        Args:
            abstain: Whether "no answer" is a possible prediction.
            classes: The user's own list of the classes, which replaces the model's.
        """

    def answered(self, outputs: Outputs) -> Outputs:
        """Leave out, with a note, the inputs that the model failed on."""
        return outputs

    def tolerating(self, predictions: Predictions, tolerance: Any) -> Predictions:
        """Return the predictions with `--tolerance` settled, where the task takes one."""
        return predictions

    def read_logs(self, request: LogRequest) -> list[Logged]:
        """Put each log in the arrays that a model for this task would have given."""
        raise AskanceError(f"askance cannot rank logs of {self.words.title}; pass the --model.")

    @abstractmethod
    def judge(self, predictions: Predictions, targets: Mapping[int, Target]) -> Verdicts | str:
        """Hold predictions against `targets`, which are by row; or say why that cannot be done."""

    def hears(self, expert: "Task") -> bool:
        """Tell whether a model for that task can be an expert in a ranking."""
        return expert is self

    def foresee(self, ranking: Foresight) -> list[str]:
        """Refuse what is sure to fail, and say how targets will be matched to predictions."""
        if ranking.experts:
            raise AskanceError(f"--expert is not for {self.words.title}; leave it out.")
        return []

    def understood_labels(
        self, file: Judgements, predictions: Predictions, inputs: Inputs
    ) -> Judgements:
        """Return people's labels in the model's terms, where they number its classes otherwise."""
        return file

    def caveats(self, targets: Mapping[int, Target], abstain: bool) -> list[str]:
        """Return notes on what may make the verdicts unfair to the model."""
        return []

    def focus(self, outputs: Outputs) -> Array | None:
        """Return the characters of each input that its prediction points to, if any does."""
        return None

    def doubt(self, views: Views) -> Doubt | None:
        """Estimate the log-odds that each prediction is wrong; None if nothing tells."""
        if (confidence := views.predictions.confidence) is None:
            return None
        log_odds = log_odds_of_confidence(confidence)
        return Doubt(log_odds, log_odds)

    def reasons(
        self, predictions: Predictions, row: int, experts: Sequence[tuple[str, Predictions]]
    ) -> list[str]:
        """Say why one prediction is risky. `experts` pairs each name with its predictions."""
        return reasons(predictions, row, experts)

    # Fuzzing

    def compared(self, outputs: Outputs, abstain: bool) -> Array:
        """Return, for each input, what the oracle compares with its mutants'."""
        return outputs.arrays["scores"]

    def are_logits(self, outputs: Array) -> bool:
        """Guess from what `compared` gave whether a model's scores are logits."""
        return outputs.dtype != object and look_like_logits(outputs)

    def tolerances(
        self, before: Array, asked: Any, domain: Domain, notes: list[str]
    ) -> list[float] | None:
        """Settle `--tolerance` from the originals' outputs; None if the task has no such thing."""
        return None

    def oracle(self, before: Array, settings: ReplaySettings, classes: list[str] | None) -> Oracle:
        """Return what tells a failure. `before` is the originals' outputs."""
        raise AskanceError(f"askance cannot fuzz a model for {self.words.title}; use rank on it.")

    def replayed(
        self, settings: ReplaySettings, before: Array, after: Array, notes: list[str]
    ) -> ReplaySettings:
        """Adjust a run's settings to the outputs of the model that replays its failures."""
        return settings

    def failure_in_words(self, settings: FuzzSettings) -> str:
        """Finish the sentence "the model gives …"."""
        return "another prediction"

    # Auditing

    def check_audit(self, request: AuditRequest) -> None:
        """Refuse experts that this task cannot use, before any long work."""
        return

    def audit(self, request: AuditRequest, services: AuditServices) -> Audited:
        """Find the targets that are wrong."""
        raise AskanceError(f"askance cannot audit the targets of {self.words.title}.")


def check_finite(before: Array) -> None:
    """Refuse an original whose output no oracle could compare with. −infinity rules a class out."""
    if not (is_finite := np.isfinite(before.max(axis=1))).all():
        raise AskanceError(
            f"The model's output is NaN or infinite for original {is_finite.argmin()}; drop it."
        )
