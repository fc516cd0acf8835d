"""Matching the labels of a data set to a list of classes."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from askance.core.classes import Classes, class_key
from askance.core.inputs import Inputs
from askance.errors import listing
from askance.inputs.classes import read_classes

_NO_LABEL = {"-1", "-99", "-100", "-999", "?", "-", "nan", "na", "n/a", "#n/a", "<na>", "null"}
_NO_LABEL |= {"none", "nil", "unknown", "unlabeled", "unlabelled", "missing"}
_WHOLE_NUMBER = re.compile(r"[-+]?\d+")
_LEAST_PREFIX = 3


class Matching(NamedTuple):
    """The classes with the numbers that these labels use for them, and that in a sentence."""

    classes: Classes
    in_words: str


def placeholders(labels: Collection[str], classes: Classes | None) -> set[str]:
    """Return the spellings of "no label": those outside the classes, or else among numbers."""
    found = {label for label in labels if label.casefold() in _NO_LABEL}
    if classes is not None:
        return {label for label in found if not classes.meanings(label)}
    rest = set(labels) - found
    if not rest or not all(map(_WHOLE_NUMBER.fullmatch, rest)):
        return set()
    is_class = rest <= {"1", "+1"} or any(label.startswith("-") for label in rest)
    return found - {"-1"} if is_class else found


def placeholder_note(labels: Collection[str], count: int) -> str:
    remedy = "list it in --classes"
    if "-1" in labels:
        remedy += ', with a number on every line, as in "-1,negative" and "0,neutral"'
    return (
        f"Left out {count:,} inputs whose label is {listing(sorted(labels))}, which was taken to "
        f"mean no label. If that is a class, {remedy}."
    )


def match_labels(classes: Classes, inputs: Inputs) -> Matching:
    """Work out which class each label means, where labels are numbers that may not count from 0."""
    return match_spellings(classes, inputs.distinct_labels, inputs.label_names)


def match_spellings(
    classes: Classes, distinct: Collection[str], declared: list[str] | None = None
) -> Matching:
    """Match these labels, whose numbers the data may have `declared` names for."""
    if declared is not None and not classes.are_unnamed:
        return _by_declared_names(classes, declared)
    labels = set(distinct) - placeholders(distinct, None)
    are_numbers = bool(labels) and all(map(_WHOLE_NUMBER.fullmatch, labels))
    if are_numbers and classes.codes is None and len(classes.look_up(labels)) < len(labels):
        numbers, count = set(map(int, labels)), len(classes)
        if count == 2 and numbers == {-1, 1}:
            return _numbered(classes, [-1, 1], "Labels of -1 and 1 are the first and second class.")
        if min(numbers) >= 1 and max(numbers) == count:
            words = (
                f"Labels are matched by number, counting from 1, as none is 0 and one is {count}."
            )
            return _numbered(classes, list(range(1, count + 1)), words)
    names = set(map(class_key, classes.names))
    if are_numbers and (classes.are_unnamed or not labels <= names):
        first = classes.number_spellings[0]
        return Matching(classes, f"Labels are matched by number: {first} is the first class.")
    return Matching(classes, "Labels are matched by name.")


def _numbered(classes: Classes, codes: list[int], in_words: str) -> Matching:
    names = list(map(str, codes)) if classes.are_unnamed else classes.names
    return Matching(replace(classes, names=names, codes=codes, goes_by_number=True), in_words)


def _by_declared_names(classes: Classes, declared: list[str]) -> Matching:
    """Match the data set's own class names: alike, else by their beginnings, else in order."""
    ours, theirs = list(map(_plain, classes.names)), list(map(_plain, declared))
    code_of = {
        n: n for n, pair in enumerate(zip(ours, theirs, strict=False)) if len(set(pair)) == 1
    }
    free = {name: n for n, name in enumerate(ours) if n not in code_of}
    free |= {_plain(s): n for n, s in enumerate(classes.synsets) if s and n not in code_of}
    for code in set(range(len(theirs))) - set(code_of.values()):
        if theirs[code] in free:
            code_of.setdefault(free[theirs[code]], code)
    are_alike = len(code_of) == len(declared)
    for code in sorted(set(range(len(theirs))) - set(code_of.values())):
        near = [
            n for n in free.values() if n not in code_of and _begin_alike(ours[n], theirs[code])
        ]
        if len(near) == 1:
            code_of[near[0]] = code
    spare_classes = [n for n in range(len(ours)) if n not in code_of]
    spare_codes = sorted(set(range(len(theirs))) - set(code_of.values()))
    if len(spare_classes) == len(spare_codes) or not code_of:
        code_of |= zip(spare_classes, spare_codes, strict=False)
    matched = replace(classes, codes=list(map(code_of.get, range(len(ours)))), goes_by_number=True)
    if are_alike:
        return Matching(matched, "Labels are matched by the class names that the data declares.")
    pairs = (
        f"{declared[c]} = {classes.titles[n]}"
        for n, c in sorted(code_of.items())
        if theirs[c] != ours[n]
    )
    return Matching(
        matched,
        "The data declares other class names, which are matched by likeness and else in order: "
        f"{listing(pairs) or 'none is left to match'}. To match them otherwise, list the data's "
        "names in the model's order with --classes.",
    )


def _plain(name: str) -> str:
    return " ".join(re.split(r"[-_\s]+", class_key(name)))


def _begin_alike(first: str, second: str) -> bool:
    shorter, longer = sorted((first, second), key=len)
    return len(shorter) >= _LEAST_PREFIX and longer.startswith(shorter)


def classes_in_words(classes: Classes, source: str) -> str:
    if classes.are_unnamed:
        return f"The {len(classes):,} classes have no names, only numbers; --classes names them."
    return f"The {len(classes):,} classes are from {source}: {listing(classes.titles)}."


def classes_of_labels(labels: Sequence[str | None]) -> Classes:
    """Make a class of each label, in the order of their numbers or else of their names."""
    spellings = {class_key(label): label for label in reversed(labels) if label}
    names = sorted(spellings.values(), key=lambda name: (name.isdecimal() and int(name), name))
    return read_classes(names)
