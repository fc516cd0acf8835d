"""Testing whether today's inputs differ from usual ones, and saying how.

Every test compares the share of each side that meets a condition. The chance of a false alarm is
split evenly among the families of tests, then among a family's facets, and then its conditions.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from askance.arrays import Array, squared_norms
from askance.core.measures import Auroc
from askance.core.summaries.rank import Shift
from askance.facets.facet import Categories, Condition, Facet, Numbers, Words
from askance.facets.tallies import Tallies, misfit
from askance.ranking.drift import coarse
from askance.ranking.novelty import distance_of_directions, rarity_of_pairs, rarity_of_words
from askance.ranking.sides import Side, line_up

FALSE_ALARMS = 0.05
# As Cohen's h: from 50% to 57%, from 10% to 15%, or from 1% to 3%.
LEAST_SIZE = 0.15
_PERCENTILES, _FAR_PERCENTILES = (2, 10, 25, 50, 75, 90, 98), (50, 80, 90, 96)
_LEAST_COUNT, _MOST_WORDS = 5, 5
_LEAST_GROUPS = 4


class _Test(NamedTuple):
    """A facet of some `rows` of the usual inputs, followed by all of today's."""

    facet: Facet
    rows: Array
    said: str | None = None  # for a measure of novelty, which counts only when it is high


class _Halves(NamedTuple):
    """Rows of the usual inputs followed by today's. Novelty is measured against the `known`.

    `others` is the usual ones that are `held_out`, and all of today's.
    """

    usual: Array
    known: Array
    held_out: Array
    others: Array


class Shifts(NamedTuple):
    """What moved, each with today's rows that show it; and how far the traces lie out.

    `untested` names the facets that were left out.
    """

    moved: list[tuple[Shift, Array]]
    tested: list[str]
    of_traces: dict[str, float]
    untested: list[str]


def find_shifts(usual: Side, today: Side, seed: int) -> Shifts:
    usual, today, broken, untested = line_up(usual, today)
    groups = usual.groups and today.groups and [*usual.groups, *today.groups]
    halves, families = _halves(usual, today, seed), dict[str, list[_Test]]()
    for family, facets in today.families.items():
        both = [
            old.followed_by(new) for old, new in zip(usual.families[family], facets, strict=True)
        ]
        families[family] = _tests(both, halves, are_inputs=family == "inputs")
    of_traces = {}
    if usual.traces is not None and today.traces is not None and len(halves.held_out):
        families["traces"] = tests = _trace_tests(usual.traces, today.traces, halves)
        of_traces = _distance(*tests)
    families = {family: tests for family, tests in families.items() if tests}
    moved: list[tuple[Shift, Array]] = [
        (
            {"family": "inputs", "what": what, "usual": 0, "now": 1, "size": np.pi},
            np.arange(today.count),
        )
        for what in broken
    ]
    for family, tests in families.items():
        level = FALSE_ALARMS / len(families) / len(tests)
        moved += [pair for test in tests for pair in _run(test, family, level, usual, groups)]
    moved.sort(key=lambda pair: -pair[0]["size"])
    return Shifts(moved, list(families), of_traces, untested)


def _halves(usual: Side, today: Side, seed: int) -> _Halves:
    """Split the usual inputs. If today's groups are mostly new, so must the held-out half's be."""
    codes = np.arange(usual.count)
    if usual.groups is not None and today.groups is not None:
        names, by_group = np.unique(np.array(usual.groups), return_inverse=True)
        if len(names) >= _LEAST_GROUPS and np.isin(today.groups, names).mean() < 0.5:
            codes = by_group
    is_known = np.random.default_rng(seed).permutation(codes.max() + 1)[codes] % 2 == 0
    held_out = np.flatnonzero(~is_known)
    others = np.append(held_out, usual.count + np.arange(today.count))
    return _Halves(np.arange(usual.count), np.flatnonzero(is_known), held_out, others)


def _tests(facets: list[Facet], halves: _Halves, are_inputs: bool) -> list[_Test]:
    """Return a test of each facet, and those of how unfamiliar the inputs are."""
    texts = [facet for facet in facets if type(facet) is Words]
    columns = [facet for facet in facets if not isinstance(facet, Words)]
    rarities = {
        f"{facet.title} has unfamiliar words": rarity_of_words(facet, halves.known, halves.others)
        for facet in texts
    }
    # Beside texts, a few such facets are only their lengths.
    if are_inputs and len(columns) > max(1, 2 * len(texts)):
        rarity = rarity_of_pairs(columns, halves.known, halves.others)
        rarities["the row joins values that seldom go together"] = rarity
    return [_Test(facet, halves.usual) for facet in facets] + [
        _Test(Numbers("", rarity), halves.held_out, said)
        for said, rarity in rarities.items()
        if len(halves.held_out)
    ]


