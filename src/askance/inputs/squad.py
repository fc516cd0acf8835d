"""SQuAD's JSON layout, versions 1.1 and 2.0, and MRQA's lines of paragraphs."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from askance.core.cells import cell_text
from askance.core.inputs import Question, Target
from askance.errors import AskanceError
from askance.inputs.answers import known_answers, parse_answers
from askance.inputs.tabular.table import Table


class Squad(NamedTuple):
    """A SQuAD file's questions, with each one's article as its group."""

    ids: list[str]
    questions: list[Question]
    answers: list[Target | None] | None
    groups: list[str]
    declares_unanswerable: bool


def is_squad(articles: object) -> bool:
    return isinstance(articles, list) and any(
        isinstance(article, Mapping) and "paragraphs" in article for article in articles
    )


def is_mrqa(table: Table) -> bool:
    return {"context", "qas"} <= table.names.keys()


def read_mrqa(table: Table) -> Squad:
    """Read MRQA's paragraphs, each as an article of its own, without the line of its header."""
    rows = (row for _, row in table.rows() if row.get("header") is None)
    articles = [{"title": f"passage {n}", "paragraphs": [row]} for n, row in enumerate(rows, 1)]
    return read_squad(articles, None, table.source)


def read_squad(articles: list[Any], document: object, source: str) -> Squad:
    version = document.get("version") if isinstance(document, dict) else None
    major_version = str(version).lower().lstrip("v")[:1]
    ids: list[str] = []
    questions, answers, groups = [], [], []
    for number, article in enumerate(articles, 1):
        where = f"{source}, article {number},"
        for paragraph in _field(article, "paragraphs", list, where):
            context = _field(paragraph, "context", str, where)
            for entry in _field(paragraph, "qas", list, where):
                questions.append(Question(context, _field(entry, "question", str, where)))
                ids.append(cell_text(entry.get("qid", entry.get("id"))) or str(len(ids)))
                groups.append(cell_text(article.get("title")) or f"article {number}")
                right = parse_answers(entry.get("answers"), where)
                if entry.get("is_impossible"):
                    right = []
                elif not right and (major_version == "1" or "is_impossible" in entry):
                    right = None
                answers.append(right)
    return Squad(ids, questions, known_answers(answers), groups, major_version == "2")


def _field(node: object, name: str, expected: type, where: str) -> Any:
    if not isinstance(node, Mapping) or not isinstance(node.get(name), expected):
        raise AskanceError(
            f'{where} has an entry whose "{name}" is missing or is not a {expected.__name__}; '
            "SQuAD's layout is data > paragraphs > (context, qas) > (id, question, answers)."
        )
    return node[name]
