"""Questions, each with the passage that holds its answer, if there is one."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from xml.etree.ElementTree import Element

import numpy as np

from askance.arrays import Array
from askance.core.cells import cell_text
from askance.core.fingerprints import Contents, hash_text
from askance.core.inputs import Inputs, Question
from askance.core.previews import Preview
from askance.core.reviews import Review, ReviewRow, Shown
from askance.duplicates.candidates import Pairs
from askance.duplicates.texts import near_texts
from askance.errors import AskanceError
from askance.facets.facet import Categories, Facet, text_facets
from askance.inputs.answers import known_answers, parse_answers
from askance.inputs.columns import Columns
from askance.inputs.files import check_length
from askance.inputs.images import is_picture
from askance.inputs.squad import Squad
from askance.inputs.tabular.csv_files import is_number
from askance.inputs.tabular.table import Table
from askance.modalities.domains.words import QUESTION_WORDING
from askance.modalities.from_tables import other_columns, table_ids, written_cells
from askance.modalities.modality import Modality, ReviewRoom, StoredItems
from askance.modalities.previews import excerpt
from askance.modalities.prompting import with_template

_SENTENCE_END = re.compile(r"""(?<=[.!?])["”')\]]*\s+(?=["“(\[]?[^\sa-z])|(?<=[。！？])|\n\s*\n""")
QUESTION_WORDS = ("what", "which", "who", "whose", "when", "where", "why", "how")
_QUESTION_WORD = re.compile(rf"\b(?:({'|'.join(QUESTION_WORDS)})|whom)\b")
_QUESTION_CHARACTERS = 600
# The groups that askance itself names, which are numbered anew in each file.
_OWN_GROUP = re.compile(r"passage \d+|only .*")


class Questions(Modality):
    name, noun = "qa", "questions"
    target_role = "answers"
    domains = (QUESTION_WORDING,)
    recheck_roles = ("recheck",)
    recheck_in_words = "Given only that sentence, the model"
    batch_rows = 32
    map_title = "By question word"

    def read_table(self, table: Table, columns: Columns) -> Inputs | None:
        if not self._holds_questions(table, columns):
            return None
        roles, ids = columns.find(table.names), table_ids(table, columns)
        contexts, questions = _passages(table, columns), [""] * len(ids)
        if "question" in roles:
            questions = table.required_texts(roles["question"])
        prompts = table.texts("prompt") if "prompt" in table.names else []
        answers = [
            None if cell is None else parse_answers(cell, table.where(row))
            for row, cell in enumerate(table.cells(roles.get("answers")))
        ]
        passages = {text: f"passage {n}" for n, text in enumerate(dict.fromkeys(contexts), 1)}
        groups = zip(table.texts(roles.get("group")), contexts, strict=True)
        taken = [columns.id_key(table), *map(roles.get, ("context", "question", "answers"))]
        inputs = Inputs(
            self.name,
            table.source,
            ids,
            list(map(Question, contexts, questions)),
            answers=known_answers(answers),
            groups=[
                group or (passages[context] if context else f"only {name}")
                for (group, context), name in zip(groups, ids, strict=True)
            ],
            prompts=[p or q for p, q in zip(prompts, questions, strict=False)] or None,
            other_columns=other_columns(table, [*taken, "prompt"]),
        )
        if not any(contexts) and "group" not in roles:
            inputs = replace(inputs, groups=None)
        return with_template(inputs, columns)

    def unseen(self, table: Table, columns: Columns) -> Inputs:
        """Return the ids of a log that holds answers, but not what was asked."""
        note = f"{table.source} has no questions; to see them in the report, pass them as INPUTS."
        return Inputs(self.name, table.source, table_ids(table, columns), None, notes=(note,))

    def _holds_questions(self, table: Table, columns: Columns) -> bool:
        if columns.insists_on_text(table.names):
            return False
        if columns.template is not None:
            return True
        if not self.is_header(table.names, columns):
            return False
        roles = columns.find(table.names)
        if columns.asks or "context" in roles:
            return True
        # A lone column of that name may as well be a number in a survey, or a picture's caption.
        first = table.first_filled(roles["question"])
        has_pictures = any(is_picture(table.first_cell(key)) for key in table)
        return isinstance(first, str) and not is_number(first) and not has_pictures

    def from_squad(self, squad: Squad, source: str, columns: Columns) -> Inputs:
        check_length(
            [q.context for q in squad.questions], lambda row: f"{source}, id {squad.ids[row]},"
        )
        inputs = Inputs(
            self.name,
            source,
            squad.ids,
            squad.questions,
            answers=squad.answers,
            groups=squad.groups,
            declares_unanswerable=squad.declares_unanswerable,
        )
        return with_template(inputs, columns)

    def is_header(self, names: Collection[str], columns: Columns) -> bool:
        roles = columns.find(names)
        if "question" not in roles or (roles["question"] == "prompt" and "text" in roles):
            return False
        if "context" in roles or columns.asks is not None:
            return "context" in roles or bool(columns.asks)
        return not (roles.keys() & {"text", "label"} or columns.features)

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
        question = " ".join(question.split())
        if not context:  # a long prompt has its question at the end
            return {"question": excerpt(question[::-1], _QUESTION_CHARACTERS)[::-1]}
        return {
            "question": excerpt(question, _QUESTION_CHARACTERS),
            "passage": [
                excerpt(context[:start][::-1], characters)[::-1],
                context[start:end],
                excerpt(context[end:], characters if end else 2 * characters),
            ],
        }

    def _for_review(self, inputs: Inputs, row: int, room: ReviewRoom) -> Shown:
        context, question = inputs.item(row)
        if not context:
            room.for_text -= len(question)
            return {"text": question}
        if context not in room.contexts:
            room.contexts[context] = len(room.contexts)
            room.for_text -= len(context)
        room.for_text -= len(question)
        return {"text": question, "context": room.contexts[context]}

    def for_label_studio(
        self, row: ReviewRow, review: Review, image_url: str | None
    ) -> dict[str, str]:
        context = review["contexts"][row["context"]] if "context" in row else "(no passage)"
        return {"question": row.get("text", row["id"]), "context": context}

    def label_studio_view(self, fields: Collection[str]) -> list[Element]:
        return [
            Element("Header", value="$question"),
            Element("Text", name="input", value="$context"),
        ]

    def for_table(self, inputs: Inputs, rows: Array) -> dict[str, list[str]]:
        items = inputs.items_at(rows)
        contexts = {"context": [item.context for item in items]} if has_passages(inputs) else {}
        return contexts | {"question": [item.question for item in items]}

    def map_groups(self, inputs: Inputs, rows: Array) -> list[str]:
        return [question_word(item.question) for item in inputs.items_at(rows)]

    def facets(self, inputs: Inputs) -> list[Facet]:
        contexts, questions = map(list, zip(*inputs.all_items(), strict=True))
        facets = [Categories("the question word", list(map(question_word, questions)))]
        of_passages = text_facets("the passage", contexts) if any(contexts) else []
        return [*facets, *text_facets("the question", questions), *of_passages]

    def named_groups(self, inputs: Inputs) -> list[str] | None:
        are_named = inputs.groups and not _OWN_GROUP.fullmatch(inputs.groups[0])
        return inputs.groups if are_named and not inputs.other_columns.columns else None

    def lasting_groups(self, inputs: Inputs, rows: Array) -> list[str] | None:
        if (groups := super().lasting_groups(inputs, rows)) is None:
            return None
        pairs = zip(groups, inputs.items_at(rows), strict=True)
        return [
            f"{hash_text(item.context or item.question):x}" if _OWN_GROUP.fullmatch(g) else g
            for g, item in pairs
        ]

    def near_duplicates(self, parts: Sequence[Inputs]) -> Pairs:
        return near_texts([item for part in parts for item in part.all_items()])

    def contents_in(self, table: Table, columns: Columns) -> list[Contents]:
        if not self.is_header(table.names, columns):
            return []
        roles = columns.find(table.names)
        contexts = list(map(_passage, table.cells(roles.get("context"))))
        questions = written_cells(table, roles["question"])
        return [self.contents(list(map(Question, contexts, questions)))]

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


def has_passages(inputs: Inputs) -> bool:
    return inputs.items is not None and any(item.context for item in inputs.items)


def _passages(table: Table, columns: Columns) -> list[str]:
    """Read the passages. A generator's question may have none, or several that were retrieved."""
    key = columns.find(table.names).get("context")
    if key is not None and not columns.asks:
        if None in (cells := table.cells(key)):
            raise AskanceError(
                f"{table.where(cells.index(None))} has no {key}; fill it in or drop the row. For a "
                "generative model, pass --task generate."
            )
        return table.required_texts(key)
    check_length(passages := list(map(_passage, table.cells(key))), table.where)
    return passages


def _passage(cell: object) -> str:
    if isinstance(cell, Mapping):
        return _passage(next(filter(None, map(cell.get, ("text", "content", "page_content"))), ""))
    if isinstance(cell, list | tuple | np.ndarray):
        # Ollama's context is the tokens of the conversation.
        return "\n\n".join(_passage(part) for part in cell if not isinstance(part, Integral))
    return cell if isinstance(cell, str) else cell_text(cell) or ""


def split_sentences(passage: str) -> list[str]:
    return _SENTENCE_END.split(passage)


def sentences_around(context: str, start: int, end: int) -> str:
    edges = [0, *(match.end() for match in _SENTENCE_END.finditer(context)), len(context)]
    first = max(edge for edge in edges if edge <= start)
    return context[first : min(edge for edge in edges if edge >= end)].strip() or context


def question_word(question: str) -> str:
    found = _QUESTION_WORD.search(question.lower())
    return "other" if found is None else found[1] or "who"
