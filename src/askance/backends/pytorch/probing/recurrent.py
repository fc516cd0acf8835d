"""Gates and states at every step of a recurrent layer, rebuilt from what hooks see of it."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence, pad_packed_sequence

from askance.backends.pytorch.keras.recurrent import KerasRecurrent
from askance.backends.pytorch.probing.cells import Cell
from askance.backends.pytorch.probing.stacks import is_plain_stack, outputs_below, unstacked
from askance.errors import AskanceError, listing

_RECURRENT = (nn.RNNBase, nn.RNNCellBase, KerasRecurrent)
SIGNALS = {"lstm": "hcfio", "gru": "hcfi", "rnn": "h"}


@dataclass(frozen=True)
class Pass:
    """One call of a layer. Tensors are rows × steps × features, in the order of the input."""

    cell: Cell
    inputs: Tensor
    hidden: Tensor
    ran: Tensor  # rows × steps: False where packing or a mask kept the layer from running
    backwards: bool
    first_hidden: Tensor | None = None
    first_memory: Tensor | None = None
    carries: bool = False  # whether `hidden` holds the last state on steps that did not run

    @cached_property
    def previous(self) -> Tensor:
        previous = self.hidden.roll(-1 if self.backwards else 1, 1)
        is_first = torch.zeros_like(self.ran)
        if not self.carries:
            is_first = ~self.ran.roll(-1 if self.backwards else 1, 1)
        is_first[:, -1 if self.backwards else 0] = True
        rows, steps = is_first.nonzero(as_tuple=True)
        previous[rows, steps] = 0 if self.first_hidden is None else self.first_hidden[rows]
        return previous

    def signal(self, name: str) -> Tensor:
        """Return h, c or a gate. In a GRU the update gate is f, its complement is i, and c is h."""
        if name == "h" or (name == "c" and self.cell.family == "gru"):
            return self.hidden
        if name == "c":
            return self._rerun()[1]
        if self.cell.family == "gru":
            update = self.cell.gate("z", self.inputs, self.previous)
            return update if name == "f" else 1 - update
        return self.cell.gate(name, self.inputs, self.previous)

    def error(self) -> float:
        """Measure how far the equations, step by step, land from the module's own states."""
        return float(((self._rerun()[0] - self.hidden)[self.ran]).abs().max().detach())

    def _rerun(self) -> tuple[Tensor, Tensor]:
        units = len(self.cell.input_weights) // 4 if self.cell.family == "lstm" else 1
        memory = self.first_memory
        memory = self.hidden.new_zeros(len(self.hidden), units) if memory is None else memory
        steps, states = range(self.hidden.shape[1]), {}
        for step in reversed(steps) if self.backwards else steps:
            hidden, new = self.cell.step(self.inputs[:, step], self.previous[:, step], memory)
            memory = torch.where(self.ran[:, step, None], new, memory)
            states[step] = hidden, memory
        hiddens, memories = zip(*(states[step] for step in steps), strict=True)
        return torch.stack(hiddens, 1), torch.stack(memories, 1)


