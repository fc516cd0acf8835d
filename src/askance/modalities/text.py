"""Texts, and molecules written as SMILES."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from askance.arrays import Array
from askance.core.fingerprints import Contents, Likeness
from askance.core.inputs import Inputs
from askance.core.words import UNSPACED, has_unspaced, join_words, split_words
from askance.duplicates.candidates import Pairs
from askance.duplicates.texts import near_texts
from askance.facets.facet import Facet, text_facets
from askance.inputs.columns import Columns
from askance.inputs.tabular.table import Table
from askance.modalities.domains.domain import Domain
from askance.modalities.domains.smiles import MOLECULES
from askance.modalities.domains.words import WORDS
from askance.modalities.from_tables import (
    unnamed_keys,
    with_ids_and_labels,
    written_cells,
)
from askance.modalities.modality import FeatureSet, Modality

_SAMPLED_ROWS = 200
_LETTER = re.compile(r"[^\W\d]")
_FORMULA = re.compile(r"(?=.*[\d=(\[])[!-~]+")
_TWO_WORDS = re.compile(rf"[^\W\d]\W* +\w|[{UNSPACED}]{{6}}")


class Text(Modality):
    name, noun = "text", "texts"
    domains = WORDS, MOLECULES
    recheck_roles = "first-half", "second-half"
    is_text = has_strong_features = True

    def read_table(self, table: Table, columns: Columns) -> Inputs | None:
        if (key := columns.find(table.names).get("text")) is None:
            return None
        return with_ids_and_labels(self.name, table, columns, table.required_texts(key), [key])

    def is_header(self, names: Collection[str], columns: Columns) -> bool:
        return "text" in columns.find(names)

    def facets(self, inputs: Inputs) -> list[Facet]:
        return text_facets("the text", inputs.all_items())

    def duplicate_key(self, item: str) -> bytes:
        if _FORMULA.fullmatch(item):  # in a SMILES, c is not C
            return item.encode(errors="replace")
        return " ".join(item.casefold().split()).encode(errors="replace")

    def near_duplicates(self, parts: Sequence[Inputs]) -> Pairs:
        return near_texts([(text,) for part in parts for text in part.all_items()])

    def contents_in(self, table: Table, columns: Columns) -> list[Contents]:
        roles = columns.find(table.names)
        found = [self.contents(written_cells(table, roles["text"]))] if "text" in roles else []
        for key in unnamed_keys(table, columns):
            if isinstance(table.first_filled(key), str):
                cells = written_cells(table, key)
                found.append(replace(self.contents(cells), likeness=_likeness(cells)))
        return found

    def features(self, inputs: Inputs, class_count: int) -> list[FeatureSet]:
        from askance.auditing.heads import text_features

        builders = text_features(inputs.all_items(), class_count)
        return [FeatureSet(name, inputs.digest, build) for name, build in builders.items()]

    def sizes(self, inputs: Inputs, rows: Array) -> Array:
        return np.array([1 + len(text) for text in inputs.items_at(rows)])

    def rechecks(self, inputs: Inputs, spans: Array | None) -> list[Inputs]:
        sides = zip(*map(halves, inputs.all_items()), strict=True)
        return [replace(inputs, items=list(side)) for side in sides]

    def guess_domain(self, inputs: Inputs, vocabulary: Mapping[str, int] | None) -> Domain:
        are_letters = vocabulary and all(len(t) == 1 or t[0] in "<[" for t in vocabulary)
        return MOLECULES if are_letters else WORDS


TEXT = Text()


def halves(text: str) -> tuple[str, str]:
    """Cut a text between the words nearest the middle. A single word is both of its halves."""
    gaps = [gap.span() for gap in re.finditer(r"(?<=\S)\s+(?=\S)", text)]
    if has_unspaced(text) and len(words := split_words(text)) > 1:
        return join_words(words[: len(words) // 2]), join_words(words[len(words) // 2 :])
    if not gaps:
        return text, text
    start, end = min(gaps, key=lambda gap: abs(2 * gap[0] - len(text)))
    return text[:start], text[end:]


def _likeness(cells: list[str]) -> Likeness:
    sample = cells[:_SAMPLED_ROWS]
    distinct = {cell for cell in sample if _LETTER.search(cell[:1000])}
    if 2 * sum(bool(_TWO_WORDS.search(cell[:1000])) for cell in distinct) > len(sample):
        return Likeness.SENTENCES
    return Likeness.DISTINCT if 2 * len(distinct) > len(sample) else Likeness.UNLIKE
