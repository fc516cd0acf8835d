"""Logistic heads on sparse terms, for all folds and classes, from one short descent.

Conjugate gradients move each fold's logits, of the held-out rows as of the others, so no weights
are kept. Stopping early does what a penalty would, so one path replaces a fit for each penalty.
It is short: a step is two products with the features, and texts need under ten.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from askance.arrays import Array, row_blocks, sample_rows
from askance.threads import in_parallel

_MOST_STEPS, _PATIENCE = 60, 2
# Newton's step is far too long while every class is unlikely, so it may move a logit this much.
_LONGEST_STEP = 2.0
# The share of labels that is taken for random. A label that the head doubts then pulls less.
_NOISE = 0.1
_INTERCEPT_RATE, _COMMON_MASS = 5.0, 4.0
# How much a term differs between classes is telling for a few of them, and noise for many.
_FEW_CLASSES, _MANY_CLASSES = 10, 20
_SHARPNESSES = np.array([0.1, 0.25, *np.geomspace(0.5, 6, 10)], np.float32)
_JUDGED_NUMBERS, _LEAST_JUDGED = 200_000, 1000
# With more rows × classes, two folds alone find the number of steps, to spare memory.
_NUMBERS_IN_STEP = 4_000_000


@dataclass(frozen=True)
class _Problem:
    """What the folds share.

    Attributes:
        mass: Each feature's sum of squares.
        priors: Folds × classes: the logits that each fold starts from, by its training labels.
    """

    features: Any
    transposed: Any
    mass: Array
    given: Array
    folds: Array
    priors: Array


def descend(features: Any, given: Array, folds: Array, class_count: int) -> Array:
    """Return rows × classes of probabilities, each from a head that was fitted on other folds."""
    every_fold = range(folds.max() + 1)
    transposed, mass = features.T.tocsr(), features.multiply(features).sum(axis=0)
    counts = np.array([np.bincount(given[folds != n], minlength=class_count) for n in every_fold])
    priors = np.log(counts + 0.5, dtype=np.float32)
    problem = _Problem(features, transposed, np.ravel(mass), given, folds, priors)
    learned = np.empty((len(given), class_count), np.float32)
    leading = len(every_fold) if learned.size <= _NUMBERS_IN_STEP else 2
    steps, sharpness = _search(problem, every_fold[:leading], learned)

    def follow(fold: int) -> None:
        head = _Head(problem, fold)
        for _ in range(steps):
            head.step()
        learned[head.held_out] = head.learned()

    in_parallel(follow, every_fold[leading:])
    for rows in row_blocks(learned):
        learned[rows] = softmax(priors[folds[rows]] + sharpness * learned[rows], axis=1)
    return learned


def _search(problem: _Problem, folds: range, best: Array) -> tuple[int, float]:
    """Step some folds until their held-out loss rises, and leave what they had learned in `best`.

    Returns:
        The number of the best step, and the factor that calibrates what was learned by then.
    """
    heads = [_Head(problem, fold) for fold in folds]
    rows = np.concatenate([head.held_out for head in heads])
    judged = sample_rows(len(rows), max(_LEAST_JUDGED, _JUDGED_NUMBERS // best.shape[1]), 0)
    priors, given = problem.priors[problem.folds[rows[judged]]], problem.given[rows[judged]]
    least, chosen = np.inf, (0, 1.0)
    for step in range(1, _MOST_STEPS + 1):
        in_parallel(_Head.step, heads)
        learned = np.concatenate([head.learned() for head in heads])
        loss, sharpness = _calibrated_loss(priors, learned[judged], given)
        if loss < least:
            least, chosen, best[rows] = loss, (step, sharpness), learned
        elif step >= chosen[0] + _PATIENCE:
            break
    return chosen


def _calibrated_loss(priors: Array, learned: Array, given: Array) -> tuple[float, float]:
    """Return the loss at the best factor, and that factor. Wrong labels weigh little in it."""
    below, labels = learned - learned.max(axis=1, keepdims=True), (np.arange(len(given)), given)

    def loss(sharpness: float) -> float:
        odds = np.exp(priors + np.maximum(sharpness * below, -60))
        chances = odds[labels] / np.einsum("ij->i", odds)
        return -float(np.log(0.05 / odds.shape[1] + chances).mean())

    return min((loss(sharpness), float(sharpness)) for sharpness in _SHARPNESSES)


class _Head:
    """One fold's logits for every row. The labels of the `held_out` rows never move them."""

    def __init__(self, problem: _Problem, fold: int) -> None:
        self._problem, self._prior = problem, problem.priors[fold]
        self.held_out = np.flatnonzero(problem.folds == fold)
        self._trains = (problem.folds != fold).astype(np.float32)
        self._logits = np.tile(self._prior, (len(problem.given), 1))
        self._rates = _rates(problem, self._trains)[:, None]
        self._direction = np.zeros_like(self._logits)
        self._last: tuple[Array, float] | None = None  # residuals, and their slope
        self._steps = 0

    def learned(self) -> Array:
        """Return how far the held-out rows' logits have moved."""
        return np.asarray(self._logits[self.held_out] - self._prior)

    def step(self) -> None:
        labels = np.arange(len(self._logits)), self._problem.given
        chances, weights = softmax(self._logits, axis=1), self._trains
        if self._steps >= 2:  # before that, the head doubts every label
            weights = weights * chances[labels] / (chances[labels] + _NOISE / chances.shape[1])
        residuals = chances * -weights[:, None]
        residuals[labels] += weights
        steepest = self._steepest(residuals)
        if not (slope := float(np.vdot(residuals, steepest))) > 0:
            return
        if self._last is not None:  # Polak and Ribière's rule
            self._direction *= (
                max(0, slope - float(np.vdot(self._last[0], steepest))) / self._last[1]
            )
        self._direction += steepest
        self._last, self._steps = (residuals, slope), self._steps + 1
        self._logits += self._length(residuals, chances, weights) * self._direction

    def _steepest(self, residuals: Array) -> Array:
        """Return how the logits move along the gradient, with the features centred."""
        shares = self._trains / self._trains.sum()
        mean = shares @ residuals
        gradient = self._problem.transposed @ (residuals - np.outer(self._trains, mean))
        gradient *= self._rates
        moves = np.asarray(self._problem.features @ gradient)
        moves += _INTERCEPT_RATE * mean - shares @ moves
        return moves

    def _length(self, residuals: Array, chances: Array, weights: Array) -> float:
        """Return Newton's step along the direction, or the longest one that is allowed."""
        direction = self._direction
        weighted = chances * direction
        variances = np.einsum("ij,ij->i", weighted, direction) - np.einsum("ij->i", weighted) ** 2
        leads = direction.max(axis=1) - np.einsum("ij->i", direction) / direction.shape[1]
        reach = np.sqrt(self._trains @ leads**2 / self._trains.sum())
        newton = float(np.vdot(residuals, direction)) / max(float(weights @ variances), 1e-30)
        longest = _LONGEST_STEP / max(float(reach), 1e-30)
        return float(np.clip(newton, -longest, longest))


def _rates(problem: _Problem, training: Array) -> Array:
    """Return how fast each feature's weights move: less if it is common, more if it is telling."""
    rates = 1 / np.sqrt(1 + problem.mass / _COMMON_MASS)
    class_count = problem.priors.shape[1]
    trust = min(1, (_MANY_CLASSES - class_count) / (_MANY_CLASSES - _FEW_CLASSES))
    if trust > 0:
        of_class = np.eye(class_count, dtype=np.float32)[problem.given] * training[:, None]
        totals = problem.transposed @ of_class[:, of_class.any(axis=0)] + 0.3
        evidence = np.log(totals / totals.sum(axis=0)).std(axis=1)
        if evidence.any():
            rates *= (evidence / evidence.mean()) ** trust
    return np.asarray(rates * len(training) / (rates @ problem.mass or 1), np.float32)
