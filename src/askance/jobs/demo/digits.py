"""The demo's subject: an LSTM that reads an 8 × 8 digit row by row."""

import torch
from torch import Tensor, nn

from askance.arrays import Array

_EPOCHS = 20


class DigitReader(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(8, 32, batch_first=True)
        self.head = nn.Linear(32, 10)

    def forward(self, images: Tensor) -> Tensor:
        steps, _ = self.lstm(images)
        logits: Tensor = self.head(steps[:, -1])
        return logits


def train_digit_reader(images: Array, labels: Array, seed: int) -> DigitReader:
    inputs, targets = torch.from_numpy(images), torch.from_numpy(labels).long()
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.manual_seed(seed)
        model = DigitReader()
        optimiser = torch.optim.Adam(model.parameters(), lr=0.01)
        for _ in range(_EPOCHS):
            for batch in torch.randperm(len(inputs)).split(50):
                optimiser.zero_grad()
                nn.functional.cross_entropy(model(inputs[batch]), targets[batch]).backward()
                optimiser.step()
    return model.eval()
