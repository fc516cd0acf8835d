"""Coverage as tests accumulate, and the smallest suites that keep it."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.coverage.criteria import Criterion
from askance.coverage.observation import Observation

_CURVE_POINTS = 60


class Tally:
    """Per condition, how many tests met it and which was the first."""

    def __init__(self, criteria: Mapping[str, Criterion], steps: int) -> None:
        self.criteria, self.steps, self.tests = dict(criteria), steps, 0
        self.hits = {name: np.zeros(len(c.conditions()), np.int64) for name, c in criteria.items()}
        self.first = {name: np.full(len(hits), -1) for name, hits in self.hits.items()}

    def met(self, observation: Observation) -> dict[str, Array]:
        return {name: c.met(observation.over(self.steps)) for name, c in self.criteria.items()}

    def add(self, observation: Observation) -> Array:
        """Count these tests in, and return the rows that were first to meet some condition."""
        return self.add_met(self.met(observation), len(observation))

    def add_met(self, met_by_name: Mapping[str, Array], tests: int) -> Array:
        """Count in tests of which `met` was asked already, and return the same rows as `add`."""
        pioneers = [np.empty(0, np.intp)]
        for name, met in met_by_name.items():
            counts = met.sum(axis=0)
            new = np.flatnonzero((counts > 0) & (self.hits[name] == 0))
            pioneers.append(met[:, new].argmax(axis=0))
            self.first[name][new] = self.tests + pioneers[-1]
            self.hits[name] += counts
        self.tests += tests
        return np.unique(np.concatenate(pioneers))

    def reaches(self, goal: Mapping[str, float]) -> bool:
        coverage = self.coverage() if goal else {}
        return bool(goal) and all(coverage[name] >= share for name, share in goal.items())

    def copy(self) -> "Tally":
        twin = copy.copy(self)
        twin.hits, twin.first = copy.deepcopy((self.hits, self.first))
        return twin

    def coverage(self, tests: int | None = None) -> dict[str, float]:
        """Return each criterion's share of conditions met, by all tests or by the first `tests`."""
        limit = self.tests if tests is None else tests
        return {n: float(np.mean((f >= 0) & (f < limit))) for n, f in self.first.items()}

    def curves(self) -> dict[str, Any]:
        sizes = np.unique(np.geomspace(1, self.tests, _CURVE_POINTS).round().astype(int)).tolist()
        points = [self.coverage(size) for size in sizes]
        return {"tests": sizes, "coverage": {n: [p[n] for p in points] for n in self.criteria}}


def minimal_suite(met: Array) -> list[int]:
    """Pick rows that meet all that any row meets, by greedy set cover less any spare row."""
    gains, unmet, chosen = met.sum(axis=1), met.any(axis=0), []
    while unmet.any():
        chosen.append(int(gains.argmax()))
        new = met[chosen[-1]] & unmet
        gains -= met[:, new].sum(axis=1)
        unmet &= ~new
    counts = met[chosen].sum(axis=0)
    for row in chosen[::-1]:
        if (counts[met[row]] > 1).all():
            counts -= met[row]
            chosen.remove(row)
    return chosen
