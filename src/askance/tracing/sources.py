"""Opening what a job was given as inputs: a file or an object, or a store in its place."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from askance.arrays import sample_rows
from askance.backends.lazy_model import LazyModel
from askance.core.inputs import Inputs
from askance.core.models import ModelSettings
from askance.core.outputs import Outputs
from askance.errors import AskanceError
from askance.inputs.columns import Columns
from askance.modalities.catalogue import modality_of
from askance.modalities.reading import add_labels, read_inputs
from askance.runs.store import is_store, open_store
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


def inputs_of(source: Source) -> Inputs:
    return source.inputs if isinstance(source, Outputs) else source


def prepare_expert(
    expert: Any, inputs: Inputs, settings: ModelSettings, place: Workplace
) -> Callable[[], Outputs]:
    """Check an expert, a model or its store, now; and return the long work for later."""
    if not is_store(expert):
        model = LazyModel(expert)
        model.hashes(inputs, settings)
        return lambda: Runner(model, place).outputs("expert", inputs, settings)
    store = open_store(Path(expert))
    if store.stored.identity["inputs"] == inputs.digest:
        return lambda: store
    sample = None if inputs.items is None else store.with_ids(inputs.ids)
    if sample is not None and sample.inputs.digest == inputs.digest:
        return lambda: sample
    raise AskanceError(
        f"The expert's store {store.folder} is of other inputs; pass its model instead."
    )
