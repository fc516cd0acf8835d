"""Each kind of change that leaves a text's meaning as it is."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from askance.core.words import has_unspaced
from askance.fuzzing.wording.sentence import Sentence, Word
from askance.wordnet.lexicon import senses
from askance.wordnet.wording import is_offensive, is_word, other_spelling, same_sense

_LEAST_TO_MISTYPE, _LEAST_TO_SHORTEN = 5, 8
_KEY_ROWS = "qwertyuiop", "asdfghjkl", "zxcvbnm"
_SUBJECTS = "it|that|there|he|she|i|we|you|they"
_LONG_FORMS = {"m": "am", "re": "are", "ll": "will", "ve": "have", "s": "is"}
_OPENINGS, _JOINING = ("And ", "Anyway, "), ("and", "but", "or", "so", "anyway", "well")
_MARKS = {"...": "…", "…": "...", "’": "'", "'": "’", "，": ",", "？": "?", "！": "!", "--": "—"}
_NAMES = (
    ("James", "John", "Robert", "Michael", "David", "Ahmed", "Carlos", "Ivan", "Kwame", "Raj"),
    ("Mary", "Sarah", "Emma", "Anna", "Susan", "Fatima", "Maria", "Mei", "Priya", "Amara"),
    ("London", "Paris", "Chicago", "Berlin", "Tokyo", "Lagos", "Mumbai", "Cairo", "Lima", "Sydney"),
    (
        "France",
        "Germany",
        "Canada",
        "Japan",
        "Brazil",
        "India",
        "Kenya",
        "Mexico",
        "Italy",
        "China",
    ),
)


class Edit(NamedTuple):
    """New text in the place of some characters."""

    start: int
    end: int
    text: str


def _instead(word: Word, text: str) -> Edit:
    if word.text.isupper() and len(word.text) > 1:
        text = text.upper()
    return Edit(
        word.start, word.end, text[0].upper() + text[1:] if word.text[0].isupper() else text
    )


def _is_new_word(text: str) -> bool:
    return text in ENGLISH_STOP_WORDS or is_word(text) or is_offensive(text)


def _mistyped(sentence: Sentence, slips: Callable[[str, str, str], list[str]]) -> Iterator[Edit]:
    """Apply `slips(head, letter, tail)` inside each longer word, unless that spells another."""
    for word in sentence.free_words:
        text = word.text.lower()
        if len(text) >= _LEAST_TO_MISTYPE and not word.is_name and text.isalpha():
            places = range(2, min(len(text), 30) - 1)
            found = {s for n in places for s in slips(text[:n], text[n], text[n + 1 :])} - {text}
            yield from (_instead(word, slip) for slip in sorted(found) if not _is_new_word(slip))


def typos(sentence: Sentence) -> Iterator[Edit]:
    """Type a letter twice or once too few, which leaves a word plain to read."""

    def slips(head: str, letter: str, tail: str) -> list[str]:
        may_go = letter == tail[0] or len(head + tail) >= _LEAST_TO_SHORTEN
        return [head + 2 * letter + tail, *([head + tail] if may_go else [])]

    yield from _mistyped(sentence, slips)
    yield from (
        Edit(w.start, w.end, 2 * w.text) for w in sentence.free_words if has_unspaced(w.text)
    )


def scrambles(sentence: Sentence) -> Iterator[Edit]:
    """Swap two letters, or in English hit the next key."""

    def slips(head: str, letter: str, tail: str) -> list[str]:
        rows = [row for row in _KEY_ROWS if sentence.is_english and letter in row[:-1]]
        missed = [head + row[row.index(letter) + 1] + tail for row in rows]
        return missed + ([head + tail[0] + letter + tail[1:]] if len(tail) > 1 else [])

    return _mistyped(sentence, slips)


def cases(sentence: Sentence) -> Iterator[Edit]:
    for word in sentence.free_words:
        # As with US and WHO, a short word in capitals may be another word.
        if len(word.text) > 3 or word.text.istitle():
            others = {word.text.lower(), *([word.text.upper()] if len(word.text) > 3 else [])}
            yield from (Edit(word.start, word.end, t) for t in sorted(others - {word.text}))


def punctuation(sentence: Sentence) -> Iterator[Edit]:
    """Change the last full stop, or write a mark in another way."""
    text, end = sentence.text, len(sentence.text.rstrip())
    if not (words := sentence.words):
        return
    if not words[-1].is_fixed and (last := text[words[-1].end : end]) in ("", ".", "。", "।", "!"):
        others = {"": ["。" if has_unspaced(text) else "."], ".": ["", " ."], "!": ["!!", "."]}
        yield from (Edit(end - len(last), end, mark) for mark in others.get(last, [""]))
    for word, following in zip(words, [*words[1:], None], strict=True):
        stop = len(text) if following is None else following.start
        for old, new in _MARKS.items() if not word.is_fixed else ():
            if (place := text.find(old, word.start, stop)) >= 0:
                yield Edit(place, place + len(old), new)


def contractions(sentence: Sentence) -> Iterator[Edit]:
    for word, following in pairwise(sentence.words if sentence.is_english else []):
        if word.is_fixed or following.is_fixed:
            continue
        after = re.match(r" \w+", sentence.text[following.end :])
        is_joined = sentence.text[word.end : following.start] == " "
        short = next((s for s, long in _LONG_FORMS.items() if long == following.text), None)
        # "I have a dog" has no short form, and "it's been" is "it has been".
        if (
            short
            and short != "ve"
            and is_joined
            and after
            and re.fullmatch(_SUBJECTS, word.text, re.I)
        ):
            yield Edit(word.end, following.end, f"'{short}")
        found = re.fullmatch(rf"({_SUBJECTS})['’](m|re|ll|ve|s)", word.text, re.I)
        if found and not (found[2] == "s" and re.search("(ed|en|got|had)$", following.text)):
            yield Edit(word.start + len(found[1]), word.end, f" {_LONG_FORMS[found[2].lower()]}")


def spellings(sentence: Sentence) -> Iterator[Edit]:
    for word in sentence.free_words if sentence.is_english else []:
        if not word.is_name and (other := other_spelling(word.text.lower())):
            yield from [] if is_offensive(other) else [_instead(word, other)]


def additions(sentence: Sentence) -> Iterator[Edit]:
    """Put a filler or a list's dash first."""
    if not sentence.words:
        return
    first = sentence.words[0]
    if sentence.text[: first.start].strip():  # a quotation mark, or a dash already
        return
    yield Edit(first.start, first.start, "- ")
    keeps_capital = first.is_name or first.text.isupper() or first.text.startswith(("I'", "I’"))
    # "Sherlock Holmes" is a name, though its first capital could be the sentence's.
    if any(word.is_name for word in sentence.words[1:2]):
        keeps_capital |= first.text.lower() not in ENGLISH_STOP_WORDS
    if sentence.is_english and not first.is_fixed and first.text.lower() not in _JOINING:
        rest = first.text if keeps_capital else first.text.lower()
        yield from (Edit(first.start, first.end, text + rest) for text in _OPENINGS)


