"""Exact match and F1, as SQuAD's evaluation defines them; by character in unspaced scripts."""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Sequence

from askance.core.words import has_unspaced, split_words

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLES = re.compile(r"\b(a|an|the)\b")

Words = tuple[str, ...]


def answer_words(text: str) -> Words:
    """Return an answer's words, without letter case, punctuation or articles."""
    text = _ARTICLES.sub(" ", text.lower().translate(_NO_PUNCTUATION))
    if not has_unspaced(text):
        return tuple(text.split())
    unpunctuated = "".join(c for c in text if not unicodedata.category(c).startswith("P"))
    return tuple(word.strip() for word in split_words(unpunctuated))


def overlap_f1(first: Words, second: Words) -> float:
    if first == second:
        return 1.0
    shared = (Counter(first) & Counter(second)).total()
    return 2 * shared / (len(first) + len(second))


def judge_answer(prediction: str, answers: Sequence[str]) -> tuple[bool, float]:
    """Return exact match and F1 against the best of `answers`. With none, only "" is right."""
    predicted = answer_words(prediction)
    right = [words for words in map(answer_words, answers) if words] or [()]
    return predicted in right, max(overlap_f1(predicted, words) for words in right)
