"""How to spend a budget. Every strategy reaches the model through the driver alone."""

from collections.abc import Callable

import numpy as np

from askance.arrays import Array
from askance.errors import AskanceError
from askance.fuzzing import gradients
from askance.fuzzing.ball import Ball
from askance.fuzzing.driver import Driver, Tests
from askance.fuzzing.guidance import Frontier, evolve_towards_conditions
from askance.fuzzing.nearest_first import climb_nearest_first

_RANDOM_BATCH, _AMPLE_BUDGET = 1000, 45
# After this many fruitless rounds, the originals are taken to have no admissible mutants.
_IDLE_ROUNDS = 20


def _repeat(driver: Driver, one_round: Callable[[], object]) -> None:
    idle = 0
    while driver.left and idle < _IDLE_ROUNDS:
        spent = driver.spent
        one_round()
        idle = 0 if driver.spent > spent else idle + 1


def _mutate_originals(driver: Driver, owners: Array) -> Tests | None:
    owners = owners[: driver.left]
    return (
        driver.test(owners, driver.mutate(owners, driver.space.originals[owners]))
        if len(owners)
        else None
    )


def _random_round(driver: Driver, count: int) -> None:
    _mutate_originals(driver, driver.generator.integers(len(driver.before), size=count))


def random(driver: Driver, share: float = 1.0) -> None:
    driver.begin("random", share)
    _repeat(driver, lambda: _random_round(driver, driver.batch_size))


def _ball(driver: Driver) -> Ball | None:
    """Return the space, if gradients can move in it."""
    usable = driver.subject.differentiable and driver.mutator is None
    return driver.space if usable and isinstance(driver.space, Ball) else None


def paper(driver: Driver) -> None:
    """Search as testRNN first did: four mutants of one original after another, unguided."""
    driver.begin("paper")
    queue: list[int] = []

    def one_round() -> None:
        size = max(1, min(driver.batch_size, driver.left // 8) // 4)
        queue.extend(driver.generator.permutation(len(driver.before)) if len(queue) < size else [])
        owners, queue[:size] = np.array(queue[:size]), []
        if (ball := _ball(driver)) is not None:
            gradients.first_generation(driver, ball, owners)
        else:
            _mutate_originals(driver, np.repeat(owners, 4))

    _repeat(driver, one_round)


def gradient(driver: Driver) -> None:
    driver.begin("gradient")
    if (ball := _ball(driver)) is not None:
        gradients.projected_descent(driver, ball)
    if _ball(driver) is None:
        raise AskanceError(
            "--strategy gradient needs gradients from the output to an image or series, and no "
            "--mutator; use auto, which does without."
        )


def coverage(driver: Driver) -> None:
    """Search as testRNN later did: random batches, each followed by a hunt for unmet conditions."""
    if driver.tally is None:
        raise AskanceError("--strategy coverage needs a recurrent layer; use auto or random.")

    def one_round() -> None:
        driver.begin("random")
        _random_round(driver, min(_RANDOM_BATCH, max(1, driver.budget // 10)))
        driver.begin("coverage")
        evolve_towards_conditions(driver)

    _repeat(driver, one_round)


def auto(driver: Driver) -> None:
    """Mutate a little at random, as a baseline, then aim at near failures and conditions."""
    frontier = Frontier(driver)
    # With few evaluations for each original, nearly all must go on breaking them.
    ease = float(np.clip(driver.left / len(driver.before) / _AMPLE_BUDGET, 0.3, 1))
    random(driver, 0.05 * ease)
    share = 1.0 if driver.tally is None else 1 - 0.2 * ease
    if (ball := _ball(driver)) is not None:
        driver.begin("gradient", share)
        climb_nearest_first(driver, ball)
    if _ball(driver) is None:
        driver.begin("climbing", share)
        _climb(driver)
    if driver.tally is not None:
        _repeat(driver, _whichever_covers_more(driver, frontier))
    random(driver)


def _whichever_covers_more(driver: Driver, frontier: Frontier) -> Callable[[], None]:
    """Aim at conditions or mutate at random, which is faster while most conditions are easy."""
    moves = {"coverage": frontier.advance, "random": lambda: _random_round(driver, 32)}
    yields = dict.fromkeys(moves, 1.0)

    def one_round() -> None:
        name = max(yields, key=lambda name: yields[name])
        name = (
            str(driver.generator.choice(list(moves))) if driver.generator.random() < 0.2 else name
        )
        driver.begin(name)
        met = driver.phases[name].new_conditions
        moves[name]()
        yields[name] = 0.7 * yields[name] + 0.3 * (driver.phases[name].new_conditions - met)

    return one_round


def _climb(driver: Driver) -> None:
    """Mutate each unbroken original's worst mutant so far, the nearest most, without gradients."""
    best, margins = driver.space.originals.copy(), driver.margins.copy()

    def one_round() -> None:
        order = np.argsort(-margins, kind="stable")
        if len(order := order[~driver.broken[order]]):
            size = min(driver.left, driver.batch_size, max(8, len(order)))
            owners = order[(len(order) * driver.generator.random(size) ** 2).astype(int)]
            parents = best[owners]
            afresh = driver.generator.random(size) < 0.3  # a parent may have no room left
            parents[afresh] = driver.space.originals[owners[afresh]]
            if (tests := driver.test(owners, driver.nudge(owners, parents))) is not None:
                for owner, mutant, margin in zip(
                    tests.owners, tests.inputs, tests.margins, strict=True
                ):
                    if margin > margins[owner]:
                        best[owner], margins[owner] = mutant, margin

    _repeat(driver, one_round)


STRATEGIES: dict[str, Callable[[Driver], None]] = {
    "auto": auto,
    "paper": paper,
    "random": random,
    "gradient": gradient,
    "coverage": coverage,
}
