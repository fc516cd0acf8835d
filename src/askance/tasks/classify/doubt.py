"""How far to doubt a classifier's predictions."""

import numpy as np

from askance.arrays import Array
from askance.core.classes import same_classes
from askance.core.predictions import Predictions
from askance.errors import AskanceError
from askance.ranking.doubt import USUAL_LOG_ODDS, Witness, pooled
from askance.ranking.evidence import Doubt, Views, numbered
from askance.tasks.classify.judging import NO_LABEL, label_numbers
from askance.tasks.classify.matching import match_spellings
from askance.tasks.classify.predictions import Classified, read_classified

_TOLERATED_DISPUTES, _DISTRUST_POWER = 0.02, 5


def doubt_classes(views: Views) -> Doubt:
    """Pool the model's own log-odds with its rechecks, its neighbours and any experts."""
    # Witnesses are matched by the model's own class names, whatever --classes calls them.
    predictions = read_classified(views.outputs)
    witnesses = numbered("recheck", [_as_witness(predictions, other) for other in views.rechecks])
    experts = numbered("expert", [_as_witness(predictions, other) for other in views.experts])
    if views.distrust is not None:
        witnesses["neighbours"] = _neighbours_as_witness(views.distrust)
    if predictions.confidence is None and (voters := _labels_as_witness(views)) is not None:
        witnesses["labels of neighbours"] = voters
    log_odds = _log_odds(predictions)
    alone, with_experts = (
        pooled(log_odds, list(heard.values()), _TOLERATED_DISPUTES)
        for heard in (witnesses, witnesses | experts)
    )
    shows_doubt = predictions.confidence is not None or bool(witnesses)
    return Doubt(alone if shows_doubt else None, with_experts, witnesses | experts)


def _log_odds(predictions: Classified) -> Array:
    """Return the log-odds of 1 − confidence."""
    if predictions.confidence is None:
        return np.full(len(predictions.numbers), USUAL_LOG_ODDS)
    against = predictions.chance_against(predictions.numbers)
    against, confidence = np.maximum([against, predictions.confidence], 1e-300)
    return np.asarray(np.log(against) - np.log(confidence))


def _as_witness(predictions: Classified, other: Predictions) -> Witness:
    assert isinstance(other, Classified)
    if (count := len(predictions.classes)) != len(other.classes):
        raise AskanceError(
            f"An expert has {len(other.classes)} classes and the model has {count}; "
            "use an expert trained for the same task."
        )
    predicted = same_classes(predictions.classes.names, other.classes.names)[predictions.numbers]
    shares = (np.bincount(c, minlength=count) / len(c) for c in (predicted, other.numbers))
    support = np.clip(1 - other.chance_against(predicted), 0, 1)
    return Witness(support, predicted == other.numbers, float(np.dot(*shares)))


def _labels_as_witness(views: Views) -> Witness | None:
    """Have the labels of the nearest training inputs vote on each prediction."""
    own, near = views.predictions, views.neighbours
    if near is None or not near.targets or not isinstance(own, Classified):
        return None
    labels = [near.targets[row][0] if row in near.targets else None for row in range(near.total)]
    classes = match_spellings(own.classes, set(filter(None, labels))).classes
    if isinstance(numbers := label_numbers(classes, labels), str):
        return None
    votes = numbers[near.rows]
    support = ((votes == own.numbers[:, None]).sum(axis=1) + 0.5) / (
        (votes != NO_LABEL).sum(axis=1) + 1
    )
    return Witness(support, support >= 0.5)


def _neighbours_as_witness(distrust: Array) -> Witness:
    return Witness(1 / (1 + distrust**_DISTRUST_POWER), distrust <= 1, least_support=1e-4)
