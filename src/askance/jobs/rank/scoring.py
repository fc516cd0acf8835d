"""Surprise and neighbours in chunks, on any engine. Finished chunks are kept, so it resumes."""

import copy
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array, Results, as_numbers, blocks, joined
from askance.core.outputs import Traced
from askance.engines.engine import LOCAL, Engine, Work
from askance.errors import AskanceError
from askance.progress import progress_bar
from askance.ranking.drift import Neighbourhood, ReferenceIndex
from askance.runs.cache import Chunks
from askance.surprise.catalogue import SCORERS
from askance.surprise.dsa import Distrust
from askance.surprise.scorer import Scorer
from askance.surprise.search import Search, approximation_error

_CHUNK_ROWS = 12_288
_OWN_SCORERS = (*SCORERS.values(), Distrust)
# Takes the search and a chunk's rows. It goes to the engine's workers, so it must pickle.
Compute = Callable[[Search, slice], Results]


@dataclass
class Scoring:
    """`errors` has, for each approximate result, how far a sample lay from the exact one."""

    device: str | None
    approximate: bool
    engine: Engine
    folder: Path
    progress: bool = False
    errors: dict[str, dict[str, float]] = field(default_factory=dict)

    def scores(
        self, name: str, scorer: Any, traces: Array, reference: Array, classes: tuple[Any, Any]
    ) -> Array:
        """`classes` is the inputs' and the reference's, or two Nones."""
        own, others = classes

        @cache
        def fitted() -> Any:
            (fresh := copy.copy(scorer)).fit(reference, others)
            return fresh

        if type(scorer) not in _OWN_SCORERS:  # a change to the user's code would go unseen
            return checked_scores(name, fitted().score(traces, own), len(traces))
        sources = [repr(scorer), traces, reference, *classes]
        scores = self._in_chunks(
            name, sources, len(traces), lambda: partial(_score, fitted(), traces, own)
        )["scores"]
        if self.approximate:
            self.errors[name] = fitted().error_of(scores, traces, own)
        return scores

    def neighbours(self, traces: Array, reference: Traced, seed: int) -> Neighbourhood:
        known, groups = reference.traces, reference.inputs.groups
        index = cache(lambda: ReferenceIndex.of(known, groups))
        sources = [known, groups, seed]
        near = self._in_chunks(
            "neighbours", [traces, *sources], len(traces), lambda: partial(_find, index(), traces)
        )
        usual = Chunks(self.folder, "usual", [*sources, self.approximate])
        if usual.missing(1):
            search = Search(None, self.approximate)
            usual.save(0, {"distances": index().usual_distances(known, seed, search)})
        if self.approximate:
            self.errors["neighbours"] = approximation_error(
                near["distances"].mean(axis=1),
                lambda rows: index().nearest(traces[rows], Search())[1].mean(axis=1),
            )
        return Neighbourhood(near["rows"], near["distances"], usual.load(0)["distances"])

    def _in_chunks(
        self, title: str, sources: list[Any], count: int, prepare: Callable[[], Compute]
    ) -> Results:
        parts = list(blocks(count, _CHUNK_ROWS))
        chunks = Chunks(self.folder, "scores", [*sources, self.approximate, _CHUNK_ROWS])
        if missing := chunks.missing(len(parts)):
            tasks = [parts[number] for number in missing]
            left = sum(part.stop - part.start for part in tasks)
            shown = self.progress and len(parts) > 1
            bar = progress_bar(
                f"Scoring ({title})", done=count - left, total=count, work=left, shown=shown
            )
            # One chunk is done sooner than workers start, but a device may be theirs alone.
            engine = self.engine if len(tasks) > 1 or self.device else LOCAL
            results = engine.run(partial(_working, prepare(), self.device, self.approximate), tasks)
            with bar as advance, closing(results):
                for number, arrays in results:
                    chunks.save(missing[number], arrays)
                    advance(size := tasks[number].stop - tasks[number].start, size)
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

    def work(parts: Iterable[slice]) -> Iterator[Results]:
        return (compute(search, rows) for rows in parts)

    yield work


def _score(scorer: Scorer, traces: Array, classes: Any, search: Search, rows: slice) -> Results:
    own = None if classes is None else classes[rows]
    return {"scores": scorer.score_with(search, traces[rows], own)}


def _find(index: ReferenceIndex, traces: Array, search: Search, rows: slice) -> Results:
    return dict(zip(("rows", "distances"), index.nearest(traces[rows], search), strict=True))
