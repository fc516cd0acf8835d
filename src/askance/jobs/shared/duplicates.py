"""The inputs that repeat another, or one of the reference."""

from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from askance.arrays import Array
from askance.core.inputs import Inputs
from askance.core.summaries.common import DuplicatesSummary, TableCells
from askance.errors import listing
from askance.modalities.catalogue import modality_of

_MOST_INPUTS, _MOST_OF_REFERENCE = 10_000, 100_000


class Duplicate(NamedTuple):
    """An input's row, and that of its like among the "inputs" or the "reference"."""

    row: int
    other: int
    where: str
    similarity: float


@dataclass(frozen=True)
class Duplicates:
    """Those in the reference come first, and then the most alike."""

    inputs: Inputs
    reference: Inputs | None
    found: list[Duplicate]

    def side(self, duplicate: Duplicate) -> Inputs:
        return self.inputs if duplicate.where == "inputs" else self.reference or self.inputs

    def table(self) -> TableCells:
        return {
            "id": [self.inputs.ids[each.row] for each in self.found],
            "other": [self.side(each).ids[each.other] for each in self.found],
            "where": [each.where for each in self.found],
            "similarity": [round(each.similarity, 4) for each in self.found],
        }

    def summary(self) -> DuplicatesSummary:
        def count(*places: str, least: float = 0) -> int:
            return len({d.row for d in self.found if d.where in places and d.similarity >= least})

        return {
            "count": count("inputs", "reference"),
            "exact": count("inputs", "reference", least=1),
            "in_inputs": count("inputs"),
            "in_reference": None if self.reference is None else count("reference"),
        }


def find_duplicates(inputs: Inputs, reference: Inputs | None = None) -> Duplicates:
    """Pair each exact copy with its first, and each first with those that are nearly the same."""
    sides = [inputs] if reference is None else [inputs, reference]
    keys = [_keys(side) for side in sides]
    firsts = [{key: row for row, key in reversed(list(enumerate(each)))} for each in keys]
    found = [Duplicate(row, firsts[0][key], "inputs", 1.0) for row, key in enumerate(keys[0])]
    found = [each for each in found if each.row != each.other]
    distinct = [np.sort(list(each.values())) for each in firsts]
    # The best match in the reference, by an input's key.
    leaks = (
        {key: (1.0, firsts[1][key]) for key in firsts[0].keys() & firsts[1]} if reference else {}
    )
    for each in _near(sides, distinct):
        if each.where == "inputs":
            found.append(each)
        elif each.similarity > leaks.get(keys[0][each.row], (0, 0))[0]:
            leaks[keys[0][each.row]] = each.similarity, each.other
    found += [
        Duplicate(row, leaks[key][1], "reference", leaks[key][0])
        for row, key in enumerate(keys[0])
        if key in leaks
    ]
    found.sort(key=lambda each: (each.where == "inputs", -each.similarity, each.row))
    return Duplicates(inputs, reference, found)


def leakage_notes(inputs: Inputs, reference: Inputs) -> list[str]:
    """Warn of inputs that the reference has too. Of large sets, only samples are compared."""
    if not can_compare(inputs, reference):
        return []
    some = inputs.sample(_MOST_INPUTS, 0), reference.sample(_MOST_OF_REFERENCE, 0)
    try:
        leaks = [each for each in find_duplicates(*some).found if each.where == "reference"]
    except OSError:  # a store's pictures may have moved
        return []
    if not leaks:
        return []
    least = "At least " if len(some[1]) < len(reference) else ""
    return [
        f"{least}{len(leaks):,} of {len(some[0]):,} inputs are in the reference too, or nearly so, "
        f"such as {listing(some[0].ids[each.row] for each in leaks)}. If the model trained on "
        "them, they flatter it; askance audit --reference lists them."
    ]


def can_compare(inputs: Inputs, reference: Inputs) -> bool:
    """Tell whether both show their inputs, and those are of one form."""
    if inputs.items is None or reference.items is None or inputs.modality != reference.modality:
        return False
    return not modality_of(inputs).holds_numbers or inputs.item(0).shape == reference.item(0).shape


def _keys(inputs: Inputs) -> list[bytes]:
    keys = map(modality_of(inputs).duplicate_key, inputs.all_items())
    return [blake2b(key, digest_size=16).digest() for key in keys]


def _near(sides: list[Inputs], distinct: list[Array]) -> Iterator[Duplicate]:
    pairs = zip(sides, distinct, strict=True)
    parts = [side if len(rows) == len(side) else side.take(rows) for side, rows in pairs]
    if (near := modality_of(sides[0]).near_duplicates(parts)) is None:
        return
    rows, count = np.concatenate(distinct).tolist(), len(distinct[0])
    for first, second, similarity in zip(*(each.tolist() for each in near), strict=True):
        if second < count:
            yield Duplicate(rows[second], rows[first], "inputs", similarity)
        elif first < count:
            yield Duplicate(rows[first], rows[second], "reference", similarity)
