"""Questions and long contexts, cut into overlapping windows for a Hugging Face model."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from askance.arrays import blocks
from askance.backends.pytorch.model import Batch
from askance.core.inputs import Question
from askance.errors import AskanceError

# The window that SQuAD models are commonly trained with; the overlap defaults to a third of it.
_USUAL_WINDOW = 384
_LEAST_WINDOW = 16
_COUNTED_AT_ONCE = 2048


class WindowEncoder:
    """Cuts the windows itself, from one tokenisation: tokenizers panic on awkward overlaps."""

    def __init__(self, tokenizer: Any, limit: int, window: int | None, overlap: int | None) -> None:
        self.tokenizer = tokenizer
        self.window = min(_USUAL_WINDOW, limit) if window is None else window
        self.overlap = self.window // 3 if overlap is None else overlap
        if self.overlap >= self.window:
            raise AskanceError(
                f"An overlap of {self.overlap} tokens leaves nothing new in a window of "
                f"{self.window}; lower --overlap or raise --window."
            )
        if not _LEAST_WINDOW <= self.window <= limit:
            raise AskanceError(
                f"A window of {self.window} tokens does not suit this model; "
                f"choose --window from {_LEAST_WINDOW} to {limit}."
            )

    def count_tokens(self, questions: Sequence[Question]) -> list[int]:
        """Count each input's tokens, tokenising each distinct context once."""
        texts = list(dict.fromkeys(text for pair in questions for text in _tidy(pair)))
        counts = dict(zip(texts, token_counts(self.tokenizer, texts), strict=True))
        return [sum(counts[text] for text in _tidy(pair)) for pair in questions]

    def notes(self, questions: Sequence[Question]) -> list[str]:
        asked, room = [_tidy(pair)[0] for pair in questions], self.window // 2
        if not (cut := count_longer(self.tokenizer, asked, room)):
            return []
        return [
            f"{cut:,} questions are longer than half a window, and were cut to their first "
            f"{room:,} tokens; shorten them, or raise --window if the model allows."
        ]

    def __call__(self, questions: Sequence[Question]) -> Batch:
        asked, contexts = map(list, zip(*map(_tidy, questions), strict=True))
        encoded = self.tokenizer(
            asked, contexts, return_offsets_mapping=True, truncation=False, verbose=False
        )
        rows = []
        for owner, pair in enumerate(encoded.encodings):
            sides = np.array([-1 if side is None else side for side in pair.sequence_ids])
            rows += [(owner, sides, steps) for steps in self._windows(sides)]
        spans = encoded.pop("offset_mapping")
        width = max(len(steps) for _, _, steps in rows)
        tensors = {}
        for name, values in encoded.items():
            padding = (self.tokenizer.pad_token_id or 0) if name == "input_ids" else 0
            table = np.full((len(rows), width), padding, np.int64)
            for row, (owner, _, steps) in zip(table, rows, strict=True):
                row[: len(steps)] = np.take(values[owner], steps)
            tensors[name] = torch.from_numpy(table)
        offsets = [
            [spans[owner][step] if sides[step] == 1 else None for step in steps.tolist()]
            for owner, sides, steps in rows
        ]
        lengths = [len(steps) for _, _, steps in rows]
        return Batch(tensors, lengths, offsets, [owner for owner, _, _ in rows])

    def _windows(self, sides: np.ndarray) -> Iterator[np.ndarray]:
        """Yield each window's steps. `sides` is 0 on the question, 1 on the context, else −1."""
        question, context = np.flatnonzero(sides == 0), np.flatnonzero(sides == 1)
        always = np.append(np.flatnonzero(sides < 0), question[: self.window // 2])
        room = self.window - len(always)
        # A long question may leave less room than the overlap; the window must still move on.
        advance = max(room - self.overlap, room // 8, 1)
        for start in range(0, max(len(context) - room, 0) + advance, advance):
            yield np.sort(np.append(always, context[start : start + room]))


def token_counts(tokenizer: Any, texts: Sequence[str]) -> list[int]:
    encoded = tokenizer(list(texts), add_special_tokens=False, verbose=False)
    return [len(ids) for ids in encoded["input_ids"]]


def count_longer(tokenizer: Any, texts: Sequence[str], tokens: int) -> int:
    """Count the texts of more than so many tokens. A text has hardly more tokens than bytes."""
    long = [text for text in texts if len(text.encode(errors="replace")) >= tokens]
    counts = (token_counts(tokenizer, long[part]) for part in blocks(len(long), _COUNTED_AT_ONCE))
    return sum(count > tokens for part in counts for count in part)


def _tidy(pair: Question) -> tuple[str, str]:
    # Byte-level tokenizers spend a token on every space. The context stays as it is, for offsets.
    return " ".join(pair.question.split()), pair.context
