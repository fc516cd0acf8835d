"""Reading a classifier's logs."""

from dataclasses import replace

import numpy as np

from askance.arrays import Array, Arrays, row_blocks
from askance.core.cells import as_float, label_text
from askance.core.classes import Classes, class_key
from askance.core.inputs import Inputs
from askance.core.logs import Log
from askance.core.probabilities import class_count, with_both_classes
from askance.errors import AskanceError
from askance.inputs.classes import model_classes, read_classes
from askance.inputs.label_cells import read_labels
from askance.inputs.predictions import SavedPredictions
from askance.tasks.classify.matching import classes_of_labels, match_spellings, placeholders
from askance.tasks.classify.saved_experts import saved_expert
from askance.tasks.logged import Logged, LogRequest, refuse_rows

# A log's probabilities may each be rounded to two decimals.
_LEAST_SLACK, _SLACK_PER_CLASS, _MOST_SLACK = 0.02, 0.005, 0.15
# How surely a prediction with no confidence speaks, as an expert.
_BARE_CHANCE = 0.9
_LEAST_TELLING_ROWS = 5


def read_class_logs(request: LogRequest) -> list[Logged]:
    logs = [_tidied(log, request.inputs) for log in request.logs]
    classes = _settle_classes(logs, request)
    return [_logged(log, request.inputs, classes) for log in logs]


def _tidied(log: Log, inputs: Inputs) -> Log:
    """Read the predictions as labels; or, if they are fractions, as a second class's chances."""
    if log.predicted is None:
        return log
    labels = read_labels(log.predicted, lambda row: f"In {log.name}, the id {inputs.ids[row]}")
    numbers = np.array([as_float(label) for label in set(labels)])
    are_scores = np.isfinite(numbers) if log.are_logits else (numbers >= 0) & (numbers <= 1)
    if log.values is None and are_scores.all() and not _may_be_classes(numbers, inputs):
        values = np.array([[as_float(label)] for label in labels])
        return replace(log, values=values, predicted=None, confidence=None)
    return replace(log, predicted=labels)


def _may_be_classes(numbers: Array, inputs: Inputs) -> bool:
    """Tell whether predicted numbers could name two classes, and not be a stump's two scores."""
    if len(numbers) > 2:
        return False
    fractions = {number for number in numbers.tolist() if number % 1}
    labels = set(map(as_float, inputs.distinct_labels))
    return not fractions or not labels or not fractions.isdisjoint(labels)


def _settle_classes(logs: list[Log], request: LogRequest) -> Classes:
    """Take the user's classes, else the model's, else those that the logs name or mention."""
    inputs, model = request.inputs, request.model
    if request.classes is not None:
        return request.classes
    if model is not None:
        count = len(model.classes) if model.classes else class_count(model.first()["scores"])
        return model_classes(model.classes, max(count, 2), inputs.distinct_labels)
    whole = [log for log in logs if log.values is not None and log.listed is None]
    names = next((log.class_names for log in logs if len(log.class_names or []) > 1), None)
    if names is None and whole and not whole[0].class_names:
        assert whole[0].values is not None
        return model_classes(None, class_count(whole[0].values), inputs.distinct_labels)
    if names is not None:
        return read_classes(names)
    said = {str(name) for log in logs for name in _mentioned(log)}
    labels = inputs.distinct_labels - (placeholders(inputs.distinct_labels, None) - said)
    if whole:
        (second,) = whole[0].class_names or []
        return _two_classes(second, said or set(labels))
    spellings = set(map(class_key, said | labels))
    if spellings <= {"0", "1", "true", "false"} and spellings & {"true", "false"}:
        return read_classes(["False", "True"])
    if inputs.label_names is not None:
        declared = read_classes(inputs.label_names)
        if len(declared.look_up(said)) == len(said):
            return declared
    # Labels show the classes that were never predicted, unless they are spelled another way.
    are_alike = set(map(class_key, said)) & set(map(class_key, labels))
    names = [
        *sorted(said),
        *(sorted(labels - placeholders(labels, read_classes(said))) if are_alike else []),
    ]
    classes = classes_of_labels(names if len(set(names)) > 1 else [*names, f"not {names[0]}"])
    if labels and not are_alike:
        raise AskanceError(
            f"No label is spelled as any prediction of {logs[0].name} is, as {min(labels)!r} "
            f"against {min(said)!r}; list the classes in order with --classes."
        )
    return classes


def _mentioned(log: Log) -> set[str | None]:
    listed = [] if log.listed is None else np.unique(log.listed).tolist()
    return {*(log.predicted or []), *map(label_text, listed)}


