"""Vocabularies, which turn texts and SMILES into the ids that a bare module takes."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from askance.errors import AskanceError
from askance.inputs.files import extension, parse_json, read_text

_PADDING = re.compile(r"[<\[]pad(ding)?[>\]]", re.IGNORECASE)
_UNKNOWN = re.compile(r"[<\[](unk|oov)[>\]]", re.IGNORECASE)
_WORD = re.compile(r"[\w']+")


@dataclass(frozen=True)
class Vocabulary:
    """Id 0 is padding. SMILES are read by character, and texts by word in lower case."""

    ids: dict[str, int]
    by_character: bool

    @cached_property
    def _unknown(self) -> int | None:
        return next((n for token, n in self.ids.items() if _UNKNOWN.fullmatch(token)), None)

    def tokens(self, text: str) -> list[str]:
        """A word that the vocabulary lacks is dropped, unless it has an id for unknown words."""
        if self.by_character:
            return list(text.strip())
        words = _WORD.findall(text.lower())
        return words if self._unknown is not None else [w for w in words if w in self.ids]

    def encode(self, text: str) -> list[int]:
        return [self.ids.get(token, self._unknown or 0) for token in self.tokens(text)]


def read_token_ids(given: Any) -> dict[str, int]:
    """From a mapping of tokens to ids, or a list; as JSON, as a token a line, or in memory."""
    source = "vocabulary"
    if isinstance(given, str | os.PathLike):
        source, text = str(given), read_text(Path(given))
        is_json = extension(Path(given)) == ".json"
        given = parse_json(text, source) if is_json else text.split()
    if isinstance(given, list | tuple) and given and all(isinstance(t, str) for t in given):
        first = 0 if _PADDING.fullmatch(given[0]) or not given[0] else 1
        given = {token: number for number, token in enumerate(given, first)}
    if not (given and isinstance(given, Mapping)) or not all(
        isinstance(number, int) and number >= 0 for number in given.values()
    ):
        raise AskanceError(f'{source} must be like {{"the": 1, "a": 2}}, or list one token a line.')
    return dict(given)
