"""One way in for inputs of every modality."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from askance.core.fingerprints import Contents
from askance.core.inputs import Inputs
from askance.errors import AskanceError, listing
from askance.inputs.columns import Columns
from askance.inputs.files import extension, json_records, read_text
from askance.inputs.labels import with_labels
from askance.inputs.objects import is_table, listed, object_table
from askance.inputs.squad import is_squad, read_squad
from askance.inputs.table import Table
from askance.inputs.tables import TABLE_EXTENSIONS, json_lines_table, read_table
from askance.modalities.array import inputs_from_arrays
from askance.modalities.catalogue import MODALITIES, modality_of
from askance.modalities.question import QUESTION


def read_inputs(
    data: Any,
    columns: Columns,
    *,
    role: str = "inputs",
    labels: Any = None,
    sample: int | None = None,
    seed: int = 0,
    keep_unreadable: bool = False,
) -> Inputs:
    """Read a path, an array, a dict of arrays, a table object, or a list of texts or rows."""
    found = _open(listed(data), columns, role)
    # A reference, or inputs whose labels lie apart, may go without a column that the user named.
    if isinstance(found, Table) and found.row_count and role == "inputs" and labels is None:
        columns.check_in(found)
    inputs = _from_table(found, columns) if isinstance(found, Table) else found
    if labels is not None:
        inputs = add_labels(inputs, labels, columns)
    inputs = inputs.sample(sample, seed)
    return inputs if keep_unreadable else modality_of(inputs).readable(inputs)


def add_labels(inputs: Inputs, labels: Any, columns: Columns) -> Inputs:
    """Attach `--labels`, if the inputs are of a modality that has labels."""
    if (modality := modality_of(inputs)).target_role != "label":
        raise AskanceError(
            f"--labels is for classifiers; give {modality.noun} an {modality.target_role} column "
            "instead."
        )
    return with_labels(inputs, labels, columns)


def heads_inputs(names: Collection[str], columns: Columns) -> bool:
    """Tell whether a CSV line with these cells is the header of any modality's inputs."""
    return any(modality.is_header(names, columns) for modality in MODALITIES.values())


def target_role_of(names: Collection[str], columns: Columns) -> str:
    """Return the role of the column that holds the targets, in a table with these keys."""
    if not columns.insists_on_text(names):
        for modality in MODALITIES.values():
            if modality.is_header(names, columns):
                return modality.target_role
    return "label"


def table_contents(table: Table, columns: Columns) -> list[Contents]:
    """Return whatever a job may have taken as a table's inputs. `apply` is not always told."""
    if not table.row_count:
        return []
    return [c for modality in MODALITIES.values() for c in modality.contents_in(table, columns)]


def _open(data: Any, columns: Columns, role: str) -> Table | Inputs:
    if isinstance(data, str | os.PathLike):
        return _open_path(Path(data), columns)
    if is_table(data):
        return object_table(data, role)
    if isinstance(data, list | tuple) and data and isinstance(data[0], str | Mapping):
        return Table.of_records(({"text": i} if isinstance(i, str) else i for i in data), role)
    return inputs_from_arrays(data if isinstance(data, Mapping) else {"inputs": data}, role)


def _open_path(path: Path, columns: Columns) -> Table | Inputs:
    if not path.exists():
        raise AskanceError(f"{path} does not exist; check the path.")
    for modality in MODALITIES.values():
        if (inputs := modality.read_path(path)) is not None:
            return inputs
    if extension(path) in TABLE_EXTENSIONS:
        return read_table(path, lambda names: heads_inputs(names, columns))
    if extension(path) != ".json":
        raise AskanceError(
            f"{path} is in no format that askance reads; give a folder of images or one of "
            f"{listing(['.json', *TABLE_EXTENSIONS, '.npy', '.npz'], 20)}."
        )
    source, text = str(path), read_text(path)
    document, records = json_records(text, source)
    if is_squad(records):
        return QUESTION.from_squad(read_squad(records, document, source), source)
    return json_lines_table(text, source) if document is None else Table.of_records(records, source)


def _from_table(table: Table, columns: Columns) -> Inputs:
    if not table.row_count:
        raise AskanceError(
            f"{table.source} holds no rows; give it a header and at least one input."
        )
    for modality in MODALITIES.values():
        if (inputs := modality.read_table(table, columns)) is not None:
            return inputs
    raise AskanceError(
        f"{table.source} has the columns {listing(table, 20)}, but needs either text, or question "
        "and context; name yours with --text, or with --question and --context."
    )
