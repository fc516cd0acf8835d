"""The four operations of EDA (Wei and Zou, 2019), with WordNet's synonyms."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from askance.wordnet.lexicon import senses, synset
from askance.wordnet.wording import is_offensive

_CORE = re.compile(r"(\W*)(.*?)(\W*)", re.DOTALL)
OPERATIONS = ("substitute", "insert", "swap", "drop")


@cache
def synonyms(word: str) -> tuple[str, ...]:
    """Return stand-ins for a word, with the punctuation around it kept."""
    before, core, after = _CORE.fullmatch(word).groups()  # type: ignore[union-attr]
    if core.lower() in ENGLISH_STOP_WORDS or len(core) < 2 or "<" in before:  # as in <br>
        return ()
    names = {name.lower() for sense in senses(core, "nvar") for name in synset(sense).names}
    return tuple(
        before + name + after
        for name in sorted(names - {core.lower()})
        if " " not in name and not is_offensive(name)
    )


def mutate_words(
    words: list[str], operation: str, rate: float, generator: np.random.Generator
) -> list[str]:
    count, words = max(1, int(rate * len(words))), list(words)

    def any_of(options: Sequence[str]) -> str:
        return options[int(generator.integers(len(options)))]

    if operation == "drop":
        kept = generator.random(len(words)) >= rate
        kept[generator.integers(len(words))] |= not kept.any()
        return [word for word, keep in zip(words, kept, strict=True) if keep]
    if operation == "swap":
        for a, b in generator.integers(len(words), size=(count, 2)):
            words[a], words[b] = words[b], words[a]
        return words
    known = [word for word in dict.fromkeys(words) if synonyms(word)]
    if operation == "insert":
        for _ in range(count if known else 0):
            words.insert(generator.integers(len(words) + 1), any_of(synonyms(any_of(known))))
        return words
    chosen = {
        known[n]: any_of(synonyms(known[n])) for n in generator.permutation(len(known))[:count]
    }
    return [chosen.get(word, word) for word in words]
