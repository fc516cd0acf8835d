"""Labels that come apart from their inputs."""

import os
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array, untensored
from askance.core.cells import IdIndex, row_numbers
from askance.core.inputs import Inputs
from askance.errors import AskanceError, listing
from askance.inputs import label_studio
from askance.inputs.columns import Columns
from askance.inputs.files import extension, read_lines
from askance.inputs.label_cells import labels_in
from askance.inputs.numeric import load_arrays, per_row
from askance.inputs.tabular.csv_files import CSV_EXTENSIONS, column_key, find_header
from askance.inputs.tabular.objects import is_table, library_of, object_table
from askance.inputs.tabular.table import Table
from askance.inputs.tabular.tables import read_table


def with_labels(inputs: Inputs, labels: Any, columns: Columns) -> Inputs:
    """Attach labels from a sequence, a NumPy file, a file of one a line, or a table."""
    ids, names, path = None, None, Path("the labels")
    if isinstance(labels, str | os.PathLike):
        labels = _read(path := Path(labels), columns, len(inputs))
    elif library_of(labels) == "pandas" and labels.ndim == 1 and _has_ids(labels, columns):
        labels, path = object_table(labels.to_frame("label"), "labels"), Path("the labels")
    elif is_table(labels):
        labels, path = object_table(labels, "labels"), Path("the labels' table")
    if isinstance(labels, Table):
        names = labels.class_names.get(columns.find(labels.names).get("label", ""))
        inputs = inputs.with_notes(*_shuffled_index(labels, columns, path))
        ids, labels = _from_table(labels, columns, path)
    how = "by id" if ids else "in their order"
    rows = list(map(IdIndex(inputs.ids).find, ids or []))
    if ids and None in rows and len(ids) == len(inputs) and inputs.ids == row_numbers(len(inputs)):
        note = f"The ids in {path} are not row numbers, so its rows are taken in order."
        inputs = replace(inputs, ids=ids if inputs.items is None else inputs.ids).with_notes(note)
        how = "in their order"
    elif ids:
        labels = _by_id(ids, rows, labels, inputs.ids, path)
    is_list = isinstance(labels, list | tuple)
    if not (is_list and len(labels) == len(inputs)):
        labels = np.asarray(untensored(labels), object if is_list else None)
        if labels.ndim != 2 or len(labels) != len(inputs):
            labels = per_row(labels, len(inputs), "labels", inputs.source)
        labels = labels.tolist()
    return replace(
        inputs,
        **labels_in(labels, lambda row: f"In {path}, the id {inputs.ids[row]}"),
        label_names=names,
        labels_of_whole=None,
        reading=(*inputs.reading, f"The labels given apart are matched to the inputs {how}."),
    )


def _has_ids(series: Any, columns: Columns) -> bool:
    return "id" in columns.find([column_key(series.index.name)])


def _shuffled_index(table: Table, columns: Columns, path: Path) -> list[str]:
    """Note a data frame's index that is row numbers in another order."""
    usual = row_numbers(table.row_count)
    for key in table.index_keys if columns.id_key(table) is None else []:
        if (cells := table.texts(key)) != usual and set(cells) == set(usual):
            return [
                f"The index of {path} is shuffled row numbers, but its rows are taken in their "
                "order. To join by that index, name it id."
            ]
    return []


def _read(path: Path, columns: Columns, count: int) -> Table | Array | list[str]:
    """Read a file as a table, or as its labels alone."""
    if not path.is_file():
        raise AskanceError(f"The labels file {path} does not exist; check the path.")
    if extension(path) in (".npy", ".npz"):
        arrays = load_arrays(path, ["labels"])
        if not arrays:
            raise AskanceError(f"{path} has no array named labels; save them under that key.")
        return next(iter(arrays.values()))

    def is_header(names: Any) -> bool:
        return "label" in columns.find(names)

    if extension(path) in CSV_EXTENSIONS:
        lines = read_lines(path)
        first = next(filter(str.strip, lines), "")
        if not any(mark in first.strip() for mark in ",;\t") and not find_header(lines, is_header):
            readings = label_lines(lines)
            numbers = next((r for r in readings if len(r) == count), readings[0])
            return [lines[number] for number in numbers]
    return read_table(path, is_header)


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
    id_column = label_studio.ID if _is_from_label_studio(table) else columns.id_key(table)
    if id_column is None:
        return None, labels
    ids = [name or "" for name in table.texts(id_column)]
    if repeated := [name or "(blank)" for name, count in Counter(ids).items() if count > 1]:
        raise AskanceError(f"{path} repeats the ids {listing(repeated)}; keep one row for each.")
    return ids, labels


def _is_from_label_studio(table: Table) -> bool:
    return label_studio.ID in table.names and table.first_cell(label_studio.ID) is not None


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
