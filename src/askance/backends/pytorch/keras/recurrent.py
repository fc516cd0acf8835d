"""Keras's LSTM, GRU and SimpleRNN, one way or both."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from askance.arrays import Array
from askance.backends.pytorch.keras.activations import Activation, Version
from askance.backends.pytorch.probing.cells import Cell

KINDS = {"LSTM": "lstm", "GRU": "gru", "SimpleRNN": "rnn"}


class _Direction(nn.Module):
    def __init__(
        self, family: str, config: dict[str, Any], weights: Sequence[Array], version: Version
    ):
        super().__init__()
        self.family, self.resets_after = family, bool(config.get("reset_after"))
        self.activation = Activation(config["activation"], version)
        self.squash = Activation(config.get("recurrent_activation"), version)

        def parameter(values: Array) -> nn.Parameter:
            if family == "gru":  # Keras has the update gate first, and PyTorch the reset gate
                update, reset, new = np.split(values, 3, axis=-1)
                values = np.concatenate([reset, update, new], axis=-1)
            return nn.Parameter(torch.tensor(values.T).contiguous())

        self.input_weights, self.hidden_weights = map(parameter, weights[:2])
        biases = [parameter(bias) for stack in weights[2:] for bias in np.atleast_2d(stack)]
        self.input_bias, self.hidden_bias = [*biases, None, None][:2]


class KerasRecurrent(nn.Module):
    """Returns each direction's state at every step, in the order of the input."""

    def __init__(
        self, layers: Sequence[dict[str, Any]], weights: Sequence[Array], version: Version
    ) -> None:
        super().__init__()
        each = len(weights) // len(layers)
        self.directions = nn.ModuleList(
            _Direction(
                KINDS[layer["class_name"]], layer["config"], weights[n * each :][:each], version
            )
            for n, layer in enumerate(layers)
        )
        self.backwards = [bool(layer["config"].get("go_backwards")) for layer in layers]
        self.bidirectional = len(layers) == 2

    def cell(self, direction: int) -> Cell:
        weights: Any = self.directions[direction]
        return Cell(
            weights.family,
            weights.input_weights,
            weights.hidden_weights,
            weights.input_bias,
            weights.hidden_bias,
            squash=weights.squash.function,
            activation=weights.activation.function,
            resets_after=weights.resets_after,
        )

    def forward(self, inputs: Tensor, mask: Tensor | None) -> list[Tensor]:
        results = []
        for direction, backwards in enumerate(self.backwards):
            cell, steps = self.cell(direction), list(enumerate(inputs.unbind(1)))
            hidden = memory = inputs.new_zeros(len(inputs), cell.hidden_weights.shape[1])
            states = []
            for number, step in reversed(steps) if backwards else steps:
                new = cell.step(step, hidden, memory)
                if mask is not None:
                    live = mask[:, number, None]
                    new = torch.where(live, new[0], hidden), torch.where(live, new[1], memory)
                hidden, memory = new
                states.append(hidden)
            results.append(torch.stack(states[::-1] if backwards else states, 1))
        return results
