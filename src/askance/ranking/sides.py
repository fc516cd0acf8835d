"""Two runs' inputs, lined up so that only like is compared with like."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from askance.arrays import Array
from askance.facets.bookkeeping import counts_rows, restates_verdict, tells_time
from askance.facets.facet import Facet, Numbers
from askance.scratch import pick

_LEAST_DISTINCT, _LEAST_DISTINCT_SHARE, _LEAST_TO_SEE_ROUNDING = 50, 0.2, 20


@dataclass(frozen=True)
class Side:
    """A sample of one run's inputs.

    Attributes:
        families: The facets of each family of tests.
        groups: What each input belongs with, where inputs are not independent.
    """

    count: int
    families: dict[str, list[Facet]] = field(default_factory=dict)
    traces: Array | None = None
    groups: Sequence[str] | None = None

    def take(self, rows: Array) -> "Side":
        families = {name: [f.take(rows) for f in facets] for name, facets in self.families.items()}
        traces = None if self.traces is None else self.traces[rows]
        return Side(len(rows), families, traces, self.groups and pick(self.groups, rows))


class LinedUp(NamedTuple):
    """Two sides with the same facets, in one order.

    Attributes:
        broken: What is wrong with each usual column that is gone, or holds numbers no more.
        untested: The titles of the other facets that were left out.
    """

    usual: Side
    today: Side
    broken: list[str]
    untested: list[str]


def line_up(usual: Side, today: Side) -> LinedUp:
    before, after = dict[str, list[Facet]](), dict[str, list[Facet]]()
    broken, untested = list[str](), list[str]()
    for family in (name for name in today.families if name in usual.families):
        now = {facet.title.casefold(): facet for facet in today.families[family]}
        are_columns = family == "inputs"
        are_given = bool(now)
        for old in usual.families[family]:
            new = now.pop(old.title.casefold(), None)
            if are_columns and (restates_verdict(old) or _moves_every_day(old, new or old)):
                untested.append(old.title)
            elif new is not None and type(new) is type(old):
                pair = _rounded_alike(old, new) if family == "confidence" else (old, new)
                before.setdefault(family, []).append(pair[0])
                after.setdefault(family, []).append(pair[1])
            elif are_columns and are_given and (new is None or isinstance(old, Numbers)):
                broken.append(
                    f"{old.title} {'is missing' if new is None else 'is not all numbers'}"
                )
            else:
                untested.append(old.title)
        untested += [facet.title for facet in now.values()]
    usual, today = replace(usual, families=before), replace(today, families=after)
    return LinedUp(*_copies_as_groups(usual, today), broken, untested)


def _moves_every_day(usual: Facet, today: Facet) -> bool:
    return tells_time(usual) or (counts_rows(usual) and counts_rows(today))


def _rounded_alike(*facets: Facet) -> Sequence[Facet]:
    """Round both to the decimals of the one that a log has rounded more."""
    for decimals in range(2, 7):
        for values in (facet.values for facet in facets):
            is_varied = len(values) >= _LEAST_TO_SEE_ROUNDING and np.ptp(values) > 0
            if is_varied and np.allclose(values, values.round(decimals), rtol=0, atol=1e-9):
                return [replace(each, values=each.values.round(decimals)) for each in facets]
    return facets


def _copies_as_groups(usual: Side, today: Side) -> tuple[Side, Side]:
    """Group each input with its retries. Among few values, repeats are only the usual mix."""
    codes: dict[tuple[object, ...], int] = {}
    before, after = keys = [
        [str(codes.setdefault(row, len(codes))) for row in _rows(side)] for side in (usual, today)
    ]
    are_many = all(
        len(set(each)) >= max(_LEAST_DISTINCT, _LEAST_DISTINCT_SHARE * len(each)) for each in keys
    )
    has_copies = any(len(set(each)) < len(each) for each in keys)
    are_new = 2 * len(set(before) & set(after)) <= len(set(after))
    if usual.groups or today.groups or not (are_many and has_copies and are_new):
        return usual, today
    return replace(usual, groups=before), replace(today, groups=after)


def _rows(side: Side) -> Iterator[tuple[object, ...]]:
    columns = [
        np.nan_to_num(facet.values).tolist() if isinstance(facet, Numbers) else facet.values
        for facet in side.families.get("inputs", [])
    ]
    return zip(*columns, strict=True)
