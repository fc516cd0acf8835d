"""Texts: the four operations of EDA (Wei and Zou, 2019), with WordNet's synonyms."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cache
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from askance.arrays import Array
from askance.core.words import join_words, split_words
from askance.fuzzing.space import Shrinker
from askance.wordnet.lexicon import senses, synset

_CORE = re.compile(r"(\W*)(.*?)(\W*)", re.DOTALL)
_LEAST_RATE = 0.01


@cache
def synonyms(word: str) -> tuple[str, ...]:
    """Return stand-ins for a word, with the punctuation around it kept."""
    before, core, after = _CORE.fullmatch(word).groups()  # type: ignore[union-attr]
    if core.lower() in ENGLISH_STOP_WORDS or len(core) < 2 or "<" in before:  # as in <br>
        return ()
    names = {name.lower() for sense in senses(core, "nvar") for name in synset(sense).names}
    return tuple(
        before + name + after for name in sorted(names - {core.lower()}) if " " not in name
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


def edit_distance(first: Sequence[str], second: Sequence[str]) -> int:
    """Compute Levenshtein's distance by Myers's method, which holds a column in one integer."""
    places: dict[str, int] = {}
    for place, word in enumerate(first):
        places[word] = places.get(word, 0) | 1 << place
    every = (1 << len(first)) - 1
    rises, falls = every, 0
    for word in second:
        matches = places.get(word, 0) | falls
        same = (((matches & rises) + rises) ^ rises) | matches
        above = (falls | ~(same | rises)) << 1 | 1
        falls, rises = above & same & every, ((rises & same) << 1 | ~(above | same)) & every
    return len(second) + rises.bit_count() - falls.bit_count()


@dataclass
class Texts:
    """The distance is edits per word of the original. However short it is, one edit is allowed."""

    originals: Array
    radius: float
    lengths: Array | None = None

    def part(self, rows: slice) -> "Texts":
        return replace(self, originals=self.originals[rows])

    def mutate(self, owners: Array, parents: Array, generator: np.random.Generator) -> Array:
        mutants = []
        for parent in parents:
            operation = str(generator.choice(["substitute", "insert", "swap", "drop"]))
            rate = generator.uniform(min(_LEAST_RATE, self.radius / 2), self.radius)
            mutants.append(
                join_words(mutate_words(split_words(parent) or [""], operation, rate, generator))
            )
        return np.array(mutants, object)

    def admit(self, owners: Array, inputs: Any) -> tuple[Array, Array]:
        distances = []
        for original, text in zip(self.originals[owners], inputs, strict=True):
            words = split_words(original)
            edits = edit_distance(words, split_words(str(text)))
            is_near = str(text).strip() and edits <= max(1, self.radius * len(words))
            distances.append(edits / max(len(words), 1) if is_near else np.inf)
        return np.array(list(map(str, inputs)), object), np.array(distances)

    def shrink(self, owner: int, failure: Any) -> Shrinker:
        """Undo the edits in ever smaller groups, keeping each undoing that still fails."""
        before, after = split_words(self.originals[owner]), split_words(failure)
        pieces = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
        kept = [number for number, piece in enumerate(pieces) if piece[0] != "equal"]
        size = len(kept) // 2
        while size:
            for group in [kept[start : start + size] for start in range(0, len(kept), size)]:
                trial = [number for number in kept if number not in group]
                words = (
                    after[c:d] if n in trial else before[a:b]
                    for n, (_, a, b, c, d) in enumerate(pieces)
                )
                if trial and (yield join_words([word for part in words for word in part])):
                    kept = trial
            size = min(size, len(kept)) // 2
