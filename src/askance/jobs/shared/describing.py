"""What a summary records about data."""

from askance.core.inputs import Inputs
from askance.core.outputs import Outputs
from askance.core.summaries.common import DataSummary


def describe_inputs(inputs: Inputs) -> DataSummary:
    return {
        "source": inputs.source,
        "kind": inputs.modality,
        "count": len(inputs),
        "sha256": inputs.digest,
    }


def describe_traced(outputs: Outputs) -> DataSummary:
    """Describe inputs with their traces. A store's hash holds even after its files have moved."""
    inputs, manifest = outputs.inputs, outputs.manifest
    kind = inputs.modality if inputs.items is not None or outputs.folder else "predictions"
    return {
        "source": inputs.source,
        "kind": "traces" if manifest is None else kind,
        "count": len(inputs),
        "sampled_from": None if manifest is None or outputs.is_whole_store else manifest.count,
        "sha256": inputs.digest if manifest is None else manifest.identity["inputs"],
        "trace_width": outputs.traces.shape[1] if outputs.has_traces else 0,
        "store": None if outputs.folder is None else str(outputs.folder),
    }
