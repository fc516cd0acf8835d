"""The experts on class labels that askance has to run or to train."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256

import numpy as np

from askance.arrays import Array
from askance.auditing.experts import Expert
from askance.core.classes import Classes, class_key, same_classes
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
from askance.tasks.catalogue import task_named
from askance.tasks.classify.predictions import read_classified

# Ratings in half stars are classes; prices are not.
_MOST_FRACTIONAL = 20
_MOST_LONE_CLASSES = 100
# A head's probabilities of this many numbers take 4 GB, and its fit several times that.
MAX_HEAD_NUMBERS = 1_000_000_000


@dataclass
class Classifiers:
    """The user's trained models."""

    models: list[ExpertModel]

    def declared_classes(self, inputs: Inputs) -> Classes | None:
        """Return the first classes that a model names. Loading all makes a wrong name fail now."""
        infos = [model.describe(inputs) for model in self.models]
        if other := next((info for info in infos if info.task != "classify"), None):
            raise AskanceError(
                f"--model must be a classifier, but {other.name} is "
                f"{task_named(other.task).words.model}. Pass a feature model as --encoder; or, if "
                "this one picks one class, say so with --task classify."
            )
        names = next((info.classes for info in infos if info.classes), None)
        return None if names is None else model_classes(names, len(names), inputs.distinct_labels)

    def scored_classes(self, inputs: Inputs) -> Classes:
        """Try the first model on one input to count its classes, where no model names them."""
        scores = self.models[0].first(inputs)["scores"]
        return model_classes(None, class_count(scores), inputs.distinct_labels)

    def experts(
        self, inputs: Inputs, classes: Classes, notes: list[str], role: str = "expert"
    ) -> list[Expert]:
        return [_as_expert(model.outputs(role, inputs), classes, notes) for model in self.models]

    def checked(self, inputs: Inputs, classes: Classes) -> list[str]:
        """Refuse a model that has other classes, and say how each one's are matched."""
        described = [(model, model.describe(inputs)) for model in self.models]
        said = []
        for model, info in sorted(described, key=lambda pair: pair[1].classes is None):
            names = info.classes or []
            count = max(2, len(names)) if names else class_count(model.first(inputs)["scores"])
            _check_count(info.name, count, classes)
            are_alike = set(map(class_key, names)) == set(map(class_key, classes.names))
            how = "by name" if are_alike else "in their order"
            guess = (
                "" if info.task_source else " It declares no task, and was taken for a classifier."
            )
            said.append(f"The classes of the expert {info.name} are matched {how}.{guess}")
        return said

    def may_crop(self, inputs: Inputs) -> bool:
        return any(model.describe(inputs).prepares_inputs for model in self.models)


def _check_count(name: str, count: int, classes: Classes) -> None:
    if count != len(classes):
        raise AskanceError(
            f"{name} scores {count} classes, but there are {len(classes)}; "
            "to use its features and not its classes, pass it as --encoder."
        )


def check_are_classes(inputs: Inputs, is_asked: bool) -> None:
    """Refuse labels that are measurements or ids, before heads spend minutes on them."""
    counts = Counter(inputs.labels or [])
    if len(counts) > _MOST_FRACTIONAL and inputs.has_fractional_labels and not is_asked:
        raise AskanceError(
            f"The labels of {inputs.source} are {len(counts):,} numbers, some fractional, and "
            "askance cannot audit the targets of regression yet. If they are classes, pass "
            "--task classify."
        )


def _as_expert(outputs: Outputs, classes: Classes, notes: list[str]) -> Expert:
    predictions, name = read_classified(outputs), outputs.stored.model
    _check_count(name, len(predictions.classes), classes)
    notes += [*outputs.notes(), *predictions.notes]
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
        counts = np.bincount(self.labels)
        if (lone := int((counts == 1).sum())) > max(_MOST_LONE_CLASSES, len(self.labels) / 2):
            raise AskanceError(
                f"{lone:,} of the {len(self.labels):,} inputs have a label that no other has, so "
                "the labels look like ids or free text, and no expert can learn them; name the "
                "column of classes with --label."
            )
        if (numbers := len(self.labels) * len(self.classes)) > MAX_HEAD_NUMBERS:
            raise AskanceError(
                f"Inputs times classes is {numbers:,}, over the limit of {MAX_HEAD_NUMBERS:,} for "
                "building experts; audit a --sample, or pass --predictions."
            )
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
        self,
        features: Sequence[tuple[str, Array]],
        encoders: Sequence[ExpertModel],
        notes: list[str],
    ) -> list[Expert]:
        """Fit a head on each set of features, and on the modality's own where they are needed."""
        experts = [self._fit(dense_feature_set(name, values)) for name, values in features]
        for encoder in encoders:
            outputs = encoder.outputs("encoder", self.inputs)
            notes += outputs.notes()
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
