"""The lower layers of a stacked LSTM, GRU or RNN, which PyTorch runs out of any hook's sight."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import torch
from torch import nn

_TYPES = nn.LSTM, nn.GRU, nn.RNN


def is_plain_stack(layer: nn.Module) -> bool:
    """Tell whether a layer is a stack that runs PyTorch's own `forward`, with no dropout."""
    if not isinstance(layer, nn.RNNBase) or layer.num_layers == 1 or "forward" in vars(layer):
        return False
    drops_out = layer.training and layer.dropout > 0
    return not drops_out and any(type(layer).forward is each.forward for each in _TYPES)


@contextmanager
def unstacked(stack: Any, below: list[list[Any]]) -> Iterator[None]:
    """Have a stack run its layers one by one, and add the lower ones' outputs to `below`."""

    def forward(input: Any, hx: Any = None) -> Any:
        states = hx if isinstance(hx, tuple | list) else [hx]
        outputs, finals = zip(*_run_each(stack, input, states, stack.num_layers), strict=True)
        below.append(list(outputs[:-1]))
        if isinstance(stack, nn.LSTM):
            return outputs[-1], tuple(map(torch.cat, zip(*finals, strict=True)))
        return outputs[-1], torch.cat(finals)

    stack.forward = forward
    try:
        yield
    finally:
        del stack.forward


def outputs_below(stack: Any, inputs: Any, states: Sequence[Any]) -> list[Any]:
    """Run all but the top layer again, and return their outputs."""
    return [output for output, _ in _run_each(stack, inputs, states, stack.num_layers - 1)]


def _run_each(stack: Any, inputs: Any, states: Sequence[Any], count: int) -> Iterator[Any]:
    ways = 1 + stack.bidirectional
    for number in range(count):
        own = tuple(s[number * ways : (number + 1) * ways] for s in states if s is not None)
        first = own if isinstance(stack, nn.LSTM) and own else next(iter(own), None)
        inputs, final = _one_layer(stack, number)(inputs, first)
        yield inputs, final


def _one_layer(stack: Any, number: int) -> Any:
    """Return one layer of a stack, on the same weights and PyTorch's own fast kernel."""
    settings: Any = {"bias": stack.bias, "bidirectional": stack.bidirectional}
    if isinstance(stack, nn.LSTM):
        settings["proj_size"] = stack.proj_size
    elif isinstance(stack, nn.RNN):
        settings["nonlinearity"] = stack.nonlinearity
    layer_type = next(each for each in _TYPES if isinstance(stack, each))
    width = getattr(stack, f"weight_ih_l{number}").shape[1]
    single = copy.copy(
        _weightless(layer_type, width, stack.hidden_size, batch_first=stack.batch_first, **settings)
    )
    # A new dict leaves the pattern's as it is. A layer notices changed weights when it is called.
    weights = {n: getattr(stack, n.replace("_l0", f"_l{number}")) for n in single._parameters}
    single._parameters = {n: nn.Parameter(w.detach(), False) for n, w in weights.items()}
    return single


@lru_cache(maxsize=64)
def _weightless(layer_type: Any, *sizes: int, **settings: Any) -> Any:
    """Return a layer to copy, as making one takes a tenth of a batch's time."""
    return layer_type(*sizes, device="meta", **settings).eval()
