"""Which of a table's columns plays which role."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from askance.errors import AskanceError, listing, split_names
from askance.inputs.tabular.csv_files import column_key
from askance.inputs.tabular.table import Table

_USUAL_NAMES = {
    "id": ("id", "qid"),
    "text": ("text", "smiles"),
    "text_pair": ("text_pair",),
    "label": ("label", "labels"),
    "question": ("question", "prompt"),
    "context": ("context",),
    "answers": ("answers", "answer"),
    "group": ("group", "title"),
}
# Once the inputs are known to be a generator's questions, these names are clear enough too.
_LOOSER_NAMES = {
    "question": ("query", "user_input", "input", "instruction"),
    "context": ("contexts", "retrieved_contexts", "retrieval_context", "passage"),
    "answers": (
        *("reference", "references", "ground_truth", "ground_truths", "expected", "gold", "target"),
        *(f"{a}{gap}answer" for a in ("expected", "reference", "correct", "gold") for gap in "_ "),
        *("expected_output", "expected output"),
    ),
}
_PAIRS = ("sentence1", "sentence2"), ("premise", "hypothesis"), ("question1", "question2")
# These may be in a file of labels, and not in the inputs' own table.
_MAY_LIE_APART = ("id", "label")


@dataclass
class Columns:
    """The user's name for each column; None means the usual one.

    Attributes:
        header: The names of the columns, for a CSV file of inputs that has no header.
        ignore: Columns to leave out of the inputs.
        features: The columns that the model was fitted on, where it names them.
        may_lack_labels: Whether `label` may be a column of another file than the inputs.
        asks: Whether the inputs are questions for a generative model; None if that is not known.
        template: The text from which each question's prompt is made.
    """

    id: str | None = None
    text: str | None = None
    label: str | None = None
    question: str | None = None
    context: str | None = None
    answers: str | None = None
    group: str | None = None
    header: str | Sequence[str] | None = None
    ignore: str | Sequence[str] | None = None
    text_pair: str | None = None
    features: Sequence[str] | None = None
    may_lack_labels: bool = False
    asks: bool | None = None
    template: str | None = None

    def __post_init__(self) -> None:
        self._seen: set[str] = set()
        self._has_read_table = False
        named = {role: getattr(self, role) for role in _USUAL_NAMES}
        self._asked = {
            role: name for role, name in named.items() if name is not None and name != ""
        }
        self.header_names, self.ignored = (split_names(n or ()) for n in (self.header, self.ignore))

    def check_found(self) -> None:
        """Refuse a column that the user named and that none of the files read so far has."""
        for role, asked in self._asked.items():
            if column_key(asked) not in self._seen:
                raise AskanceError(
                    f"No table has a column {asked!r} for {_flag(role)}; check the name."
                )

    def check_labels_found(self) -> None:
        """Refuse a `label` that the inputs' table was allowed to lack, if no other has it."""
        if self._has_read_table and self.label and column_key(self.label) not in self._seen:
            raise AskanceError(f"No table has a column {self.label!r} for --label; check the name.")

    def find(self, present: Collection[str]) -> dict[str, str]:
        """Return the column that plays each role, for the roles that have one."""
        found: dict[str, str] = {}
        self._seen.update(present)
        for role, usual in _USUAL_NAMES.items():
            named = [column_key(self._asked[role])] if role in self._asked else []
            for name in [*named, *usual]:
                if name in present:
                    found.setdefault(role, name)
        if self.asks:
            return _as_questions(found, present)
        for first, second in _PAIRS if not found.keys() & {"text", "text_pair"} else []:
            # With a third, these are a survey's questions.
            if first in present and second in present and f"{first[:-1]}3" not in present:
                return found | {"text": first, "text_pair": second}
        return found

    def feature_keys(self, table: Table) -> list[str] | None:
        """Return the model's own columns in the table's order, or None unless all are there."""
        wanted = set(map(feature_key, self.features or []))
        keys = [key for key in table if feature_key(key) in wanted]
        roles = self.find(table.names)
        texts = [feature_key(roles[role]) for role in ("text", "text_pair") if role in roles]
        if texts == list(dict.fromkeys(map(feature_key, self.features or []))):
            return None  # a model of only texts gets texts, which can be edited and shown as such
        return keys if wanted and wanted == set(map(feature_key, keys)) else None

    def spare_keys(self, table: Table) -> list[str]:
        """Return the columns that hold no ids or labels, and were no data frame's index."""
        taken = {self.id_key(table), self.find(table.names).get("label"), *table.index_keys}
        return [key for key in table if key not in taken]

    def heads_roles(self, names: Collection[str]) -> bool:
        """Tell whether a CSV line has several cells, of which one names a role."""
        return sum(map(bool, names)) > 1 and bool(self.find(names))

    def id_key(self, table: Table) -> str | None:
        """Return the column of ids. A `qid` that repeats names a query, and not a row."""
        key = self.find(table.names).get("id")
        if key == "qid" and "id" not in self._asked:
            ids = table.texts(key)
            return key if None not in ids and len(set(ids)) == len(ids) else None
        return key

    def check_in(self, table: Table, has_labels_apart: bool = False) -> None:
        """Refuse a table that lacks a column which the user named."""
        self._has_read_table = True
        asked = [*self._asked.items(), *(("ignore", name) for name in self.ignored)]
        for role, name in asked:
            may_lack = has_labels_apart and role in _MAY_LIE_APART
            may_lack |= self.may_lack_labels and role == "label"
            # The table's fields still have the columns that were dropped from it.
            if column_key(name) not in table.fields and not may_lack:
                raise AskanceError(
                    f"{table.source} has no column {name!r} for {_flag(role)}; "
                    f"its columns are {listing(table, 20)}."
                )

    def insists_on_text(self, present: Collection[str]) -> bool:
        """Tell whether `--text` has made texts the inputs, whatever else the table holds."""
        return bool(self.text) and "text" in self.find(present)


def has_other_answers(present: Collection[str]) -> bool:
    """Tell whether a column such as `ground_truth` holds the right answers."""
    return any(name in present for name in _LOOSER_NAMES["answers"])


def _as_questions(found: dict[str, str], present: Collection[str]) -> dict[str, str]:
    """Take a text for the question and a label for the answer, where nothing else is that."""
    for role, other in (("question", "text"), ("context", ""), ("answers", "label")):
        names = [found.pop(other, None), *_LOOSER_NAMES[role]]
        if role not in found and (key := next((n for n in names if n in present), None)):
            found[role] = key
    return found


def feature_key(name: object) -> str:
    """Spell a column's name so that it matches what LightGBM and ONNX converters make of it."""
    return re.sub(r"^_(?=\d)", "", re.sub(r"[\W_]", "_", column_key(name)))


def _flag(role: str) -> str:
    return f"--{role.replace('_', '-')}"
