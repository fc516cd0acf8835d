"""English words' stand-ins, and the words that no mutant may bring in.

scripts/build_wording.py makes the lists.
"""

import re

from askance.wordnet.lexicon import senses, table

_ENDING = re.compile(r"(?:e?s|e?d|ing|er|est|y|ie?s)$")
_LEAST_INSIDE = 4


def same_sense(word: str) -> list[str]:
    """Return the synonyms of a word's usual sense, inflected as it is."""
    return table("synonyms").get(word, "").split()


def other_spelling(word: str) -> str | None:
    """Return the British spelling of an American one, or the reverse."""
    return table("spellings").get(word)


def is_word(word: str) -> bool:
    return any(senses(stem, "nvar") or _is_irregular(stem) for stem in _stems(word))


def is_offensive(text: str) -> bool:
    """Tell whether any word of a text has a sense that is a slur or an obscenity."""
    words = [text.casefold(), *re.findall(r"[^\W\d_]+", text.casefold())]
    return any(stem in table("offensive") for word in words for stem in _stems(word))


def _is_irregular(word: str) -> bool:
    return any(f"{part} {word}" in table("irregular_forms") for part in "nva")


def _stems(word: str) -> set[str]:
    if len(stem := _ENDING.sub("", word)) < 3:
        return {word}
    undoubled = stem[:-1] if len(stem) >= _LEAST_INSIDE and stem[-1] == stem[-2] else stem
    return {word, word.removesuffix("s"), stem, f"{stem}e", undoubled}
