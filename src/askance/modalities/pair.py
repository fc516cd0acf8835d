"""Pairs of texts, such as a premise and a hypothesis."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from xml.etree.ElementTree import Element

import numpy as np

from askance.arrays import Array
from askance.core.fingerprints import Contents
from askance.core.inputs import Inputs, TextPair
from askance.core.previews import Preview
from askance.core.reviews import Review, ReviewRow, Shown
from askance.duplicates.candidates import Pairs
from askance.duplicates.texts import near_texts
from askance.errors import AskanceError
from askance.facets.facet import Facet, text_facets
from askance.inputs.columns import Columns
from askance.inputs.tabular.table import Table
from askance.modalities.domains.words import PAIR_WORDING
from askance.modalities.from_tables import with_ids_and_labels, written_cells
from askance.modalities.modality import FeatureSet, Modality, ReviewRoom, StoredItems
from askance.modalities.previews import excerpt
from askance.modalities.text import TEXT


class TextPairs(Modality):
    name, noun = "pair", "text pairs"
    domains = (PAIR_WORDING,)
    is_text = has_strong_features = True

    def read_table(self, table: Table, columns: Columns) -> Inputs | None:
        if not (keys := _keys(table, columns)):
            if columns.text_pair and "text" not in columns.find(table.names):
                raise AskanceError(f"Name the first text of {table.source} too, with --text.")
            return None
        pairs = list(map(TextPair, *map(table.required_texts, keys)))
        return with_ids_and_labels(self.name, table, columns, pairs, keys)

    def is_header(self, names: Collection[str], columns: Columns) -> bool:
        return {"text", "text_pair"} <= columns.find(names).keys()

    def load(self, stored: StoredItems, inputs: Inputs) -> Inputs:
        return replace(inputs, items=[TextPair(*pair) for pair in stored["items"]])

    def _preview(
        self, inputs: Inputs, row: int, span: Sequence[int] | None, characters: int, side: int
    ) -> Preview:
        first, second = (excerpt(text, 2 * characters) for text in inputs.item(row))
        return {"text": first, "text_pair": second}

    def _for_review(self, inputs: Inputs, row: int, room: ReviewRoom) -> Shown:
        first, second = inputs.item(row)
        room.for_text -= len(first) + len(second)
        return {"text": first, "text_pair": second}

    def for_label_studio(
        self, row: ReviewRow, review: Review, image_url: str | None
    ) -> dict[str, str]:
        return {"text": row["text"], "text_pair": row["text_pair"]}

    def label_studio_view(self, fields: Collection[str]) -> list[Element]:
        return [
            *super().label_studio_view(fields),
            Element("Text", name="second", value="$text_pair"),
        ]

    def for_table(self, inputs: Inputs, rows: Array) -> dict[str, list[str]]:
        pairs = inputs.items_at(rows)
        return {name: [getattr(pair, name) for pair in pairs] for name in TextPair._fields}

    def facets(self, inputs: Inputs) -> list[Facet]:
        first, second = map(list, zip(*inputs.all_items(), strict=True))
        return [*text_facets("the first text", first), *text_facets("the second text", second)]

    def duplicate_key(self, item: TextPair) -> bytes:
        return b"\0".join(map(TEXT.duplicate_key, item))

    def near_duplicates(self, parts: Sequence[Inputs]) -> Pairs:
        return near_texts([item for part in parts for item in part.all_items()])

    def contents_in(self, table: Table, columns: Columns) -> list[Contents]:
        sides = [written_cells(table, key) for key in _keys(table, columns)]
        return [self.contents(list(map(TextPair, *sides)))] if sides else []

    def features(self, inputs: Inputs, class_count: int) -> list[FeatureSet]:
        from askance.auditing.heads import pair_features

        build = partial(pair_features, inputs.all_items(), class_count)
        return [FeatureSet("tf-idf of shared and new words", inputs.digest, build)]

    def sizes(self, inputs: Inputs, rows: Array) -> Array:
        return np.array([1 + len(first) + len(second) for first, second in inputs.items_at(rows)])


PAIR = TextPairs()


def _keys(table: Table, columns: Columns) -> list[str]:
    """Return the columns of the two texts, or none. A second column may be blank throughout."""
    roles = columns.find(table.names)
    keys = list(dict.fromkeys(filter(None, map(roles.get, TextPair._fields))))
    return keys if len(keys) == 2 and any(table.texts(keys[1])) else []
