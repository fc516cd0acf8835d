"""Running a model over the rows that a store still lacks."""

import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

from askance.arrays import Array
from askance.backends.lazy_model import LazyModel
from askance.backends.running import PlannedBatch
from askance.core.manifests import Manifest
from askance.core.models import ModelSettings
from askance.engines.engine import LOCAL, Engine
from askance.progress import announce, progress_bar
from askance.runs.store import StoreWriter
from askance.tracing.batch_check import batch_warning
from askance.tracing.precision import saving_in_words
from askance.tracing.working import Finished, working

# The most work that a kill can cost, beyond the batch in hand.
_SAVE_SECONDS = 2.0
_BATCHES_PER_MESSAGE = 8
# The stores whose notes reach a report.
NOTED_ROLES = ("inputs", "expert", "encoder")
# After some seconds, a run with this much left stops to time one batch in less precision.
_SECONDS_TO_JUDGE, _LONG_SECONDS, _LONG_BATCHES = 5.0, 25.0, 20


@dataclass
class BatchRun:
    """One model's way through one store.

    Attributes:
        may_advise: Whether a long run is to say what `--precision auto` would save. It turns
            false once that is done.
    """

    model: LazyModel
    settings: ModelSettings
    writer: StoreWriter
    manifest: Manifest
    engine: Engine
    progress: bool
    may_advise: bool

    def add(self, rows: Array, finished: Finished) -> None:
        manifest = replace(self.manifest, layer=finished.layer, pooling=finished.pooling)
        self.writer.add(rows, finished.arrays, manifest)

    def finish(self, role: str) -> None:
        """Run the rows that are left, saving as it goes."""
        inputs, rows = self.writer.inputs, self.writer.remaining()
        if not len(rows):
            return
        batches = self.model.backend.batches(inputs, rows, self.settings)
        # The last task runs one input again, alone. The last batches are the quickest.
        shared = [number for number, batch in enumerate(batches) if len(batch.rows) > 1]
        tried = shared[-1] if shared and role in NOTED_ROLES else None
        again = [] if tried is None else [PlannedBatch(batches[tried].rows[-1:], 0)]
        title = f"Running {self.manifest.model}"
        if role not in ("expert", "encoder"):
            title += f" on the {role.replace('-', ' ')}"
        bar = progress_bar(
            title,
            done=len(inputs) - len(rows),
            total=len(inputs),
            work=sum(batch.work for batch in batches),
            shown=self.progress,
        )
        compared: dict[int, Finished] = {}
        with bar as advance, closing(self._results(batches + again)) as results:
            saved = time.monotonic()
            try:
                for number, finished in results:
                    if number in (tried, len(batches)):
                        compared[number] = finished
                    if number == len(batches):
                        continue
                    self.add(batches[number].rows, finished)
                    advance(len(batches[number].rows), batches[number].work)
                    if time.monotonic() - saved > _SAVE_SECONDS:
                        self.writer.save()
                        saved = time.monotonic()
                if tried is not None:
                    together, alone = compared[tried], compared[len(batches)]
                    if warning := batch_warning(together.arrays, alone.arrays, alone.rounding):
                        self.writer.add_notes([warning])
            finally:
                self.writer.save()

    def _results(self, batches: list[PlannedBatch]) -> Generator[tuple[int, Finished], None, None]:
        """Yield each batch's number and arrays. A long local run pauses once, to advise."""
        model, inputs, settings = self.model, self.writer.inputs, self.settings
        worker, tasks = partial(working, model, inputs, settings), [batch.rows for batch in batches]
        is_watched = self.may_advise and self.progress and self.engine is LOCAL
        is_watched = is_watched and model.backend.lower_precision(inputs, settings) is not None
        started, seconds, seconds_left, done = time.monotonic(), 0.0, 0.0, 0
        with closing(self.engine.run(worker, tasks, _BATCHES_PER_MESSAGE)) as results:
            for done, result in enumerate(results, 1):
                yield result
                if is_watched and (seconds := time.monotonic() - started) > _SECONDS_TO_JUDGE:
                    works, is_watched = [batch.work for batch in batches], False
                    seconds_left = seconds * sum(works[done:]) / sum(works[:done])
                    if seconds_left > _LONG_SECONDS and len(tasks) - done > _LONG_BATCHES:
                        break
            else:
                return
        self.may_advise, typical = False, tasks[(done + len(tasks)) // 2]
        if advice := saving_in_words(model, inputs, settings, typical, seconds + seconds_left):
            announce(advice, self.progress)
        with closing(self.engine.run(worker, tasks[done:])) as results:
            yield from ((done + number, finished) for number, finished in results)
