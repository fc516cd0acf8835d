"""A gradient search that always spends its next step on the original most likely to break.

As in FAB, the gradient says how much a step could gain, so hopeless originals are left at once. As
in APGD, a climb has momentum, and shortens its step when it stops gaining. Then it starts again,
aimed at the next rival.
"""

import numpy as np

from askance.arrays import Array
from askance.fuzzing.ball import Ball
from askance.fuzzing.driver import Driver, Tests
from askance.fuzzing.gradients import random_starts

_ROUNDS, _LEAST_AT_ONCE = 40, 8
_MOMENTUM, _FIRST_STEP, _SLOWING, _LEAST_STEP = 0.25, 0.7, 0.6, 0.08
_PROMISE, _PATIENCE, _MOST_CLIMBS = 0.1, 12, 6
_STALLED, _OF_RESTART = 30, 0.5


class _Climbs:
    """One climb for each original, and how far its next step may get."""

    def __init__(self, driver: Driver, ball: Ball) -> None:
        self._driver, self._ball, count = driver, ball, len(ball.originals)
        self._inputs = ball.originals.astype(np.result_type(ball.originals, np.float32))
        self._directions = np.zeros_like(self._inputs)
        self._margins = driver.margins.astype(float)  # the best of this climb
        self._best = self._margins.copy()
        self._sizes, self._pace = np.full(count, _FIRST_STEP), np.full(count, np.nan)
        self._steps, self._spent, self._climbs = (np.zeros(count, int) for _ in range(3))
        self._first_paces: list[float] = []

    def most_promising(self, count: int) -> Array:
        """Return the originals that should take the fewest steps to break."""
        usual = np.percentile(self._first_paces, 75) if self._first_paces else 1.0
        pace = np.where(np.isnan(self._pace), usual, self._pace)
        need = np.maximum(-(self._margins + self._best) / 2, 0) + 0.02 * usual
        steps = need / (pace + 0.01 * usual + 1e-12) * (1 + self._spent / _PATIENCE)
        order = np.argsort(steps, kind="stable")
        return order[~self._driver.broken[order] & (self._climbs[order] < _MOST_CLIMBS)][:count]

    def advance(self, owners: Array) -> bool:
        """Take one step on each, and tell whether any could be taken."""
        driver = self._driver

        def slopes(rows: Array, outputs: Array) -> Array:
            before, climbs = driver.before[owners[rows]], self._climbs[owners[rows], None]
            aimed = driver.oracle.slopes(before, outputs, np.maximum(climbs[:, 0] - 1, 0))
            return np.where(climbs > 0, aimed, driver.oracle.slopes(before, outputs))

        tests = driver.test(owners, self._inputs[owners], slopes)
        if tests is None or tests.gradients is None:
            return False
        self._learn(tests, tests.gradients)
        return True

    def _learn(self, tests: Tests, gradients: Array) -> None:
        ball, owners = self._ball, tests.owners
        inputs, is_first = self._inputs[owners], self._steps[owners] == 0
        margins = np.nan_to_num(tests.margins, posinf=0, neginf=-1e9)
        gains = np.where(is_first, 0, margins - self._margins[owners])
        self._margins[owners] = np.where(
            is_first, margins, np.maximum(self._margins[owners], margins)
        )
        self._best[owners] = np.maximum(self._best[owners], margins)
        self._sizes[owners] *= np.where(~is_first & (gains <= 0), _SLOWING, 0.95**~is_first)

        axes, shape = tuple(range(1, inputs.ndim)), (-1, *(1,) * (inputs.ndim - 1))
        scale = np.maximum(np.abs(gradients).mean(axis=axes, keepdims=True, dtype=float), 1e-300)
        self._directions[owners] = _MOMENTUM * self._directions[owners] + gradients / scale
        sizes = (self._sizes[owners] * ball.radius).reshape(shape)
        self._inputs[owners] = ball.step(owners, inputs, self._directions[owners], sizes)
        steepest = ball.step(owners, inputs, gradients, sizes) - inputs
        promise = (gradients * steepest).sum(axis=axes, dtype=float)
        earlier = np.nan_to_num(self._pace[owners])
        later = 0.3 * earlier + 0.3 * np.maximum(gains, 0) + _PROMISE * promise
        self._pace[owners] = np.where(is_first, promise, later)
        self._first_paces += promise[self._spent[owners] == 0].tolist()
        self._steps[owners] += 1
        self._spent[owners] += 1
        is_stalled = (self._steps[owners] > 2) & (
            -self._margins[owners] > _STALLED * self._pace[owners]
        )
        self._restart(owners[is_stalled | (self._sizes[owners] < _LEAST_STEP)])

    def _restart(self, owners: Array) -> None:
        if not len(owners):
            return
        self._inputs[owners] = random_starts(self._driver, self._ball, owners)
        self._pace[owners] = (self._best[owners] - self._driver.margins[owners]) * _OF_RESTART
        self._directions[owners], self._steps[owners], self._sizes[owners] = 0, 0, _FIRST_STEP
        self._climbs[owners] += 1


def climb_nearest_first(driver: Driver, ball: Ball) -> None:
    climbs = _Climbs(driver, ball)
    count = int(
        np.clip(
            driver.left // (2 * _ROUNDS),
            _LEAST_AT_ONCE,
            max(len(ball.originals) // 6, _LEAST_AT_ONCE),
        )
    )
    while driver.subject.differentiable and len(owners := climbs.most_promising(count)):
        if not climbs.advance(owners):
            break
