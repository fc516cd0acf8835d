"""Finding the ids and targets in a table."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from askance.core.cells import cell_text, row_numbers
from askance.corrections.data_set import DataSet, Edits
from askance.inputs.columns import Columns
from askance.inputs.tabular.csv_files import column_key
from askance.inputs.tabular.table import Table
from askance.modalities.from_tables import written_cells
from askance.modalities.reading import table_contents, target_role_of


@dataclass(frozen=True)
class Roles:
    """The columns that a correction needs, by key.

    Attributes:
        target: The target's column, which the data may have yet to get.
        target_role: What that column holds: "label" or "answers".
    """

    id: str | None
    target: str
    target_role: str
    context: str | None
    columns: Columns

    @classmethod
    def among(cls, table: Table, columns: Columns) -> "Roles":
        found, role = columns.find(table.names), target_role_of(table.names, columns)
        return cls(
            columns.id_key(table), found.get(role, role), role, found.get("context"), columns
        )

    def target_among(self, names: Iterable[Any]) -> Any:
        """Return the name of the target's column, as the data spells it among `names`."""
        return {column_key(name): name for name in names}.get(self.target, self.target)

    def data_set(
        self, table: Table, write: Callable[[Path, Edits], Any], only_text: bool = False
    ) -> DataSet:
        table.drop(map(column_key, self.columns.ignored))
        ids = row_numbers(table.row_count)
        if self.id is not None:
            cells = zip(ids, table.cells(self.id), strict=True)
            ids = [number if cell is None else cell_text(cell) or "" for number, cell in cells]
        return DataSet(
            ids,
            table.cells(self.target),
            write,
            target_role=self.target_role,
            contexts=None if self.context is None else written_cells(table, self.context),
            holds_only_text=only_text,
            class_names=table.class_names.get(self.target),
            read_contents=lambda: table_contents(table, self.columns),
        )
