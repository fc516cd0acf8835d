"""Feeding an image model with pixels from 0 to 1, so that they can be mutated."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from askance.arrays import Array


@dataclass(frozen=True)
class PixelEncoder:
    """The last step of a model's own `prepare`, which resizes, crops and then normalises."""

    prepare: Any

    def pixels(self, images: Sequence[Any]) -> Array:
        """Return each picture as the model sees it: channels × height × width."""
        prepared = self.prepare(images)
        values = prepared["pixel_values"] if isinstance(prepared, Mapping) else prepared
        mean, deviation = self._scaling()
        return np.asarray(np.clip(values.numpy() * deviation + mean, 0, 1))

    def __call__(self, pixels: Array) -> torch.Tensor:
        mean, deviation = self._scaling()
        return torch.from_numpy((pixels - mean) / deviation)

    def _scaling(self) -> list[Array]:
        return [np.array(part, np.float32).reshape(-1, 1, 1) for part in self.prepare.normalisation]
