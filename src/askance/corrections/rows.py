"""Finding the ids and labels in rows with named columns."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from askance.core.cells import cell_text
from askance.corrections.contents import table_contents
from askance.corrections.data_set import DataSet, Edits
from askance.inputs.columns import Columns
from askance.inputs.tables import column_key


@dataclass(frozen=True)
class Roles:
    """Columns, as the data spells them. The label's may be one that it has yet to get."""

    id: Any
    label: Any
    context: Any
    columns: Columns

    @classmethod
    def among(cls, names: Collection[Any], columns: Columns) -> "Roles":
        spelled = {column_key(name): name for name in names}
        found = {role: spelled[key] for role, key in columns.find(spelled).items()}
        if {"question", "context"} <= found.keys() and not (columns.text and "text" in found):
            return cls(found.get("id"), found.get("answers", "answers"), found["context"], columns)
        return cls(found.get("id"), found.get("label", "label"), None, columns)

    def data_set(
        self,
        rows: Sequence[Mapping[Any, Any]],
        write: Callable[[Path, Edits], Any],
        only_text: bool = False,
    ) -> DataSet:
        ids = [cell_text(row.get(self.id, number)) or "" for number, row in enumerate(rows)]
        contexts = None if self.context is None else [str(row.get(self.context)) for row in rows]
        cells = [row.get(self.label) for row in rows]
        return DataSet(
            ids, cells, write, contexts, only_text, lambda: table_contents(rows, self.columns)
        )
