"""Getting traces for the inputs, the reference and the experts, from files, stores or models."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import as_traces, sample_rows
from askance.core.inputs import KIND_NAMES, Inputs
from askance.core.outputs import Traced
from askance.errors import AskanceError, split_names
from askance.inputs.columns import Columns
from askance.inputs.images import without_unreadable
from askance.inputs.labels import with_labels
from askance.inputs.reading import read_inputs
from askance.runs.store import is_store, open_store
from askance.tracing.filling import HELD, Runner, TraceSettings
from askance.tracing.rechecking import run_rechecks, stored_rechecks


def open_source(
    given: Any, columns: Columns, role: str, *, labels: Any = None, sample: int | None, seed: int
) -> Inputs | Traced:
    """Read inputs, or open the store that stands in for them."""
    return usable_sample(open_whole(given, columns, role, labels), sample, seed)


def open_whole(given: Any, columns: Columns, role: str, labels: Any) -> Inputs | Traced:
    """As `open_source`, but with every row, even a picture that cannot be read."""
    if not is_store(given):
        return read_inputs(given, columns, role=role, labels=labels, keep_unreadable=True)
    store = open_store(Path(given))
    if "traces" not in store.arrays:
        raise AskanceError(f"{given} holds an expert's outputs and no traces; use askance trace.")
    if labels is not None:
        named = replace(store.inputs, source=str(store.folder))
        store = replace(store, inputs=with_labels(named, labels, columns))
    return store


def usable_sample(whole: Inputs | Traced, sample: int | None, seed: int) -> Inputs | Traced:
    if isinstance(whole, Traced):
        return whole.take(sample_rows(len(whole.inputs), sample, seed))
    return without_unreadable(whole.sample(sample, seed))


@dataclass(frozen=True)
class Traces:
    """All that models made of one ranking's inputs."""

    inputs: Traced
    reference: Traced | None
    experts: list[Traced]
    rechecks: list[Traced]


@dataclass
class Sources:
    """Makes sure that the inputs and the reference are traced alike."""

    model: Any
    experts: list[Any]
    settings: TraceSettings
    stores: Path

    def __post_init__(self) -> None:
        self._runner = None if self.model is None else Runner(self.model)

    def subject(self, source: Inputs | Traced) -> dict[str, str | None]:
        """The hashes of the inputs and the model, as a summary will record them."""
        if isinstance(source, Traced):
            return {part: source.manifest["identity"][part] for part in ("inputs", "model")}
        model = self._runner.digest(source, self.settings) if self._runner else None
        return {"inputs": source.digest, "model": model}

    def trace(
        self, inputs: Inputs | Traced, reference: Inputs | Traced | None, recheck: bool
    ) -> Traces:
        # Every check comes before the first long run.
        kinds = [inputs_of(source).kind for source in (inputs, reference) if source is not None]
        if self._runner is not None and len(set(kinds)) > 1:
            raise AskanceError(
                f"The inputs are {KIND_NAMES[kinds[0]]}, but the reference holds "
                f"{KIND_NAMES[kinds[1]]}; give the model's training inputs as the reference."
            )
        if reference is not None and len(inputs_of(reference)) < 2:
            raise AskanceError("The reference has 1 input; give it at least 2, and ideally 1,000s.")
        stored = [source for source in (inputs, reference) if isinstance(source, Traced)]
        for store in stored:
            self._follow(store)
        identities = [store.manifest["identity"] for store in stored]
        # A model that is at hand has just been tried on both stores.
        held = {i[HELD] for i in identities if HELD in i and self._runner is None}
        if len({identity["model"] for identity in identities}) > 1 or len(held) > 1:
            raise AskanceError(
                f"{stored[0].folder} and {stored[1].folder} were traced with different models; "
                "trace both with the same one."
            )
        experts = [self._expert(given, inputs_of(inputs)) for given in self.experts]
        traced = self._traced(inputs, "inputs")
        if traced.manifest:
            self._follow(traced, as_asked=True)
        known = None if reference is None else self._traced(reference, "reference")
        rechecks = stored_rechecks(traced) if recheck else []
        if recheck and not rechecks and self._runner is not None:
            is_own = traced.folder is not None and traced.folder.parent == self.stores
            is_whole = traced.manifest.get("count") == len(traced.inputs)
            parent = traced.folder if traced.folder and is_own and is_whole else self.stores
            rechecks = run_rechecks(self._runner, traced, parent, self.settings)
        return Traces(traced, known, [finish() for finish in experts], rechecks)

    def _expert(self, given: Any, inputs: Inputs) -> Callable[[], Traced]:
        settings = replace(self.settings.for_outputs(), window=None, overlap=None)
        return prepare_expert(given, inputs, settings, self.stores)

    def _follow(self, store: Traced, *, as_asked: bool = False) -> None:
        """Take the store's settings for whatever is traced next, unless others were asked for."""
        manifest, identity = store.manifest, store.manifest["identity"]
        used = {
            "layer": (manifest["layer"], identity["layer"]),
            "pool": (manifest["pooling"],),
            "window": (identity["window"],),
            "overlap": (identity["overlap"],),
            "precision": (identity.get("precision", "float32"),),
        }
        for name, spellings in used.items():
            wanted = getattr(self.settings, name)
            if not as_asked and wanted is not None and _plain(wanted) not in map(_plain, spellings):
                raise AskanceError(
                    f"{store.folder} was traced with --{name} {spellings[0]}, but this run uses "
                    f"{wanted}; trace the inputs and the reference alike."
                )
        self.settings = replace(self.settings, **{name: both[0] for name, both in used.items()})
        if self._runner and not as_asked and not self._runner.made(store, self.settings):
            raise AskanceError(
                f"{store.folder} was traced with another model ({manifest['model']}, as it was "
                "then); trace it again with this one."
            )

    def _traced(self, source: Inputs | Traced, role: str) -> Traced:
        if isinstance(source, Traced):
            return source
        if self._runner is not None:
            return self._runner.trace_under(self.stores, role, source, self.settings)
        if source.kind != "array":
            raise AskanceError(
                f"{source.source} holds {KIND_NAMES[source.kind]}, which need a model to run on "
                "them; pass --model."
            )
        traces = as_traces(np.asarray(source.items), f"With no --model to run, {source.source}")
        return Traced(source, {"traces": traces})


def prepare_expert(
    given: Any, inputs: Inputs, settings: TraceSettings, stores: Path
) -> Callable[[], Traced]:
    """Check an expert, a model or its store, now; and return the long work for later."""
    if not is_store(given):
        runner = Runner(given)
        runner.digest(inputs, settings)
        return lambda: runner.trace_under(stores, "expert", inputs, settings)
    store = open_store(Path(given))
    if store.manifest["identity"]["inputs"] == inputs.digest:
        return lambda: store
    sample = None if inputs.items is None else store.with_ids(inputs.ids)
    if sample is not None and sample.inputs.digest == inputs.digest:
        return lambda: sample
    raise AskanceError(
        f"The expert's store {store.folder} is of other inputs; pass its model instead."
    )


def inputs_of(source: Inputs | Traced) -> Inputs:
    return source.inputs if isinstance(source, Traced) else source


def _plain(setting: object) -> list[str]:
    return split_names(str(setting).lower().replace("_", "-"))
