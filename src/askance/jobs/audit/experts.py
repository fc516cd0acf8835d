"""Experts that askance has to run or to train."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.auditing.experts import Expert
from askance.core.classes import Classes, same_classes
from askance.core.folds import FOLDS, assign_folds, repeated_rows
from askance.core.inputs import Inputs
from askance.core.outputs import Traced
from askance.core.probabilities import class_count, probabilities
from askance.errors import AskanceError, listing
from askance.inputs.classes import model_classes
from askance.inputs.columns import Columns
from askance.jobs.audit.sources import rows_of
from askance.jobs.shared.predicting import read_predictions
from askance.progress import announce
from askance.ranking.classifying import Classified
from askance.runs.cache import computed_once
from askance.scratch import gather, pick
from askance.tracing.filling import Runner, TraceSettings
from askance.tracing.sources import inputs_of, open_source


@dataclass
class Classifiers:
    """The user's trained models, run over the inputs."""

    runners: list[Runner]
    settings: TraceSettings
    stores: Path

    def declared_classes(self, inputs: Inputs) -> Classes | None:
        """Loads every model, so that a wrong name fails before any long run."""
        models = [runner.model(inputs, self.settings) for runner in self.runners]
        if any(model.task != "classify" for model in models):
            raise AskanceError("--model must be a classifier; pass a feature model as --encoder.")
        names = next((model.classes for model in models if model.classes), None)
        return None if names is None else model_classes(names, len(names), inputs.labels or [])

    def scored_classes(self, inputs: Inputs) -> Classes:
        """For models that name no classes: run one, to count them."""
        traced = self.runners[0].trace_under(self.stores, "expert", inputs, self.settings)
        return model_classes(None, class_count(traced.arrays["scores"]), inputs.labels or [])

    def experts(self, inputs: Inputs, classes: Classes, role: str = "expert") -> list[Expert]:
        experts = []
        for runner in self.runners:
            traced = runner.trace_under(self.stores, role, inputs, self.settings)
            own, name = read_predictions(traced, False, None), traced.manifest["model"]
            assert isinstance(own, Classified)
            if len(own.known) != len(classes):
                raise AskanceError(
                    f"{name} scores {len(own.known)} classes, but there are {len(classes)}; "
                    "to use its features and not its classes, pass it as --encoder."
                )
            values, are_logits = own.scores, own.are_logits
            if values.shape[1] == 1:
                values, are_logits = probabilities(values, are_logits), False
            order = same_classes(classes.names, own.known.names)
            values = gather(values, slice(None), order)
            experts.append(
                Expert(name, values, are_logits, digest=traced.manifest["identity"]["model"])
            )
        return experts

    def may_crop(self, inputs: Inputs) -> bool:
        models = (runner.model(inputs, self.settings) for runner in self.runners)
        return inputs.kind == "image" and any(model.encode is not None for model in models)

    def uncropped_experts(self, inputs: Inputs, classes: Classes) -> list[Expert]:
        return self.experts(replace(inputs, uncropped=True), classes, "uncropped")


def find_copies(inputs: Inputs) -> list[Array]:
    """The rows of each input that occurs more than once; texts count as one whatever their case."""
    if inputs.items is None:
        return []
    content: Callable[[Any], bytes] = {
        "text": lambda text: " ".join(text.casefold().split()).encode(errors="replace"),
        "image": Path.read_bytes,
        "array": lambda row: row.tobytes(),
    }[inputs.kind]
    return repeated_rows(sha256(content(item)).digest() for item in inputs.items)


@dataclass
class Heads:
    """Out-of-fold linear heads, one for each set of features."""

    inputs: Inputs
    given: Array
    classes: Classes
    copies: Sequence[Array]
    settings: TraceSettings
    stores: Path
    seed: int
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        together = [*self.copies, *repeated_rows(self.inputs.groups or [])]
        self._folds = assign_folds(self.given, together, self.seed)
        counts = np.bincount(self.given)
        if self._folds.max() + 1 < FOLDS or np.count_nonzero(counts) < 2:
            raise AskanceError(
                f"Building experts needs at least 2 classes and {FOLDS} distinct inputs or groups; "
                "add more, or pass --predictions."
            )
        if rare := [
            self.classes.titles[n] for n in np.flatnonzero((counts > 0) & (counts < FOLDS))
        ]:
            self.notes.append(
                f"{len(rare):,} classes have fewer than {FOLDS} inputs, too few to learn "
                f"them, so their inputs look suspect even when right: {listing(rare)}."
            )

    def on_encoder(self, runner: Runner) -> Expert:
        traced = runner.trace_under(self.stores, "encoder", self.inputs, self.settings)
        return self.on_values(traced.manifest["model"], traced.arrays["scores"])

    def on_values(self, name: str, values: Array) -> Expert:
        from askance.auditing.heads import dense_features

        return self._expert(name, values, lambda: dense_features(values))

    def on_inputs(self) -> list[Expert]:
        """With no model at all: TF-IDF for text, and the numbers themselves for arrays."""
        from askance.auditing.heads import text_features

        items = self.inputs.items_at(np.arange(len(self.inputs)))
        if self.inputs.kind == "array":
            return [self.on_values("the inputs", items)]
        if self.inputs.kind == "image":
            raise AskanceError(
                "Images need a model to look at them; pass --encoder facebook/dinov2-small, say, "
                "or a classifier as --model."
            )
        builders = text_features(items, len(self.classes))
        return [self._expert(name, self.inputs.digest, build) for name, build in builders.items()]

    def _expert(self, name: str, source: object, build: Callable[[], Any]) -> Expert:
        from askance.auditing.heads import out_of_fold

        def fit() -> Array:
            announce(f"Fitting {FOLDS} heads on {name}", self.settings.progress)
            return out_of_fold(build(), self.given, self._folds, len(self.classes))

        sources = name, source, self.given, self._folds, len(self.classes)
        return Expert(f"head on {name}", computed_once(self.stores, "heads", sources, fit))


def read_features(given: Any, everything: Inputs, rows: Array) -> tuple[str, Array]:
    """A name, and the features of `rows`: from an array in the inputs' order, or a trace store."""
    source = open_source(given, Columns(), "features", sample=None, seed=0)
    own = inputs_of(source)
    if isinstance(source, Traced):
        name, ids = str(source.folder), pick(everything.ids, rows)
        spare = list(set(own.ids) - set(ids))
        return name, source.traces[rows_of(ids + spare, own.ids, len(own), name)[: len(ids)]]
    if own.kind != "array":
        raise AskanceError(f"--features takes a .npy or a trace store, which {given} is not.")
    return own.source, own.items_at(rows_of(everything.ids, None, len(own), own.source)[rows])
