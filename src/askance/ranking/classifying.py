"""A classifier's predictions, and how far to doubt them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from askance.arrays import Array, row_blocks
from askance.core.classes import Classes, same_classes
from askance.core.predictions import Candidate, Predictions, Verdicts
from askance.core.probabilities import class_count, look_like_logits, probabilities
from askance.errors import AskanceError
from askance.ranking.doubt import Witness, pooled
from askance.scratch import pick

_TOLERATED_DISPUTES, _DISTRUST_POWER = 0.02, 5


@dataclass(frozen=True, kw_only=True)
class Classified(Predictions):
    known: Classes = field()
    classes: Array
    scores: Array
    are_logits: bool

    def candidates(self, row: int) -> list[Candidate]:
        chances = probabilities(self.scores[row : row + 1], self.are_logits)[0]
        rivals = [n for n in np.argsort(-chances, kind="stable")[:5] if n != self.classes[row]]
        return [
            Candidate(self.known.titles[n], float(chances[n])) for n in [self.classes[row], *rivals]
        ]

    def chance_against(self, classes: Array) -> Array:
        """The other classes' summed probability, which stays exact where 1 − p rounds to 0."""
        against = np.empty(len(classes))
        for rows in row_blocks(self.scores):
            chances = probabilities(self.scores[rows], self.are_logits)
            np.put_along_axis(chances, classes[rows, None], 0, axis=1)
            against[rows] = chances.sum(axis=1)
        return against


def read_classified(arrays: Mapping[str, Array], known: Classes) -> Classified:
    scores = arrays["scores"]
    if len(known) != (count := class_count(scores)):
        raise AskanceError(
            f"{len(known)} class names were given, but the model scores {count} classes; "
            "give one name for each, in the model's order."
        )
    are_logits = look_like_logits(scores)
    classes, confidence = np.empty(len(scores), np.intp), np.empty(len(scores))
    for rows in row_blocks(scores):
        chances = probabilities(scores[rows], are_logits)
        classes[rows] = arrays["chosen"][rows] if "chosen" in arrays else chances.argmax(axis=1)
        if not np.isin(classes[rows], np.arange(count)).all():
            raise AskanceError(f"decode must return scores, or class numbers below {count}.")
        confidence[rows] = np.take_along_axis(chances, classes[rows, None], axis=1)[:, 0]
    return Classified(
        [known.titles[number] for number in classes.tolist()],
        confidence,
        known=known,
        classes=classes,
        scores=scores,
        are_logits=are_logits,
    )


def class_log_odds(own: Classified, witnesses: Sequence[Witness]) -> Array:
    """With no witness, the log-odds of 1 − confidence."""
    assert own.confidence is not None
    against, confidence = np.maximum([own.chance_against(own.classes), own.confidence], 1e-300)
    return pooled(np.log(against) - np.log(confidence), witnesses, _TOLERATED_DISPUTES)


def classifier_as_witness(own: Classified, other: Classified) -> Witness:
    predicted, count = _same_classes(own, other)[own.classes], len(own.known)
    shares = (np.bincount(c, minlength=count) / len(c) for c in (predicted, other.classes))
    support = np.clip(1 - other.chance_against(predicted), 0, 1)
    return Witness(support, predicted == other.classes, float(np.dot(*shares)))


def neighbours_as_witness(distrust: Array) -> Witness:
    """From each input's distance to its own class in the reference, over that to any other."""
    return Witness(1 / (1 + distrust**_DISTRUST_POWER), distrust <= 1, least_support=1e-4)


def _same_classes(own: Classified, expert: Classified) -> Array:
    if len(own.known) != len(expert.known):
        raise AskanceError(
            f"An expert has {len(expert.known)} classes and the model has {len(own.known)}; "
            "use an expert trained for the same task."
        )
    return same_classes(own.known.names, expert.known.names)


def judge_classes(own: Predictions, labels: Sequence[str | None]) -> Verdicts | str:
    """Verdicts, or why there can be none."""
    rows = np.array([row for row, label in enumerate(labels) if label is not None])
    given = [str(labels[row]) for row in rows]
    predicted = pick(own.values, rows)
    if own.known is None:
        theirs, ours = (np.array([str(v).casefold() for v in side]) for side in (given, predicted))
        if not np.isin(theirs, [str(value).casefold() for value in set(own.values)]).any():
            return (
                f"No label is spelled as any prediction is, such as {predicted[0]!r}; list the "
                "classes in order with --classes."
            )
        return Verdicts(rows, theirs == ours)
    try:
        classes = own.classes[rows] if isinstance(own, Classified) else own.known.numbers(predicted)
        return Verdicts(rows, classes == own.known.numbers(given))
    except AskanceError as error:
        return str(error)
