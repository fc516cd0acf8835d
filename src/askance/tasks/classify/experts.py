"""The experts on class labels that askance has to run or to train."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256

import numpy as np

from askance.arrays import Array
from askance.auditing.experts import Expert
from askance.core.classes import Classes, same_classes
from askance.core.folds import FOLDS, assign_folds, repeated_rows
from askance.core.inputs import Inputs
from askance.core.outputs import Outputs
from askance.core.probabilities import class_count, probabilities
from askance.errors import AskanceError, listing
from askance.inputs.classes import model_classes
from askance.modalities.array import dense_feature_set
from askance.modalities.catalogue import modality_of
from askance.modalities.modality import FeatureSet
from askance.scratch import gather, pick
from askance.tasks.auditing import AuditServices, ExpertModel
from askance.tasks.classify.predictions import read_classified


@dataclass
class Classifiers:
    """The user's trained models."""

    models: list[ExpertModel]

    def declared_classes(self, inputs: Inputs) -> Classes | None:
        """Return the first classes that a model names. Loading all makes a wrong name fail now."""
        infos = [model.describe(inputs) for model in self.models]
        if any(info.task != "classify" for info in infos):
            raise AskanceError("--model must be a classifier; pass a feature model as --encoder.")
        names = next((info.classes for info in infos if info.classes), None)
        return None if names is None else model_classes(names, len(names), inputs.labels or [])

    def scored_classes(self, inputs: Inputs) -> Classes:
        """Run the first model to count its classes, where no model names them."""
        scores = self.models[0].outputs("expert", inputs).arrays["scores"]
        return model_classes(None, class_count(scores), inputs.labels or [])

    def experts(self, inputs: Inputs, classes: Classes, role: str = "expert") -> list[Expert]:
        return [_as_expert(model.outputs(role, inputs), classes) for model in self.models]

    def may_crop(self, inputs: Inputs) -> bool:
        return any(model.describe(inputs).prepares_inputs for model in self.models)


def _as_expert(outputs: Outputs, classes: Classes) -> Expert:
    predictions, name = read_classified(outputs), outputs.stored.model
    if len(predictions.classes) != len(classes):
        raise AskanceError(
            f"{name} scores {len(predictions.classes)} classes, but there are {len(classes)}; "
            "to use its features and not its classes, pass it as --encoder."
        )
    values, are_logits = predictions.scores, predictions.are_logits
    if values.shape[1] == 1:
        values, are_logits = probabilities(values, are_logits), False
    values = gather(values, slice(None), same_classes(classes.names, predictions.classes.names))
    return Expert(name, values, are_logits, digest=outputs.stored.identity["model"])


def find_copies(inputs: Inputs) -> list[Array]:
    """Return the rows of each input that occurs more than once."""
    if inputs.items is None:
        return []
    keys = map(modality_of(inputs).duplicate_key, inputs.items)
    return repeated_rows(sha256(key).digest() for key in keys)


@dataclass
class Heads:
    """Out-of-fold linear heads, one for each set of features."""

    inputs: Inputs
    labels: Array
    classes: Classes
    copies: Sequence[Array]
    services: AuditServices
    seed: int

    def __post_init__(self) -> None:
        together = [*self.copies, *repeated_rows(self.inputs.groups or [])]
        self._folds = assign_folds(self.labels, together, self.seed)
        if self._folds.max() + 1 < FOLDS or len(np.unique(self.labels)) < 2:
            raise AskanceError(
                f"Building experts needs at least 2 classes and {FOLDS} distinct inputs or groups; "
                "add more, or pass --predictions."
            )

    def notes(self) -> list[str]:
        counts = np.bincount(self.labels)
        rare = pick(self.classes.titles, np.flatnonzero((counts > 0) & (counts < FOLDS)))
        if not rare:
            return []
        return [
            f"{len(rare):,} classes have fewer than {FOLDS} inputs, too few to learn "
            f"them, so their inputs look suspect even when right: {listing(rare)}."
        ]

    def experts(
        self, features: Sequence[tuple[str, Array]], encoders: Sequence[ExpertModel]
    ) -> list[Expert]:
        """Fit a head on each set of features, and on the modality's own where they are needed."""
        experts = [self._fit(dense_feature_set(name, values)) for name, values in features]
        for encoder in encoders:
            outputs = encoder.outputs("encoder", self.inputs)
            feature_set = dense_feature_set(outputs.stored.model, outputs.arrays["scores"])
            experts.append(self._fit(feature_set))
        modality = modality_of(self.inputs)
        if modality.has_strong_features or not experts:
            experts += map(self._fit, modality.features(self.inputs, len(self.classes)))
        return experts

    def _fit(self, features: FeatureSet) -> Expert:
        from askance.auditing.heads import out_of_fold

        name, count = features.name, len(self.classes)
        chances = self.services.kept(
            "heads",
            (name, features.source, self.labels, self._folds, count),
            lambda: out_of_fold(features.build(), self.labels, self._folds, count),
            f"Fitting {FOLDS} heads on {name}",
        )
        return Expert(f"head on {name}", chances)
