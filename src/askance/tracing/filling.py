"""Filling a trace store, or finding that it is already there."""

import hashlib
import json
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array, sample_rows
from askance.core.inputs import Inputs
from askance.core.outputs import Traced
from askance.engines.engine import LOCAL, Engine, Work
from askance.errors import AskanceError, check_count, choose
from askance.progress import announce, progress_bar
from askance.runs.store import (
    StoreWriter,
    is_finished,
    is_store,
    open_store,
    open_unfinished,
    read_manifest,
)

# The most work that a kill can cost, beyond the batch in hand.
_SAVE_SECONDS = 2.0
_BATCHES_PER_MESSAGE = 8
# Raise this when the same model and inputs would give other arrays; stores are then made anew.
TRACING_VERSION = 1
# The key of a store's identity for the objects that its model holds, which older stores lack.
HELD = "held objects"
_CHECKED_ROWS = 128
PRECISIONS = ("float32", "bfloat16", "float16")


@dataclass(frozen=True)
class TraceSettings:
    layer: str | int | None = None
    pool: str | None = None
    window: int | None = None
    overlap: int | None = None
    batch_size: int | None = None
    device: str | None = None
    precision: str | None = None
    progress: bool = False
    outputs_only: bool = False  # an expert needs no traces
    engine: Engine = LOCAL
    other_stores: tuple[Path, ...] = ()  # folders whose finished stores may be used as they are

    def __post_init__(self) -> None:
        check_count("--window", self.window)
        check_count("--overlap", self.overlap, 0)
        check_count("--batch-size", self.batch_size)
        if self.precision is not None:
            object.__setattr__(self, "precision", choose("--precision", self.precision, PRECISIONS))

    def for_outputs(self) -> "TraceSettings":
        """The same, for a model whose traces are not wanted."""
        return replace(self, layer=None, pool=None, outputs_only=True)


def list_models(given: Any) -> list[Any]:
    if not isinstance(given, list | tuple):
        return [] if given is None else [given]
    # A Hugging Face module with its tokenizer is one model, not two.
    last = given[-1] if given else None
    is_pair = hasattr(last, "save_pretrained") and not hasattr(last, "forward")
    return [tuple(given)] if is_pair else list(given)


