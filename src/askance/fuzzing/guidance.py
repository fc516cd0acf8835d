"""Searches that aim at unmet conditions."""

import numpy as np

from askance.arrays import Array
from askance.coverage.tally import Tally
from askance.fuzzing.driver import Driver, Tests

_PARENTS, _GENERATIONS = 4, 10
_TARGETS_AT_ONCE = 32


def _losses(tally: Tally, name: str, tests: Tests) -> Array:
    assert tests.observation is not None
    losses = tally.criteria[name].losses(tests.observation.over(tally.steps))
    return np.where(np.isnan(losses), np.inf, losses)


def evolve_towards_conditions(driver: Driver) -> None:
    """Evolve each criterion's nearest test towards one condition, as testRNN later did."""
    tally = driver.tally
    assert tally is not None
    brood = int(np.clip(driver.budget // 1000, 4, 1000))
    driver.corpus[:] = [corpus := Tests.joined(driver.corpus)]
    for name, hits in tally.hits.items():
        known = _losses(tally, name, corpus)
        if not len(unmet := np.flatnonzero((hits == 0) & np.isfinite(known.min(axis=0)))):
            continue
        target = driver.generator.choice(unmet)
        parents = corpus[known[:, target].argmin(axis=0, keepdims=True)]
        for _ in range(_GENERATIONS):
            rows = np.arange(min(brood * _PARENTS, driver.left)) % len(parents)
            if hits[target] or not len(rows):
                break
            owners = parents.owners[rows]
            children = driver.test(owners, driver.mutate(owners, parents.inputs[rows]))
            family = parents if children is None else Tests.joined([parents, children])
            nearest = np.argsort(_losses(tally, name, family)[:, target], kind="stable")
            parents = family[nearest[:_PARENTS]]


class Frontier:
    """For every unmet condition, the nearest test so far, whatever search made it.

    Each new test is held against all conditions, so none is spent on one target alone.
    """

    def __init__(self, driver: Driver) -> None:
        self._driver, self._tally = driver, driver.tally
        if self._tally is None:
            return
        count = sum(map(len, self._tally.hits.values()))
        self._losses, self._tries = np.full(count, np.inf), np.zeros(count)
        self._nearest: dict[int, tuple[int, object]] = {}
        # Criteria have different units, so each is measured by how much the originals differ.
        parts = [_losses(self._tally, name, driver.corpus[0]) for name in self._tally.hits]
        spreads = [np.ma.masked_invalid(part).std(axis=0).filled(0).mean() or 1 for part in parts]
        self._spreads = np.repeat(spreads, [part.shape[1] for part in parts])
        self._see(driver.corpus[0])
        driver.watchers.append(self._see)

    def _unmet(self) -> Array:
        assert self._tally is not None
        return ~np.concatenate(list(self._tally.hits.values())).astype(bool)

    def _see(self, tests: Tests) -> None:
        assert self._tally is not None
        losses = np.hstack([_losses(self._tally, name, tests) for name in self._tally.hits])
        for target in np.flatnonzero((losses.min(axis=0) < self._losses) & self._unmet()).tolist():
            row = losses[:, target].argmin()
            self._losses[target] = losses[row, target]
            self._nearest[target] = tests.owners[row], tests.inputs[[row]][0]

    def advance(self) -> None:
        """Nudge the tests of the nearest conditions, less often the more they have been tried."""
        driver = self._driver
        targets = np.flatnonzero(self._unmet() & np.isfinite(self._losses))
        costs = (self._losses / self._spreads + 0.02) * (1 + self._tries / 8)
        targets = targets[np.argsort(costs[targets], kind="stable")[:_TARGETS_AT_ONCE]]
        if len(targets):
            self._tries[targets] += 1
            owners, parents = zip(*(self._nearest[n] for n in targets.tolist()), strict=True)
            rows, inputs = np.array(owners), np.array(parents, driver.space.originals.dtype)
            driver.test(rows, driver.nudge(rows, inputs))
