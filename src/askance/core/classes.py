"""The classes of a data set: their order, their names, and the labels that mean them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from askance.arrays import Array
from askance.errors import AskanceError, listing

# ImageNet-21k has 21,843.
MAX_CLASSES = 50_000


@dataclass(frozen=True)
class Classes:
    """Classes in the order of a model's outputs.

    A synset is None if it was not given, and "" if the class has none.
    """

    names: list[str]
    synsets: list[str | None]
    codes: list[int] | None = None  # the classes' numbers, if they do not count from 0

    def __post_init__(self) -> None:
        if len(self.names) > MAX_CLASSES:
            raise AskanceError(
                f"There are {len(self.names):,} classes, over the limit of {MAX_CLASSES:,}; "
                "check that these are classes and not ids."
            )

    def __len__(self) -> int:
        return len(self.names)

    @classmethod
    def numbered(cls, count: int) -> "Classes":
        return cls([str(number) for number in range(min(count, MAX_CLASSES + 1))], [""] * count)

    @cached_property
    def titles(self) -> list[str]:
        """Names for people: no two alike."""
        counts = Counter(name.casefold() for name in self.names)
        return [
            name if counts[name.casefold()] == 1 else f"{name} ({self.synsets[number] or number})"
            for number, name in enumerate(self.names)
        ]

    @cached_property
    def _schemes(self) -> list[dict[str, set[int]]]:
        """The ways to spell labels, each mapping a spelling to the classes that it could mean."""
        by_name = defaultdict(set)
        for number, spellings in enumerate(zip(self.names, self.titles, self.synsets, strict=True)):
            for spelling in filter(None, spellings):
                by_name[spelling.casefold()].add(number)
        for number, name in enumerate(self.names):  # "tench" for "tench, Tinca tinca"
            by_name[name.partition(",")[0].casefold()].add(number)
        by_number = {str(code): {n} for n, code in enumerate(self.codes or range(len(self)))}
        if len(self) == 2:
            return [dict(by_name), by_number, {"false": {0}, "true": {1}}]
        return [dict(by_name), by_number]

    def meanings(self, label: str) -> list[int]:
        """Return every class that `label` could mean, as a name first and then as a number."""
        found = (sorted(scheme.get(label.casefold(), ())) for scheme in self._schemes)
        return list(dict.fromkeys(number for numbers in found for number in numbers))

    def told_by_name(self, label: str, name: str | None) -> int | None:
        """Return the class called `name`, if `label` could mean it and could mean another too."""
        meanings = self.meanings(label)
        return next((n for n in meanings if self.titles[n] == name and len(meanings) > 1), None)

    def numbers(self, labels: Sequence[str], what: str = "labels") -> Array:
        """Return each label's class. Labels are all names or synset ids, or else all numbers."""
        distinct = set(labels)
        scheme = min(
            self._schemes, key=lambda s: sum(label.casefold() not in s for label in distinct)
        )
        if unknown := sorted(label for label in distinct if label.casefold() not in scheme):
            raise AskanceError(
                f"The {what} {listing(unknown)} are not among the {len(self):,} classes "
                f"({listing(self.titles)}); mend them, or list the model's classes with --classes."
            )
        meant = {label: sorted(scheme[label.casefold()]) for label in sorted(distinct)}
        for label, numbers in meant.items():
            if len(numbers) > 1:
                raise AskanceError(
                    f"“{label}” could be class {numbers[0]} or class {numbers[1]}; give the {what} "
                    "as class numbers or synset ids, or rename one class."
                )
        return np.array([meant[label][0] for label in labels], np.intp)


def spellings_in_data(classes: Classes, labels: Iterable[str | None]) -> list[str]:
    """Spell each class as the data set does, or else as the data set spells the other classes."""
    seen = list(dict.fromkeys(filter(None, labels)))
    try:
        used = dict(zip(classes.numbers(seen).tolist(), seen, strict=True))
    except AskanceError:
        return classes.titles
    numbers = [str(code) for code in classes.codes or range(len(classes))]
    synsets = [sense or title for sense, title in zip(classes.synsets, classes.titles, strict=True)]
    scheme = max(
        (classes.titles, numbers, synsets),
        key=lambda names: sum(names[n] == label for n, label in used.items()),
    )
    return [used.get(number, name) for number, name in enumerate(scheme)]


def same_classes(names: Sequence[str], others: Sequence[str]) -> Array:
    """Find each of `names` among as many `others`: by name if all match, and else in order."""
    number_of = {name.casefold(): number for number, name in enumerate(others)}
    matched = [number_of.get(name.casefold(), -1) for name in names]
    return (
        np.array(matched) if sorted(matched) == list(range(len(names))) else np.arange(len(names))
    )
