"""Which of a table's columns plays which role."""

from collections.abc import Collection
from dataclasses import asdict, dataclass

from askance.errors import AskanceError, listing
from askance.inputs.csv_files import column_key
from askance.inputs.table import Table

_DEFAULT_NAMES = {
    "text": ("text", "smiles"),
    "answers": ("answers", "answer"),
    "group": ("group", "title"),
}


@dataclass
class Columns:
    """The user's name for each column; None means the usual one."""

    id: str | None = None
    text: str | None = None
    label: str | None = None
    question: str | None = None
    context: str | None = None
    answers: str | None = None
    group: str | None = None

    def __post_init__(self) -> None:
        self._seen: set[str] = set()

    def check_found(self) -> None:
        """Refuse a column that the user named and that none of the files read so far has."""
        for role, asked in asdict(self).items():
            if asked and column_key(asked) not in self._seen:
                raise AskanceError(f"No table has a column {asked!r} for --{role}; check the name.")

    def find(self, present: Collection[str]) -> dict[str, str]:
        """Return the column that plays each role, for the roles that have one."""
        found: dict[str, str] = {}
        self._seen.update(present)
        for role, asked in asdict(self).items():
            named = [column_key(asked)] if asked else []
            for name in [*named, *_DEFAULT_NAMES.get(role, (role,))]:
                if name in present:
                    found.setdefault(role, name)
        return found

    def check_in(self, table: Table) -> None:
        """Refuse a table that lacks a column which the user named."""
        for role, asked in asdict(self).items():
            if asked and column_key(asked) not in table.names:
                raise AskanceError(
                    f"{table.source} has no column {asked!r} for --{role}; "
                    f"its columns are {listing(table, 20)}."
                )

    def insists_on_text(self, present: Collection[str]) -> bool:
        """Tell whether `--text` has made texts the inputs, whatever else the table holds."""
        return bool(self.text) and "text" in self.find(present)
