"""Searches that follow the model's gradient."""

import numpy as np

from askance.arrays import Array
from askance.fuzzing.ball import Ball
from askance.fuzzing.driver import Driver

_PGD_STEPS, _PGD_STEP_SIZE = 24, 0.25
_MUTANTS_PER_ORIGINAL = 4


def _ascend(driver: Driver, ball: Ball, owners: Array, starts: Array) -> None:
    """Climb the margin in even steps, leaving each original once it breaks."""
    inputs = starts.astype(np.result_type(starts, np.float32))
    for steps_left in range(_PGD_STEPS, -1, -1):

        def slopes(rows: Array, outputs: Array, owners: Array = owners) -> Array:
            return driver.oracle.slopes(driver.before[owners[rows]], outputs)

        tests = driver.test(owners, inputs, slopes if steps_left else None)
        if tests is None or tests.gradients is None:
            break
        moved = ball.step(
            tests.owners, inputs[tests.rows], tests.gradients, _PGD_STEP_SIZE * ball.radius
        )
        if not (is_whole := ~driver.broken[tests.owners]).any():
            break
        owners, inputs = tests.owners[is_whole], moved[is_whole]


def random_starts(driver: Driver, ball: Ball, owners: Array) -> Array:
    return ball.admit(owners, ball.mutate(owners, ball.originals[owners], driver.generator))[0]


def projected_descent(driver: Driver, ball: Ball) -> None:
    """Run PGD on the margin: from each original, and then from random starts."""
    is_first, spent = True, -1
    while spent < driver.spent and driver.subject.differentiable:
        spent, waiting = driver.spent, driver.generator.permutation(np.flatnonzero(~driver.broken))
        while len(waiting) and driver.left > 2:
            size = min(driver.batch_size, max(1, driver.left // (2 * _PGD_STEPS + 2)))
            owners, waiting = waiting[:size], waiting[size:]
            starts = ball.originals[owners] if is_first else random_starts(driver, ball, owners)
            _ascend(driver, ball, owners, starts)
        is_first = False


def first_generation(driver: Driver, ball: Ball, owners: Array) -> None:
    """Mutate as testRNN first did: 1 to 5 signed steps of 5 to 10% of the range, up the loss."""
    owners = np.repeat(owners, _MUTANTS_PER_ORIGINAL)
    inputs = ball.originals[owners].astype(np.result_type(ball.originals, np.float32))
    span = ball.bounds[1] - ball.bounds[0]
    sizes = driver.generator.uniform(0.05, 0.1, len(owners)) * (
        span if np.isfinite(span) else ball.unit.mean()
    )
    remaining, kept = driver.generator.integers(1, 6, len(owners)), np.ones(len(owners), bool)
    of_loss = getattr(driver.oracle, "loss_slopes", driver.oracle.slopes)
    while len(live := np.flatnonzero(kept & (remaining > 0))):

        def slopes(rows: Array, outputs: Array, live: Array = live) -> Array:
            return np.asarray(of_loss(driver.before[owners[live[rows]]], outputs))

        tests = driver.test(owners[live], inputs[live], slopes, counts=False)
        kept[live] = False
        if tests is not None and tests.gradients is not None:
            live, shape = live[tests.rows], (-1, *(1,) * (inputs.ndim - 1))
            stepped = inputs[live] + np.sign(tests.gradients) * sizes[live].reshape(shape)
            kept[live] = (
                (np.clip(stepped, *ball.bounds) != inputs[live]).reshape(len(live), -1).any(axis=1)
            )
            inputs[live], remaining[live] = (
                ball.admit(owners[live], stepped)[0],
                remaining[live] - 1,
            )
    if kept.any():
        driver.test(owners[kept], inputs[kept])
