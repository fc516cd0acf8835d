"""Finding groups of one or two conditions that have more errors than the rest.

Each slice is the one that best explains the errors that the earlier slices do not, so a variant of
one is not found again, but a worse part of one is. It counts only if it would be significant after
a Bonferroni correction for every group that could have been tried.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, ndtri

from askance.arrays import Array
from askance.facets.facet import Condition, Facet
from askance.facets.tallies import Tallies, misfit

FALSE_FINDS = 0.05
MOST_SLICES, _SEEDS, _REFINED, _REFINEMENTS = 8, 16, 3, 3
_LEAST_ROWS, _LEAST_SHARE, _MOST_SHARE = 10, 0.005, 0.5
# A slice has at least this many times the errors that were expected of it.
_LEAST_RATIO = 1.25
# The numbers of a group's conditions, in order.
_Group = tuple[int, ...]
Slice = list[tuple[int, Condition]]  # each condition, after the number of its facet


def find_slices(
    facets: Sequence[Facet], errors: Array, weights: Array, lone: Collection[int] = ()
) -> list[Slice]:
    """Return the confirmed slices.

    Args:
        errors: For each input 0 or 1, or a chance of error.
        weights: How much each input counts, up to 1.
        lone: The facets that are never joined with another, and are tried last.
    """
    least = max(_LEAST_ROWS, int(_LEAST_SHARE * len(errors)))
    if not facets or len(errors) < 2 * least or not np.ptp(errors):
        return []
    tallies = Tallies(facets, least)
    if not tallies.conditions:
        return []
    search = _Search(tallies, errors, weights, ~np.isin(tallies.owners, list(lone)), least)
    found = search.extended([], search.may_pair)
    # An early slice may have been a rough guess at what later ones say better.
    for group in found[:-1]:
        others = [other for other in found if other != group]
        search.expect(others)
        found = found if search.is_confirmed(group) else others
    found = search.extended(found, ~search.may_pair) if lone else found
    return [
        [(int(tallies.owners[n]), tallies.conditions[n]) for n in group]
        for group in search.merged([search.plainest(group, found) for group in found])
    ]


@dataclass
class _Search:
    tallies: Tallies
    errors: Array
    weights: Array
    may_pair: Array
    least: int

    def __post_init__(self) -> None:
        singles, paired = len(self.may_pair), int(self.may_pair.sum())
        tried = singles, max(paired * (paired - 1) // 2, 1)
        # The log-likelihood ratio that one condition needs, and that two need.
        self._bars = [ndtri(FALSE_FINDS / 2 / count) ** 2 / 2 for count in tried]

    def members(self, group: _Group) -> Array:
        return np.asarray(np.all([self.tallies.holds(number) for number in group], axis=0))

    def expect(self, found: list[_Group]) -> None:
        """Work out each row's chance of error from the slices that are known."""
        chances = _fitted(list(map(self.members, found)), self.errors, self.weights)
        ones = np.ones(len(chances))
        self._values = np.column_stack([ones, *(self.weights * [ones, self.errors, chances])])
        self._totals = self._values.sum(axis=0)

    def extended(self, found: list[_Group], allowed: Array) -> list[_Group]:
        """Add slices of the `allowed` conditions, for as long as one is confirmed."""
        while len(found) < MOST_SLICES and (best := self._best_beside(found, allowed)) is not None:
            found = [*found, best]
        return found

    def _best_beside(self, found: list[_Group], allowed: Array) -> _Group | None:
        self.expect(found)
        sums = self.tallies.sums(self._values)
        alone = self._evidence(sums) * allowed
        single, pairs = (int(alone.argmax()),), {}
        for seed in self._seeds(self._evidence(sums, must_fit=False) * allowed):
            partner, evidence = self._partner(seed)
            pairs[seed, partner] = evidence
        best_pairs = sorted(pairs, key=pairs.__getitem__, reverse=True)[:_REFINED]
        choices: dict[_Group, float] = {single: float(alone.max())}
        for pair in best_pairs:
            refined, evidence = self._refined(pair, pairs[pair])
            # A second condition must earn its place, as the best of many always adds something.
            choices[refined] = evidence - (self._bars[1] - self._bars[0])
        best = max(choices, key=choices.__getitem__)
        is_new = best not in found and allowed[best[0]]
        return best if is_new and self.is_confirmed(best) else None

    def is_confirmed(self, group: _Group) -> bool:
        sums = self._values[self.members(group)].sum(axis=0, keepdims=True)
        return bool(self._evidence(sums)[0] >= self._bars[len(group) - 1])

    def plainest(self, group: _Group, found: list[_Group]) -> _Group:
        """Drop a condition that only keeps a few rows of another slice out."""
        rows, others = self.members(group), [self.members(g) for g in found if g != group]
        for number in group if others else ():
            more = self.tallies.holds(number) & ~rows
            if (more & np.any(others, axis=0)).sum() >= 0.9 * more.sum() <= rows.sum() / 2:
                return (number,)
        return group

    def merged(self, found: list[_Group]) -> list[_Group]:
        """Keep the first of any slices that are mostly the same rows, and none that does well."""
        kept: dict[_Group, Array] = {}
        overall = np.average(self.errors, weights=self.weights)
        for group in found:
            rows = self.members(group)
            is_new = all(2 * (rows & other).sum() < (rows | other).sum() for other in kept.values())
            rate = np.average(self.errors[rows], weights=self.weights[rows])
            if is_new and rate > _LEAST_RATIO * overall:
                kept[group] = rows
        return list(kept)

    def _evidence(self, sums: Array, must_fit: bool = True) -> Array:
        """Return the log-likelihood ratio that each group has more errors than were expected."""
        rows, count, found, expected = sums.T
        # Half an error less makes up for small counts being whole.
        found = found - 0.5
        outside = (
            total - part
            for total, part in zip(self._totals[1:], (count, found, expected), strict=True)
        )
        evidence = (misfit(count, found, expected) + misfit(*outside)) * (found > expected)
        if must_fit:
            evidence *= (rows >= self.least) & (count <= _MOST_SHARE * self._totals[1])
            evidence *= found >= np.minimum(_LEAST_RATIO * expected, (count + expected) / 2)
        return np.asarray(evidence)

    def _seeds(self, evidence: Array) -> list[int]:
        """Return promising first conditions, of which few are of one facet."""
        seeds: list[int] = []
        cuts = set[tuple[int, str]]()
        for number in np.argsort(-evidence * self.may_pair, kind="stable").tolist():
            if len(seeds) == _SEEDS or not evidence[number] * self.may_pair[number]:
                break
            relation = self.tallies.conditions[number].relation
            cut = int(self.tallies.owners[number]), relation
            if cut not in cuts or relation in ("is", "has"):
                seeds.append(number)
                cuts.add(cut)
        return seeds

    def _partner(self, number: int) -> tuple[int, float]:
        sums = self.tallies.sums(self._values, self.tallies.holds(number))
        evidence = self._evidence(sums) * self.may_pair
        return int(evidence.argmax()), float(evidence.max())

    def _refined(self, pair: tuple[int, int], evidence: float) -> tuple[_Group, float]:
        """Replace each condition in turn by the best partner of the other."""
        for _ in range(_REFINEMENTS):
            partner, better = self._partner(pair[1])
            if better <= evidence + 1e-9:
                break
            pair, evidence = (pair[1], partner), better
        return tuple(sorted(set(pair))), evidence


def _fitted(slices: list[Array], errors: Array, weights: Array) -> Array:
    """Return each row's chance of error, by a logistic regression on the slices that it is in."""
    codes = sum(
        (rows.astype(int) << n for n, rows in enumerate(slices)), np.zeros(len(errors), int)
    )
    counts, found = (np.bincount(codes, each) for each in (weights, weights * errors))
    design = (2 * np.arange(len(counts))[:, None] + 1) >> np.arange(len(slices) + 1) & 1
    slopes = np.zeros(design.shape[1])
    slopes[0] = logit(found.sum() / counts.sum())
    for _ in range(50):
        chances = expit(design @ slopes)
        curvature = (design.T * counts * chances * (1 - chances)) @ design
        step = np.linalg.solve(
            curvature + 1e-3 * np.eye(len(slopes)), design.T @ (found - counts * chances)
        )
        slopes += step / max(1, np.abs(step).max())
    return np.asarray(expit(design @ slopes)[codes])