def _two_classes(second: str, mentioned: set[str]) -> Classes:
    """Name the other class, where a log has only one's probability."""
    others = [name for name in mentioned if class_key(name) != class_key(second)]
    is_named = len(others) == 1 and (len(mentioned) == 2 or others[0] not in ("0", "1"))
    return read_classes(
        [others[0] if is_named else "0" if second == "1" else f"not {second}", second]
    )


def _logged(log: Log, inputs: Inputs, classes: Classes) -> Logged:
    arrays: Arrays = {}
    if log.predicted is not None:
        spelled = match_spellings(classes, set(log.predicted)).classes
        arrays["chosen"] = spelled.numbers(log.predicted, f"predictions of {log.name}")
    if log.values is None:
        arrays["listed"] = arrays["chosen"][:, None]
        if log.confidence is None:
            arrays |= {
                "scores": np.full((len(log), 1), _BARE_CHANCE),
                "bare": np.ones(len(log), bool),
            }
            return Logged(arrays, "predictions with no confidence", classes.names)
        arrays["scores"] = log.confidence[:, None]
        _check_confidence(log, arrays["chosen"], classes)
        return Logged(arrays, "predictions with their confidence", classes.names)

    part = _as_saved(log, classes)
    expert = saved_expert(part, inputs, classes, classes)
    arrays["scores"] = expert.values
    if expert.listed is not None:
        is_bad = (expert.values.min(axis=1) < 0) | (expert.values.sum(axis=1) > 1 + _MOST_SLACK)
        refuse_rows(log, inputs, is_bad, "has top answers that are no probabilities; mend them.")
        arrays["listed"] = expert.listed
        arrays.setdefault(
            "chosen", expert.listed[np.arange(len(log)), expert.values.argmax(axis=1)]
        )
        return Logged(arrays, "the top answers", classes.names)
    refuse_rows(log, inputs, np.isinf(expert.values.max(axis=1)), "has an infinite score; mend it.")
    if not log.are_logits:
        arrays["scores"] = _normalised(log, inputs, expert.values)
    what = "logits" if log.are_logits else "probabilities"
    if log.values.shape[1] == 1:
        what = f"the {what} of the class {(part.class_names or classes.titles)[-1]}"
    elif not (part.class_names and all(map(classes.meanings, part.class_names))):
        what += ", in the order of the classes"
    return Logged(arrays, what, classes.names, log.are_logits)


def _as_saved(log: Log, classes: Classes) -> SavedPredictions:
    assert log.values is not None
    values, names, listed = log.values, log.class_names, log.listed
    if listed is None and values.shape[1] == 1:
        values = with_both_classes(values, log.are_logits)
        own = classes.meanings(names[0]) if names and len(classes) == 2 else []
        names = [classes.titles[1 - own[0]], classes.titles[own[0]]] if own else None
    return SavedPredictions(log.name, log.name, values, log.are_logits, listed, class_names=names)


def _normalised(log: Log, inputs: Inputs, values: Array) -> Array:
    sums = values.sum(axis=1, dtype=np.float64)
    slack = np.clip(_SLACK_PER_CLASS * values.shape[1], _LEAST_SLACK, _MOST_SLACK)
    is_bad = (np.abs(sums - 1) > slack) | (values.min(axis=1) < 0)
    refuse_rows(
        log,
        inputs,
        is_bad,
        f"has scores from {values[is_bad.argmax()].min():.4g} up that sum to "
        f"{sums[is_bad.argmax()]:.4g}, so they are not one class's probabilities. For logits, pass "
        "--logits; for labels that each have their own, --task multilabel; for predicted values, "
        "--task regress. Name the classes' columns like prob_cat, to tell them from inputs.",
    )
    if np.abs(sums - 1).max() < 1e-3 and values.max() <= 1:
        return values
    scaled = np.empty(values.shape)
    for rows in row_blocks(values):
        scaled[rows] = values[rows] / sums[rows, None]
    return scaled


def _check_confidence(log: Log, chosen: Array, classes: Classes) -> None:
    """Refuse a confidence that is plainly one class's probability, and not the prediction's."""
    assert log.confidence is not None
    counts = np.bincount(chosen, minlength=2)
    for low, high in ((0, 1), (1, 0)) if len(classes) == 2 else ():
        of_low, of_high = log.confidence[chosen == low], log.confidence[chosen == high]
        is_telling = counts[low] >= _LEAST_TELLING_ROWS and np.median(of_low) < 0.5
        # A threshold of the model's own can rightly make a rare class's confidence low.
        is_rare = counts[low] * 4 < counts[high]
        if (
            is_telling
            and not is_rare
            and (counts[low] > counts[high] or of_low.max() <= of_high.min())
        ):
            raise AskanceError(
                f"In {log.name}, the confidence is low for most predictions of "
                f"{classes.titles[low]}, so it is the probability of {classes.titles[high]}; name "
                f"that column prob_{classes.titles[high]}. If there are more than two classes, "
                "list them with --classes."
            )
