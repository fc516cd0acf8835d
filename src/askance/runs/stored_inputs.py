"""The inputs of a trace store, kept so that the store can stand in for their file."""

import gzip
import json
import zlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from askance.atomic import replacing
from askance.core.inputs import Inputs, Question
from askance.errors import AskanceError
from askance.inputs.numeric import inputs_from_arrays, load_arrays

INPUTS_FILE = "inputs.json.gz"
_PLAIN_FIELDS = ("kind", "source", "ids", "answers", "labels", "groups", "declares_unanswerable")


def save_inputs(folder: Path, inputs: Inputs) -> None:
    """Text is copied. Images and arrays, which may be huge, are only pointed to."""
    content = {name: getattr(inputs, name) for name in _PLAIN_FIELDS}
    content |= {"notes": inputs.notes, "digest": inputs.digest}
    items: Any = inputs.items
    if inputs.kind == "qa":
        numbers = {text: n for n, text in enumerate(dict.fromkeys(q.context for q in items))}
        content["contexts"] = list(numbers)
        content["items"] = [[numbers[q.context], q.question] for q in items]
    elif inputs.kind == "array":
        content["array_file"] = str(Path(inputs.source).absolute())
    else:
        content["items"] = list(map(str, items))
    with replacing(folder / INPUTS_FILE) as file:
        file.write(gzip.compress(json.dumps(content).encode(), compresslevel=1, mtime=0))


def holds_inputs(folder: Path) -> bool:
    """Whether `folder` has a file that `save_inputs` wrote."""
    try:
        return {*_PLAIN_FIELDS, "digest"} <= set(_read(folder))
    except (AskanceError, TypeError):
        return False


def _read(folder: Path) -> Any:
    try:
        return json.loads(gzip.decompress((folder / INPUTS_FILE).read_bytes()))
    except (OSError, ValueError, EOFError, zlib.error) as error:
        raise AskanceError(
            f"The trace store {folder} is damaged ({error}); delete it and trace again."
        ) from error


def load_inputs(folder: Path) -> Inputs:
    content = _read(folder)
    items = content.get("items")
    if content["kind"] == "qa":
        items = [Question(content["contexts"][number], question) for number, question in items]
    elif content["kind"] == "image":
        items = list(map(Path, items))
    plain = {name: content[name] for name in _PLAIN_FIELDS}
    inputs = Inputs(**plain, items=items, notes=tuple(content["notes"]))
    if content["kind"] == "array":
        with suppress(AskanceError, IndexError, ValueError):  # ranking needs only the traces
            file = inputs_from_arrays(load_arrays(Path(content["array_file"])), inputs.source)
            rows = file.take(np.array(inputs.ids, int))
            if rows.digest == content["digest"]:
                return replace(inputs, items=rows.items, lengths=rows.lengths)
    return inputs