def _trace_tests(usual: Array, today: Array, halves: _Halves) -> list[_Test]:
    """Return the tests of direction and of scale."""
    both = np.concatenate([usual, today]).astype(np.float64)
    distances = Numbers("", distance_of_directions(both, halves.known, halves.others))
    return [
        _Test(distances, halves.held_out, "the trace points away from the usual ones"),
        _Test(Numbers("the trace's size", coarse(np.sqrt(squared_norms(both)))), halves.usual),
    ]


def _distance(direction: _Test, scale: _Test) -> dict[str, float]:
    values, count = direction.facet.values, len(direction.rows)
    by_direction, by_scale = (
        Auroc(test.facet.values, np.arange(len(test.facet.values)) >= len(test.rows))()
        for test in (direction, scale)
    )
    by_scale = max(by_scale, 1 - by_scale)
    return {
        "auroc": max(by_direction, by_scale),
        "share_far": float(np.mean(values[count:] > np.percentile(values[:count], 95))),
        "direction": by_direction,
        "scale": by_scale,
    }


def _run(
    test: _Test, family: str, level: float, usual: Side, groups: Sequence[str] | None
) -> list[tuple[Shift, Array]]:
    """Return the conditions of one facet whose share has moved; for numbers, only the clearest."""
    facet, before = test.facet, len(test.rows)
    tallies = Tallies([facet], _LEAST_COUNT, _FAR_PERCENTILES if test.said else _PERCENTILES)
    is_today = np.arange(len(facet.values)) >= before
    sums = tallies.sums(np.column_stack([~is_today, is_today]).astype(float))
    sizes = np.array([before, is_today.sum()])
    shares, pooled = sums / sizes, sums.sum(axis=1, keepdims=True) / sizes.sum() * sizes
    # Half an input less makes up for small counts being whole.
    nearer = pooled + np.sign(sums - pooled) * np.maximum(np.abs(sums - pooled) - 0.5, 0)
    evidence = misfit(sizes, nearer, pooled).sum(axis=1)
    effect = 2 * np.diff(np.arcsin(np.sqrt(np.clip(shares, 0, 1))), axis=1)[:, 0]
    relations = np.array([condition.relation for condition in tallies.conditions], str)
    # A cut is two conditions, each of which can only grow. A category or word can also shrink.
    may_shrink = ~np.isin(relations, ["over", "at most"])
    is_tried = relations == "over" if test.said else np.ones(len(relations), bool)
    level /= max(is_tried.sum() + may_shrink.sum(), 1)
    is_large = is_tried & (np.where(may_shrink, np.abs(effect), effect) >= LEAST_SIZE)
    found = []
    for number in np.flatnonzero(
        is_large & (ndtr(-np.sqrt(2 * np.abs(evidence))) < level)
    ).tolist():
        members = tallies.holds(number)
        if groups:
            of_rows = [*(groups[row] for row in test.rows), *groups[usual.count :]]
            evidence[number] /= _design_effect(members, of_rows, before)
        if ndtr(-np.sqrt(2 * evidence[number])) < level:
            found.append(number)
    # What has grown comes first, as it has examples.
    found.sort(key=lambda number: (effect[number] < 0, -evidence[number]))
    is_binary = isinstance(facet, Categories) and len(tallies.conditions) <= 2
    return [
        (
            {
                "family": family,
                "what": test.said or facet.in_words(tallies.conditions[number]),
                "usual": float(shares[number, 0]),
                "now": float(shares[number, 1]),
                "size": float(abs(effect[number])),
            },
            _examples(facet, tallies.conditions[number], tallies.holds(number), before),
        )
        for number in found[: 1 if isinstance(facet, Numbers) or is_binary else _MOST_WORDS]
    ]


def _design_effect(members: Array, groups: list[str], before: int) -> float:
    """Return by how much whole groups of inputs widen the chance difference of two shares."""
    codes = np.unique(np.array(groups), return_inverse=True)[1]
    usual, today = (np.bincount(c, minlength=codes.max() + 1) for c in np.split(codes, [before]))
    if not usual @ (usual - 1):
        return 1.0
    # How alike two inputs of one group are. For what the usual inputs never have, today's tell.
    part = slice(before) if members[:before].sum() >= _LEAST_COUNT else slice(None)
    share, counts = members[part].mean(), np.bincount(codes[part])
    gaps = members[part] - share
    together = (np.bincount(codes[part], gaps) ** 2).sum() - gaps @ gaps
    likeness = np.clip(together / (counts @ (counts - 1)) / max(share * (1 - share), 1e-12), 0, 1)
    plain = 1 / usual.sum() + 1 / today.sum()
    by_group = ((usual / usual.sum() - today / today.sum()) ** 2).sum()
    return float(max(1 + likeness * (by_group / plain - 1), 1))


def _examples(facet: Facet, condition: Condition, members: Array, before: int) -> Array:
    """Return today's rows that meet a condition, the most extreme first."""
    rows = np.flatnonzero(members[before:])
    if condition.relation not in ("over", "at most"):
        return rows
    values = facet.values[before:][rows]
    return np.asarray(
        rows[np.argsort(-values if condition.relation == "over" else values, kind="stable")]
    )
