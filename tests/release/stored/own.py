"""A user's own model. These bytes are part of its pinned hash, so never edit this file."""

import torch
from torch import nn

import askance

LETTERS = "abcdefghijklmnopqrstuvwxyz0123456789 "


class Speller(nn.Module):
    def __init__(self, heat):
        super().__init__()
        self.heat, self.sizes = heat, {"letters": [len(LETTERS), 4]}
        self.embed, self.head = nn.EmbeddingBag(len(LETTERS), 4), nn.Linear(4, 2)
        for weights in self.parameters():
            steps = torch.arange(weights.numel()).reshape(weights.shape)
            weights.data = (steps * 7 % 11 - 5) / 4

    def forward(self, letters):
        return self.head(self.embed(letters)) / self.heat


def build():
    width = 12

    def encode(texts):
        return torch.tensor([[LETTERS.index(c) for c in t.ljust(width)[:width]] for t in texts])

    return askance.Model(Speller(0.5), encode=encode, classes=["bad", "good"])
