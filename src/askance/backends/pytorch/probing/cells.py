"""The equations of one recurrent layer in one direction, in PyTorch's order of gates."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import linear

from askance.backends.pytorch.feeding.products import quick_linear

_GATES = {"lstm": "ifgo", "gru": "rzn", "rnn": "n"}


@dataclass(frozen=True)
class Cell:
    family: str  # "lstm", "gru" or "rnn"
    input_weights: Tensor
    hidden_weights: Tensor
    input_bias: Tensor | None = None
    hidden_bias: Tensor | None = None
    projection: Tensor | None = None
    squash: Callable[[Tensor], Tensor] = torch.sigmoid
    activation: Callable[[Tensor], Tensor] = torch.tanh
    resets_after: bool = True  # older Keras GRUs reset the state before multiplying it

    def gate(self, name: str, inputs: Tensor, previous: Tensor) -> Tensor:
        """Compute one gate at every step at once, which needs no loop when the states are known."""
        units = len(self.input_weights) // len(_GATES[self.family])
        rows = slice(start := _GATES[self.family].index(name) * units, start + units)

        def part(values: Tensor, weights: Tensor, bias: Tensor | None) -> Tensor:
            return quick_linear(values, weights[rows], None if bias is None else bias[rows])

        total = part(inputs.contiguous(), self.input_weights, self.input_bias)
        if self.family == "gru" and name == "n":
            reset = self.gate("r", inputs, previous)
            if self.resets_after:
                total = total + reset * part(previous, self.hidden_weights, self.hidden_bias)
            else:
                total = total + part(reset * previous, self.hidden_weights, self.hidden_bias)
        else:  # in place, since at this size a fresh tensor costs as much as the product
            total += part(previous, self.hidden_weights, self.hidden_bias)
        return self.activation(total) if name in "gn" else self.squash(total)

    def step(self, inputs: Tensor, hidden: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """Return the next hidden and cell state. A cell with no memory hands `memory` back."""
        if self.family == "rnn":
            return self.gate("n", inputs, hidden), memory
        if self.family == "gru":
            # Under autocast, the gates may be in less precision than the state.
            new, update = (self.gate(name, inputs, hidden).to(hidden.dtype) for name in "nz")
            return torch.lerp(new, hidden, update), memory
        total = linear(inputs, self.input_weights, self.input_bias)
        i, f, g, o = (total + linear(hidden, self.hidden_weights, self.hidden_bias)).chunk(4, -1)
        memory = self.squash(f) * memory + self.squash(i) * self.activation(g)
        hidden = self.squash(o) * self.activation(memory)
        return hidden if self.projection is None else linear(hidden, self.projection), memory
