"""Labels that come apart from their inputs."""

import os
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from askance.core.cells import IdIndex, label_text, row_numbers
from askance.core.inputs import Inputs
from askance.errors import AskanceError, listing
from askance.inputs import label_studio
from askance.inputs.columns import Columns
from askance.inputs.csv_files import CSV_EXTENSIONS, find_header
from askance.inputs.files import extension, read_lines
from askance.inputs.numeric import load_arrays, per_row
from askance.inputs.objects import is_table, object_table
from askance.inputs.table import Table
from askance.inputs.tables import read_table


def with_labels(inputs: Inputs, labels: Any, columns: Columns) -> Inputs:
    """Attach labels from a sequence, a NumPy file, a file of one a line, or a table."""
    if isinstance(labels, str | os.PathLike) or is_table(labels):
        if is_table(labels):
            path = Path("the labels' table")
            ids, labels = _from_table(object_table(labels, "labels"), columns, path)
        else:
            path = Path(labels)
            ids, labels = _read(path, columns, len(inputs))
        rows = list(map(IdIndex(inputs.ids).find, ids or []))
        is_unnamed = inputs.ids == row_numbers(len(inputs))
        if ids and is_unnamed and len(ids) == len(inputs) and None in rows:
            note = f"The ids in {path} are not row numbers, so its rows are taken in order."
            own_ids = ids if inputs.items is None else inputs.ids
            inputs = replace(inputs, ids=own_ids, notes=(*inputs.notes, note))
        elif ids:
            labels = _by_id(ids, rows, labels, inputs.ids, path)
    values = per_row(labels, len(inputs), "labels", inputs.source)
    return replace(inputs, labels=[label_text(value) for value in values.tolist()])


def _read(path: Path, columns: Columns, count: int) -> tuple[list[str] | None, Any]:
    """Return the file's ids, if it has any, and its labels."""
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
        lines = read_lines(path)
        first = next(filter(str.strip, lines), "")
        if not any(mark in first.strip() for mark in ",;\t") and not find_header(lines, is_header):
            readings = label_lines(lines)
            numbers = next((r for r in readings if len(r) == count), readings[0])
            return None, [lines[number] for number in numbers]
    return _from_table(read_table(path, is_header), columns, path)


def label_lines(lines: list[str]) -> list[list[int]]:
    """List the ways to take a file of one label a line as rows, the likeliest first.

    Each way is the numbers of the lines that are rows. A blank line is a row with no label, or else
    only spacing.
    """
    filled = [number for number, line in enumerate(lines) if line.strip()]
    first, last = (filled[0], filled[-1] + 1) if filled else (0, 0)
    spans = (first, last), (0, last), (first, len(lines)), (0, len(lines))
    readings = [list(range(*span)) for span in dict.fromkeys(spans)]
    is_double_spaced = len(filled) > 2 and all(b - a > 1 for a, b in pairwise(filled))
    if filled not in readings:
        readings.insert(0 if is_double_spaced else 1, filled)
    return readings


def _from_table(table: Table, columns: Columns, path: Path) -> tuple[list[str] | None, Any]:
    found = columns.find(table.names)
    if "label" not in found or not table.row_count:
        raise AskanceError(f"{path} has no label column; add a header, or name it with --label.")
    labels = table.cells(found["label"])
    # In Label Studio's exports, "id" is that program's own number for a task.
    id_column = label_studio.ID if label_studio.ID in table.names else found.get("id")
    if id_column is None:
        return None, labels
    ids = [name or "" for name in table.texts(id_column)]
    if repeated := [name or "(blank)" for name, count in Counter(ids).items() if count > 1]:
        raise AskanceError(f"{path} repeats the ids {listing(repeated)}; keep one row for each.")
    return ids, labels


def _by_id(
    names: list[str], rows: list[int | None], labels: list[Any], ids: list[str], path: Path
) -> list[Any]:
    """Put `labels` in the order of `ids`. `rows` says where each of `names` is among those."""
    if unknown := [name for name, row in zip(names, rows, strict=True) if row is None]:
        raise AskanceError(
            f"{path} labels the ids {listing(sorted(unknown))}, which are not among "
            f"the inputs; their ids look like {listing(ids[:2])}."
        )
    if repeated := [ids[row or 0] for row, count in Counter(rows).items() if count > 1]:
        raise AskanceError(f"{path} repeats the ids {listing(repeated)}; keep one row for each.")
    by_row = dict(zip(rows, labels, strict=True))
    return [by_row.get(row) for row in range(len(ids))]