def synonyms(sentence: Sentence) -> Iterator[Edit]:
    words = sentence.words if sentence.is_english else []
    texts = ["", *(word.text.lower() for word in words), ""]
    for word, before, text, after in zip(words, texts, texts[1:], texts[2:], strict=False):
        if word.is_fixed or word.is_name or not (others := same_sense(text)):
            continue
        is_in_phrase = any(
            senses(pair, "nvar")
            for pair in (f"{before} {text}", f"{text} {after}")
            if len(pair.split()) > 1
        )
        for other in [] if is_in_phrase else others:
            if before not in ("a", "an") or (before == "an") == (other[0] in "aeiou"):
                yield from [] if is_offensive(other) else [_instead(word, other)]


def names(sentence: Sentence) -> Iterator[Edit]:
    """Swap a common first name, city or country for another."""
    for word in sentence.free_words:
        for alike in (each for each in _NAMES if word.text in each):
            yield from (Edit(word.start, word.end, n) for n in alike if n not in sentence.text)


EDITS: dict[str, Callable[[Sentence], Iterator[Edit]]] = {
    "typo": typos,
    "case": cases,
    "punctuation": punctuation,
    "contraction": contractions,
    "spelling": spellings,
    "addition": additions,
    "synonym": synonyms,
    "scramble": scrambles,
    "name": names,
}
USUAL_KINDS = tuple(kind for kind in EDITS if kind not in ("scramble", "name"))
