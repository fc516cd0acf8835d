"""Oracles: whether a model tells a mutant from its original. No ground truth is used."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Protocol

import numpy as np
from scipy.special import logit, softmax

from askance.arrays import Array
from askance.core.probabilities import with_both_classes
from askance.core.text_metrics import answer_words, overlap_f1
from askance.errors import AskanceError

_LEAST_PROBABILITY, _HUGE = 1e-37, 1e30


class Oracle(Protocol):
    """All arguments are rows × outputs: `before` of the originals, `after` of their mutants."""

    def margins(self, before: Array, after: Array) -> Array:
        """Return a number for each mutant: above 0 for a failure, and the higher the clearer."""

    def slopes(self, before: Array, after: Array, aim: Array | None = None) -> Array:
        """Return the margin's gradient by `after`. `aim` picks, per row, one way to fail."""

    def describe(self, outputs: Array) -> list[str]: ...

    def agrees(self, old: str, new: str) -> bool | None:
        """Tell whether two descriptions are of one prediction; None if `old` is in other terms."""


def _per_logit(outputs: Array, are_logits: bool) -> Array:
    """Return how fast the log-odds move with each output."""
    return np.ones(1) if are_logits else 1 / np.maximum(outputs * (1 - outputs), 1e-12)


@dataclass(frozen=True)
class ClassOracle:
    """Fails on another class, unless the two overlap. The margin is in logits."""

    are_logits: bool
    names: list[str]
    overlaps: Sequence[Sequence[int]] = ()  # pairs of class numbers

    def margins(self, before: Array, after: Array) -> Array:
        is_kept, others = self._split(before, after)
        return np.asarray(others.max(axis=1) - self._logits(after)[is_kept])

    def slopes(self, before: Array, after: Array, aim: Array | None = None) -> Array:
        is_kept, others = self._split(before, after)
        rivals = others.argmax(axis=1)
        if aim is not None:  # the original's runner-up, its third choice, and so on
            ranks = aim % min(others.shape[1] - 1, 4)
            rivals = np.argsort(-self._split(before, before)[1], axis=1)[np.arange(len(aim)), ranks]
        return self._by_output(
            (np.arange(is_kept.shape[1]) == rivals[:, None]) - is_kept.astype(float), after
        )

    def loss_slopes(self, before: Array, after: Array) -> Array:
        """Return the gradient of the cross-entropy against the original's predicted class."""
        is_kept, logits = self._split(before, after)[0], self._logits(after)
        others = softmax(logits, axis=1) * ~is_kept
        return self._by_output(others - is_kept * others.sum(axis=1, keepdims=True), after)

    def describe(self, outputs: Array) -> list[str]:
        return [self.names[number] for number in self._logits(outputs).argmax(axis=1).tolist()]

    def agrees(self, old: str, new: str) -> bool | None:
        return old == new if old in self.names else None

    def _logits(self, outputs: Array) -> Array:
        values = with_both_classes(outputs.astype(np.float64), self.are_logits)
        return (
            np.maximum(values, -_HUGE)
            if self.are_logits
            else np.log(np.maximum(values, _LEAST_PROBABILITY))
        )

    def _split(self, before: Array, after: Array) -> tuple[Array, Array]:
        """Mark each row's best class that is no failure, and return the logits of failures."""
        logits, predicted = self._logits(after), self._logits(before).argmax(axis=1)
        classes = np.arange(logits.shape[1])
        allowed = classes == predicted[:, None]
        if len(self.overlaps):
            pairs = np.concatenate([self.overlaps, np.flip(self.overlaps, axis=1)])
            rows, matches = np.nonzero(predicted[:, None] == pairs[:, 0])
            allowed[rows, pairs[matches, 1]] = True
            predicted = np.where(allowed, logits, -np.inf).argmax(axis=1)
        return classes == predicted[:, None], np.where(allowed, -_HUGE, logits)

    def _by_output(self, by_logit: Array, after: Array) -> Array:
        if after.shape[1] == 1:
            return np.asarray(np.sign(by_logit[:, 1:]) * _per_logit(after, self.are_logits))
        slopes = by_logit if self.are_logits else by_logit / np.maximum(after, _LEAST_PROBABILITY)
        return np.asarray(slopes)


