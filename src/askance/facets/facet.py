"""One property of every input, and the conditions that can be put on it."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np

from askance.arrays import Array
from askance.core.words import bare_words
from askance.errors import listing
from askance.scratch import pick

# Denser towards the ends, where a small group's edge lies.
_LOWER_PERCENTILES = (1, 2, 3, 4, 5, 6.5, 8, 10, 12.5, 15, 18, 21, 25, 29, 33, 37, 41, 45)
FINE_PERCENTILES = (*_LOWER_PERCENTILES, 50, *(100 - p for p in _LOWER_PERCENTILES))
_MOST_VALUES, _READ_CHARACTERS = 1000, 2000


class Condition(NamedTuple):
    """`relation` is "is", "is not", "has", "over", "at most" or "blank"."""

    relation: str
    value: Any = None


class Binned(NamedTuple):
    """Inputs in bins, and conditions that each cover a run of those bins.

    Attributes:
        rows, bins: Each pair puts a row in a bin.
        width: How many bins there are.
        spans: For each condition, its first bin and the one after its last.
    """

    rows: Array
    bins: Array
    width: int
    conditions: list[Condition]
    spans: list[tuple[int, int]]


@dataclass(frozen=True)
class Facet(ABC):
    """`title` is what sentences call the property, as in "age" or "the text's length"."""

    title: str
    values: Any

    def take(self, rows: Array) -> Self:
        return replace(self, values=pick(self.values, rows))

    def followed_by(self, other: Self) -> Self:
        return replace(self, values=[*self.values, *other.values])

    @abstractmethod
    def binned(self, least: int, percentiles: Sequence[float] = FINE_PERCENTILES) -> Binned:
        """Return the conditions worth trying. Each category or word holds at least `least` rows."""

    @abstractmethod
    def holds(self, condition: Condition) -> Array:
        """Mark the inputs that meet a condition."""

    def in_words(self, condition: Condition) -> str:
        if condition.relation == "blank":
            return f"{self.title} is blank"
        return f"{self.title} {condition.relation} {listing([condition.value])}"


@dataclass(frozen=True)
class Numbers(Facet):
    """`values` is an array with NaN for a gap. A date is its days since 1970."""

    are_dates: bool = False

    def followed_by(self, other: Self) -> Self:
        return replace(self, values=np.concatenate([self.values, other.values]))

    def binned(self, least: int, percentiles: Sequence[float] = FINE_PERCENTILES) -> Binned:
        is_gap = np.isnan(self.values)
        cuts = _round_cuts(np.sort(self.values[~is_gap]), percentiles)
        filled = len(cuts) + 1
        bins = np.where(is_gap, filled, np.searchsorted(cuts, self.values))
        conditions = [Condition(side, cut) for cut in cuts for side in ("at most", "over")]
        spans = [span for n in range(1, filled) for span in ((0, n), (n, filled))]
        if is_gap.any():
            conditions.append(Condition("blank"))
            spans.append((filled, filled + 1))
        return Binned(np.arange(len(bins)), bins, filled + 1, conditions, spans)

    def holds(self, condition: Condition) -> Array:
        if condition.relation == "blank":
            return np.asarray(np.isnan(self.values))
        compare = np.greater if condition.relation == "over" else np.less_equal
        return np.asarray(compare(self.values, condition.value))

    def in_words(self, condition: Condition) -> str:
        relation, value = condition
        if relation == "blank":
            return super().in_words(condition)
        if self.are_dates:
            day = np.datetime64(int(np.floor(value)), "D")
            return f"{self.title} {'after' if relation == 'over' else 'up to'} {day}"
        short = f"{value:.12g}" if abs(value) >= 1000 else f"{value:.7g}"
        return f"{self.title} {relation} {value if short == '1' and value != 1 else short}"


@dataclass(frozen=True)
class Categories(Facet):
    """`values` is a text for each input, or None for a gap."""

    def binned(self, least: int, percentiles: Sequence[float] = FINE_PERCENTILES) -> Binned:
        counts = Counter(self.values)
        common = [value for value, count in counts.most_common(_MOST_VALUES) if count >= least]
        codes = {value: code for code, value in enumerate(common)}
        bins = np.array([codes.get(value, len(common)) for value in self.values])
        conditions = [Condition("blank" if value is None else "is", value) for value in common]
        spans = [(code, code + 1) for code in range(len(common))]
        if (
            len(counts) > 2
            and common
            and common[0] is not None
            and 2 * counts[common[0]] > len(bins)
        ):
            conditions.append(Condition("is not", common[0]))
            spans.append((1, len(common) + 1))
        return Binned(np.arange(len(bins)), bins, len(common) + 1, conditions, spans)

    def holds(self, condition: Condition) -> Array:
        is_same = np.array([value == condition.value for value in self.values])
        return ~is_same if condition.relation == "is not" else is_same


@dataclass(frozen=True)
class Words(Facet):
    """`values` is a text for each input, of which only the start is read."""

    @cached_property
    def sets(self) -> list[Sequence[str]]:
        return [list(dict.fromkeys(bare_words(text[:_READ_CHARACTERS]))) for text in self.values]

    def binned(self, least: int, percentiles: Sequence[float] = FINE_PERCENTILES) -> Binned:
        words = list(chain.from_iterable(self.sets))
        common = [w for w, count in Counter(words).most_common(_MOST_VALUES) if count >= least]
        codes = {word: code for code, word in enumerate(common)}
        bins = np.array([codes.get(word, -1) for word in words], int)
        rows = np.repeat(np.arange(len(self.sets)), list(map(len, self.sets)))
        conditions, spans = (
            [Condition("has", w) for w in common],
            [(n, n + 1) for n in codes.values()],
        )
        return Binned(rows[bins >= 0], bins[bins >= 0], len(common), conditions, spans)

    def holds(self, condition: Condition) -> Array:
        word, starts = condition.value, (text[:_READ_CHARACTERS].casefold() for text in self.values)
        return np.array([word in start and word in bare_words(start) for start in starts])

    def in_words(self, condition: Condition) -> str:
        return f"{self.title} has “{listing([condition.value])}”"


@dataclass(frozen=True)
class Labels(Words):
    """`values` is a list of labels for each input."""

    @cached_property
    def sets(self) -> list[Sequence[str]]:
        return list(self.values)

    def holds(self, condition: Condition) -> Array:
        return np.array([condition.value in labels for labels in self.values])


def text_facets(title: str, texts: Sequence[str]) -> list[Facet]:
    return [Words(title, texts), length_of(title, texts)]


def length_of(title: str, texts: Sequence[str]) -> Numbers:
    return Numbers(f"{title}'s length in characters", np.array(list(map(len, texts)), float))


def _round_cuts(ordered: Array, percentiles: Sequence[float]) -> list[float]:
    """Cut sorted numbers near these percentiles, at values with few digits."""
    if len(ordered) < 2:
        return []
    cuts, last = set(), len(ordered) - 1
    for percentile in percentiles:
        place, slack = (
            round(percentile / 100 * last),
            int(min(percentile, 100 - percentile) / 2500 * last),
        )
        low, value, high = ordered[
            [max(place - slack, 0), place, min(place + slack, last)]
        ].tolist()
        # Any cut short of the next value parts the inputs alike.
        above = ordered[min(ordered.searchsorted(high, "right"), last)]
        rounded = (float(f"{value:.{digits}g}") for digits in range(1, 8))
        cuts.add(next((cut for cut in rounded if low <= cut <= high or low <= cut < above), value))
        if high == ordered[-1] > ordered[0]:  # the highest value is common, so cut below it
            cuts.add(float(ordered[ordered.searchsorted(high) - 1]))
    return sorted(cut for cut in cuts if cut < ordered[-1])
