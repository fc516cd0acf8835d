"""One way in for every kind of input."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from askance.errors import AskanceError, listing
from askance.inputs.columns import Columns, inputs_from_rows
from askance.inputs.files import extension, parse_json, read_text
from askance.inputs.images import list_images, without_unreadable
from askance.inputs.labels import with_labels
from askance.inputs.numeric import inputs_from_arrays, load_arrays
from askance.inputs.records import Inputs
from askance.inputs.squad import is_squad, read_squad
from askance.inputs.tables import TABLE_EXTENSIONS, json_lines, number_rows, read_rows


def read_inputs(
    given: Any,
    columns: Columns,
    *,
    role: str = "inputs",
    labels: Any = None,
    sample: int | None = None,
    seed: int = 0,
    keep_unreadable: bool = False,
) -> Inputs:
    """Read a path, an array, a dict of arrays, or a list of texts or of rows."""
    strict = role == "inputs" and labels is None
    if isinstance(given, str | os.PathLike):
        inputs = _read_path(Path(given), columns, strict)
    elif isinstance(given, Mapping):
        inputs = inputs_from_arrays(given, role)
    elif isinstance(given, list | tuple) and given and isinstance(given[0], str | Mapping):
        records = [{"text": item} if isinstance(item, str) else item for item in given]
        inputs = inputs_from_rows(number_rows(records, role), columns, role, strict=strict)
    else:
        inputs = inputs_from_arrays({"inputs": given}, role)
    if labels is not None:
        inputs = with_labels(inputs, labels, columns)
    inputs = inputs.sample(sample, seed)
    return inputs if keep_unreadable else without_unreadable(inputs)


def _read_path(path: Path, columns: Columns, strict: bool) -> Inputs:
    source = str(path)
    if not path.exists():
        raise AskanceError(f"{path} does not exist; check the path.")
    if path.is_dir():
        return list_images(path)
    if extension(path) in (".npy", ".npz"):
        return inputs_from_arrays(load_arrays(path), source)
    if extension(path) in TABLE_EXTENSIONS:
        return inputs_from_rows(read_rows(path, columns.is_header), columns, source, strict=strict)
    if extension(path) == ".json":
        return _read_json(path, columns, strict)
    raise AskanceError(
        f"{path} is in no format that askance reads; give a folder of images or one of "
        f"{listing(['.json', *TABLE_EXTENSIONS, '.npy', '.npz'], 20)}."
    )


def _read_json(path: Path, columns: Columns, strict: bool) -> Inputs:
    source, text = str(path), read_text(path).strip()
    first, _, rest = text.partition("\n")
    if first.rstrip().endswith("}") and first.startswith("{") and rest.lstrip().startswith("{"):
        # Hugging Face datasets writes JSON Lines under this extension.
        return inputs_from_rows(json_lines(text, source), columns, source, strict=strict)
    document = parse_json(text, source)
    envelope = document if isinstance(document, dict) else {"data": document}
    records = envelope.get("data", [document])
    if is_squad(records):
        return read_squad(records, envelope.get("version"), source)
    rows = number_rows(records if isinstance(records, list) else [records], source)
    return inputs_from_rows(rows, columns, source, strict=strict)
