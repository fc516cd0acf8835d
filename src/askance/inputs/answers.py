"""The ways in which files spell a question's right answers."""

import ast
import re
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from askance.core.cells import cell_text
from askance.errors import AskanceError

# How Hugging Face datasets and pandas print a NumPy array into a CSV cell.
_PRINTED_ARRAY = re.compile(r"array\((\[.*?\])(?:,\s*dtype=[^)]*)?\)", re.DOTALL)
_TEXT = re.compile(r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(\s+(?=['"]))?""", re.DOTALL)
_NUMPY_TEXT = re.compile(r"""np\.str_\(('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")\)""")
_PRINTED_COLLECTION = re.compile(
    r"""\[\s*(\]|['"{].*\])|\{\s*['"].*\}|\('[^']*',( '[^']*',?)*\)""", re.DOTALL
)


def parse_answers(value: object, where: str) -> list[str] | None:
    """Read one question's answers. None means unknown; an empty list, unanswerable."""
    value = as_written(value, where)
    if isinstance(value, Mapping):
        value = _text_of(value, where)
    if isinstance(value, str) or not isinstance(value, Iterable):
        text = cell_text(value)
        return None if text is None else [text]
    texts = (
        cell_text(_text_of(answer, where) if isinstance(answer, Mapping) else answer)
        for answer in value
    )
    return [text for text in texts if text is not None]


def as_written(value: object, where: str) -> Any:
    """Return a cell's value; or, for text that spells a list or a dict, that list or dict."""
    if not isinstance(value, str):
        return value
    text = _NUMPY_TEXT.sub(r"\1", value.strip())
    return _unprint(text, where) if _PRINTED_COLLECTION.fullmatch(text) else value


def known_answers(answers: list[list[str] | None]) -> list[list[str] | None] | None:
    """Return the answers; or None if no question has any, as empty lists are then placeholders."""
    return answers if any(answers) else None


def _text_of(answer: Mapping[str, Any], where: str) -> object:
    if "text" not in answer and "value" in answer:  # TriviaQA's
        return [answer["value"], *answer.get("aliases", [])]
    if "text" not in answer:
        raise AskanceError(f'{where} has an answer with no "text"; add it, or list plain strings.')
    return answer["text"]


def _with_comma(text: re.Match[str]) -> str:
    """Separate texts that NumPy printed with spaces alone, which Python would join into one."""
    return f"{text[1]}," if text[2] else text[0]


def _unprint(cell: str, where: str) -> object:
    try:
        with warnings.catch_warnings(action="ignore"):  # JSON's "\/" is no Python escape
            return ast.literal_eval(_PRINTED_ARRAY.sub(r"\1", _TEXT.sub(_with_comma, cell)))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError) as error:
        raise AskanceError(
            f"{where} has answers that look like a list but are not one: {cell[:60]}; "
            'write them as ["first", "second"].'
        ) from error
