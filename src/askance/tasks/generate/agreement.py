"""How far answers agree with one another, with a passage, and with a reader's spans."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from askance.arrays import Array
from askance.core.predictions import Candidate
from askance.core.text_metrics import answer_words
from askance.modalities.question import split_sentences
from askance.tasks.generate.grading import declines, is_right
from askance.tasks.generate.words import FILLERS, is_number, plain_words, telling_words

# From this likeness on, two answers are counted as one.
SAME = 0.7
_LEAST_CHANCE = 1e-4
# Text with no full stops is read in pieces that end between words.
_PIECE = re.compile(r".{1,1000}(?:\s|$)|.{1,1000}", re.DOTALL)


def likeness(first: Sequence[str], second: Sequence[str], asked: frozenset[str]) -> Array:
    """Return, for each pair of answers, the share of the shorter one's letters that both have.

    So a sentence agrees with the few words that it holds, and "Dutt" nearly agrees with "Dutta".
    """
    left, right = ([_letters(telling_words(t, asked)) for t in side] for side in (first, second))
    return np.array([[len(a & b) / (min(len(a), len(b)) or 1) for b in right] for a in left])


@lru_cache(1 << 12)
def _letters(words: tuple[str, ...]) -> frozenset[str]:
    """Return every three letters in a row. A number is whole or nothing, as 1971 is not 1972."""
    return frozenset(
        f"{word}#{start}" if is_number(word) else f" {word} "[start : start + 3]
        for word in words
        for start in range(len(word))
    )


def disagreement(own: Sequence[str], others: Sequence[str], asked: frozenset[str]) -> float:
    """Return how unlike an expert's tries are the model's answer, which is first, and its tries."""
    alike = likeness(own, others, asked) * ~np.array(list(map(declines, others)))
    return float(1 - (alike[0].mean() + alike.mean()) / 2)


def scatter(tries: Sequence[str], asked: frozenset[str]) -> float:
    """Return how unlike one another an answer and its samples are, from 0 to 1."""
    alike = likeness(tries, tries, asked)
    np.fill_diagonal(alike, 0)
    return float(1 - (alike[0].sum() / 3 + alike.sum(axis=1).mean() * 2 / 3) / (len(tries) - 1))


class Grounding(NamedTuple):
    """How a passage bears an answer out, each from 0 to 1.

    Attributes:
        held: The share of the answer's words that the passage has.
        near: The same for one sentence, times how much that sentence shares with the question.
    """

    held: float
    near: float


def grounding(answer: str, passage: str, asked: frozenset[str]) -> Grounding:
    words, sentences = telling_words(answer, asked), _sentences(passage)
    if not words or not sentences:
        return Grounding(0, 0)
    has = np.array([[word in sentence for word in words] for sentence in sentences])
    topic = asked - FILLERS
    shared = np.array([len(topic & sentence) for sentence in sentences]) + 0.5
    near = (has.mean(axis=1) * shared).max() / shared.max()
    return Grounding(float(has.any(axis=0).mean()), float(near))


@lru_cache(1 << 8)
def _sentences(passage: str) -> list[frozenset[str]]:
    pieces = (piece for part in split_sentences(passage) for piece in _PIECE.findall(part))
    return [frozenset(plain_words(piece)) for piece in pieces]


def reader_support(answer: str, spans: Sequence[Candidate], asked: frozenset[str]) -> float:
    """Return a reader's belief in an answer, by how much of each span the answer says."""
    words, support = set(answer_words(answer)), 0.0
    for span in spans:
        wanted = answer_words(span.text)
        if wanted and span.probability >= _LEAST_CHANCE:
            held = sum(word in words for word in wanted) / len(wanted)
            support += span.probability * (held + is_right(answer, [span.text], asked)) / 2
    return min(support, 1)
