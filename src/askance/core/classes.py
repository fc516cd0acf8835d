"""The classes of a data set: their order, their names, and the labels that mean them."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from askance.arrays import Array
from askance.core.cells import row_numbers
from askance.errors import AskanceError, listing

# ImageNet-21k has 21,843.
MAX_CLASSES = 50_000
# What a spreadsheet puts before a text that would otherwise be a formula.
_ESCAPE = re.compile(r"^'(?=[=+\-@])")


def class_key(label: str) -> str:
    """Return a label as it is compared: without letter case, and with accents composed."""
    return _ESCAPE.sub("", unicodedata.normalize("NFC", label).casefold())


def check_class_count(count: int) -> None:
    if count > MAX_CLASSES:
        raise AskanceError(
            f"There are {count:,} classes, over the limit of {MAX_CLASSES:,}; "
            "check that these are classes and not ids."
        )


@dataclass(frozen=True)
class Classes:
    """Classes in the order of a model's outputs.

    Attributes:
        synsets: None where none was given, and "" where the class has none.
        codes: The number that labels use for each class, if they do not count from 0 in this order.
        goes_by_number: Whether a label that could be a name or a number is the number.
        is_users: Whether they came from `--classes`.
    """

    names: list[str]
    synsets: list[str | None]
    codes: Sequence[int | None] | None = None
    goes_by_number: bool = field(default=False, compare=False)
    is_users: bool = field(default=False, compare=False)

    def __post_init__(self) -> None:
        check_class_count(len(self.names))

    def __len__(self) -> int:
        return len(self.names)

    @classmethod
    def numbered(cls, count: int) -> "Classes":
        check_class_count(count)
        return cls(row_numbers(count), [""] * count)

    @property
    def are_unnamed(self) -> bool:
        return self.names == row_numbers(len(self))

    @cached_property
    def number_spellings(self) -> list[str]:
        """Each class as the number that labels use, or by its title if it has none."""
        pairs = zip(self.codes or range(len(self)), self.titles, strict=True)
        return [title if code is None else str(code) for code, title in pairs]

    @cached_property
    def titles(self) -> list[str]:
        """Names for people: no two alike."""
        counts = Counter(class_key(name) for name in self.names)
        return [
            name if counts[class_key(name)] == 1 else f"{name} ({self.synsets[number] or number})"
            for number, name in enumerate(self.names)
        ]

    @cached_property
    def _schemes(self) -> list[dict[str, set[int]]]:
        """The ways to spell labels, each mapping a spelling to the classes that it could mean."""
        by_name, by_first_name = defaultdict(set), defaultdict(set)
        for number, spellings in enumerate(zip(self.names, self.titles, self.synsets, strict=True)):
            for spelling in filter(None, spellings):
                by_name[class_key(spelling)].add(number)
            # "tench" for "tench, Tinca tinca", unless a class has exactly that name.
            by_first_name[class_key(self.names[number].partition(",")[0])].add(number)
        codes = [(n, c) for n, c in enumerate(self.codes or range(len(self))) if c is not None]
        by_number = {spelled: {n} for n, code in codes for spelled in (str(code), f"{code:+}")}
        schemes = [{**by_first_name, **by_name}, by_number]
        if self.goes_by_number:
            schemes.reverse()
        if len(self) == 2:
            schemes.append({"false": {0}, "true": {1}})
        return schemes

    def meanings(self, label: str) -> list[int]:
        """Return every class that `label` could mean, as a name first and then as a number."""
        found = (sorted(scheme.get(class_key(label), ())) for scheme in self._schemes)
        return list(dict.fromkeys(number for numbers in found for number in numbers))

    def told_by_name(self, label: str, name: str | None) -> int | None:
        """Return the class called `name`, if `label` could mean it and could mean another too."""
        meanings = self.meanings(label)
        return next((n for n in meanings if self.titles[n] == name and len(meanings) > 1), None)

    def look_up(self, labels: Iterable[str], what: str = "labels") -> dict[str, int]:
        """Return the class of each label that has one. Labels are all names, or all numbers."""
        keys = {label: class_key(label) for label in sorted(set(labels))}
        scheme = min(self._schemes, key=lambda s: sum(key not in s for key in keys.values()))
        found: dict[str, int] = {}
        for label, key in keys.items():
            numbers = sorted(scheme.get(key, ()))
            if len(exact := [n for n in numbers if self.names[n] == label]) == 1:
                numbers = exact
            if len(numbers) > 1:
                raise AskanceError(
                    f"“{label}” could be class {numbers[0]} or class {numbers[1]}; give the {what} "
                    "as class numbers or synset ids, or rename one class."
                )
            if numbers:
                found[label] = numbers[0]
        return found

    def numbers(self, labels: Sequence[str], what: str = "labels") -> Array:
        """Return each label's class, or refuse the labels that have none."""
        found = self.look_up(labels, what)
        if unknown := set(labels) - found.keys():
            raise self.lacks(unknown, what)
        return np.fromiter(map(found.__getitem__, labels), np.intp, len(labels))

    def lacks(self, labels: Iterable[str], what: str = "labels") -> AskanceError:
        remedy = "list the model's classes with --classes"
        if self.is_users:
            remedy = "spell the classes as they do, in the model's order"
        return AskanceError(
            f"The {what} {listing(sorted(labels))} are not among the {len(self):,} classes "
            f"({listing(self.titles)}); mend them, or {remedy}."
        )


def spellings_in_data(classes: Classes, labels: Iterable[str | None]) -> list[str]:
    """Spell each class as the data set does, or else as the data set spells the other classes."""
    seen = list(dict.fromkeys(filter(None, labels)))
    try:
        found = classes.look_up(seen)
    except AskanceError:
        return classes.titles
    used = {found[label]: label for label in seen if label in found}
    synsets = [sense or title for sense, title in zip(classes.synsets, classes.titles, strict=True)]
    scheme = max(
        (classes.titles, classes.number_spellings, synsets),
        key=lambda names: sum(names[n] == label for n, label in used.items()),
    )
    return [used.get(number, name) for number, name in enumerate(scheme)]


def same_classes(names: Sequence[str], others: Sequence[str]) -> Array:
    """Find each of `names` among as many `others`: by name if all match, and else in order."""
    number_of = {class_key(name): number for number, name in enumerate(others)}
    matched = [number_of.get(class_key(name), -1) for name in names]
    return (
        np.array(matched) if sorted(matched) == list(range(len(names))) else np.arange(len(names))
    )
