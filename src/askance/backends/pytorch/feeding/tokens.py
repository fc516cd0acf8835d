"""Feeding texts and SMILES to a bare module, through a vocabulary."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from askance.backends.pytorch.model import Batch
from askance.inputs.vocabulary import Vocabulary


@dataclass(frozen=True)
class TokenEncoder:
    """Pads to a fixed length, so that no result depends on the batch. A long text keeps its end."""

    vocabulary: Vocabulary
    steps: int
    pads_left: bool

    def __call__(self, texts: Sequence[str]) -> Batch:
        table, lengths = np.zeros((len(texts), self.steps), np.int64), []
        for row, text in zip(table, texts, strict=True):
            ids = self.vocabulary.encode(text)[-self.steps :] or [0]
            row[slice(-len(ids), None) if self.pads_left else slice(len(ids))] = ids
            lengths.append(len(ids))
        return Batch(torch.from_numpy(table), lengths, pads_left=self.pads_left)

    def tokens(self, text: str) -> list[str]:
        """Return the tokens that the model sees."""
        return self.vocabulary.tokens(text)[-self.steps :]

    def fits(self, text: str) -> bool:
        """Tell whether the model would see all of a text, as a molecule needs."""
        tokens = self.vocabulary.tokens(text)
        return 0 < len(tokens) <= self.steps and all(t in self.vocabulary.ids for t in tokens)
