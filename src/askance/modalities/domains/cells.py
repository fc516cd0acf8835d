"""A table's rows, changed in ways that leave every cell valid."""

import json

import numpy as np

from askance.arrays import Array
from askance.core.inputs import Inputs
from askance.core.previews import PairPreview
from askance.core.records import Field, Layout, Records
from askance.core.summaries.common import TableCells
from askance.core.summaries.fuzz import SettledReach
from askance.coverage.observation import Observation
from askance.errors import AskanceError, listing
from askance.fuzzing.rows import Categories, Dates, Numbers, Rows, Rule, as_text
from askance.fuzzing.space import Space
from askance.inputs.tabular.csv_files import column_key
from askance.inputs.tabular.typed_columns import records_of
from askance.modalities.domains.domain import Domain, Intake, Reach
from askance.modalities.table.profile import NAME, Holds, Usual, as_table, usual_in
from askance.modalities.table.showing import cell_in_words

_USUAL_RADIUS = 1.0


class Cells(Domain):
    name = modality = NAME
    changes_columns = True
    caution = (
        "A changed cell may rightly change the prediction; --columns picks those that must not."
    )

    def usable(self, inputs: Inputs, intake: Intake, notes: list[str]) -> Inputs:
        if inputs.layout is None:
            raise AskanceError(f"{inputs.source} has no named columns; use --kind series.")
        return as_table(inputs)

    def space(
        self, originals: Inputs, reach: Reach, intake: Intake, observation: Observation | None
    ) -> tuple[Space, SettledReach]:
        if reach.range is not None:
            raise AskanceError("Each column keeps to its own range; leave --range out.")
        radius, usual = reach.radius or _USUAL_RADIUS, usual_in(originals)
        by_key = {column_key(each.title): each for each in usual}
        if unknown := [name for name in reach.columns if column_key(name) not in by_key]:
            raise AskanceError(
                f"--columns names {listing(unknown)}, but the model's inputs are "
                f"{listing((each.title for each in usual), 20)}."
            )
        allowed = [by_key[column_key(name)] for name in reach.columns] or usual
        assert originals.layout is not None
        fields = {field.title: field for field in originals.layout.fields}
        rules = {u.title: rule for u in allowed if (rule := _rule(u, fields[u.title], radius))}
        fixed = [each.title for each in allowed if each.title not in rules]
        if not rules or (fixed and reach.columns):
            raise AskanceError(
                f"The columns {listing(fixed)} cannot change: each is free text, has one value or "
                "a time zone, or needs a --radius of 1 for its least step. Choose other --columns, "
                "or pass more rows as --reference."
            )
        rows = np.array(list(map(as_text, originals.all_items())), object)
        return Rows(rows, radius, rules), {"radius": radius, "columns": list(rules)}

    def reach_in_words(self, reach: SettledReach) -> str:
        return (
            f"within a distance of {reach['radius']:.4g} in {listing(reach['columns'], 4)}, where "
            "a standard deviation or another category counts 1"
        )

    def change_in_words(self, reach: SettledReach) -> str:
        return f"a change to {listing(reach['columns'], 4)}"

    def preview(self, original: str, mutant: str, length: int | None) -> PairPreview:
        before, after = json.loads(original), json.loads(mutant)
        return {"cells": [(n, cell_in_words(before[n]), cell_in_words(after[n])) for n in before]}

    def changed_parts(self, original: str, mutant: str) -> tuple[str, list[str]]:
        return "column", [n for n, a, b in self.preview(original, mutant, None)["cells"] if a != b]

    def items(self, mutants: Array, contexts: Array | None, layout: Layout | None) -> Records:
        assert layout is not None
        return records_of(map(json.loads, mutants), layout.fields)

    def for_users(self, mutants: Array) -> Array:
        return np.array(list(map(json.loads, mutants)), object)

    def failure_columns(
        self, originals: Array, mutants: Array, contexts: Array | None
    ) -> TableCells:
        rows = (self.preview(*pair, None)["cells"] for pair in zip(originals, mutants, strict=True))
        changes = ["; ".join(f"{n}: {a} → {b}" for n, a, b in row if a != b) for row in rows]
        return super().failure_columns(originals, mutants, None) | {"changes": changes}


CELLS = Cells()


def _rule(usual: Usual, field: Field, radius: float) -> Rule | None:
    """Return how a column may change within `radius`, or None if it cannot."""
    if usual.holds is Holds.CATEGORIES:
        declared = set(map(str, field.categories or usual.shares))
        values = [value for value in usual.shares if str(value) in declared]
        return Categories(values) if len(values) > 1 and radius >= 1 else None
    if usual.codes:
        codes = list(map(int, usual.codes)) if "int" in field.type else usual.codes
        return Categories(codes) if radius >= 1 else None
    if "tz=" in field.type:  # another day may have another offset, and so another time of day
        return None
    decimals = 0 if "int" in field.type else usual.decimals
    step = 0 if decimals is None else 10.0**-decimals
    unit = max(usual.deviation, step)
    if not usual.deviation or radius * unit < step:
        return None
    numbers = Numbers(unit, usual.percentiles[0], usual.percentiles[-1], decimals)
    return numbers if usual.date_format is None else Dates(numbers, usual.date_format)
