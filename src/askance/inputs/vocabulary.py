"""Vocabularies, which turn texts and SMILES into the ids that a bare module takes."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from askance.core.words import has_unspaced, split_words
from askance.errors import AskanceError
from askance.inputs.files import extension, parse_json, read_lines, read_text

_PADDING = re.compile(r"[<\[]pad(ding)?[>\]]", re.IGNORECASE)
_UNKNOWN = re.compile(r"[<\[](unk|oov)[>\]]", re.IGNORECASE)
_WORD = re.compile(r"[\w']+")


@dataclass(frozen=True)
class Vocabulary:
    """Token ids, of which 0 is padding. SMILES go by character, texts by lower-case word."""

    ids: dict[str, int]
    by_character: bool

    @cached_property
    def _unknown(self) -> int | None:
        return next((n for token, n in self.ids.items() if _UNKNOWN.fullmatch(token)), None)

    def tokens(self, text: str) -> list[str]:
        """Cut a text into tokens, without unknown words unless there is an id for those."""
        if self.by_character:
            return list(text.strip())
        words = _WORD.findall(text.lower())
        if has_unspaced(text):
            words = [part for w in words for part in ([w] if w in self.ids else split_words(w))]
        return words if self._unknown is not None else [w for w in words if w in self.ids]

    def encode(self, text: str) -> list[int]:
        return [self.ids.get(token, self._unknown or 0) for token in self.tokens(text)]


def read_token_ids(vocabulary: Any) -> dict[str, int]:
    """Read a mapping of tokens to ids, or a list: as JSON, as a token a line, or from memory."""
    source = "vocabulary"
    if isinstance(vocabulary, str | os.PathLike):
        source, path = str(vocabulary), Path(vocabulary)
        if extension(path) == ".json":
            vocabulary = parse_json(read_text(path), source)
        else:
            vocabulary = [token for line in read_lines(path) for token in line.split()]
    if (
        isinstance(vocabulary, list | tuple)
        and vocabulary
        and all(isinstance(t, str) for t in vocabulary)
    ):
        first = 0 if _PADDING.fullmatch(vocabulary[0]) or not vocabulary[0] else 1
        vocabulary = {token: number for number, token in enumerate(vocabulary, first)}
    if not (vocabulary and isinstance(vocabulary, Mapping)) or not all(
        isinstance(number, int) and number >= 0 for number in vocabulary.values()
    ):
        raise AskanceError(f'{source} must be like {{"the": 1, "a": 2}}, or list one token a line.')
    return dict(vocabulary)
