"""What stands in for traces: the user's features, an encoder's, or a table's own columns."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from askance.arrays import Array, as_traces
from askance.backends.lazy_model import LazyModel
from askance.core.inputs import Inputs
from askance.core.models import ModelSettings
from askance.core.outputs import Outputs
from askance.errors import AskanceError
from askance.jobs.rank.sources import Given, Sources
from askance.modalities.catalogue import modality_of
from askance.tracing.filling import Runner, Workplace
from askance.tracing.gathering import AllOutputs
from askance.tracing.sources import inputs_of, read_features


@dataclass(frozen=True)
class StandIn:
    """Features in the place of traces.

    Attributes:
        of: Returns the features of the ranked inputs, or of a reference like them.
        ready_reference: The reference, if it is such features already, which no model can run on.
        notes: What `of` has noticed so far.
    """

    in_words: str
    of: Callable[[Inputs], Array]
    ready_reference: Outputs | None = None
    notes: list[str] = field(default_factory=list)

    def put_into(self, outputs: AllOutputs, reference: Inputs | None) -> AllOutputs:
        """Give traces to the main outputs, and to those of `reference`."""

        def traced(side: Outputs) -> Outputs:
            return replace(side, arrays=side.arrays | {"traces": self.of(side.inputs)})

        main, of_reference = traced(outputs.main), self.ready_reference
        main = replace(main, inputs=main.inputs.with_notes(*self.notes))
        if of_reference is None and reference is not None:
            of_reference = traced(outputs.reference or Outputs(reference, {}))
        return replace(outputs, main=main, reference=of_reference)


def find_stand_in(
    given: Given, sources: Sources, has_layers: bool, settings: ModelSettings, place: Workplace
) -> StandIn | None:
    """Check and return what stands in for traces; None if there are traces, or none is needed."""
    inputs, reference = sources.inputs, sources.reference
    is_asked = given.features is not None or given.encoder is not None
    if is_asked and (isinstance(sources.source, Outputs) or not (sources.model or sources.logs)):
        raise AskanceError("These inputs are traces already; leave out --features and --encoder.")
    if (is_asked or not has_layers) and (settings.layer, settings.pool) != (None, None):
        raise AskanceError("No layer is traced in this run; leave out --layer and --pool.")
    if given.features is not None:
        return _given_features(given, sources)
    if given.encoder is not None:
        return _encoded(LazyModel(given.encoder, as_encoder=True), sources, settings, place)
    if has_layers or reference is None:
        return None
    modality, usual = modality_of(inputs), inputs_of(reference)
    is_alike = not isinstance(reference, Outputs) and usual.modality == inputs.modality
    first = inputs.take(np.zeros(1, int))
    if inputs.items is None or not is_alike or modality.as_traces(first, usual) is None:
        raise AskanceError(
            "--reference needs traces, and this model shows none. Pass --encoder with a pretrained "
            "model; or --features, with the training inputs' features as --reference."
        )
    said = "The inputs' own values stand in for traces; --features or --encoder changes that."
    return StandIn(said, lambda each: np.asarray(modality.as_traces(each, usual)))


def _given_features(given: Given, sources: Sources) -> StandIn:
    rows = sources.whole.rows_of(sources.inputs.ids)
    name, values = read_features(given.features, sources.whole, rows)
    traces, ready = as_traces(values, name), _ready(sources)
    if sources.reference is not None and (
        ready is None or ready.traces.shape[1] != traces.shape[1]
    ):
        raise AskanceError(
            f"With --features, --reference must be the same {traces.shape[1]:,} features of the "
            "training inputs, in a .npy or a trace store."
        )
    return StandIn(f"The features in {name} stand in for traces.", lambda _: traces, ready)


def _encoded(
    encoder: LazyModel, sources: Sources, settings: ModelSettings, place: Workplace
) -> StandIn:
    settings = replace(settings.without_traces(), task=None, window=None, overlap=None)
    info, runner = encoder.describe(sources.inputs, settings), Runner(encoder, place)
    reference, ready = sources.reference, None
    is_raw = isinstance(reference, Inputs) and reference.modality == sources.inputs.modality
    if reference is not None and not is_raw and (ready := _ready(sources)) is None:
        raise AskanceError("--reference holds other inputs than these; give training inputs.")
    notes: list[str] = []

    def encode(inputs: Inputs) -> Array:
        outputs = runner.outputs("encoder", inputs, settings)
        notes.extend(outputs.notes())
        return outputs.arrays["scores"]

    return StandIn(
        f"The features of {info.name} stand in for traces: {info.features_source or 'its output'}.",
        encode,
        ready,
        notes,
    )


def _ready(sources: Sources) -> Outputs | None:
    """Return the reference as ready-made features, if it can be those."""
    if (reference := sources.reference) is None:
        return None
    if isinstance(reference, Outputs):
        return Outputs(reference.inputs, {"traces": reference.traces})
    if not modality_of(reference).holds_numbers:
        return None
    return Outputs(reference, {"traces": as_traces(reference.all_items(), reference.source)})
