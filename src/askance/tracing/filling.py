"""Filling a trace store, or finding that it is already there."""

import hashlib
import json
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from askance.arrays import Array, Arrays, sample_rows
from askance.backends.lazy_model import LazyModel
from askance.core.inputs import Inputs
from askance.core.manifests import HELD, Identity, Manifest
from askance.core.models import ModelSettings
from askance.core.outputs import Outputs
from askance.engines.engine import LOCAL, Engine, Work
from askance.errors import AskanceError
from askance.modalities.catalogue import modality_of
from askance.progress import announce, progress_bar
from askance.runs.store import (
    StoreWriter,
    clear_store,
    is_finished,
    is_store,
    open_store,
    open_unfinished,
    read_manifest,
)
from askance.tasks.catalogue import task_named
from askance.tracing.batch_check import batch_warning

# The most work that a kill can cost, beyond the batch in hand.
_SAVE_SECONDS = 2.0
_BATCHES_PER_MESSAGE = 8
# Raise this when the same model and inputs would give other arrays; stores are then made anew.
TRACING_VERSION = 1
_CHECKED_ROWS = 128
# The stores whose notes reach a report.
_NOTED_ROLES = ("inputs", "expert", "encoder")


@dataclass(frozen=True)
class Workplace:
    """Where a job's long work is done and kept.

    Attributes:
        stores: The folder for its stores and caches.
        other_stores: Folders whose finished stores may be used as they are.
    """

    stores: Path
    engine: Engine = LOCAL
    progress: bool = False
    other_stores: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Runner:
    """Runs one model into stores."""

    model: LazyModel
    place: Workplace

    def plan(self, inputs: Inputs, settings: ModelSettings) -> list[str]:
        return self.model.backend.plan(inputs, replace(settings, keep_in=self.place.stores))

    def made(self, store: Outputs, settings: ModelSettings) -> bool:
        """Tell whether `store` is this model's, as far as its inputs are at hand to show."""
        identity, inputs = store.stored.identity, store.inputs
        hashes = self.model.hashes(inputs, settings)
        if hashes.model != identity["model"]:
            return False
        if identity.get(HELD) != hashes.held:
            if not _are_at_hand(inputs):
                return HELD not in identity
            if not self._gives(store, np.arange(len(inputs)), settings, _CHECKED_ROWS):
                return False
        if inputs.items is None or modality_of(inputs).points_to_files or not store.is_whole_store:
            return True
        return self.model.backend.preparation(inputs, settings).encoding == identity["encoding"]

    def outputs(
        self, role: str, inputs: Inputs, settings: ModelSettings, parent: Path | None = None
    ) -> Outputs:
        """Fill or reuse a store that is named for its content, so that no earlier work is lost.

        It lies in `parent`, or else among the workplace's stores.
        """
        parent, identity = parent or self.place.stores, self._identity(inputs, settings)
        name = _store_name(role, identity)
        if not self.model.hashes(inputs, settings).is_whole:
            clear_store(parent / name)
        elif not is_finished(parent / name):
            older = _store_name(role, {key: v for key, v in identity.items() if key != HELD})
            places = [other / name for other in self.place.other_stores]
            if older != name:
                places += [folder / older for folder in (parent, *self.place.other_stores)]
            for folder in filter(is_finished, places):
                store, rows = open_store(folder, inputs), np.arange(len(inputs))
                if folder.name == name or self._gives(store, rows, settings, _CHECKED_ROWS):
                    announce(f"Reusing {folder}", self.place.progress)
                    return store
        return self._fill(parent / name, role, inputs, settings, identity)

    def first_outputs(self, role: str, inputs: Inputs, settings: ModelSettings) -> Arrays:
        """Return the arrays of one input, from an earlier run if there was one."""
        name = _store_name(role, self._identity(inputs, settings))
        for folder in (self.place.stores, *self.place.other_stores):
            if is_finished(folder / name) and self.model.hashes(inputs, settings).is_whole:
                return open_store(folder / name, inputs).take(np.zeros(1, int)).arrays
        here = settings if self.place.engine is LOCAL else replace(settings, device=None)
        with self.model.running(inputs, here.without_traces()) as running:
            (arrays,) = running.run(inputs, [np.zeros(1, int)])
        return arrays

    def outputs_in(self, folder: Path, inputs: Inputs, settings: ModelSettings) -> Outputs:
        """Fill or reuse the store in a folder of the user's choice."""
        return self._fill(folder, "inputs", inputs, settings, self._identity(inputs, settings))

    def _identity(self, inputs: Inputs, settings: ModelSettings) -> Identity:
        info, hashes = self.model.describe(inputs, settings), self.model.hashes(inputs, settings)
        preparation = self.model.backend.preparation(inputs, settings)
        identity: Identity = {
            "model": hashes.model,
            "classes": info.classes,
            "inputs": inputs.digest,
            "encoding": preparation.encoding,
            "layer": None if settings.layer is None else str(settings.layer),
            "pooling": preparation.pooling,
            "window": preparation.window,
            "overlap": preparation.overlap,
            "outputs_only": settings.outputs_only,
        }
        # A key at its default is left out, so that older stores keep their folders.
        if settings.precision is not None and settings.precision != "float32":
            identity["precision"] = settings.precision
        if preparation.sampling is not None:
            identity["sampling"] = preparation.sampling
        if TRACING_VERSION != 1:
            identity["version of askance"] = TRACING_VERSION
        if info.gives_logits and len(info.classes or []) == 1:
            identity["how its one output is read"] = "as a logit"
        if (task := task_named(info.task)).hashed_name != task.stored_name:
            identity["task"] = task.stored_name
        if hashes.held is not None:
            identity[HELD] = hashes.held
        return identity

    def _fill(
        self, folder: Path, role: str, inputs: Inputs, settings: ModelSettings, identity: Identity
    ) -> Outputs:
        if is_store(folder):
            stored = read_manifest(folder).identity
            changed = [key for key in identity | stored if identity.get(key) != stored.get(key)]
            if changed == [HELD]:
                # An object may differ in no more than the time that its fitting took.
                store, done = open_unfinished(folder, inputs)
                most = None if HELD in stored else _CHECKED_ROWS
                changed = [] if self._gives(store, done, settings, most) else ["model"]
            if changed:
                raise AskanceError(
                    f"{folder} holds traces that differ from these in {changed[0]}; "
                    "choose another --out, or delete that folder."
                )
        writer = StoreWriter(folder, inputs)
        if len(rows := writer.remaining()):
            self._run(writer, rows, role, settings, identity)
        else:
            announce(f"Reusing {folder}", self.place.progress)
        return open_store(folder, inputs)

    def _gives(
        self, store: Outputs, rows: Array, settings: ModelSettings, most: int | None
    ) -> bool:
        """Tell whether the model now gives what `store` holds, trying at most `most` of `rows`."""
        if not len(rows := rows[sample_rows(len(rows), most, 0)]):
            return True
        inputs, identity = store.inputs, store.stored.identity
        settings = replace(settings, layer=identity["layer"], pool=identity["pooling"])
        if self.place.engine is not LOCAL:
            settings = replace(settings, device=None)  # the device is the workers'
        batches = [batch.rows for batch in self.model.backend.batches(inputs, rows, settings)]
        # Another batch rounds otherwise.
        slack = 1e-4 if settings.precision in (None, "float32") else 5e-2
        with self.model.running(inputs, settings) as running:
            return all(
                _is_close(values, store.arrays[name][batch], slack)
                for batch, arrays in zip(batches, running.run(inputs, batches), strict=True)
                for name, values in arrays.items()
                if name != "spans"  # near ties may swap; their log-probabilities are compared
            )

    def _run(
        self,
        writer: StoreWriter,
        rows: Array,
        role: str,
        settings: ModelSettings,
        identity: Identity,
    ) -> None:
        inputs, settings = writer.inputs, replace(settings, keep_in=self.place.stores)
        info = self.model.describe(inputs, settings)
        batches = self.model.backend.batches(inputs, rows, settings)
        manifest = Manifest(len(inputs), [], identity, info.name, task_named(info.task).stored_name)
        manifest = replace(manifest, gives_logits=info.gives_logits or None)
        tasks, tried = [batch.rows for batch in batches], None
        if role in _NOTED_ROLES:
            if len(rows) == len(inputs):
                writer.add_notes(self.model.backend.notes(inputs, settings))
            # The last task runs one input again, alone. The last batches are the quickest.
            tried = max((n for n, task in enumerate(tasks) if len(task) > 1), default=None)
            tasks += [] if tried is None else [tasks[tried][-1:]]
        title = f"Running {info.name}"
        if role not in ("expert", "encoder"):
            title += f" on the {role.replace('-', ' ')}"
        bar = progress_bar(
            title,
            done=len(inputs) - len(rows),
            total=len(inputs),
            work=sum(batch.work for batch in batches),
            shown=self.place.progress,
        )
        worker = partial(_working, self.model, inputs, settings)
        results = self.place.engine.run(worker, tasks, _BATCHES_PER_MESSAGE)
        trial: dict[int, _Finished] = {}
        with bar as advance, closing(results):
            saved = time.monotonic()
            try:
                for number, finished in results:
                    if number in (tried, len(batches)):
                        trial[number] = finished
                    if number == len(batches):
                        continue
                    batch = batches[number]
                    manifest = replace(manifest, layer=finished.layer, pooling=finished.pooling)
                    writer.add(batch.rows, finished.arrays, manifest)
                    advance(len(batch.rows), batch.work)
                    if time.monotonic() - saved > _SAVE_SECONDS:
                        writer.save()
                        saved = time.monotonic()
                if tried is not None:
                    together, alone = trial[tried], trial[len(batches)]
                    if warning := batch_warning(together.arrays, alone.arrays, alone.rounding):
                        writer.add_notes([warning])
            finally:
                writer.save()


class _Finished(NamedTuple):
    """One batch's arrays, with what a worker found out for the manifest."""

    arrays: Arrays
    layer: str | None
    pooling: str | None
    rounding: float


@contextmanager
def _working(model: LazyModel, inputs: Inputs, settings: ModelSettings) -> Iterator[Work]:
    with model.running(inputs, settings) as running:
        yield lambda batches: (
            _Finished(arrays, running.layer, running.pooling, running.rounding)
            for arrays in running.run(inputs, batches)
        )


def _store_name(role: str, identity: Mapping[str, object]) -> str:
    key = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
    return f"{role}-{key[:10]}"


def _are_at_hand(inputs: Inputs) -> bool:
    if inputs.items is None:
        return False
    return not modality_of(inputs).points_to_files or all(map(Path.exists, inputs.items))


def _is_close(now: Array, stored: Array, slack: float) -> bool:
    if now.dtype == object:
        return [record["answer"] for record in now] == [record["answer"] for record in stored]
    return now.shape == stored.shape and np.allclose(now, stored, slack, slack, equal_nan=True)
