"""Pretrained models as feature extractors: their output is one vector per input."""

from typing import Any

import torch
from torch import Tensor, nn


class Features(nn.Module):
    """Pools a Hugging Face base model's last hidden state. Its own pooler may be untrained."""

    def __init__(self, base: nn.Module) -> None:
        super().__init__()
        self.base = base

    def forward(self, **inputs: Any) -> Tensor:
        hidden: Tensor = self.base(**inputs).last_hidden_state
        if hidden.ndim == 4:
            return hidden.mean((2, 3))
        if "attention_mask" not in inputs:  # a vision transformer: its class token and its patches
            return torch.cat([hidden[:, 0], hidden[:, 1:].mean(1)], dim=1)
        mask: Tensor = inputs["attention_mask"][..., None]
        return (hidden * mask).sum(1) / mask.sum(1).clamp(min=1)
