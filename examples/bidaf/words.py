"""Text to BiDAF's tensors, and the word vectors behind them."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from network import Words
from tokenizers import Tokenizer, models, normalizers
from torch import Tensor

import askance

_WORD = re.compile(r"\d+(?:[.,]\d+)+|\w+|[^\w\s]")
_SPELLED_BYTES = 16
_VECTOR_WIDTH = 128
_UNKNOWN = "<unknown>"


def word_spans(text: str) -> list[tuple[int, int]]:
    return [word.span() for word in _WORD.finditer(text)]


class Encoder:
    """The `encode` of the `askance.Model`. `lookup` finds a word's rows in the vector table."""

    def __init__(self, lookup: Tokenizer) -> None:
        self.lookup = lookup

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> askance.Batch:
        numbers: dict[str, int] = {}

        def numbered(text: str) -> list[int]:
            words = _WORD.findall(text) or ["."]  # an LSTM needs a step
            return [numbers.setdefault(word, len(numbers)) for word in words]

        contexts = [numbered(context) for context, _ in pairs]
        questions = [numbered(question) for _, question in pairs]
        found = self.lookup.encode_batch_fast(list(numbers), add_special_tokens=False)
        spellings = [word.encode(errors="replace")[:_SPELLED_BYTES] for word in numbers]
        words = Words(
            1 + _padded([word.ids for word in found]),
            1 + _padded([list(spelling) for spelling in spellings], _SPELLED_BYTES),
        )
        return askance.Batch(
            (words, _padded(contexts), _padded(questions)),
            lengths=[len(context) for context in contexts],
            offsets=[word_spans(context) for context, _ in pairs],
        )


def _padded(rows: list[list[int]], least: int = 1) -> Tensor:
    table = np.full((len(rows), max(least, *map(len, rows))), -1)
    for padded, row in zip(table, rows, strict=True):
        padded[: len(row)] = row
    return torch.from_numpy(table)


def glove_vectors(path: Path) -> tuple[Tokenizer, Tensor]:
    """A GloVe text file: a word and its numbers on each line. Other words get zeros."""
    with path.open(encoding="utf-8") as lines:
        width = len(next(lines).split()) - 1
        lines.seek(0)
        entries = (line.rstrip().rsplit(" ", width) for line in lines if line.strip())
        table = {word: np.array(numbers, np.float32) for word, *numbers in entries}
    table[_UNKNOWN] = np.zeros(width, np.float32)
    lookup = Tokenizer(models.WordLevel({word: n for n, word in enumerate(table)}, _UNKNOWN))
    if not any(word.istitle() for word in table):
        lookup.normalizer = normalizers.Lowercase()
    return lookup, torch.from_numpy(np.stack(list(table.values())))


def hub_vectors(name: str) -> tuple[Tokenizer, Tensor]:
    """A transformer's input embeddings, whitened. A word's vector is the mean of its pieces'."""
    from transformers import AutoModel, AutoTokenizer

    table = AutoModel.from_pretrained(name, use_safetensors=True).get_input_embeddings().weight
    table = torch.nn.functional.normalize(table.detach().float() - table.detach().mean(0))
    variances, axes = torch.linalg.eigh(table.T @ table / len(table))
    kept = slice(-_VECTOR_WIDTH, None)
    lookup = AutoTokenizer.from_pretrained(name).backend_tokenizer
    lookup.no_padding()
    return lookup, table @ axes[:, kept] / variances[kept].clamp(min=1e-12).sqrt()
