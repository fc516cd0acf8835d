"""Searches that follow the model's gradient."""

from collections.abc import Sequence
from itertools import count

import numpy as np

from askance.arrays import Array, blocks
from askance.fuzzing.ball import Ball
from askance.fuzzing.driver import Driver

_PGD_STEPS, _PGD_STEP_SIZE = 24, 0.25
_MUTANTS_PER_ORIGINAL = 4
_FRUITLESS_RESTARTS = 4


def ascend(
    driver: Driver,
    ball: Ball,
    owners: Array,
    starts: Array,
    sizes: Sequence[float],
    *,
    momentum: float = 0.0,
    aim: Array | None = None,
) -> tuple[Array, Array]:
    """Climb the margin in steps of `sizes` radii, leaving each original once it breaks.

    Returns the best input found for each, and its margin.
    """
    inputs = starts.astype(np.result_type(starts, np.float32))
    best, margins = inputs.copy(), np.full(len(owners), -np.inf)
    directions, live = np.zeros(inputs.shape), np.arange(len(owners))
    for size in [*sizes, None]:

        def slopes(rows: Array, outputs: Array, live: Array = live) -> Array:
            aims = None if aim is None else aim[live[rows]]
            return driver.oracle.slopes(driver.before[owners[live[rows]]], outputs, aims)

        tests = driver.test(owners[live], inputs[live], None if size is None else slopes)
        if tests is None:
            break
        live = live[tests.rows]
        better = live[gains := tests.margins > margins[live]]
        best[better], margins[better] = inputs[better], tests.margins[gains]
        if size is None or tests.gradients is None:
            break
        scale = np.abs(tests.gradients).mean(
            axis=tuple(range(1, inputs.ndim)), keepdims=True, dtype=float
        )
        directions[live] = momentum * directions[live] + tests.gradients / np.maximum(scale, 1e-300)
        inputs[live] = ball.step(owners[live], inputs[live], directions[live], size * ball.radius)
        if not len(live := live[~driver.broken[owners[live]]]):
            break
    return best, margins


def _random_starts(driver: Driver, ball: Ball, owners: Array) -> Array:
    return ball.admit(owners, ball.mutate(owners, ball.originals[owners], driver.generator))[0]


def projected_descent(driver: Driver, ball: Ball) -> None:
    """Run PGD on the margin: from each original, and then from random starts."""
    is_first, spent = True, -1
    while spent < driver.spent and driver.subject.differentiable:
        spent, waiting = driver.spent, driver.generator.permutation(np.flatnonzero(~driver.broken))
        while len(waiting) and driver.left > 2:
            size = min(driver.batch_size, max(1, driver.left // (2 * _PGD_STEPS + 2)))
            owners, waiting = waiting[:size], waiting[size:]
            starts = ball.originals[owners] if is_first else _random_starts(driver, ball, owners)
            ascend(driver, ball, owners, starts, [_PGD_STEP_SIZE] * _PGD_STEPS)
        is_first = False


def prioritised_descent(driver: Driver, ball: Ball) -> None:
    """Climb briefly from every original, then for longer from those that came nearest to failing.

    Most originals break at once or never, so the budget goes on the few in between.
    """
    best, margins = (
        ball.originals.astype(np.result_type(ball.originals, np.float32)),
        driver.margins.copy(),
    )
    is_regression = hasattr(driver.oracle, "tolerances")
    # Steps, the first one's size in radii, the share of what is left, and whether to restart.
    rounds = [(3, 1.0, 0.45, False), (3, 1.0, 0.5, True)][: 1 + is_regression]
    rounds += [(8, 0.5, 0.5, False), (16, 0.25, 0.5, False)]
    fruitless = 0
    for number in count():
        if fruitless == _FRUITLESS_RESTARTS or not driver.subject.differentiable:
            break
        is_planned, broken = number < len(rounds), len(driver.failures)
        steps, size, share, restarts = rounds[number] if is_planned else (12, 1.0, 0.4, True)
        most = max(1, int(share * driver.left) // (2 * steps + 1))
        most = most if is_planned else min(most, max(4, len(best) // 10))
        # What remains to be climbed, against what a climb has gained so far.
        gains = margins - driver.margins + 0.1 * np.median(np.abs(driver.margins)) + 1e-9
        order = np.argsort(-margins / gains, kind="stable")
        chosen = order[~driver.broken[order]][:most]
        for part in blocks(len(chosen), driver.batch_size):
            owners, aim = chosen[part], None
            starts = best[owners]
            if restarts:
                is_late = number >= len(rounds) + 2
                starts = _random_starts(driver, ball, owners) if is_late else ball.originals[owners]
                aim = np.full(len(owners), max(number - len(rounds), 0))
            sizes = np.geomspace(size, size / 4 if steps < 8 else 0.06, steps).tolist()
            found, reached = ascend(driver, ball, owners, starts, sizes, momentum=0.5, aim=aim)
            better = reached > margins[owners]
            best[owners[better]], margins[owners[better]] = found[better], reached[better]
        fruitless = 0 if is_planned or len(driver.failures) > broken else fruitless + 1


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
