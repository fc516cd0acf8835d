"""Surprise and neighbours in chunks, on any engine. Finished chunks are kept, so it resumes."""

import copy
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np

from askance.arrays import Array, Arrays, as_numbers, blocks, joined
from askance.core.outputs import Outputs
from askance.engines.engine import LOCAL, Work
from askance.errors import AskanceError
from askance.progress import progress_bar
from askance.ranking.drift import Neighbourhood, ReferenceIndex
from askance.runs.cache import Chunks
from askance.surprise.catalogue import SCORERS
from askance.surprise.dsa import Distrust
from askance.surprise.scorer import Scorer
from askance.surprise.search import Search, approximation_error
from askance.tracing.filling import Workplace

_CHUNK_ROWS = 12_288
_BUILT_IN_SCORERS = (*SCORERS.values(), Distrust)
# Takes the search and a chunk's rows. It goes to the engine's workers, so it must pickle.
Compute = Callable[[Search, slice], Arrays]


@dataclass
class Scoring:
    """Computes scores and neighbours.

    `errors` has, for each approximate result, how far a sample lay from the exact one.
    """

    device: str | None
    approximate: bool
    place: Workplace
    errors: dict[str, dict[str, float]] = field(default_factory=dict)

    def scores(
        self, name: str, scorer: Any, traces: Array, reference: Array, classes: tuple[Any, Any]
    ) -> Array:
        """Score `traces`. `classes` is the inputs' and the reference's, or two Nones."""
        predicted, reference_classes = classes

        @cache
        def fitted() -> Any:
            (fresh := copy.copy(scorer)).fit(reference, reference_classes)
            return fresh

        if type(scorer) not in _BUILT_IN_SCORERS:  # a change to the user's code would go unseen
            return checked_scores(name, fitted().score(traces, predicted), len(traces))
        sources = [repr(scorer), traces, reference, *classes]
        scores = self._in_chunks(
            name, sources, len(traces), lambda: partial(_score, fitted(), traces, predicted)
        )["scores"]
        if self.approximate:
            self.errors[name] = fitted().error_of(scores, traces, predicted)
        return scores

    def neighbours(self, traces: Array, reference: Outputs, seed: int) -> Neighbourhood:
        reference_traces, groups = reference.traces, reference.inputs.groups
        index = cache(lambda: ReferenceIndex.of(reference_traces, groups))
        sources = [reference_traces, groups, seed]
        near = self._in_chunks(
            "neighbours", [traces, *sources], len(traces), lambda: partial(_find, index(), traces)
        )
        usual = Chunks(self.place.stores, "usual", [*sources, self.approximate])
        if usual.missing(1):
            search = Search(None, self.approximate)
            usual.save(0, {"distances": index().usual_distances(reference_traces, seed, search)})
        if self.approximate:
            self.errors["neighbours"] = approximation_error(
                near["distances"].mean(axis=1),
                lambda rows: index().nearest(traces[rows], Search())[1].mean(axis=1),
            )
        return Neighbourhood(near["rows"], near["distances"], usual.load(0)["distances"])

    def _in_chunks(
        self, title: str, sources: list[Any], count: int, prepare: Callable[[], Compute]
    ) -> Arrays:
        parts = list(blocks(count, _CHUNK_ROWS))
        chunks = Chunks(self.place.stores, "scores", [*sources, self.approximate, _CHUNK_ROWS])
        if missing := chunks.missing(len(parts)):
            pending = [parts[number] for number in missing]
            left = sum(part.stop - part.start for part in pending)
            shown = self.place.progress and len(parts) > 1
            bar = progress_bar(
                f"Scoring ({title})", done=count - left, total=count, work=left, shown=shown
            )
            # One chunk is done sooner than workers start, but a device may be theirs alone.
            engine = self.place.engine if len(pending) > 1 or self.device else LOCAL
            results = engine.run(
                partial(_working, prepare(), self.device, self.approximate), pending
            )
            with bar as advance, closing(results):
                for number, arrays in results:
                    chunks.save(missing[number], arrays)
                    advance(size := pending[number].stop - pending[number].start, size)
        return joined([chunks.load(number) for number in range(len(parts))])


def checked_scores(name: str, values: Any, count: int) -> Array:
    scores = as_numbers(values, f"The score {name}")
    if scores.shape != (count,):
        raise AskanceError(
            f"The score {name} has shape {scores.shape}; give one number for each of the "
            f"{count:,} inputs, in their order."
        )
    return scores.astype(np.float64)


@contextmanager
def _working(compute: Compute, device: str | None, approximate: bool) -> Iterator[Work]:
    search = Search(device, approximate)

    def work(parts: Iterable[slice]) -> Iterator[Arrays]:
        return (compute(search, rows) for rows in parts)

    yield work


def _score(scorer: Scorer, traces: Array, classes: Any, search: Search, rows: slice) -> Arrays:
    predicted = None if classes is None else classes[rows]
    return {"scores": scorer.score_with(search, traces[rows], predicted)}


def _find(index: ReferenceIndex, traces: Array, search: Search, rows: slice) -> Arrays:
    return dict(zip(("rows", "distances"), index.nearest(traces[rows], search), strict=True))
