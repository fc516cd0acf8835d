"""One way in for every kind of input."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from askance.core.inputs import Inputs
from askance.errors import AskanceError, listing
from askance.inputs.columns import Columns, inputs_from_rows
from askance.inputs.files import extension, read_text
from askance.inputs.images import list_images, without_unreadable
from askance.inputs.labels import with_labels
from askance.inputs.numeric import inputs_from_arrays, load_arrays
from askance.inputs.objects import listed, table_records
from askance.inputs.squad import is_squad, read_squad
from askance.inputs.tables import TABLE_EXTENSIONS, json_lines, json_records, number_rows, read_rows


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
    """Read a path, an array, a dict of arrays, a table object, or a list of texts or rows."""
    strict = role == "inputs" and labels is None
    given = listed(given)
    if isinstance(given, str | os.PathLike):
        inputs = _read_path(Path(given), columns, strict)
    elif (records := table_records(given, role)) is not None:
        inputs = inputs_from_rows(number_rows(records, role), columns, role, strict=strict)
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
    source, text = str(path), read_text(path)
    document, records = json_records(text, source)
    if is_squad(records):
        version = document.get("version") if isinstance(document, dict) else None
        return read_squad(records, version, source)
    rows = json_lines(text, source) if document is None else number_rows(records, source)
    return inputs_from_rows(rows, columns, source, strict=strict)
