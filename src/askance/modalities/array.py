"""Rows of numbers: from NumPy's files, from memory, or from a table that has nothing else."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array, as_numbers
from askance.core.cells import label_text, row_numbers
from askance.core.fingerprints import Contents, Likeness, hash_arrays
from askance.core.inputs import Inputs
from askance.core.previews import Preview
from askance.errors import AskanceError, listing
from askance.inputs.columns import Columns
from askance.inputs.files import extension
from askance.inputs.numeric import INPUT_KEYS, load_arrays, per_row
from askance.inputs.table import Table
from askance.modalities.domains.domain import Domain
from askance.modalities.domains.noise import PIXELS, SERIES
from askance.modalities.from_tables import with_ids_and_labels
from askance.modalities.modality import FeatureSet, StoredItems
from askance.modalities.pictured import Pictured
from askance.modalities.previews import array_preview


class NumberRows(Pictured):
    name, noun = "array", "arrays"
    batch_rows = 256
    holds_numbers = True

    @property
    def noun_in_reports(self) -> str:
        return "inputs"

    def read_table(self, table: Table, columns: Columns) -> Inputs | None:
        keys = _spare_keys(table, columns)
        if not keys or not all(_is_numeric(table.first_cell(key)) for key in keys):
            return None
        items = _stacked(list(map(table.cells, keys)), table.source)
        return with_ids_and_labels(self.name, table, columns, items, keys)

    def read_path(self, path: Path) -> Inputs | None:
        if extension(path) not in (".npy", ".npz"):
            return None
        return inputs_from_arrays(load_arrays(path), str(path))

    def dump(self, inputs: Inputs) -> StoredItems:
        """Point to the array's file, which may be huge."""
        return {"array_file": str(Path(inputs.source).absolute())}

    def load(self, stored: StoredItems, inputs: Inputs) -> Inputs:
        with suppress(AskanceError, IndexError, ValueError):  # ranking needs only the traces
            file = inputs_from_arrays(load_arrays(Path(stored["array_file"])), inputs.source)
            rows = file.take(np.array(inputs.ids, int))
            if rows.digest == stored["digest"]:
                return replace(inputs, items=rows.items, lengths=rows.lengths)
        return inputs

    def _preview(
        self, inputs: Inputs, row: int, span: Sequence[int] | None, characters: int, side: int
    ) -> Preview:
        steps = None if inputs.lengths is None else inputs.lengths[row]
        return array_preview(np.squeeze(np.atleast_1d(inputs.item(row))[:steps]), side)

    def for_table(self, inputs: Inputs, rows: Array) -> dict[str, list[str]]:
        """Return no column, as an input's id is its row."""
        return {}

    def duplicate_key(self, item: Array) -> bytes:
        return item.tobytes()

    def contents(
        self, items: Any, lengths: Array | None = None, wanted: Array | None = None
    ) -> Contents:
        # Arrays of another width are another view of the data, and cannot be compared.
        scheme = f"{self.name}{math.prod(items.shape[1:])}"
        hash_rows = partial(hash_arrays, items)
        return Contents(self.name, scheme, items, hash_rows, lengths, is_told_by_scheme=True)

    def contents_in(self, table: Table, columns: Columns) -> list[Contents]:
        with suppress(ValueError, TypeError):
            cells = [_as_numeric(table, key) for key in _spare_keys(table, columns)]
            if cells and all(_is_numeric(column[0]) for column in cells):
                contents = self.contents(_stacked(cells, table.source))
                return [replace(contents, likeness=Likeness.UNLIKE)]
        return []

    def features(self, inputs: Inputs, class_count: int) -> list[FeatureSet]:
        return [dense_feature_set("the inputs", inputs.all_items())]

    def as_numbers(self, opened: Array) -> Array:
        return opened

    def guess_domain(self, inputs: Inputs, vocabulary: Mapping[str, int] | None) -> Domain:
        values = inputs.items
        if not isinstance(values, np.ndarray) or values.dtype == np.uint8:
            return PIXELS
        return PIXELS if values.min() >= 0 and values.max() <= 1 else SERIES


ARRAY = NumberRows()


def dense_feature_set(name: str, values: Array) -> FeatureSet:
    from askance.auditing.heads import dense_features

    return FeatureSet(name, values, partial(dense_features, values))


def inputs_without_items(source: str, ids: list[str]) -> Inputs:
    """Return inputs of which only the ids are known. They hash as arrays do."""
    return Inputs(ARRAY.name, source, ids, None)


def inputs_from_arrays(arrays: Mapping[str, Any], source: str) -> Inputs:
    """Read the arrays of a `.npz`, or a dict like it. A row's id is its number."""
    key = "inputs" if "inputs" in arrays else "traces"
    if key not in arrays:
        raise AskanceError(
            f"{source} has no array named inputs or traces; askance reads {listing(INPUT_KEYS)}."
        )
    items = as_numbers(arrays[key], source)

    def texts(name: str) -> Any:
        if name not in arrays:
            return None
        return [label_text(value) for value in per_row(arrays[name], len(items), name, source)]

    lengths = None
    if "lengths" in arrays:
        lengths = per_row(arrays["lengths"], len(items), "lengths", source)
        steps = items.shape[1] if items.ndim > 1 else 0
        if (bad := np.flatnonzero(~np.isin(lengths, np.arange(1, steps + 1)))).size:
            raise AskanceError(
                f"{source} gives row {bad[0]} the length {lengths[bad[0]]}; "
                f"lengths are whole numbers from 1 to {steps}."
            )
        lengths = lengths.astype(np.int64)
    return Inputs(
        ARRAY.name,
        source,
        row_numbers(len(items)),
        items,
        lengths=lengths,
        labels=texts("labels"),
        predictions=texts("predictions"),
    )


def _spare_keys(table: Table, columns: Columns) -> list[str]:
    roles = columns.find(table.names).values()
    return [key for key in table if key not in roles]


def _is_numeric(cell: object) -> bool:
    return isinstance(cell, Real | list | np.ndarray)


def _as_numeric(table: Table, key: str) -> list[Any]:
    """Read as numbers what a CSV holds as text. Raises ValueError at a cell that is none."""
    cells = table.cells(key)
    return [float(cell or "") for cell in cells] if isinstance(cells[0], str) else cells


def _stacked(columns: list[list[Any]], source: str) -> Array:
    is_one_array = len(columns) == 1 and np.ndim(columns[0][0])
    return as_numbers(columns[0] if is_one_array else list(zip(*columns, strict=True)), source)
