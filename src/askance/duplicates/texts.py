"""Texts that differ only in case and punctuation, in a few words, or by a head or a tail."""

from collections.abc import Sequence
from itertools import chain
from zlib import crc32

import numpy as np

from askance.arrays import Array, blocks
from askance.core.words import bare_words, has_unspaced
from askance.duplicates.candidates import SIGNATURE_WIDTH, Pairs, candidate_pairs

_READ_CHARACTERS, _TEXTS_AT_ONCE, _LEAST_SHARED = 20_000, 2048, 0.33
# With fewer words, any word changes what a text says.
_LEAST_WORDS = 5
_LEAST_KEPT, _LEAST_SIMILARITY, _LEAST_BESIDE_TAIL = 0.97, 0.87, 0.45
# Just under 1, which is for exact duplicates.
MOST_SIMILAR = 0.999


def near_texts(items: Sequence[Sequence[str]]) -> Pairs:
    """Pair the items whose texts are each nearly the same. The last text is the telling one."""
    signatures = np.empty((len(items), SIGNATURE_WIDTH), np.uint32)
    starts = np.empty(len(items), np.uint64)
    for rows in blocks(len(items), _TEXTS_AT_ONCE):
        words = [_words(texts[-1]) for texts in items[rows]]
        signatures[rows] = _min_hashes(words)
        starts[rows] = [_hashed(" ".join(each[:_LEAST_WORDS])) for each in words]
    first, second = candidate_pairs(signatures, _LEAST_SHARED, [starts])
    pairs = zip(first.tolist(), second.tolist(), strict=True)
    alike = np.array([_least_similarity(items[a], items[b]) for a, b in pairs])
    return Pairs(first[alike > 0], second[alike > 0], np.minimum(alike[alike > 0], MOST_SIMILAR))


def _words(text: str) -> list[str]:
    """Return a text's words. One with no spaces, such as a SMILES, is a single word."""
    text = text[:_READ_CHARACTERS].strip()
    has_words = len(text.split(maxsplit=1)) > 1 or has_unspaced(text)
    return (bare_words(text) if has_words else []) or [text]


def _hashed(text: str) -> int:
    return crc32(text.encode(errors="replace"))


def _min_hashes(texts: list[list[str]]) -> Array:
    sets = list(map(set, texts))
    codes = {word: code for code, word in enumerate(set().union(*sets))}
    salts = np.random.default_rng(0).integers(2**63, size=(2, SIGNATURE_WIDTH, 1), dtype=np.uint64)
    mixed = np.array(list(map(_hashed, codes)), np.uint64) * (salts[0] | 1) + salts[1]
    words = np.array([codes[word] for word in chain.from_iterable(sets)])
    starts = np.cumsum([0, *map(len, sets[:-1])])
    return np.column_stack([np.minimum.reduceat(row[words], starts) for row in mixed >> 32])


def _least_similarity(first: Sequence[str], second: Sequence[str]) -> float:
    least = 1.0
    for ours, theirs in zip(first[::-1], second[::-1], strict=True):
        if least and ours != theirs:
            least = min(least, similarity(_words(ours), _words(theirs)))
    return least


def similarity(first: list[str], second: list[str]) -> float:
    """Return the share of both texts' words that they have in one order; 0 unless they are near."""
    short, long = sorted((first, second), key=len)
    if short == long or len(short) < _LEAST_WORDS:
        return float(short == long)
    has_tail = short in (long[: len(short)], long[-len(short) :])
    common = len(short) if has_tail else common_words(short, long)
    share = 2 * common / (len(short) + len(long))
    if has_tail and len(short) >= _LEAST_BESIDE_TAIL * len(long):
        return share
    return share if common >= _LEAST_KEPT * len(short) and share >= _LEAST_SIMILARITY else 0.0


def common_words(first: list[str], second: list[str]) -> int:
    """Return the length of the longest common subsequence, with a bit for each word of `first`."""
    places: dict[str, int] = {}
    for place, word in enumerate(first):
        places[word] = places.get(word, 0) | 1 << place
    unmatched = every = (1 << len(first)) - 1
    for word in second:
        matches = unmatched & places.get(word, 0)
        unmatched = (unmatched + matches | unmatched - matches) & every
    return len(first) - unmatched.bit_count()
