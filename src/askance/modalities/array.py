"""Rows of numbers: from NumPy's files, from memory, or from a table that has nothing else."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array, as_numbers, row_blocks, untensored
from askance.core.cells import label_text, row_numbers
from askance.core.fingerprints import Contents, Likeness, hash_arrays
from askance.core.inputs import Inputs
from askance.core.previews import Preview
from askance.core.records import Field
from askance.core.reviews import Shown
from askance.duplicates.candidates import Pairs
from askance.duplicates.vectors import near_arrays, near_rows
from askance.errors import AskanceError, listing
from askance.facets.facet import Facet, Numbers
from askance.inputs.columns import Columns
from askance.inputs.files import extension
from askance.inputs.label_cells import labels_in
from askance.inputs.numeric import INPUT_KEYS, load_arrays, per_row
from askance.inputs.tabular.csv_files import is_number
from askance.inputs.tabular.number_columns import written_numbers
from askance.inputs.tabular.table import Table
from askance.inputs.tabular.typed_columns import share_of_numbers, typed_column
from askance.modalities.domains.cells import CELLS
from askance.modalities.domains.domain import Domain
from askance.modalities.domains.noise import PIXELS, SERIES
from askance.modalities.facets import column_facets, joined_columns
from askance.modalities.from_tables import with_ids_and_labels
from askance.modalities.modality import FeatureSet, ReviewRoom, StoredItems
from askance.modalities.pictured import Pictured
from askance.modalities.previews import array_preview, picture_side
from askance.modalities.table.numbering import as_features
from askance.modalities.table.profile import layout_of, usual_in
from askance.modalities.table.showing import reviewed_rows, row_preview

# A wider table is most likely pictures, a pixel to a column.
_MOST_SHOWN_COLUMNS, _MOST_UNNAMED_COLUMNS = 200, 50
_TELLING_ROWS = 16
# With fewer words among its numbers, a column has a typing error, and is no category.
_LEAST_WORDS, _LEAST_SHARE_OF_WORDS = 3, 0.02


class NumberRows(Pictured):
    name, noun = "array", "arrays"
    domains = (*Pictured.domains, CELLS)
    batch_rows = 256
    holds_numbers = True

    @property
    def noun_in_reports(self) -> str:
        return "inputs"

    def read_table(self, table: Table, columns: Columns) -> Inputs | None:
        keys = _feature_keys(table, columns)
        if not keys or not all(holds_feature(table, key) for key in keys):
            return None
        try:
            items, fields = _features(table, keys)
        except AskanceError:
            if _has_gaps_or_categories(table, keys):
                return None
            raise
        inputs = with_ids_and_labels(self.name, table, columns, items, keys)
        layout = layout_of(items, fields) if fields else None
        return replace(inputs, feature_names=keys if len(keys) > 1 else None, layout=layout)

    def read_path(self, path: Path, columns: Columns) -> Inputs | None:
        if extension(path) not in (".npy", ".npz"):
            return None
        return inputs_from_arrays(load_arrays(path), str(path))

    def aligned(self, inputs: Inputs, like: Inputs) -> Inputs:
        names, wanted = inputs.feature_names, like.feature_names
        if names is None or wanted is None or names == wanted:
            return inputs
        if not set(names) & set(wanted):
            return inputs.with_notes(
                f"{inputs.source} and {like.source} share no column name, "
                "so columns go by position."
            )
        if odd := sorted(set(names) ^ set(wanted)):
            raise AskanceError(
                f"Only one of {inputs.source} and {like.source} has the columns {listing(odd)}; "
                "name the columns alike, or drop those."
            )
        if inputs.items is None:
            raise AskanceError(
                f"{inputs.source} and {like.source} were traced with their columns in different "
                "orders; trace both in the order that the model takes."
            )
        place = {name: number for number, name in enumerate(names)}
        items = inputs.all_items()[:, [place[name] for name in wanted]]
        said = f"Its columns were put in the order of {like.source}, by name."
        layout = inputs.layout and layout_of(
            items, [inputs.layout.fields[place[n]] for n in wanted]
        )
        return replace(
            inputs,
            items=items,
            feature_names=wanted,
            layout=layout,
            reading=(*inputs.reading, said),
        )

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
        if _shows_cells(inputs):
            return row_preview(inputs, row)
        steps = None if inputs.lengths is None else inputs.lengths[row]
        values = np.atleast_1d(inputs.item(row))[:steps]
        if values.ndim == 1 and steps is None:
            first = inputs.items_at(np.arange(min(len(inputs), _TELLING_ROWS)))
            if square := picture_side(first.reshape(len(first), -1)):
                values = values.reshape(square, square)
        return array_preview(values, side)

    def for_review(self, inputs: Inputs, rows: Array, room: ReviewRoom) -> Iterator[Shown]:
        if _shows_cells(inputs):
            return reviewed_rows(inputs, rows, room)
        return super().for_review(inputs, rows, room)

    def for_table(self, inputs: Inputs, rows: Array) -> dict[str, list[str]]:
        """Return no column, as an input's id is its row."""
        return {}

    def facets(self, inputs: Inputs) -> list[Facet]:
        if _shows_cells(inputs):
            return column_facets(inputs)
        items = inputs.items_at(np.arange(len(inputs)))
        if items.ndim == 2 and items.shape[1] <= _MOST_UNNAMED_COLUMNS:
            return [
                Numbers(f"column {n}", column.astype(float)) for n, column in enumerate(items.T)
            ]
        parts = (items[rows].reshape(len(items[rows]), -1) for rows in row_blocks(items))
        found = np.concatenate(
            [[p.mean(axis=1, dtype=float), p.max(axis=1)] for p in parts], axis=1
        )
        facets: list[Facet] = [*map(Numbers, ("the mean value", "the largest value"), found)]
        return facets + (
            [] if inputs.lengths is None else [Numbers("the length", 1.0 * inputs.lengths)]
        )

    def duplicate_key(self, item: Array) -> bytes:
        return item.tobytes()

    def near_duplicates(self, parts: Sequence[Inputs]) -> Pairs:
        if all(map(_shows_cells, parts)):
            return near_rows(joined_columns(parts))
        return near_arrays([part.all_items() for part in parts])

    def contents(
        self, items: Any, lengths: Array | None = None, wanted: Array | None = None
    ) -> Contents:
        # Arrays of another width are another view of the data, and cannot be compared.
        scheme = f"{self.name}{math.prod(items.shape[1:])}"
        hash_rows = partial(hash_arrays, items)
        return Contents(self.name, scheme, items, hash_rows, lengths, is_told_by_scheme=True)

    def contents_in(self, table: Table, columns: Columns) -> list[Contents]:
        return [replace(c, likeness=Likeness.UNLIKE) for c in super().contents_in(table, columns)]

    def features(self, inputs: Inputs, class_count: int) -> list[FeatureSet]:
        items = inputs.all_items()
        are_columns = _shows_cells(inputs) or (
            items.ndim == 2 and items.shape[1] <= _MOST_UNNAMED_COLUMNS
        )
        return [dense_feature_set("the inputs", items)._replace(are_columns=are_columns)]

    def as_traces(self, inputs: Inputs, reference: Inputs) -> Array:
        if inputs.layout is not None and reference.layout is not None:
            return as_features(inputs, usual_in(reference))
        return np.reshape(inputs.all_items(), (len(inputs), -1))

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

    labelled: Any = {}
    if "labels" in arrays:
        labels = np.asarray(untensored(arrays["labels"]))
        if labels.ndim != 2 or len(labels) != len(items) or labels.shape[1] == 1:
            labels = per_row(labels, len(items), "labels", source)
        labelled = labels_in(
            labels.tolist() if labels.ndim == 2 else list(labels),
            lambda row: f"{source}, row {row},",
        )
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
        predictions=texts("predictions"),
        **labelled,
    )


