"""The three subject models of the testRNN papers, and their data.

`mnist`, `imdb` and `lipophilicity` load what train.py saved, for `--model subjects.py:mnist`.
"""

import os
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import nn

FOLDER = Path(os.environ.get("SUBJECTS", "askance-subjects"))


class Digits(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = nn.LSTM(28, 128, batch_first=True)
        self.second = nn.LSTM(128, 128, batch_first=True)
        self.head = nn.Sequential(nn.Linear(128, 32), nn.ReLU(), nn.Linear(32, 10))

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return self.head(self.second(self.first(rows)[0])[0][:, -1])


class Tokens(nn.Module):
    """One number from token ids that are padded on the left."""

    def __init__(self, tokens: int, width: int, units: int, dropout: float) -> None:
        super().__init__()
        self.embedding = nn.Embedding(tokens, width)
        self.lstm = nn.LSTM(width, units, batch_first=True)
        self.head = nn.Sequential(nn.Dropout(dropout), nn.Linear(units, 1))

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.head(self.lstm(self.embedding(ids))[0][:, -1])


UNTRAINED = {
    "mnist": Digits,
    "imdb": lambda: Tokens(5000, 32, 100, 0.0),
    "lipophilicity": lambda: Tokens(37, 8, 64, 0.2),
}


def trained(name: str) -> nn.Module:
    module = UNTRAINED[name]()
    module.load_state_dict(load_file(FOLDER / f"{name}.safetensors"))
    return module.eval()


def mnist() -> nn.Module:
    return trained("mnist")


def imdb() -> nn.Module:
    return trained("imdb")


def lipophilicity() -> nn.Module:
    return trained("lipophilicity")
