"""BiDAF (Seo et al., 2016): bidirectional attention flow for question answering."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

CHARACTERS = 257  # bytes, and 0 for padding
_RULED_OUT = -1e4


class Words(NamedTuple):
    """A batch's distinct words, so that each is embedded once. Both are padded with 0."""

    pieces: Tensor  # words × rows of the vector table, counted from 1
    characters: Tensor


class Embedding(nn.Module):
    """A fixed word vector beside a character CNN, through two highway layers."""

    def __init__(self, vectors: Tensor, width: int) -> None:
        super().__init__()
        table = nn.functional.pad(vectors, (0, 0, 1, 0))
        self.words = nn.EmbeddingBag.from_pretrained(table, mode="mean", padding_idx=0)
        self.characters = nn.Embedding(CHARACTERS, 8, padding_idx=0)
        self.convolution = nn.Conv1d(8, width // 2, 5)
        self.projection = nn.Linear(vectors.shape[1] + width // 2, width, bias=False)
        self.highways = nn.ModuleList(nn.Linear(width, 2 * width) for _ in range(2))

    def forward(self, words: Words) -> Tensor:
        device = self.projection.weight.device
        spelling = self.convolution(self.characters(words.characters.to(device)).mT)
        parts = self.words(words.pieces.to(device)), spelling.relu().amax(2)
        vectors = self.projection(torch.cat(parts, 1))
        for highway in self.highways:
            gate, change = highway(vectors).chunk(2, 1)
            vectors = torch.lerp(vectors, change.relu(), (gate - 1).sigmoid())
        return vectors


class BiLSTM(nn.Module):
    """Two plain LSTMs, one on each row reversed: on a CPU, packing is several times slower."""

    def __init__(self, inputs: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.forwards = nn.LSTM(inputs, hidden, batch_first=True)
        self.backwards = nn.LSTM(inputs, hidden, batch_first=True)

    def forward(self, steps: Tensor, real: Tensor) -> Tensor:
        steps = steps * self.dropout(torch.ones_like(steps[:, :1]))  # one mask for all steps
        places = torch.arange(real.numel(), device=real.device).view_as(real)
        mirrored = 2 * places[:, :1] + real.sum(1, keepdim=True) - 1 - places
        order = torch.where(real, mirrored, places).flatten()

        def reverse(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, order).view_as(values)

        return torch.cat([self.forwards(steps)[0], reverse(self.backwards(reverse(steps))[0])], 2)


class AttentionFlow(nn.Module):
    """Per context word, the four sections [h; ũ; h∘ũ; h∘h̃]."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.context_weight = nn.Linear(width, 1, bias=False)
        self.question_weight = nn.Linear(width, 1, bias=False)
        # Starting as a dot product, attention finds the question's words from the first step.
        self.product_weight = nn.Parameter(torch.ones(width))

    def forward(self, h: Tensor, u: Tensor, real_context: Tensor, real_question: Tensor) -> Tensor:
        product = h @ (u * self.product_weight).mT
        similarity = product + self.context_weight(h) + self.question_weight(u).mT
        similarity = similarity.masked_fill(~real_question[:, None], _RULED_OUT)
        attended_question = similarity.softmax(2) @ u
        salience = similarity.amax(2).masked_fill(~real_context, _RULED_OUT).softmax(1)
        attended_context = salience[:, None] @ h
        return torch.cat([h, attended_question, h * attended_question, h * attended_context], 2)


class BiDAF(nn.Module):
    def __init__(self, vectors: Tensor, hidden: int, dropout: float = 0.1) -> None:
        super().__init__()
        width = 2 * hidden
        self.embedding = Embedding(vectors, width)
        self.contextual = BiLSTM(width, hidden, dropout)
        self.attention_flow = AttentionFlow(width)
        self.modelling = nn.ModuleList(BiLSTM(n, hidden, dropout) for n in (4 * width, width))
        self.end_modelling = BiLSTM(width, hidden, dropout)
        # Each head reads [G; M]. Its two halves are kept apart, which saves joining them.
        self.flow_heads = nn.Linear(4 * width, 2)
        self.start_head = nn.Linear(width, 1, bias=False)
        self.end_head = nn.Linear(width, 1, bias=False)

    def forward(self, words: Words, context: Tensor, question: Tensor) -> tuple[Tensor, Tensor]:
        """`context` and `question` index `words`, with −1 for padding."""
        table = self.embedding(words)
        real, real_question = context >= 0, question >= 0
        u = self.contextual(nn.functional.embedding(question.clamp(min=0), table), real_question)
        h = self.contextual(nn.functional.embedding(context.clamp(min=0), table), real)
        modelled = flow = self.attention_flow(h, u, real, real_question)
        for layer in self.modelling:
            modelled = layer(modelled, real)
        heads = self.start_head(modelled), self.end_head(self.end_modelling(modelled, real))
        logits = (self.flow_heads(flow) + torch.cat(heads, 2)).float()
        starts, ends = logits.masked_fill(~real[:, :, None], _RULED_OUT).unbind(2)
        return starts, ends
