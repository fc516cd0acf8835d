"""The modality of a table whose columns are not all plain numbers."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from pyarrow import compute, types

from askance.arrays import Array, blocks
from askance.core.fingerprints import Contents, Likeness, hash_bytes, hash_text
from askance.core.inputs import Inputs
from askance.core.previews import Preview
from askance.core.records import Field, Records, plain_column
from askance.core.reviews import Shown
from askance.duplicates.candidates import Pairs
from askance.duplicates.vectors import near_rows
from askance.errors import AskanceError, listing
from askance.facets.facet import Facet
from askance.inputs.columns import Columns
from askance.inputs.tabular.csv_files import column_key
from askance.inputs.tabular.table import Table
from askance.inputs.tabular.typed_columns import records_of, share_of_numbers, typed_records
from askance.modalities.array import dense_feature_set
from askance.modalities.domains.cells import CELLS
from askance.modalities.facets import column_facets, joined_columns
from askance.modalities.from_tables import with_ids_and_labels
from askance.modalities.modality import FeatureSet, Modality, ReviewRoom, StoredItems
from askance.modalities.table.frames import frame_at
from askance.modalities.table.numbering import as_features
from askance.modalities.table.profile import NAME, Holds, layout_of, usual_in
from askance.modalities.table.showing import cell_in_words, reviewed_rows, row_preview

_ROWS_AT_ONCE = 16_384
# With free text and no more columns than this, the text is most likely the input.
_FEW_COLUMNS = 2


class TableRows(Modality):
    name, noun = NAME, "rows"
    domains = (CELLS,)

    def read_table(self, table: Table, columns: Columns) -> Inputs | None:
        if not (keys := _feature_keys(table, columns)):
            return None
        records, fields = typed_records(table, keys)
        inputs = with_ids_and_labels(self.name, table, columns, records, keys)
        inputs = replace(inputs, layout=layout_of(records, fields))
        if columns.feature_keys(table) is None and _is_only_words(inputs):
            return None
        said = replace(inputs, reading=(_types_in_words(inputs),))
        return said.with_notes(*_oddities(table, keys, inputs))

    def aligned(self, inputs: Inputs, like: Inputs) -> Inputs:
        assert inputs.layout is not None and like.layout is not None
        ours, theirs = (list(map(column_key, each.titles)) for each in (inputs.layout, like.layout))
        if ours == theirs:
            return inputs
        if lacking := [name for name in theirs if name not in ours]:
            raise AskanceError(
                f"{like.source} has the columns {listing(lacking)}, and {inputs.source} has not; "
                "name the columns alike, or leave those out with --ignore."
            )
        places = list(map(ours.index, theirs))
        records = Records(inputs.all_items().table.select(places))
        layout = layout_of(records, [inputs.layout.fields[place] for place in places])
        said = f"Its columns were matched to those of {like.source}, by name."
        return replace(inputs, items=records, layout=layout, reading=(*inputs.reading, said))

    def dump(self, inputs: Inputs) -> StoredItems:
        assert inputs.layout is not None
        rows = [list(row.values()) for row in inputs.all_items()]
        return {"fields": inputs.layout.stored(), "items": rows}

    def load(self, stored: StoredItems, inputs: Inputs) -> Inputs:
        fields = [Field(**field) for field in stored["fields"]]
        titles = [field.title for field in fields]
        records = records_of((dict(zip(titles, r, strict=True)) for r in stored["items"]), fields)
        return replace(inputs, items=records, layout=layout_of(records, fields))

    def _preview(
        self, inputs: Inputs, row: int, span: Sequence[int] | None, characters: int, side: int
    ) -> Preview:
        return row_preview(inputs, row)

    def for_review(self, inputs: Inputs, rows: Array, room: ReviewRoom) -> Iterator[Shown]:
        return reviewed_rows(inputs, rows, room)

    def for_table(self, inputs: Inputs, rows: Array) -> dict[str, list[str]]:
        table = inputs.items_at(rows).table
        return {
            name: list(map(cell_in_words, plain_column(table[name]).to_pylist()))
            for name in table.column_names
        }

    def facets(self, inputs: Inputs) -> list[Facet]:
        return column_facets(inputs)

    def near_duplicates(self, parts: Sequence[Inputs]) -> Pairs:
        return near_rows(joined_columns(parts))

    def contents(
        self, items: Any, lengths: Array | None = None, wanted: Array | None = None
    ) -> Contents:
        # Other columns are another view of the data, and cannot be compared.
        names = tuple(sorted(map(column_key, items.table.column_names)))
        scheme = f"{self.name}{hash_text(names) % 10**6}"
        return Contents(self.name, scheme, items, partial(_hashes, items), is_told_by_scheme=True)

    def contents_in(self, table: Table, columns: Columns) -> list[Contents]:
        with suppress(AskanceError):
            if keys := _feature_keys(table, columns):
                contents = self.contents(typed_records(table, keys)[0])
                return [replace(contents, likeness=Likeness.UNLIKE)]
        return []

    def features(self, inputs: Inputs, class_count: int) -> list[FeatureSet]:
        texts = _free_texts(inputs)
        if texts and len(usual_in(inputs)) - len(texts) <= _FEW_COLUMNS:
            raise AskanceError(
                f"{inputs.source} has free text under {listing(texts)}; name the input's column "
                "with --text, or leave it out with --ignore."
            )
        numbered = dense_feature_set("the columns", as_features(inputs, usual_in(inputs)))
        return [numbered._replace(are_columns=True)]

    def as_traces(self, inputs: Inputs, reference: Inputs) -> Array:
        return as_features(inputs, usual_in(reference))

    def opened(self, inputs: Inputs, rows: Array, *, may_reshape: bool = False) -> Any:
        return frame_at(inputs, rows)

    def as_numbers(self, opened: Any) -> Array:
        for name, cells in opened.items():
            if cells.dtype.kind not in "biuf" or cells.isna().any():
                what = "gaps" if cells.dtype.kind in "biuf" else "cells that are no numbers"
                raise AskanceError(
                    f"The model takes only numbers, but the column {name} has {what}; mend them, "
                    "leave it out with --ignore, or pass askance.Model(module, encode=...)."
                )
        return np.asarray(opened.to_numpy(np.float64))


TABLE = TableRows()


def _feature_keys(table: Table, columns: Columns) -> list[str]:
    return columns.feature_keys(table) or columns.spare_keys(table)


def _free_texts(inputs: Inputs) -> list[str]:
    return [usual.title for usual in usual_in(inputs) if usual.holds is Holds.TEXTS]


def _is_only_words(inputs: Inputs) -> bool:
    """Tell whether these are rather texts whose column nobody has named."""
    usual = usual_in(inputs)
    is_lone = len(usual) == 1 and usual[0].holds is Holds.CATEGORIES
    return is_lone or len(_free_texts(inputs)) == len(usual)


def _types_in_words(inputs: Inputs) -> str:
    usual = usual_in(inputs)
    parts = []
    for holds in Holds:
        titles = [
            f"{each.title} ({each.date_format})" if each.date_format else each.title
            for each in usual
            if each.holds is holds
        ]
        parts += [f"{holds.value} in {listing(titles)}"] if titles else []
    if gappy := [each.title for each in usual if each.gap_share]:
        parts.append(f"gaps in {listing(gappy)}")
    advice = " To take a text alone as the input, pass --text." if _free_texts(inputs) else ""
    return f"There are {'; '.join(parts)}.{advice}"


def _oddities(table: Table, keys: list[str], inputs: Inputs) -> Iterator[str]:
    """Note the cells of a CSV that a model may not take as they were meant."""
    categorical = [
        (key, usual)
        for key, usual in zip(keys, usual_in(inputs), strict=True)
        if table.holds_only_text and not usual.is_measured
    ]
    for key, usual in categorical:
        if 0.5 < share_of_numbers(table, key) - usual.gap_share < 1 - usual.gap_share:
            yield f"Most cells under {usual.title} are numbers, but not all, so all are text."
    if padded := [u.title for _, u in categorical if any(map(_is_padded, u.shares))]:
        yield (
            f"Cells under {listing(padded)} have spaces around them, which a model gets too. "
            "If it was trained without those, remove them."
        )


def _is_padded(cell: object) -> bool:
    return isinstance(cell, str) and cell != cell.strip()


def _hashes(records: Records) -> Iterator[int]:
    """Hash rows alike in every format and order of the columns. Numbers count as float32."""
    names = sorted(records.table.column_names, key=column_key)
    for part in blocks(len(records), _ROWS_AT_ONCE):
        columns = [_spelled(records.table[name][part]) for name in names]
        yield from (hash_bytes(b"\0".join(cells)) for cells in zip(*columns, strict=True))


def _spelled(column: Any) -> list[bytes]:
    column = plain_column(column)
    if types.is_string(column.type):
        trimmed = compute.utf8_trim_whitespace(column.fill_null(""))
        return list(trimmed.cast("binary").to_pylist())
    with np.errstate(over="ignore"):
        values = column.cast("float64", safe=False).to_numpy().astype("<f4")
    return [
        b"" if gap else bytes(v) for v, gap in zip(values.view("V4"), np.isnan(values), strict=True)
    ]
