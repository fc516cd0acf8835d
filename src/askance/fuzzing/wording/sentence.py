"""A text as words, of which some must never change."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from askance.core.words import UNSPACED
from askance.wordnet.wording import is_word

_TOKEN = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")
_NEGATION = re.compile(
    r".*n['’]t|(do|does|did|is|was|are|were|has|have|had|could|should|would|ca|wo|ai)nt|cannot|no|not"
    r"|never|none|nothing|nobody|nowhere|neither|nor|without|hardly|barely|scarcely|seldom|rarely"
    r"|non-?.*|nicht|nichts|kein.*|nie|niemals|ohne|ne|n['’].*|pas|jamais|rien|aucun.?|sans|nunca"
    r"|nada|nadie|ning.n.?|sin|não|nem|sem|mai|niente|senza|niet|geen|nooit|inte|ikke|değil|yok"
    r"|не|нет|ни.*|без|δεν|όχι|μην|नहीं|لا|لم|لن|ليس|לא|אין|안|못|.*[않없].*|[不没沒無无非未别別勿否なずぬ]"
)
_NUMBER = re.compile(
    r".*\d.*|(zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|twenty"
    r"|thirty|forty|fifty|sixty|seventy|eighty|ninety|hundred|thousand|\w+illion|dozen|half|once|twice"
    r"|first|second|third|fifth|eighth|ninth)(s|th)?(-.*)?|[〇零一二两兩三四五六七八九十百千万萬亿億半]"
)
_ASKING = re.compile(
    r"(what|which|who|whom|whose|when|where|why|how)(['’]\w+)?|[谁誰哪什么麼何几幾]"
)
# An address, a handle, a tag or markup is no wording.
_MACHINE_TEXT = re.compile(r"[<>@#/\\_=&{}]|\w\.\w")
_READ_WORDS = 2000


class Word(NamedTuple):
    """A word without the punctuation around it, and where it stands in its text."""

    start: int
    end: int
    text: str
    is_fixed: bool
    is_name: bool


@dataclass(frozen=True)
class Sentence:
    text: str
    is_question: bool

    @cached_property
    def words(self) -> list[Word]:
        words, asks, is_first = list[Word](), False, True
        is_question = self.is_question or self.text.rstrip().endswith(("?", "？"))
        for _, token in zip(range(_READ_WORDS), _TOKEN.finditer(self.text), strict=False):
            letters = [n for n, c in enumerate(token[0]) if unicodedata.category(c)[0] in "LMN"]
            if not letters:
                continue
            start, end = token.start() + letters[0], token.start() + letters[-1] + 1
            text = self.text[start:end]
            lower, is_name = text.lower(), text[0].isupper() and not text.isupper()
            is_name &= not is_first or not _is_plain(lower)
            is_fixed = any(kind.fullmatch(lower) for kind in (_NEGATION, _NUMBER))
            is_fixed |= bool(_MACHINE_TEXT.search(token[0]))
            if is_question:
                # What is asked runs from the question word to the next word of substance.
                is_asking = bool(_ASKING.fullmatch(lower))
                is_fixed |= asks or is_asking or is_name or (text.isupper() and len(text) > 1)
                asks = is_asking or (asks and lower in ENGLISH_STOP_WORDS)
            words.append(Word(start, end, text, is_fixed, is_name))
            is_first = token[0].endswith((".", "!", "?"))
        return words

    @property
    def free_words(self) -> list[Word]:
        return [word for word in self.words if not word.is_fixed]

    @cached_property
    def is_english(self) -> bool:
        common = [word.text.lower() for word in self.words[:50] if not word.is_name]
        return 2 * sum(map(_is_plain, common)) > len(common)


def _is_plain(word: str) -> bool:
    word = re.split("['’]", word)[0]
    return word in ENGLISH_STOP_WORDS or is_word(word)