@dataclass(frozen=True)
class LabelsOracle:
    """Fails when any label comes or goes. The margin is in logits."""

    are_logits: bool
    names: list[str]

    def margins(self, before: Array, after: Array) -> Array:
        return np.asarray(self._crossings(before, after).max(axis=1))

    def slopes(self, before: Array, after: Array, aim: Array | None = None) -> Array:
        nearest = np.argsort(-self._crossings(before, after if aim is None else before), axis=1)
        rows = np.arange(len(after))
        labels = nearest[rows, 0 if aim is None else aim % min(after.shape[1], 4)]
        slopes = np.zeros(after.shape)
        slopes[rows, labels] = np.where(self._logits(before)[rows, labels] > 0, -1, 1)
        return np.asarray(slopes * _per_logit(after, self.are_logits))

    def describe(self, outputs: Array) -> list[str]:
        rows = self._logits(outputs) > 0
        return [" · ".join(compress(self.names, row)) or "no label" for row in rows]

    def agrees(self, old: str, new: str) -> bool | None:
        labels = set(old.split(" · "))
        return labels == set(new.split(" · ")) if labels <= {*self.names, "no label"} else None

    def _logits(self, outputs: Array) -> Array:
        values = outputs.astype(np.float64)
        return values if self.are_logits else logit(np.clip(values, 1e-12, 1 - 1e-12))

    def _crossings(self, before: Array, after: Array) -> Array:
        return np.asarray(np.where(self._logits(before) > 0, -1, 1) * self._logits(after))


@dataclass(frozen=True)
class ValueOracle:
    """Fails when any output moves by its tolerance or more. The margin is in tolerances."""

    tolerances: Array

    def margins(self, before: Array, after: Array) -> Array:
        gaps = np.abs(after.astype(np.float64) - before) / self.tolerances
        return np.asarray(gaps.max(axis=1) - np.nextafter(1, 0))

    def slopes(self, before: Array, after: Array, aim: Array | None = None) -> Array:
        gaps, rows = (after - before) / self.tolerances, np.arange(len(after))
        outputs = np.abs(gaps).argmax(axis=1)
        signs = np.where(gaps[rows, outputs] < 0, -1, 1)
        if aim is not None:
            outputs, signs = aim // 2 % gaps.shape[1], 2 * (aim % 2) - 1
        slopes = np.zeros_like(gaps)
        slopes[rows, outputs] = signs
        return np.asarray(slopes / self.tolerances)

    def describe(self, outputs: Array) -> list[str]:
        return [" ".join(f"{value:.4g}" for value in row) for row in outputs.tolist()]

    def agrees(self, old: str, new: str) -> bool | None:
        before, after = (np.array(text.split(), float) for text in (old, new))
        return bool((np.abs(after - before) < self.tolerances + 1e-3 * np.abs(before)).all())


class AnswerOracle:
    """Fails on an answer that shares no word with the original's. The margin is in log-odds.

    An output is a dict of answers' probabilities, likeliest first.
    """

    def margins(self, before: Array, after: Array) -> Array:
        margins = []
        for original, answers in zip(map(answer_words, self.describe(before)), after, strict=True):
            best = {True: _LEAST_PROBABILITY, False: _LEAST_PROBABILITY}
            for text, probability in answers.items():
                is_other = not overlap_f1(answer_words(text), original)
                best[is_other] = max(best[is_other], probability)
            margins.append(np.log(best[True] / best[False]))
        return np.array(margins)

    def slopes(self, before: Array, after: Array, aim: Array | None = None) -> Array:
        raise AssertionError("Questions are never differentiable.")

    def describe(self, outputs: Array) -> list[str]:
        return [next(iter(answers)) for answers in outputs]

    def agrees(self, old: str, new: str) -> bool | None:
        return bool(overlap_f1(answer_words(old), answer_words(new)))


@dataclass(frozen=True)
class OwnOracle:
    """The user's verdicts, with the built-in oracle to guide the search between them."""

    verdicts: Callable[[Array, Array], object]
    guide: Oracle

    def margins(self, before: Array, after: Array) -> Array:
        fails = np.asarray(self.verdicts(before, after))
        if fails.shape != (len(after),):
            raise AskanceError(
                f"The oracle returned shape {fails.shape} for {len(after)} mutants; "
                "return one true or false for each."
            )
        return np.where(fails, 1, np.arctan(self.guide.margins(before, after)) - 2)

    def slopes(self, before: Array, after: Array, aim: Array | None = None) -> Array:
        return self.guide.slopes(before, after, aim)

    def describe(self, outputs: Array) -> list[str]:
        return self.guide.describe(outputs)

    def agrees(self, old: str, new: str) -> bool | None:
        return self.guide.agrees(old, new)
