"""The experts on class labels that askance has to run or to train."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from askance.arrays import Array
from askance.auditing.experts import Expert
from askance.core.classes import Classes, class_key, same_classes
from askance.core.folds import FOLDS
from askance.core.inputs import Inputs
from askance.core.outputs import Outputs
from askance.core.probabilities import class_count, probabilities
from askance.errors import AskanceError, listing
from askance.inputs.classes import model_classes
from askance.scratch import gather, pick
from askance.tasks.auditing import ExpertModel
from askance.tasks.catalogue import task_named
from askance.tasks.classify.predictions import read_classified
from askance.tasks.features import Features

_MOST_LONE_CLASSES = 100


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


def _as_expert(outputs: Outputs, classes: Classes, notes: list[str]) -> Expert:
    predictions, name = read_classified(outputs), outputs.stored.model
    _check_count(name, len(predictions.classes), classes)
    notes += [*outputs.notes(), *predictions.notes]
    values, are_logits = predictions.scores, predictions.are_logits
    if values.shape[1] == 1:
        values, are_logits = probabilities(values, are_logits), False
    values = gather(values, slice(None), same_classes(classes.names, predictions.classes.names))
    return Expert(name, values, are_logits, digest=outputs.stored.identity["model"])


def learnable(labels: Array, classes: Classes) -> list[str]:
    """Refuse labels that no head can learn, and return notes on classes that are too small."""
    counts = np.bincount(labels)
    if (lone := int((counts == 1).sum())) > max(_MOST_LONE_CLASSES, len(labels) / 2):
        raise AskanceError(
            f"{lone:,} of the {len(labels):,} inputs have a label that no other has, so the labels "
            "look like ids or free text, and no expert can learn them; name the column of classes "
            "with --label. If they are measurements, pass --task regress."
        )
    if not (rare := pick(classes.titles, np.flatnonzero((counts > 0) & (counts < FOLDS)))):
        return []
    return [
        f"{len(rare):,} classes have fewer than {FOLDS} inputs, too few to learn "
        f"them, so their inputs look suspect even when right: {listing(rare)}."
    ]


def trained_experts(features: Features, labels: Array, with_trees: bool) -> list[Expert]:
    from askance.auditing.heads import out_of_fold
    from askance.auditing.learners import trees_on_classes

    heads, trees = (partial(f, class_count=features.width) for f in (out_of_fold, trees_on_classes))
    return [Expert(*each) for each in features.fitted(labels, heads, trees if with_trees else None)]
