"""Which parts of an array a failure leans on: its sensors, its steps or its regions."""

from collections.abc import Iterator

import numpy as np

from askance.arrays import Array
from askance.fuzzing.ball import Ball
from askance.fuzzing.driver import Driver, Failure

# By what the parts are, such as "sensor", each part's share of one failure.
Leaning = dict[str, dict[str, float]]
_MOST_FAILURES, _MOST_STRETCHES, _MOST_COLUMNS, _MOST_UNDONE = 12, 6, 100, 24
_ROWS, _COLUMNS = ("top", "middle", "bottom"), ("left", "centre", "right")


def leanings(driver: Driver) -> list[Leaning]:
    """Explain the nearest failures for as long as the budget lasts.

    A part's share is what its change adds to the margin: by the gradient, or else by undoing it.
    """
    if not isinstance(ball := driver.space, Ball):
        return []
    found = []
    for failure in sorted(driver.failures.values(), key=lambda f: f.distance)[:_MOST_FAILURES]:
        parts = list(_parts(ball))
        if (gains := _gains(driver, failure, [mask for *_, mask in parts])) is None:
            break
        leaning: Leaning = {}
        for (by, name, _), gain in zip(
            parts, np.maximum(np.nan_to_num(gains, posinf=0), 0), strict=True
        ):
            leaning.setdefault(by, {})[name] = float(gain)
        totals = {by: sum(shares.values()) for by, shares in leaning.items()}
        found.append(
            {
                by: {n: g / totals[by] for n, g in leaning[by].items()}
                for by in leaning
                if totals[by]
            }
        )
    return found


def evaluations_for_leaning(driver: Driver) -> int:
    """Return what it takes to explain the failures so far."""
    each = 2 if driver.subject.differentiable else _MOST_UNDONE // 2
    return each * min(len(driver.failures), _MOST_FAILURES) * isinstance(driver.space, Ball)


def _gains(driver: Driver, failure: Failure, masks: list[Array]) -> Array | None:
    original, room = driver.space.originals[failure.owner], driver.budget - driver.spent
    owners, before = np.full(len(masks), failure.owner), driver.before[[failure.owner]]
    if driver.subject.differentiable and room >= 2:
        seen, _ = driver.run(
            owners[:1], failure.input[None], slopes=lambda out: driver.oracle.slopes(before, out)
        )
        if seen.gradients is not None:
            added = seen.gradients[0] * (failure.input.astype(float) - original)
            return np.array([(added * mask).sum() for mask in masks])
    if not 0 < len(masks) <= min(driver.budget - driver.spent, 2 * _MOST_UNDONE):
        return None
    undone = np.array([np.where(mask, original, failure.input) for mask in masks])
    return np.asarray(
        driver.oracle.margins(before, failure.outputs[None]) - driver.run(owners, undone)[1]
    )


def _parts(ball: Ball) -> Iterator[tuple[str, str, Array]]:
    """Yield what each part is, its name, and a mask that broadcasts to an input's shape."""
    shape = list(ball.originals.shape[1:])
    places = np.indices(shape, sparse=True)
    if len(shape) == 1 and shape[0] <= _MOST_COLUMNS:
        yield from (("column", str(n), places[0] == n) for n in range(shape[0]))
    elif ball.is_series or len(shape) == 1:
        for steps in np.array_split(np.arange(shape[0]), min(shape[0], _MOST_STRETCHES)):
            name = f"{steps[0]} to {steps[-1]}" if len(steps) > 1 else str(steps[0])
            yield "steps", name, np.isin(places[0], steps)
        if len(shape) > 1 and 1 < shape[-1] <= _MOST_COLUMNS:
            yield from (("sensor", str(n), places[-1] == n) for n in range(shape[-1]))
    else:
        down, across = (3 * places[axis] // shape[axis] for axis in np.sort(np.argsort(shape)[-2:]))
        for row, column in np.ndindex(3, 3):
            yield "region", f"{_ROWS[row]} {_COLUMNS[column]}", (down == row) & (across == column)
