"""The inputs of a trace store, kept so that the store can stand in for their file."""

import gzip
import json
import zlib
from pathlib import Path
from typing import Any

from askance.atomic import replacing
from askance.core.inputs import Inputs
from askance.errors import AskanceError
from askance.modalities.catalogue import modality_of

INPUTS_FILE = "inputs.json.gz"
_PLAIN_FIELDS = ("source", "ids", "answers", "labels", "groups", "declares_unanswerable")
_LATER_FIELDS = ("label_names", "label_error", "feature_names", "label_lists", "prompts")


def save_inputs(folder: Path, inputs: Inputs) -> None:
    """Write the ids and targets, and what their modality keeps of the items."""
    content = {
        "kind": inputs.modality,
        **{name: getattr(inputs, name) for name in _PLAIN_FIELDS},
        "notes": inputs.notes,
        "digest": inputs.digest,
        **{name: getattr(inputs, name) for name in _LATER_FIELDS if getattr(inputs, name)},
        **modality_of(inputs).dump(inputs),
    }
    with replacing(folder / INPUTS_FILE) as file:
        file.write(gzip.compress(json.dumps(content).encode(), compresslevel=1, mtime=0))


def holds_inputs(folder: Path) -> bool:
    """Tell whether `folder` has a file that `save_inputs` wrote."""
    try:
        return {*_PLAIN_FIELDS, "kind", "digest"} <= set(_read(folder))
    except (AskanceError, TypeError):
        return False


def _read(folder: Path) -> Any:
    try:
        return json.loads(gzip.decompress((folder / INPUTS_FILE).read_bytes()))
    except (OSError, ValueError, EOFError, zlib.error) as error:
        raise damaged_store(folder, error) from error


def load_inputs(folder: Path) -> Inputs:
    content = _read(folder)
    plain = {name: content[name] for name in _PLAIN_FIELDS}
    plain |= {name: content.get(name) for name in _LATER_FIELDS}
    inputs = Inputs(content["kind"], **plain, items=None, notes=tuple(content["notes"]))
    return modality_of(inputs).load(content, inputs)


def damaged_store(folder: Path, error: Exception) -> AskanceError:
    return AskanceError(
        f"The trace store {folder} is damaged ({error}); delete it and trace again."
    )
