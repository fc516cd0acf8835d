"""Cutting a text into words. In a script that has no spaces, each character counts as one."""

import re
import unicodedata
from collections.abc import Sequence

# Thai, Lao, Tibetan, Myanmar, Khmer, Japanese and Chinese, with their full-width punctuation.
UNSPACED = (
    "\u0e00-\u109f\u1780-\u17ff\u3001-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
    "\uff01-\uff0f\uff1a-\uff20\uff61-\uff9f\U00020000-\U000323af"
)
_CHARACTER = re.compile(f"[{UNSPACED}]")
_WORD = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")
# To `re`, accents and the vowel signs of Hebrew, Arabic and India's scripts are no letters.
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_LETTERS = rf"[^\W_{UNSPACED}]"
_BARE_WORD = re.compile(
    rf"{_LETTERS}+(?:[{_MARKS}]+{_LETTERS}*)*(?:['’][a-z]+)?|(?=\w)[{UNSPACED}]"
)


def bare_words(text: str) -> list[str]:
    """Return a text's words in lower case, without punctuation."""
    return _BARE_WORD.findall(text.casefold())


def has_unspaced(text: str) -> bool:
    return not text.isascii() and _CHARACTER.search(text) is not None


def split_words(text: str) -> list[str]:
    """Cut a text into words that `join_words` can join again.

    Beside an unspaced script a space is not implied, so the word before one keeps it.
    """
    if not has_unspaced(text):
        return text.split()
    words: list[str] = []
    end = 0
    for match in _WORD.finditer(text):
        word, has_gap, end = match[0], match.start() > end, match.end()
        if words and not has_gap and unicodedata.category(word[0]) == "Mn":
            words[-1] += word  # a vowel or tone mark stays on its letter
            continue
        if words and has_gap and has_unspaced(words[-1] + word):
            words[-1] += " "
        words.append(word)
    return words


def join_words(words: Sequence[str]) -> str:
    if not has_unspaced(text := " ".join(words)):
        return " ".join(text.split())
    spaced = (
        word if word.endswith(" ") or has_unspaced(word + following) else word + " "
        for word, following in zip(words, [*words[1:], ""], strict=True)
    )
    return "".join(spaced).strip()
