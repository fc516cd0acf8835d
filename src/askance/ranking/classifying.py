"""A classifier's predictions, and how far to doubt them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from askance.arrays import Array, row_blocks
from askance.errors import AskanceError, listing
from askance.ranking.predictions import Candidate, Predictions, Verdicts

# Probabilities from a bfloat16 softmax miss 1 by up to this much.
_SUM_TOLERANCE = 0.01


@dataclass(frozen=True, kw_only=True)
class Classified(Predictions):
    names: list[str]
    classes: Array
    scores: Array
    are_logits: bool

    def candidates(self, row: int) -> list[Candidate]:
        chances = probabilities(self.scores[row : row + 1], self.are_logits)[0]
        rivals = [n for n in np.argsort(-chances, kind="stable")[:5] if n != self.classes[row]]
        return [Candidate(self.names[n], float(chances[n])) for n in [self.classes[row], *rivals]]

    def chance_against(self, classes: Array) -> Array:
        """The other classes' summed probability, which stays exact where 1 − p rounds to 0."""
        against = np.empty(len(classes))
        for rows in row_blocks(self.scores):
            chances = probabilities(self.scores[rows], self.are_logits)
            np.put_along_axis(chances, classes[rows, None], 0, axis=1)
            against[rows] = chances.sum(axis=1)
        return against


def probabilities(scores: Array, are_logits: bool) -> Array:
    """Rows × classes in float64. One column is the second class's score, of two."""
    values = scores.astype(np.float64)
    if values.shape[1] == 1:
        values = np.column_stack([np.zeros(len(values)) if are_logits else 1 - values, values])
    if are_logits:
        values = np.exp(values - values.max(axis=1, keepdims=True))
    return np.asarray(values / values.sum(axis=1, keepdims=True))


def read_classes(arrays: Mapping[str, Array], names: Sequence[str] | None) -> Classified:
    """Scores count as probabilities if every row could be; otherwise, as logits."""
    scores = arrays["scores"]
    count = max(2, scores.shape[1])
    if names is None or len(names) == scores.shape[1] == 1:
        names = [str(number) for number in range(count)]
    if len(names) != count:
        raise AskanceError(
            f"{len(names)} class names were given, but the model scores {count} classes; "
            "give one name for each, in the model's order."
        )
    sums_to_one = scores.shape[1] == 1 or np.allclose(scores.sum(axis=1), 1, atol=_SUM_TOLERANCE)
    are_logits = not (scores.min() >= 0 and scores.max() <= 1 + 1e-5 and sums_to_one)
    classes, confidence = np.empty(len(scores), np.intp), np.empty(len(scores))
    for rows in row_blocks(scores):
        chances = probabilities(scores[rows], are_logits)
        classes[rows] = arrays["chosen"][rows] if "chosen" in arrays else chances.argmax(axis=1)
        if not np.isin(classes[rows], np.arange(count)).all():
            raise AskanceError(f"decode must return scores, or class numbers below {count}.")
        confidence[rows] = np.take_along_axis(chances, classes[rows, None], axis=1)[:, 0]
    return Classified(
        [names[number] for number in classes.tolist()],
        confidence,
        names=list(names),
        classes=classes,
        scores=scores,
        are_logits=are_logits,
    )


def doubt_classes(own: Classified, experts: Sequence[Classified]) -> Array:
    """The models' mean probability that the class is not the one predicted."""
    against = [own.chance_against(own.classes)]
    against += [
        expert.chance_against(_same_classes(own, expert)[own.classes]) for expert in experts
    ]
    return np.asarray(np.mean(against, axis=0))


def _same_classes(own: Classified, expert: Classified) -> Array:
    """The expert's number for each of the model's classes: by name if they agree, else in order."""
    if len(own.names) != len(expert.names):
        raise AskanceError(
            f"An expert has {len(expert.names)} classes and the model has {len(own.names)}; "
            "use an expert trained for the same task."
        )
    number_of = {name.casefold(): number for number, name in enumerate(expert.names)}
    matched = [number_of.get(name.casefold(), -1) for name in own.names]
    is_matched = sorted(matched) == list(range(len(matched)))
    return np.array(matched) if is_matched else np.arange(len(matched))


def judge_classes(own: Predictions, labels: Sequence[str | None]) -> Verdicts | str:
    """Verdicts, or why there can be none. A label is a class's name, or else its number."""
    rows = np.array([row for row, label in enumerate(labels) if label is not None])
    given = [str(labels[row]).casefold() for row in rows]
    if not isinstance(own, Classified):
        predicted = [own.values[row].casefold() for row in rows]
        return Verdicts(rows, np.array(predicted) == np.array(given))
    names = [name.casefold() for name in own.names]
    numbers = [str(number) for number in range(len(names))]
    spellings = [names, numbers, *([["false", "true"]] if len(names) == 2 else [])]
    for spelling in spellings:
        if set(given) <= set(spelling):
            if shared := {name for name in set(given) if spelling.count(name) > 1}:
                return f"Several classes are named {listing(sorted(shared))}; label by number."
            return Verdicts(rows, np.array(spelling)[own.classes[rows]] == np.array(given))
    unknown = min((set(given) - set(spelling) for spelling in spellings), key=len)
    return (
        f"The labels {listing(sorted(unknown))} are not among the model's classes "
        f"({listing(own.names)}); list the classes in the model's order with --classes."
    )