@dataclass
class Runner:
    """One model, loaded once, and only when it is needed: loading imports torch."""

    given: Any
    as_encoder: bool = False
    _loaded: Any = field(default=None, init=False)
    _adapted: dict[Any, Any] = field(default_factory=dict, init=False)
    _digest: str = field(default="", init=False)
    _held: str | None = field(default=None, init=False)

    def __getstate__(self) -> dict[str, Any]:
        """A worker loads the model for itself, from wherever it is started."""
        from askance.backends.pytorch.loading.loading import anchored

        return vars(self) | {"given": anchored(self.given), "_loaded": None, "_adapted": {}}

    def digest(self, inputs: Inputs, settings: TraceSettings) -> str:
        from askance.backends.pytorch.identity.fingerprint import held_digest, model_digest

        if not self._digest:
            model = self.model(inputs, settings)
            self._digest, self._held = model_digest(model, self._loaded.code), held_digest(model)
        return self._digest

    def made(self, store: Traced, settings: TraceSettings) -> bool:
        """Whether `store` is this model's, as far as its inputs are at hand to show."""
        from askance.backends.pytorch.identity.fingerprint import encoding_digest

        identity, inputs = store.manifest["identity"], store.inputs
        if self.digest(inputs, settings) != identity["model"]:
            return False
        if identity.get(HELD) != self._held:
            if not _are_at_hand(inputs):
                return HELD not in identity
            if not self._gives(store, np.arange(len(inputs)), settings, _CHECKED_ROWS):
                return False
        if inputs.kind == "image" or inputs.items is None or len(inputs) != store.manifest["count"]:
            return True
        return bool(encoding_digest(self.model(inputs, settings), inputs) == identity["encoding"])

    def trace_under(
        self, parent: Path, role: str, inputs: Inputs, settings: TraceSettings
    ) -> Traced:
        """Use a store named for what it holds, so that other settings lose no earlier work."""
        identity = self._identity(inputs, settings)
        name = _store_name(role, identity)
        if not is_finished(parent / name):
            older = _store_name(role, {key: v for key, v in identity.items() if key != HELD})
            places = [other / name for other in settings.other_stores]
            if older != name:
                places += [folder / older for folder in (parent, *settings.other_stores)]
            for folder in filter(is_finished, places):
                store, rows = open_store(folder, inputs), np.arange(len(inputs))
                if folder.name == name or self._gives(store, rows, settings, _CHECKED_ROWS):
                    announce(f"Reusing {folder}", settings.progress)
                    return store
        return self._fill(parent / name, role, inputs, settings, identity)

    def trace_into(self, folder: Path, inputs: Inputs, settings: TraceSettings) -> Traced:
        return self._fill(folder, "inputs", inputs, settings, self._identity(inputs, settings))

    def model(self, inputs: Inputs, settings: TraceSettings) -> Any:
        """The `askance.Model`."""
        from askance.backends.pytorch.loading.loading import load

        self._loaded = self._loaded or load(self.given, self.as_encoder)
        key = inputs.kind, settings.window, settings.overlap
        if key not in self._adapted:
            self._adapted[key] = self._loaded.adapted(inputs, *key[1:], self.as_encoder)
        return self._adapted[key]

    def checked_model(self, inputs: Inputs, settings: TraceSettings) -> Any:
        """The model; in a worker that loads its own copy, only if that is the driver's."""
        from askance.backends.pytorch.identity.fingerprint import check_same_model

        if self._loaded is None and self._digest and isinstance(self.given, str):
            expected, self._digest = self._digest, ""
            check_same_model(self.given, self.digest(inputs, settings), expected)
        return self.model(inputs, settings)

    def _identity(self, inputs: Inputs, settings: TraceSettings) -> dict[str, Any]:
        """All that decides a store's content."""
        from askance.backends.pytorch.identity.fingerprint import encoding_digest
        from askance.backends.pytorch.traces.pooling import parse_poolings

        model = self.model(inputs, settings)
        identity = {
            "model": self.digest(inputs, settings),
            "classes": model.classes,
            "inputs": inputs.digest,
            "encoding": encoding_digest(model, inputs),
            "layer": None if settings.layer is None else str(settings.layer),
            "pooling": ",".join(parse_poolings(settings.pool or "", model.task)) or None,
            "window": getattr(model.encode, "window", None),
            "overlap": getattr(model.encode, "overlap", None),
            "outputs_only": settings.outputs_only,
        }
        # A key at its default is left out, so that older stores keep their folders.
        later_keys = {
            "precision": (settings.precision or "float32", "float32"),
            "version of askance": (TRACING_VERSION, 1),
            HELD: (self._held, None),
        }
        return identity | {key: now for key, (now, usual) in later_keys.items() if now != usual}

    def _fill(
        self,
        folder: Path,
        role: str,
        inputs: Inputs,
        settings: TraceSettings,
        identity: dict[str, Any],
    ) -> Traced:
        if is_store(folder):
            stored = read_manifest(folder)["identity"]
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
            announce(f"Reusing {folder}", settings.progress)
        return open_store(folder, inputs)

    def _gives(self, store: Traced, rows: Array, settings: TraceSettings, most: int | None) -> bool:
        """Whether the model now gives what `store` holds for `rows`, of which `most` are tried."""
        from askance.backends.pytorch.feeding.batching import plan_batches

        inputs, identity = store.inputs, store.manifest["identity"]
        if not len(rows := rows[sample_rows(len(rows), most, 0)]):
            return True
        planned = plan_batches(
            self.model(inputs, settings), inputs, rows, settings.batch_size, False
        )
        batches = [batch for batch, _ in planned]
        here = settings if settings.engine is LOCAL else replace(settings, device=None)
        # Another batch rounds otherwise.
        slack = 1e-4 if settings.precision in (None, "float32") else 5e-2
        with self._working(inputs, here, identity) as work:
            results: Any = work(batches)
            return all(
                _is_close(values, store.arrays[name][batch], slack)
                for batch, (arrays, _) in zip(batches, results, strict=True)
                for name, values in arrays.items()
                if name != "spans"  # near ties may swap; their log-probabilities are compared
            )

    def _run(
        self,
        writer: StoreWriter,
        rows: Array,
        role: str,
        settings: TraceSettings,
        identity: dict[str, Any],
    ) -> None:
        from askance.backends.pytorch.feeding.batching import plan_batches
        from askance.backends.pytorch.feeding.placement import device_of

        inputs = writer.inputs
        model = self.model(inputs, settings)
        on_gpu = not str(settings.device or device_of(model.module)).lower().startswith("cpu")
        batches = plan_batches(model, inputs, rows, settings.batch_size, on_gpu)
        manifest = {"identity": identity, "model": self._loaded.name, "task": model.task}
        bar = progress_bar(
            f"Running {self._loaded.name}"
            + f" on the {role.replace('-', ' ')}" * (role not in ("expert", "encoder")),
            done=len(inputs) - len(rows),
            total=len(inputs),
            work=sum(work for _, work in batches),
            shown=settings.progress,
        )
        worker = partial(self._working, inputs, replace(settings, engine=LOCAL), identity)
        results = settings.engine.run(worker, [rows for rows, _ in batches], _BATCHES_PER_MESSAGE)
        with bar as advance, closing(results):
            saved = time.monotonic()
            try:
                for number, (arrays, reading) in results:
                    batch, work = batches[number]
                    writer.add(batch, arrays, manifest | reading)
                    advance(len(batch), work)
                    if time.monotonic() - saved > _SAVE_SECONDS:
                        writer.save()
                        saved = time.monotonic()
            finally:
                writer.save()

    @contextmanager
    def _working(
        self, inputs: Inputs, settings: TraceSettings, identity: dict[str, Any]
    ) -> Iterator[Work]:
        from askance.backends.pytorch.feeding.placement import placed
        from askance.backends.pytorch.identity.fingerprint import running
        from askance.backends.pytorch.traces.tracer import Tracer

        model = self.checked_model(inputs, settings)
        with running(model), placed(model.module, settings.device, settings.precision or "float32"):
            tracer, read = Tracer(model, inputs), {}
            if not settings.outputs_only:
                reading = tracer.read_layer(identity["layer"], identity["pooling"])
                read = {"layer": reading.tap.name, "pooling": ",".join(reading.poolings)}
            yield lambda batches: ((arrays, read) for arrays in tracer.run(batches))


def _store_name(role: str, identity: dict[str, Any]) -> str:
    key = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
    return f"{role}-{key[:10]}"


def _are_at_hand(inputs: Inputs) -> bool:
    if inputs.items is None:
        return False
    return inputs.kind != "image" or all(map(Path.exists, inputs.items))


def _is_close(now: Array, stored: Array, slack: float) -> bool:
    return now.shape == stored.shape and np.allclose(now, stored, slack, slack, equal_nan=True)
