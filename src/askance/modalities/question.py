"""Questions, each with the passage that holds its answer."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from xml.etree.ElementTree import Element

import numpy as np

from askance.arrays import Array
from askance.core.fingerprints import Contents
from askance.core.inputs import Inputs, Question
from askance.core.previews import Preview
from askance.core.reviews import Review, ReviewRow, Shown
from askance.inputs.answers import known_answers, parse_answers
from askance.inputs.columns import Columns
from askance.inputs.files import check_length
from askance.inputs.squad import Squad
from askance.inputs.tabular.table import Table
from askance.modalities.domains.words import QUESTION_WORDING
from askance.modalities.from_tables import other_columns, table_ids, written_cells
from askance.modalities.modality import Modality, ReviewRoom, StoredItems
from askance.modalities.previews import excerpt

_SENTENCE_END = re.compile(r"""(?<=[.!?])["”')\]]*\s+(?=["“(\[]?[^\sa-z])|(?<=[。！？])|\n\s*\n""")
QUESTION_WORDS = ("what", "which", "who", "whose", "when", "where", "why", "how")
_QUESTION_WORD = re.compile(rf"\b(?:({'|'.join(QUESTION_WORDS)})|whom)\b")
_QUESTION_CHARACTERS = 600


class Questions(Modality):
    name, noun = "qa", "questions"
    target_role = "answers"
    domains = (QUESTION_WORDING,)
    recheck_roles = ("recheck",)
    recheck_in_words = "Given only that sentence, the model"
    batch_rows = 32
    map_title = "By question word"

    def read_table(self, table: Table, columns: Columns) -> Inputs | None:
        if not self.is_header(table.names, columns) or columns.insists_on_text(table.names):
            return None
        roles, ids = columns.find(table.names), table_ids(table, columns)
        contexts, questions = (table.required_texts(roles[r]) for r in ("context", "question"))
        answers = [
            None if cell is None else parse_answers(cell, table.where(row))
            for row, cell in enumerate(table.cells(roles.get("answers")))
        ]
        passages = {text: f"passage {n}" for n, text in enumerate(dict.fromkeys(contexts), 1)}
        groups = zip(table.texts(roles.get("group")), contexts, strict=True)
        taken = [columns.id_key(table), *map(roles.get, ("context", "question", "answers"))]
        return Inputs(
            self.name,
            table.source,
            ids,
            list(map(Question, contexts, questions)),
            answers=known_answers(answers),
            groups=[group or passages[context] for group, context in groups],
            other_columns=other_columns(table, taken),
        )

    def from_squad(self, squad: Squad, source: str) -> Inputs:
        check_length(
            [q.context for q in squad.questions], lambda row: f"{source}, id {squad.ids[row]},"
        )
        return Inputs(
            self.name,
            source,
            squad.ids,
            squad.questions,
            answers=squad.answers,
            groups=squad.groups,
            declares_unanswerable=squad.declares_unanswerable,
        )

    def is_header(self, names: Collection[str], columns: Columns) -> bool:
        return {"question", "context"} <= columns.find(names).keys()

    def dump(self, inputs: Inputs) -> StoredItems:
        items = inputs.all_items()
        numbers = {text: n for n, text in enumerate(dict.fromkeys(q.context for q in items))}
        pairs = [[numbers[item.context], item.question] for item in items]
        return {"contexts": list(numbers), "items": pairs}

    def load(self, stored: StoredItems, inputs: Inputs) -> Inputs:
        items = [Question(stored["contexts"][n], question) for n, question in stored["items"]]
        return replace(inputs, items=items)

    def _preview(
        self, inputs: Inputs, row: int, span: Sequence[int] | None, characters: int, side: int
    ) -> Preview:
        (context, question), (start, end) = inputs.item(row), span or (0, 0)
        return {
            "question": excerpt(" ".join(question.split()), _QUESTION_CHARACTERS),
            "passage": [
                excerpt(context[:start][::-1], characters)[::-1],
                context[start:end],
                excerpt(context[end:], characters if end else 2 * characters),
            ],
        }

    def _for_review(self, inputs: Inputs, row: int, room: ReviewRoom) -> Shown:
        context, question = inputs.item(row)
        if context not in room.contexts:
            room.contexts[context] = len(room.contexts)
            room.for_text -= len(context)
        room.for_text -= len(question)
        return {"text": question, "context": room.contexts[context]}

    def for_label_studio(
        self, row: ReviewRow, review: Review, image_url: str | None
    ) -> dict[str, str]:
        return {"question": row["text"], "context": review["contexts"][row["context"]]}

    def label_studio_view(self, fields: Collection[str]) -> list[Element]:
        return [
            Element("Header", value="$question"),
            Element("Text", name="input", value="$context"),
        ]

    def for_table(self, inputs: Inputs, rows: Array) -> dict[str, list[str]]:
        items = inputs.items_at(rows)
        return {"context": [i.context for i in items], "question": [i.question for i in items]}

    def map_groups(self, inputs: Inputs, rows: Array) -> list[str]:
        return [question_word(item.question) for item in inputs.items_at(rows)]

    def contents_in(self, table: Table, columns: Columns) -> list[Contents]:
        if not self.is_header(table.names, columns):
            return []
        roles = columns.find(table.names)
        sides = (written_cells(table, roles[role]) for role in ("context", "question"))
        return [self.contents(list(map(Question, *sides)))]

    def sizes(self, inputs: Inputs, rows: Array) -> Array:
        return np.array([1 + len(item.context) for item in inputs.items_at(rows)])

    def rechecks(self, inputs: Inputs, spans: Array | None) -> list[Inputs]:
        assert spans is not None
        shortened = [
            Question(sentences_around(item.context, *span), item.question)
            for item, span in zip(inputs.all_items(), spans.tolist(), strict=True)
        ]
        return [replace(inputs, items=shortened)]


QUESTION = Questions()


def sentences_around(context: str, start: int, end: int) -> str:
    edges = [0, *(match.end() for match in _SENTENCE_END.finditer(context)), len(context)]
    first = max(edge for edge in edges if edge <= start)
    return context[first : min(edge for edge in edges if edge >= end)].strip() or context


def question_word(question: str) -> str:
    found = _QUESTION_WORD.search(question.lower())
    return "other" if found is None else found[1] or "who"
