"""Opening what a job was given as inputs: a file or an object, or a store in its place."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from askance.arrays import Array, sample_rows
from askance.backends.lazy_model import LazyModel, list_models
from askance.backends.served import Served
from askance.core.cells import rows_of
from askance.core.inputs import Inputs
from askance.core.models import ModelSettings
from askance.core.outputs import Outputs
from askance.errors import AskanceError
from askance.inputs.columns import Columns
from askance.modalities.catalogue import modality_of
from askance.modalities.reading import add_labels, read_inputs, side_by_side
from askance.runs.store import is_store, open_store
from askance.scratch import pick
from askance.tasks.foresight import Glance, PreparedExpert
from askance.tracing.filling import Runner, Workplace

Source = Inputs | Outputs


def open_source(
    data: Any, columns: Columns, role: str, *, labels: Any = None, sample: int | None, seed: int
) -> Source:
    """Read inputs, or open the store that stands in for them."""
    return usable_sample(open_whole(data, columns, role, labels), sample, seed)


def open_whole(data: Any, columns: Columns, role: str, labels: Any) -> Source:
    """Open every row of a source, even a picture that cannot be read."""
    if not is_store(data):
        return read_inputs(data, columns, role=role, labels=labels, keep_unreadable=True)
    store = open_store(Path(data))
    if "traces" not in store.arrays:
        raise AskanceError(f"{data} holds an expert's outputs and no traces; use askance trace.")
    if labels is not None:
        named = replace(store.inputs, source=str(store.folder))
        store = replace(store, inputs=add_labels(named, labels, columns))
    return store


def usable_sample(whole: Source, sample: int | None, seed: int) -> Source:
    if isinstance(whole, Outputs):
        return whole.take(sample_rows(len(whole.inputs), sample, seed))
    return modality_of(whole).readable(whole.sample(sample, seed))


def lazy_models(sources: Any, server: str | None = None) -> list[Any]:
    """Return the models in an argument, each ready to be loaded once. A store stays as it is."""
    if server is not None:
        return [LazyModel(Served.at(server, name)) for name in list_models(sources) or [None]]
    return [each if is_store(each) else LazyModel(each) for each in list_models(sources)]


def inputs_of(source: Source) -> Inputs:
    return source.inputs if isinstance(source, Outputs) else source


def glance_at(store: Outputs) -> Glance:
    manifest = store.stored
    return Glance(manifest.model, manifest.task, manifest.identity["classes"], lambda: store.arrays)


def glance_ahead(runner: Runner, role: str, inputs: Inputs, settings: ModelSettings) -> Glance:
    info = runner.model.describe(inputs, settings)
    first = cache(lambda: runner.first_outputs(role, inputs, settings))
    return Glance(info.name, info.task, info.classes, first, lambda: runner.plan(inputs, settings))


def prepare_expert(
    expert: Any, inputs: Inputs, settings: ModelSettings, place: Workplace
) -> PreparedExpert:
    """Check an expert, a model or its store, now; and return the long work for later."""
    if not is_store(expert):
        runner = Runner(LazyModel.of(expert), place)
        glance = glance_ahead(runner, "expert", inputs, settings)
        return PreparedExpert(glance, lambda: runner.outputs("expert", inputs, settings))
    store = open_store(Path(expert))
    if store.stored.identity["inputs"] != inputs.digest:
        sample = None if inputs.items is None else store.with_ids(inputs.ids)
        if sample is None or sample.inputs.digest != inputs.digest:
            raise AskanceError(
                f"The expert's store {store.folder} is of other inputs; pass its model instead."
            )
        store = sample
    return PreparedExpert(glance_at(store), lambda: store)


def aligned(source: Source, reference: Source) -> tuple[Source, Source]:
    """Put the reference's columns in the inputs' order; or the reverse, if it is traced already."""
    inputs, other = inputs_of(source), inputs_of(reference)
    if isinstance(source, Inputs) and isinstance(reference, Inputs):
        return side_by_side(source, reference)
    if inputs.modality != other.modality:
        return source, reference
    modality = modality_of(inputs)
    if isinstance(reference, Inputs):
        return source, modality.aligned(reference, inputs)
    if isinstance(source, Inputs):
        return modality.aligned(source, other), reference
    modality.aligned(replace(other, items=None), inputs)  # refuses stores that differ
    return source, reference


def read_features(data: Any, everything: Inputs, rows: Array) -> tuple[str, Array]:
    """Return a name and the features of `rows`, from an array in the inputs' order or a store."""
    source = open_source(data, Columns(), "features", sample=None, seed=0)
    held = inputs_of(source)
    if isinstance(source, Outputs):
        name, ids = str(source.folder), pick(everything.ids, rows)
        spare = list(set(held.ids) - set(ids))
        return name, source.traces[rows_of(ids + spare, held.ids, len(held), name)[: len(ids)]]
    if not modality_of(held).holds_numbers:
        raise AskanceError(f"--features takes a .npy or a trace store, which {data} is not.")
    return held.source, held.items_at(rows_of(everything.ids, None, len(held), held.source)[rows])