class Probe:
    """Watches one direction of one recurrent layer, named NAME[:INDEX][:reverse].

    With no name it takes the last one to run, and with no index, the top of a stack.
    """

    def __init__(self, module: nn.Module, layer: str | None) -> None:
        self._layers = {
            p or "model": m for p, m in module.named_modules() if isinstance(m, _RECURRENT)
        }
        path, *parts = (layer or "").split(":")
        self._path, self._reverse = path or None, "reverse" in parts
        numbers = [part for part in parts if part != "reverse"]
        if (path and path not in self._layers) or (layer and not self._layers):
            raise AskanceError(
                f"The model has no recurrent layer {path!r}; "
                f"it has {listing(self._layers) or 'none at all'}."
            )
        if len(numbers) > 1 or not all(number.removeprefix("-").isdecimal() for number in numbers):
            raise AskanceError(f"--layer is {layer!r}; write it as NAME[:INDEX][:reverse].")
        self._index = int(numbers[0]) if numbers else -1
        self._calls: list[tuple[str, list[Any], Any]] = []
        self._below: dict[str, list[list[Any]]] = {}  # of each call of a stack, its lower outputs

    def __bool__(self) -> bool:
        return bool(self._layers)

    @property
    def name(self) -> str:
        depth = getattr(self._layers[str(self._path)], "num_layers", 1)
        name = f"{self._path}:{self._index % depth}" if depth > 1 else str(self._path)
        return f"{name}:reverse" if self._reverse else name

    @contextmanager
    def watching(self) -> Iterator[None]:
        def keep(path: str) -> Any:
            def hook(_: nn.Module, args: Any, keywords: Any, output: Any) -> None:
                arguments = [*args, *(keywords.get(name) for name in ("input", "hx")[len(args) :])]
                self._calls.append((path, _copied(arguments), _copied(output)))

            return hook

        self._calls.clear()
        self._below.clear()
        with ExitStack() as hooks:
            for path in [self._path] if self._path else self._layers:
                layer = self._layers[path]
                hooks.enter_context(layer.register_forward_hook(keep(path), with_kwargs=True))
                if is_plain_stack(layer):
                    hooks.enter_context(unstacked(layer, self._below.setdefault(path, [])))
            yield

    def passes(self) -> list[Pass]:
        """Return what the layer did while it was watched: one pass, or one per turn of a loop."""
        if not self._calls:
            raise AskanceError(
                f"The model never calls {self._path or 'its recurrent layers'}; choose another "
                "--layer, and call layers as layer(x), not layer.forward(x)."
            )
        self._path = self._path or self._calls[-1][0]
        layer = self._layers[self._path]
        depth, is_two_way = getattr(layer, "num_layers", 1), getattr(layer, "bidirectional", False)
        if not -depth <= self._index < depth or (self._reverse and not is_two_way):
            raise AskanceError(
                f"{self._path} has {depth} layers, counted from 0, and is "
                f"{'' if is_two_way else 'not '}bidirectional; choose a --layer within that."
            )
        calls = [(args, output) for path, args, output in self._calls if path == self._path]
        if isinstance(layer, KerasRecurrent):
            return [_keras_pass(layer, int(self._reverse), *call) for call in calls]
        if isinstance(layer, nn.RNNCellBase):
            return [_cell_pass(layer, *call) for call in calls]
        below = self._below.get(self._path, [])
        if len(below) != len(calls):  # the stack has a forward of its own
            below = [outputs_below(layer, args[0], _pair(args[1])) for args, _ in calls]
        return [
            _layer_pass(layer, self._index % depth, self._reverse, args, [*lower, output[0]])
            for (args, output), lower in zip(calls, below, strict=True)
        ]


def _copied(value: Any) -> Any:
    """Copy tensors at any depth, to be safe from the model's later in-place steps."""
    if isinstance(value, PackedSequence):
        return value._replace(data=_copied(value.data))
    if isinstance(value, tuple | list):
        return [_copied(part) for part in value]
    return (
        value.detach().clone(memory_format=torch.contiguous_format)
        if isinstance(value, Tensor)
        else value
    )


def _cell_of(layer: Any, suffix: str) -> Cell:
    family = "lstm" if isinstance(layer, nn.LSTM | nn.LSTMCell) else "rnn"
    family = "gru" if isinstance(layer, nn.GRU | nn.GRUCell) else family
    names = "weight_ih", "weight_hh", "bias_ih", "bias_hh", "weight_hr"
    weights: list[Any] = [getattr(layer, name + suffix, None) for name in names]
    activation = torch.relu if getattr(layer, "nonlinearity", "") == "relu" else torch.tanh
    return Cell(family, *weights, activation=activation)  # type: ignore[misc]


def _pair(state: Any) -> Sequence[Any]:
    return state if isinstance(state, list) else [state, None]


def _everywhere(hidden: Tensor) -> Tensor:
    return torch.ones(hidden.shape[:2], dtype=torch.bool, device=hidden.device)


def _cell_pass(layer: nn.RNNCellBase, args: list[Any], output: Any) -> Pass:
    hidden = _pair(output)[0][:, None]
    first, memory = _pair(args[1])
    return Pass(
        _cell_of(layer, ""), args[0][:, None], hidden, _everywhere(hidden), False, first, memory
    )


def _keras_pass(layer: KerasRecurrent, direction: int, args: list[Any], output: Any) -> Pass:
    hidden, mask = output[direction], args[1]
    ran = _everywhere(hidden) if mask is None else mask
    return Pass(
        layer.cell(direction), args[0], hidden, ran, layer.backwards[direction], carries=True
    )


def _layer_pass(
    layer: nn.RNNBase, index: int, reverse: bool, args: list[Any], outputs: list[Any]
) -> Pass:
    """`outputs` are those of each layer of the stack."""
    inputs, hidden, ways = [args[0], *outputs][index], outputs[index], 1 + layer.bidirectional
    states = _pair(args[1])
    if isinstance(inputs, PackedSequence):
        inputs, lengths = pad_packed_sequence(inputs, batch_first=True)
        hidden = pad_packed_sequence(hidden, batch_first=True)[0]
        ran = (torch.arange(inputs.shape[1]) < lengths[:, None]).to(inputs.device)
    else:
        if not layer.batch_first:
            inputs, hidden = inputs.transpose(0, 1), hidden.transpose(0, 1)
        ran = _everywhere(hidden)
    first, memory = (None if s is None else s[index * ways + reverse] for s in states)
    cell = _cell_of(layer, f"_l{index}_reverse" if reverse else f"_l{index}")
    return Pass(cell, inputs, hidden.chunk(ways, -1)[reverse], ran, reverse, first, memory)