def _feature_keys(table: Table, columns: Columns) -> list[str]:
    """Return the columns that should be features. One named as a role is, if it holds numbers."""
    if (keys := columns.feature_keys(table)) is not None:
        return keys
    roles = columns.find(table.names)
    taken = {key for key in roles.values() if not holds_feature(table, key)}
    group = roles.get("group") if columns.group else None
    return [key for key in columns.spare_keys(table) if key not in taken and key != group]


def holds_feature(table: Table, key: str) -> bool:
    """Judge a column by its first filled cell, so that a fault further down is reported as one."""
    cell = table.first_filled(key)
    if table.holds_only_text:
        return is_number(str(cell or next(filter(None, table.texts(key)), "")))
    return isinstance(cell, Real | list | np.ndarray)


def _shows_cells(inputs: Inputs) -> bool:
    return inputs.layout is not None and len(inputs.layout.fields) <= _MOST_SHOWN_COLUMNS


def _features(table: Table, keys: list[str]) -> tuple[Array, list[Field]]:
    """Return the columns as one array, and their fields unless the cells are lists."""
    if table.holds_only_text:
        written = [written_numbers(table, key) for key in keys]
        fields = [
            replace(table.fields[key], type=column.dtype.name)
            for key, column in zip(keys, written, strict=True)
        ]
        return as_numbers(np.column_stack(written), table.source), fields
    columns = list(map(table.cells, keys))
    for key, cells in zip(keys, columns, strict=True):
        if any(cell is None for cell in cells):
            raise table.lacks(next(n for n, c in enumerate(cells) if c is None), table.names[key])
    is_one_array = len(columns) == 1 and np.ndim(columns[0][0])
    items = as_numbers(
        columns[0] if is_one_array else list(zip(*columns, strict=True)), table.source
    )
    has_lists = is_one_array or items.ndim > 2
    return items, [] if has_lists else [typed_column(table, key)[1] for key in keys]


def _has_gaps_or_categories(table: Table, keys: list[str]) -> bool:
    """Tell whether columns that begin with numbers are a table's, and no array with a fault."""
    if not table.holds_only_text:
        return not any(np.ndim(table.first_filled(key)) for key in keys)
    least = max(_LEAST_WORDS / table.row_count, _LEAST_SHARE_OF_WORDS)
    shares_of_words = (1 - share_of_numbers(table, key) for key in keys)
    return all(not share or share >= least for share in shares_of_words)
