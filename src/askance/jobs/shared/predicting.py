"""From a store's arrays to predictions and their verdicts, whatever the task."""

import numpy as np

from askance.arrays import Array
from askance.core.classes import Classes, same_classes
from askance.core.inputs import Inputs
from askance.core.outputs import Traced
from askance.core.predictions import Predictions, Verdicts
from askance.core.probabilities import class_count
from askance.inputs.classes import model_classes
from askance.ranking.answering import judge_answers, read_answers
from askance.ranking.classifying import judge_classes, read_classified
from askance.scratch import pick


def read_predictions(traced: Traced, abstain: bool, classes: Classes | None) -> Predictions | None:
    inputs, task = traced.inputs, traced.manifest.get("task")
    if task == "qa":
        contexts = [item.context for item in inputs.items_at(np.arange(len(inputs)))]
        return read_answers(traced.arrays, contexts, abstain)
    if task == "classify":
        names, count = traced.manifest["identity"]["classes"], class_count(traced.arrays["scores"])
        own = model_classes(names, count, inputs.labels or [])
        arrays = traced.arrays
        comparable = classes is not None and len(classes) == count == arrays["scores"].shape[1]
        if (
            classes
            and comparable
            and (np.diff(order := same_classes(classes.names, own.names)) < 0).any()
        ):
            # The model's own names in another order: follow the names.
            chosen = {"chosen": order.argsort()[arrays["chosen"]]} if "chosen" in arrays else {}
            arrays = {"scores": arrays["scores"][:, order], **chosen}
        return read_classified(arrays, classes or own)
    if task == "regress":
        return Predictions([" ".join(map(str, values)) for values in traced.arrays["scores"]])
    if inputs.predictions is None:
        return None
    if classes is None:
        return Predictions(inputs.predictions)
    numbers = classes.numbers(list(map(str, inputs.predictions)), "predictions")
    return Predictions(pick(classes.titles, numbers), known=classes)


def predicted_classes(traced: Traced, predictions: Predictions | None) -> Array | None:
    has_classes = traced.manifest.get("task", "classify") == "classify"
    return np.array(predictions.values, str) if predictions and has_classes else None


def judge(inputs: Inputs, task: str | None, own: Predictions | None) -> Verdicts | str | None:
    """Verdicts; or a reason why the answers at hand are of no use; or None if there are none."""
    if own is not None and any(answer is not None for answer in inputs.answers or []):
        return judge_answers(own.values, inputs.answers or [])
    if not any(inputs.labels or []):
        return None
    if own is None:
        return "There are no predictions to hold the labels against; add them to the .npz."
    if task == "regress":
        return "A regression model's predictions are not judged right or wrong."
    return judge_classes(own, inputs.labels or [])
