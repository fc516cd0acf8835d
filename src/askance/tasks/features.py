"""The features on which an audit trains experts, and the folds that keep those honest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from hashlib import sha256
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.auditing.neighbours import Neighbours, find_neighbours
from askance.core.folds import FOLDS, assign_folds, repeated_rows
from askance.core.inputs import Inputs
from askance.errors import AskanceError
from askance.modalities.array import dense_feature_set
from askance.modalities.catalogue import modality_of
from askance.modalities.modality import FeatureSet
from askance.tasks.auditing import AuditRequest, AuditServices

# A head's probabilities of this many numbers take 4 GB, and its fit several times that.
MAX_HEAD_NUMBERS = 1_000_000_000
# Trees are fitted for each class, so with more they would take most of the time.
_MOST_CLASSES_FOR_TREES = 30


def find_copies(inputs: Inputs) -> list[Array]:
    """Return the rows of each input that occurs more than once."""
    if inputs.items is None:
        return []
    keys = map(modality_of(inputs).duplicate_key, inputs.items)
    return repeated_rows(sha256(key).digest() for key in keys)


def needs_heads(request: AuditRequest) -> bool:
    has_experts = request.saved or request.logs or request.models
    return bool(request.encoders or request.features or not has_experts)


@dataclass
class Features:
    """An audit's features. Making this checks them, and nothing long runs before `gather`.

    Attributes:
        strata: What the folds are to share out evenly.
        width: How many numbers an expert gives for each input.
    """

    request: AuditRequest
    services: AuditServices
    strata: Array
    width: int
    copies: Sequence[Array]
    sets: list[FeatureSet] = field(default_factory=list)

    def __post_init__(self) -> None:
        inputs = self.request.inputs
        if (numbers := len(inputs) * self.width) > MAX_HEAD_NUMBERS:
            raise AskanceError(
                f"Inputs times classes is {numbers:,}, over the limit of {MAX_HEAD_NUMBERS:,} for "
                "building experts; audit a --sample, or pass --predictions."
            )
        together = [*self.copies, *repeated_rows(inputs.groups or [])]
        self.folds = assign_folds(self.strata, together, self.request.seed)
        if self.folds.max() + 1 < FOLDS or len(np.unique(self.strata)) < 2:
            raise AskanceError(
                f"Building experts needs at least 2 classes and {FOLDS} distinct inputs or groups; "
                "add more, or pass --predictions."
            )
        self._encoders = [self.services.model(e, as_encoder=True) for e in self.request.encoders]
        self.in_words = [
            f"The features of {info.name} are {info.features_source or 'its output'}."
            for info in (encoder.describe(inputs) for encoder in self._encoders)
        ]

    def gather(self, notes: list[str]) -> None:
        """Run the encoders, and add the modality's own features where they are needed."""
        inputs = self.request.inputs
        sets = [dense_feature_set(name, values) for name, values in self.request.features]
        for encoder in self._encoders:
            outputs = encoder.outputs("encoder", inputs)
            notes += outputs.notes()
            sets.append(dense_feature_set(outputs.stored.model, outputs.arrays["scores"]))
        if (modality := modality_of(inputs)).has_strong_features or not sets:
            sets += modality.features(inputs, self.width)
        self.sets = [each._replace(build=cache(each.build)) for each in sets]

    def fitted(
        self,
        targets: Array,
        heads: Callable[[Any, Array, Array], Array],
        trees: Callable[[Any, Array, Array], Array] | None,
    ) -> list[tuple[str, Array]]:
        """Return what heads on each set say, and trees on a table's columns, by their names."""
        found = [(f"head on {s.name}", self._kept("heads", s, targets, heads)) for s in self.sets]
        if trees is not None and self.width <= _MOST_CLASSES_FOR_TREES:
            tables = (each for each in self.sets if each.are_columns)
            found += [
                (f"trees on {s.name}", self._kept("trees", s, targets, trees)) for s in tables
            ]
        return found

    def _kept(
        self, kind: str, each: FeatureSet, targets: Array, fit: Callable[[Any, Array, Array], Array]
    ) -> Array:
        return self.services.kept(
            kind,
            (each.name, each.source, targets, self.folds, self.width),
            lambda: fit(each.build(), targets, self.folds),
            f"Fitting {FOLDS} {'heads' if kind == 'heads' else 'sets of trees'} on {each.name}",
        )

    def neighbours(self) -> tuple[str, Neighbours]:
        """Find the neighbours by the first features, which are the user's own if there are any."""
        first, seed = self.sets[0], self.request.seed
        rows, distances = self.services.kept(
            "neighbours",
            (first.name, first.source, self.folds, seed),
            lambda: find_neighbours(first.build(), self.folds, seed),
            f"Finding neighbours by {first.name}",
        )
        return f"neighbours by {first.name}", Neighbours(rows.astype(np.intp), distances)
