"""What a summary records about models and data."""

from typing import Any

from askance.core.inputs import Inputs
from askance.core.outputs import Traced


def describe_model(traced: Traced) -> dict[str, Any] | None:
    if not traced.manifest:
        return None
    manifest, identity = traced.manifest, traced.manifest["identity"]
    return {
        "name": manifest["model"],
        "sha256": identity["model"],
        "task": manifest["task"],
        "layer": manifest.get("layer"),
        "pooling": manifest.get("pooling"),
        "window": identity["window"],
        "overlap": identity["overlap"],
        "precision": identity.get("precision", "float32"),
    }


def describe_inputs(inputs: Inputs) -> dict[str, Any]:
    return {
        "source": inputs.source,
        "kind": inputs.kind,
        "count": len(inputs),
        "sha256": inputs.digest,
    }


def describe_data(traced: Traced) -> dict[str, Any]:
    inputs = traced.inputs
    # A store's hash stands for its inputs even after their files have moved.
    is_whole_store = traced.manifest.get("count") == len(inputs)
    return {
        "source": inputs.source,
        "kind": inputs.kind if traced.manifest else "traces",
        "count": len(inputs),
        "sampled_from": None if is_whole_store else traced.manifest.get("count"),
        "sha256": traced.manifest["identity"]["inputs"] if traced.manifest else inputs.digest,
        "trace_width": traced.traces.shape[1],
        "store": None if traced.folder is None else str(traced.folder),
    }
