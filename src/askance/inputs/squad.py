"""SQuAD's JSON layout, versions 1.1 and 2.0."""

from collections.abc import Mapping
from typing import Any

from askance.core.cells import cell_text
from askance.core.inputs import Inputs, Question
from askance.errors import AskanceError
from askance.inputs.answers import known_answers, parse_answers


def is_squad(articles: object) -> bool:
    return isinstance(articles, list) and any(
        isinstance(article, Mapping) and "paragraphs" in article for article in articles
    )


def read_squad(articles: list[Any], version: object, source: str) -> Inputs:
    major_version = str(version).lower().lstrip("v")[:1]
    ids: list[str] = []
    questions, answers, groups = [], [], []
    for number, article in enumerate(articles, 1):
        where = f"{source}, article {number},"
        for paragraph in _field(article, "paragraphs", list, where):
            context = _field(paragraph, "context", str, where)
            for entry in _field(paragraph, "qas", list, where):
                questions.append(Question(context, _field(entry, "question", str, where)))
                ids.append(cell_text(entry.get("id")) or str(len(ids)))
                groups.append(cell_text(article.get("title")) or f"article {number}")
                given = parse_answers(entry.get("answers"), where)
                if entry.get("is_impossible"):
                    given = []
                elif not given and (major_version == "1" or "is_impossible" in entry):
                    given = None
                answers.append(given)
    return Inputs(
        "qa",
        source,
        ids,
        questions,
        answers=known_answers(answers),
        groups=groups,
        declares_unanswerable=major_version == "2",
    )


def _field(node: object, name: str, kind: type, where: str) -> Any:
    if not isinstance(node, Mapping) or not isinstance(node.get(name), kind):
        raise AskanceError(
            f'{where} has an entry whose "{name}" is missing or is not a {kind.__name__}; '
            "SQuAD's layout is data > paragraphs > (context, qas) > (id, question, answers)."
        )
    return node[name]
