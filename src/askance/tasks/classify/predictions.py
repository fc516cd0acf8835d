"""A classifier's predictions."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from askance.arrays import Array, Arrays, row_blocks
from askance.core.classes import Classes, same_classes
from askance.core.inputs import Inputs, Target
from askance.core.outputs import Outputs
from askance.core.predictions import Candidate, Predictions
from askance.core.probabilities import class_count, guess_in_words, look_like_logits, probabilities
from askance.core.reviews import Remarks
from askance.errors import AskanceError
from askance.inputs.classes import model_classes
from askance.scratch import pick
from askance.tasks.classify.matching import match_labels


@dataclass(frozen=True, kw_only=True)
class Classified(Predictions):
    """Predictions with their classes' scores.

    Attributes:
        numbers: Each predicted class's place.
        listed: The class of each score, where a row scores only its top classes.
    """

    classes: Classes = field()
    numbers: Array
    scores: Array
    are_logits: bool
    listed: Array | None = None

    @property
    def suggested_classes(self) -> Classes:
        return self.classes

    def candidates(self, row: int) -> list[Candidate]:
        if self.confidence is None:
            return []
        predicted = int(self.numbers[row])
        if self.listed is not None:
            top = zip(self.listed[row].tolist(), self.scores[row].tolist(), strict=True)
            pairs = [(predicted, self.confidence[row]), *(p for p in top if p[0] != predicted)]
            if len(pairs) == 1 and len(self.classes) == 2:
                pairs.append((1 - predicted, 1 - self.confidence[row]))
            return [Candidate(self.classes.titles[n], float(chance)) for n, chance in pairs]
        chances = probabilities(self.scores[row : row + 1], self.are_logits)[0]
        rivals = [n for n in np.argsort(-chances, kind="stable")[:5] if n != predicted]
        return [Candidate(self.classes.titles[n], float(chances[n])) for n in [predicted, *rivals]]

    def suggestion(self, row: int) -> Remarks:
        return {"suggested": int(self.numbers[row])}

    def spelled_alike(self, target: Target) -> Target:
        with suppress(AskanceError):  # a label outside the classes is shown as it is
            return [self.classes.titles[self.classes.numbers(target)[0]]]
        return target

    def among(self, classes: Classes) -> "Classified":
        """Return the same predictions among the same classes, named or numbered anew."""
        if classes.titles == self.classes.titles:
            return replace(self, classes=classes)
        return replace(self, classes=classes, values=list(pick(classes.titles, self.numbers)))

    def chance_against(self, numbers: Array) -> Array:
        """Sum the probabilities of all other classes, which is exact where 1 − p rounds to 0."""
        if self.listed is not None:
            return 1 - _listed_chances(self.scores, self.listed, numbers, len(self.classes))
        against = np.empty(len(numbers))
        for rows in row_blocks(self.scores):
            chances = probabilities(self.scores[rows], self.are_logits)
            np.put_along_axis(chances, numbers[rows, None], 0, axis=1)
            against[rows] = chances.sum(axis=1)
        return against


def bare_predictions(inputs: Inputs, classes: Classes | None) -> Predictions | None:
    """Return the classes that came with ready-made traces, if any did."""
    if inputs.predictions is None:
        return None
    if classes is None:
        return Predictions(inputs.predictions)
    numbers = classes.numbers(list(map(str, inputs.predictions)), "predictions")
    return Predictions(pick(classes.titles, numbers), classes=match_labels(classes, inputs).classes)


def read_classified(outputs: Outputs, declared: Classes | None = None) -> Classified:
    """Read a model's scores, under its own class names unless the user has `declared` others."""
    scores, chosen = outputs.arrays["scores"], outputs.arrays.get("chosen")
    names, listed = outputs.stored.identity["classes"], outputs.arrays.get("listed")
    count = class_count(scores) if listed is None else len(names or [])
    classes = model_classes(names, count, outputs.inputs.distinct_labels)
    if listed is not None:
        predictions = _of_top_classes(outputs.arrays, declared or classes)
        return replace(predictions, confidence=None) if "bare" in outputs.arrays else predictions
    if declared is not None and len(declared) == count == scores.shape[1]:
        order = same_classes(declared.names, classes.names)
        if (np.diff(order) < 0).any():  # the model's names in another order: follow the names
            scores, chosen = scores[:, order], None if chosen is None else order.argsort()[chosen]
    predictions = _classified(
        scores, chosen, declared or classes, bool(outputs.stored.gives_logits)
    )
    if "bare" in outputs.arrays:
        return replace(predictions, confidence=None)
    if outputs.stored.gives_logits or (guess := guess_in_words(scores)) is None:
        return predictions
    return replace(predictions, notes=(f"{outputs.stored.model}: {guess}",))


def _of_top_classes(arrays: Arrays, classes: Classes) -> Classified:
    scores, listed, numbers = arrays["scores"], arrays["listed"], arrays["chosen"]
    return Classified(
        list(pick(classes.titles, numbers)),
        _listed_chances(scores, listed, numbers, len(classes)),
        classes=classes,
        numbers=numbers,
        scores=scores,
        are_logits=False,
        listed=listed,
    )


def _listed_chances(scores: Array, listed: Array, numbers: Array, count: int) -> Array:
    """Return one class's probability in each row. Classes that a row omits share the rest."""
    is_it = listed == numbers[:, None]
    share = np.maximum(1 - scores.sum(axis=1), 0) / max(count - listed.shape[1], 1)
    return np.asarray(np.where(is_it.any(axis=1), (scores * is_it).sum(axis=1), share))


def check_named(classes: Classes, count: int) -> None:
    if len(classes) != count:
        raise AskanceError(
            f"{len(classes)} class names were given, but the model scores {count} classes; "
            "give one name for each, in the model's order."
        )


def _classified(
    scores: Array, chosen: Array | None, classes: Classes, are_logits: bool
) -> Classified:
    check_named(classes, count := class_count(scores))
    are_logits = are_logits or look_like_logits(scores)
    numbers, confidence = np.empty(len(scores), np.intp), np.empty(len(scores))
    for rows in row_blocks(scores):
        chances = probabilities(scores[rows], are_logits)
        numbers[rows] = chances.argmax(axis=1) if chosen is None else chosen[rows]
        if not np.isin(numbers[rows], np.arange(count)).all():
            raise AskanceError(f"decode must return scores, or class numbers below {count}.")
        confidence[rows] = np.take_along_axis(chances, numbers[rows, None], axis=1)[:, 0]
    return Classified(
        [classes.titles[number] for number in numbers.tolist()],
        confidence,
        classes=classes,
        numbers=numbers,
        scores=scores,
        are_logits=are_logits,
    )
