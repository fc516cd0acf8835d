"""Activations, as the Keras version that saved a model meant them."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from askance.errors import AskanceError

Version = tuple[int, ...]

_FUNCTIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "linear": lambda values: values,
    "softmax": partial(torch.softmax, dim=-1),
    "log_softmax": partial(torch.log_softmax, dim=-1),
    "sigmoid": torch.sigmoid,
    "tanh": torch.tanh,
    "exponential": torch.exp,
    "swish": functional.silu,
    "hard_sigmoid": functional.hardsigmoid,
    **{
        n: getattr(functional, n)
        for n in ["relu", "relu6", "elu", "selu", "gelu", "silu", "softplus", "softsign"]
    },
}


def _hard_sigmoid_before_keras_3(values: Tensor) -> Tensor:
    return (0.2 * values + 0.5).clamp(0, 1)


class Activation(nn.Module):
    def __init__(self, name: object, version: Version) -> None:
        super().__init__()
        self.name = name or "linear"
        if not isinstance(self.name, str) or self.name not in _FUNCTIONS:
            raise AskanceError(f"the activation {name}")
        self.is_old = self.name == "hard_sigmoid" and version < (3,)
        self.function = _hard_sigmoid_before_keras_3 if self.is_old else _FUNCTIONS[self.name]

    def forward(self, values: Tensor) -> Tensor:
        return self.function(values)

    def extra_repr(self) -> str:
        return f"{self.name}, as before Keras 3" if self.is_old else str(self.name)
