"""What every scorer shares: validation, classes, and the fit, score and save cycle."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from askance.arrays import Array, as_traces
from askance.atomic import replacing
from askance.errors import AskanceError
from askance.scratch import gather
from askance.surprise.search import Search, approximation_error

FORMAT_VERSION = 1

# All that a scorer learned about one class, or about the whole reference.
Part = dict[str, Array]
# The number of a part, with the rows to score under it.
Groups = Sequence[tuple[int, Array | slice]]


class Scorer(ABC):
    """Scores traces by how unlike a reference they are. Higher is more surprising."""

    _catalogue_name: ClassVar[str]
    width_: int
    classes_: list[str] | None
    parts_: list[Part]
    # After an approximate `score`, how far it was from the exact one on a sample.
    approximation_: dict[str, float] | None = None

    def fit(self, reference: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Learn from `reference` (rows × columns); per class, given each row's class."""
        traces = as_traces(reference, "reference")
        if len(traces) < 2:
            raise AskanceError(f"reference has {len(traces)} traces; give it at least 2.")
        names = None
        members: Sequence[Array | slice] = [slice(None)]
        if classes is not None:
            names, members = group_rows(classes, len(traces))
        self.parts_ = self._fit(traces, members)
        self.width_, self.classes_ = traces.shape[1], names
        return self

    def score(
        self,
        traces: ArrayLike,
        classes: ArrayLike | None = None,
        *,
        device: str | None = None,
        approximate: bool = False,
    ) -> Array:
        """Return one float64 per row. The predicted `classes` matter only after a per-class fit.

        `device` and `approximate` say how LSA, DSA and KNN search the reference.
        """
        scores = self.score_with(Search(device, approximate), traces, classes)
        self.approximation_ = None
        if approximate and len(scores):
            self.approximation_ = self.error_of(scores, traces, classes)
        return scores

    def error_of(self, scores: Array, traces: Any, classes: Any) -> dict[str, float]:
        def exact_at(rows: Array) -> Array:
            own = None if classes is None else np.asarray(classes)[rows]
            return self.score_with(Search(), as_traces(traces, "traces")[rows], own)

        return approximation_error(scores, exact_at)

    def score_with(self, search: Search, traces: ArrayLike, classes: ArrayLike | None) -> Array:
        self._check_fitted()
        queries = as_traces(traces, "traces")
        if queries.shape[1] != self.width_:
            raise AskanceError(
                f"traces has {queries.shape[1]} columns, but this scorer was fitted on "
                f"{self.width_}; extract both from the same layer, with the same pooling."
            )
        if not len(queries):
            return np.empty(0)
        if self.classes_ is None:
            return self._score(queries, [(0, slice(None))], search)
        if classes is None:
            raise AskanceError("This scorer was fitted per class; pass each trace's class too.")
        names, members = group_rows(classes, len(queries))
        part_of = {name: part for part, name in enumerate(self.classes_)}
        for name in names:
            if name not in part_of:
                raise AskanceError(
                    f"Class {name} has 0 reference traces; add some, or score against the whole "
                    "reference, without classes (which DSA cannot do)."
                )
        groups = [(part_of[name], rows) for name, rows in zip(names, members, strict=True)]
        return self._score(queries, groups, search)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted scorer to one file, for `askance.load_scorer`."""
        self._check_fitted()
        # Classes may share a large matrix, which is written once.
        distinct = {id(array): array for part in self.parts_ for array in part.values()}
        keys = {identity: f"array{number}" for number, identity in enumerate(distinct)}
        header = {
            "format_version": FORMAT_VERSION,
            "scorer": self._catalogue_name,
            "settings": self.settings(),
            "width": self.width_,
            "classes": self.classes_,
            "parts": [{name: keys[id(a)] for name, a in part.items()} for part in self.parts_],
        }
        arrays: dict[str, Any] = {keys[identity]: array for identity, array in distinct.items()}
        with replacing(Path(path)) as file:
            np.savez(file, header=json.dumps(header, default=np.generic.item), **arrays)

    def settings(self) -> dict[str, Any]:
        """Return the constructor's arguments."""
        return {name: value for name, value in vars(self).items() if not name.endswith("_")}

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.settings().items())
        return f"{type(self).__name__}({settings})"

    def _check_fitted(self) -> None:
        if not hasattr(self, "parts_"):
            raise AskanceError(f"This {type(self).__name__} is not fitted; call fit(reference).")

    @abstractmethod
    def _fit(self, reference: Array, members: Sequence[Array | slice]) -> list[Part]:
        """Learn from each class's rows."""

    @abstractmethod
    def _score(self, traces: Array, groups: Groups, search: Search) -> Array:
        """Score each group of rows under the class of that number."""


class PartScorer(Scorer):
    """A scorer that looks at no class but an input's own."""

    def _score(self, traces: Array, groups: Groups, search: Search) -> Array:
        scores = np.empty(len(traces))
        for part, rows in groups:
            scores[rows] = self._score_part(self.parts_[part], gather(traces, rows), search)
        return scores

    @abstractmethod
    def _score_part(self, part: Part, traces: Array, search: Search) -> Array: ...


def group_rows(classes: ArrayLike, count: int) -> tuple[list[str], list[Array]]:
    """Return the distinct classes as text, so that 3 and 3.0 agree, and the rows of each."""
    values = np.asarray(classes)
    if values.shape != (count,):
        raise AskanceError(
            f"classes has shape {values.shape}, but there are {count} traces; give one class "
            "for each, taking the argmax of any probabilities."
        )
    if values.dtype.kind in "bf":
        if (bad := np.flatnonzero(~np.isfinite(values) | (values != np.round(values * 1)))).size:
            raise AskanceError(
                f"classes holds {values[bad[0]]} in row {bad[0]}; use whole numbers or names."
            )
        values = values.astype(np.int64)
    names, codes = np.unique(
        values.astype(str) if values.dtype == object else values, return_inverse=True
    )
    order = np.argsort(codes, kind="stable")
    return names.astype(str).tolist(), np.split(order, np.cumsum(np.bincount(codes))[:-1])
