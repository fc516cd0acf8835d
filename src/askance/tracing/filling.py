"""Filling a trace store, or finding that it is already there."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from askance.arrays import Array, Arrays, sample_rows
from askance.backends.lazy_model import LazyModel
from askance.core.inputs import Inputs
from askance.core.manifests import HELD, Identity, Manifest
from askance.core.models import AUTO, FULL, PRECISIONS, ModelSettings
from askance.core.outputs import Outputs
from askance.engines.engine import LOCAL, Engine
from askance.errors import AskanceError
from askance.modalities.catalogue import modality_of
from askance.progress import announce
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
from askance.tracing.batch_run import NOTED_ROLES, BatchRun
from askance.tracing.precision import Choice, choose_precision

# Raise this when the same model and inputs would give other arrays; stores are then made anew.
TRACING_VERSION = 1
_CHECKED_ROWS = 128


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


class Runner:
    """Runs one model into stores. What `--precision auto` chooses for the first holds for all."""

    def __init__(self, model: LazyModel, place: Workplace) -> None:
        self.model, self.place = model, place
        self._chosen: str | None = None
        self._has_advised = False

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
        parent, choice = parent or self.place.stores, None
        if settings.precision == AUTO:
            choice = self._choice(inputs, settings, self._earlier_choice(role, inputs, settings))
            settings = replace(settings, precision=choice.precision)
        identity = self._identity(inputs, settings)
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
        return self._fill(parent / name, role, inputs, settings, identity, choice)

    def first_outputs(self, role: str, inputs: Inputs, settings: ModelSettings) -> Arrays:
        """Return the arrays of one input, from an earlier run if there was one."""
        if settings.precision == AUTO:
            settings = replace(settings, precision=self._earlier_choice(role, inputs, settings))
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
        choice = None
        if settings.precision == AUTO:
            begun = read_manifest(folder).precision if is_store(folder) else None
            choice = self._choice(inputs, settings, begun)
            settings = replace(settings, precision=choice.precision)
        identity = self._identity(inputs, settings)
        return self._fill(folder, "inputs", inputs, settings, identity, choice)

    def _choice(self, inputs: Inputs, settings: ModelSettings, earlier: str | None) -> Choice:
        """Settle `auto`. An earlier choice stands, as timing again could orphan its work."""
        if precision := self._chosen or earlier:
            choice = Choice(precision)
            if self._chosen is None:
                said = f"--precision auto keeps to {precision}, in which {self.place.stores} holds"
                announce(
                    f"{said} earlier work; another --out would choose anew.", self.place.progress
                )
        else:
            manifest = self._manifest(inputs, settings, self._identity(inputs, settings))
            choice = choose_precision(self.model, inputs, settings, manifest, self.place.engine)
            announce(f"{manifest.model}: {choice.in_words}", self.place.progress)
        self._chosen = choice.precision
        return choice

    def _earlier_choice(self, role: str, inputs: Inputs, settings: ModelSettings) -> str | None:
        """Return the precision of a store that `auto` began, or of a finished float32 one."""
        is_done_in_full = False
        for precision in PRECISIONS:
            name = _store_name(role, self._identity(inputs, replace(settings, precision=precision)))
            folders = (each / name for each in (self.place.stores, *self.place.other_stores))
            for folder in filter(is_store, folders):
                if read_manifest(folder).trial:
                    return precision
                is_done_in_full |= precision == FULL and is_finished(folder)
        return FULL if is_done_in_full else None

    def _manifest(self, inputs: Inputs, settings: ModelSettings, identity: Identity) -> Manifest:
        info = self.model.describe(inputs, settings)
        manifest = Manifest(len(inputs), [], identity, info.name, task_named(info.task).stored_name)
        return replace(manifest, gives_logits=info.gives_logits or None)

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
        if settings.precision not in (None, AUTO, FULL):
            identity["precision"] = str(settings.precision)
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
        self,
        folder: Path,
        role: str,
        inputs: Inputs,
        settings: ModelSettings,
        identity: Identity,
        choice: Choice | None,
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
        if choice is not None and choice.in_words is not None:
            writer.add_trial(choice.trial, choice.in_words)
        if len(writer.remaining()):
            self._run(writer, role, settings, self._manifest(inputs, settings, identity), choice)
        else:
            announce(f"Reusing {folder}", self.place.progress)
        return open_store(folder, inputs)

    def _run(
        self,
        writer: StoreWriter,
        role: str,
        settings: ModelSettings,
        manifest: Manifest,
        choice: Choice | None,
    ) -> None:
        place, settings = self.place, replace(settings, keep_in=self.place.stores)
        if role in NOTED_ROLES and len(writer.remaining()) == len(writer.inputs):
            writer.add_notes(self.model.backend.notes(writer.inputs, settings))
        may_advise = manifest.precision == FULL and not (self._chosen or self._has_advised)
        run = BatchRun(
            self.model, settings, writer, manifest, place.engine, place.progress, may_advise
        )
        if choice is not None:
            for rows, finished in choice.finished:
                run.add(rows, finished)
            writer.save()
        run.finish(role)
        self._has_advised = not run.may_advise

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
        slack = 1e-4 if settings.precision in (None, FULL) else 5e-2
        with self.model.running(inputs, settings) as running:
            return all(
                _is_close(values, store.arrays[name][batch], slack)
                for batch, arrays in zip(batches, running.run(inputs, batches), strict=True)
                for name, values in arrays.items()
                if name != "spans"  # near ties may swap; their log-probabilities are compared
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
