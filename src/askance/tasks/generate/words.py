"""The words of an answer, so spelled that two ways to say one thing compare equal."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from askance.core.text_metrics import Words
from askance.core.words import UNSPACED

# Stands where punctuation parts two words, which are then no neighbours.
BREAK = ","
FILLERS = frozenset(
    (
        *(BREAK, "a", "an", "the", "of", "in", "on", "at", "to", "for", "by", "from", "with", "as"),
        *("and", "or", "is", "are", "was", "were", "be", "been", "it", "its", "that", "which"),
        *("this", "his", "her", "their", "has", "have", "had", "about", "answer"),
    )
)
# Only the start of an essay is compared, so that one cannot hold up a run.
_MOST_CHARACTERS = 4000
# A longer prompt holds a passage or examples too, and so perhaps the answer.
_LONGEST_QUESTION = 300

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = (
    "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth "
    "thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
_NUMBERS = {word: n for words in (_SMALL, _ORDINALS) for n, word in enumerate(words.split())}
_NUMBERS |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_MONTHS = "january february march april may june july august september october november december"
MONTHS = _MONTHS.split()
_ALIASES = {month[:3]: month for month in MONTHS} | {"sept": "september", "%": "percent"}
_ALIASES |= {"st": "saint", "mt": "mount", "&": "and", "ft": "feet", "foot": "feet"}
_ALIASES |= {"kilometer": "km", "kilometre": "km", "metre": "meter", "kilogram": "kg"}

_NUMBER = r"(?:(?<![\w)–-])-)?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?"
_TOKEN = re.compile(
    rf"({_NUMBER})(?:(?:st|nd|rd|th)\b)?|([{UNSPACED}]|[%&]|[^\s\d!-@\[-`{{-\xbf\u2000-\u206f"
    rf"{UNSPACED}]+(?:\+\+|#)?)|[,;:!?()\n]|\.\s"
)
_INITIALS = re.compile(r"\b(?:[A-Za-z]\.){2,}")
_RUN_TOGETHER = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_ACCENT_OR_POSSESSIVE = re.compile(r"[\u0300-\u036f]|['’]s\b")


@lru_cache(1 << 14)
def plain_words(text: str) -> Words:
    """Return a text's words without case, accents or plurals, and with numbers as digits."""
    text = unicodedata.normalize("NFKD", text[:_MOST_CHARACTERS].replace("−", "-"))
    text = unicodedata.normalize("NFC", _ACCENT_OR_POSSESSIVE.sub("", text))
    text = _INITIALS.sub(lambda match: match[0].replace(".", ""), _RUN_TOGETHER.sub(" ", text))
    tokens = [
        _digits(float(number.replace(",", ""))) if number else word or BREAK
        for number, word in _TOKEN.findall(text.casefold())
    ]
    return tuple(_ALIASES.get(word, word) for word in map(_singular, _with_digits(tokens)))


def telling_words(text: str, asked: frozenset[str]) -> Words:
    """Return the words that say more than the question does; or all, if none does."""
    words = plain_words(text)
    full = tuple(word for word in words if word not in FILLERS)
    return tuple(w for w in full if w not in asked) or full or tuple(w for w in words if w != BREAK)


def question_words(question: str) -> frozenset[str]:
    """Return the words of a question, or of the last question in a long prompt."""
    if len(question) > _LONGEST_QUESTION or "\n" in question.strip():
        before, mark, _ = question.rpartition("?")
        question = re.split(r"\n|[.?!]\s", before[-_LONGEST_QUESTION:])[-1] if mark else ""
    return frozenset(plain_words(question))


def is_number(word: str) -> bool:
    return word[-1].isdecimal()


def _digits(value: float) -> str:
    return f"{value:.15g}"


def _with_digits(tokens: list[str]) -> Iterator[str]:
    """Make one number of number words, such as "two hundred and five" or "2.5 million"."""
    total, part, last = 0.0, 0.0, None  # `last` is the size of the number's latest word
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        value, scale = _NUMBERS.get(token), _SCALES.get(token)
        if last is not None and token == "and" and last >= 100 and following in _NUMBERS:
            continue
        goes_on = scale or (value and last and value < (last if last >= 100 else 10 * (last >= 20)))
        if last is not None and not goes_on:
            yield _digits(total + part)
            total, part, last = 0, 0, None
        if scale:
            part, last = (part or 1) * scale, scale
            total, part = (total, part) if scale == 100 else (total + part, 0)
        elif value is not None:
            part, last = part + value, value
        elif is_number(token) and following in _SCALES:
            part, last = float(token), 0
        else:
            yield token
    if last is not None:
        yield _digits(total + part)


def _singular(word: str) -> str:
    if len(word) <= 3 or word in FILLERS or not word.endswith("s") or word.endswith("ss"):
        return word
    return f"{word[:-3]}y" if word.endswith("ies") and len(word) > 5 else word[:-1]
