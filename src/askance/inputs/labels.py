"""Labels that come apart from their inputs."""

import os
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from askance.errors import AskanceError, listing
from askance.inputs.columns import Columns
from askance.inputs.files import extension, read_text
from askance.inputs.numeric import load_arrays, per_row
from askance.inputs.objects import table_records
from askance.inputs.records import Inputs, cell_text, label_text, row_numbers
from askance.inputs.tables import CSV_EXTENSIONS, Row, find_header, number_rows, read_rows


def with_labels(inputs: Inputs, labels: Any, columns: Columns) -> Inputs:
    """Attach labels from a sequence, a NumPy file, a file of one a line, or a table."""
    if inputs.kind == "qa":
        raise AskanceError("--labels is for classifiers; give questions an answers column instead.")
    records = table_records(labels, "labels")
    if isinstance(labels, str | os.PathLike) or records is not None:
        if records is None:
            path = Path(labels)
            ids, labels = _read(path, columns, len(inputs))
        else:
            path = Path("the labels' table")
            ids, labels = _from_rows(number_rows(records, str(path)), columns, path)
        is_unnamed = inputs.ids == row_numbers(len(inputs))
        if ids and is_unnamed and len(ids) == len(inputs) and set(ids) != set(inputs.ids):
            note = f"The ids in {path} are not row numbers, so its rows are taken in order."
            own_ids = ids if inputs.items is None else inputs.ids
            inputs = replace(inputs, ids=own_ids, notes=(*inputs.notes, note))
        elif ids:
            labels = _by_id(dict(zip(ids, labels, strict=True)), inputs.ids, path)
    values = per_row(labels, len(inputs), "labels", inputs.source)
    return replace(inputs, labels=[label_text(value) for value in values.tolist()])


def _read(path: Path, columns: Columns, count: int) -> tuple[list[str] | None, Any]:
    """The file's ids, if it has any, and its labels."""
    if not path.is_file():
        raise AskanceError(f"The labels file {path} does not exist; check the path.")
    if extension(path) in (".npy", ".npz"):
        arrays = load_arrays(path, ["labels"])
        if not arrays:
            raise AskanceError(f"{path} has no array named labels; save them under that key.")
        return None, next(iter(arrays.values()))

    def is_header(names: Any) -> bool:
        return "label" in columns.find(names)

    if extension(path) in CSV_EXTENSIONS:
        lines = read_text(path).strip().splitlines()
        is_one_column = not any(mark in "".join(lines[:1]) for mark in ",;\t")
        if is_one_column and find_header(lines, is_header) is None:
            filled = [line for line in lines if line.strip()]
            return None, lines if len(lines) == count else filled
    return _from_rows(read_rows(path, is_header), columns, path)


def _from_rows(table: list[Row], columns: Columns, path: Path) -> tuple[list[str] | None, Any]:
    rows = [row for _, row in table]
    found = columns.find({name for row in rows for name in row})
    if "label" not in found:
        raise AskanceError(f"{path} has no label column; add a header, or name it with --label.")
    labels = [row.get(found["label"]) for row in rows]
    if "id" not in found:
        return None, labels
    ids = [cell_text(row.get(found["id"])) or "" for row in rows]
    if repeated := [name or "(blank)" for name, count in Counter(ids).items() if count > 1]:
        raise AskanceError(f"{path} repeats the ids {listing(repeated)}; keep one row for each.")
    return ids, labels


def _by_id(labels: dict[str, Any], ids: list[str], path: Path) -> list[Any]:
    if unknown := labels.keys() - set(ids):
        raise AskanceError(
            f"{path} labels the ids {listing(sorted(unknown))}, which are not among "
            f"the inputs; their ids look like {listing(ids[:2])}."
        )
    return [labels.get(name) for name in ids]
