"""From the ways in which data lists labels to sets of classes."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from askance.core.classes import Classes
from askance.core.inputs import Target
from askance.errors import AskanceError

SEPARATOR = re.compile(r"\s*[,;|]\s*")
MARKS = {"0": False, "1": True, "False": False, "True": True}


class LabelSet(NamedTuple):
    """The classes that a target names, and its labels that name none."""

    numbers: frozenset[int]
    unknown: frozenset[str] = frozenset()


def are_multi_hot(targets: Sequence[Target]) -> bool:
    """Tell whether every target has a 0 or a 1 for each of the same number of classes."""
    widths = {len(target) for target in targets}
    return len(widths) == 1 and min(widths) > 1 and all(MARKS.keys() >= set(t) for t in targets)


def spelled_out(target: Target, classes: Classes | None) -> Target:
    """Split a text such as "cat, dog" into its labels, unless it is one class's name."""
    if len(target) != 1 or (classes is not None and classes.meanings(target[0])):
        return target
    text = target[0][1:-1] if target[0][0] + target[0][-1] in ("[]", "{}") else target[0]
    words = text.split()
    if MARKS.keys() >= set(words) or (classes is not None and all(map(classes.meanings, words))):
        return words
    return list(filter(None, SEPARATOR.split(text)))


def labels_among(targets: Sequence[Target]) -> set[str]:
    """Return every label. Spaces separate labels if most of the words are also labels alone."""
    labels = {
        label for target in set(map(tuple, targets)) for label in spelled_out(list(target), None)
    }
    words = {word for label in labels for word in label.split()}
    is_spaced = all(len(t) < 2 for t in targets) and len(words & labels) > 0.7 * len(words)
    return words if is_spaced else labels


def label_sets(targets: Sequence[Target], classes: Classes) -> list[LabelSet]:
    """Read each target, as names or numbers of classes, or as a 0 or 1 for each class."""
    distinct = {
        target: spelled_out(list(target), classes) for target in dict.fromkeys(map(tuple, targets))
    }
    # Of two classes, [0, 1] could be both labels; of more, a row of marks repeats one.
    may_be_hot = len(classes) > 2 or are_multi_hot(list(distinct.values()))
    sets, listed = {}, {}
    for target, parts in distinct.items():
        are_marks = MARKS.keys() >= set(parts)
        if may_be_hot and are_marks and len(parts) == len(classes):
            sets[target] = LabelSet(frozenset(n for n, mark in enumerate(parts) if MARKS[mark]))
        elif are_marks and len(parts) > 2:
            raise AskanceError(
                f"Labels have a 0 or 1 for each of {len(parts)} classes, but the model scores "
                f"{len(classes)}; give its scores as one array of rows × labels."
            )
        else:
            listed[target] = parts
    labels = {label for each in listed.values() for label in each}
    found = classes.look_up(labels)
    for label in labels - found.keys():  # one round may use names, and another numbers
        if len(meanings := classes.meanings(label)) == 1:
            found[label] = meanings[0]
    for target, each in listed.items():
        numbers = frozenset(found[label] for label in each if label in found)
        sets[target] = LabelSet(numbers, frozenset(each) - found.keys())
    return [sets[tuple(target)] for target in targets]
