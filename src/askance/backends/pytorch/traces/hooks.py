"""Choosing a layer, and reading what passes through it."""

import difflib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence, pad_packed_sequence

from askance.errors import AskanceError, listing

_INPUT = ":input"


@dataclass(frozen=True)
class Tap:
    """A layer's output, or its input."""

    path: str
    layer: nn.Module
    reads_input: bool = False

    @property
    def name(self) -> str:
        return self.path + _INPUT if self.reads_input else self.path


def first_tensor(value: Any) -> Tensor | None:
    """Find the first tensor in what a layer returns: a tuple, a dict or a packed sequence."""
    if isinstance(value, Tensor):
        return torch.nested.to_padded_tensor(value, 0.0) if value.is_nested else value
    if isinstance(value, PackedSequence):
        return pad_packed_sequence(value, batch_first=True)[0]
    parts = list(value.values()) if isinstance(value, Mapping) else value
    if isinstance(parts, tuple | list):
        return next((t for t in map(first_tensor, parts) if t is not None), None)
    return None


@contextmanager
def watching(tap: Tap, see: Callable[[Tensor], None]) -> Iterator[None]:
    """Show `see` what passes the tap, with rows first where the layer says they are second."""

    def hook(layer: nn.Module, args: Any, keywords: Any, output: Any = None) -> None:
        value = (args, keywords) if tap.reads_input else output
        tensor = first_tensor(value)
        if tensor is not None:
            first = args[0] if args else None
            is_second = _takes_steps_first(layer) and not isinstance(first, PackedSequence)
            see(tensor.transpose(0, 1) if is_second and tensor.ndim == 3 else tensor)

    layer = tap.layer
    register: Any = layer.register_forward_pre_hook
    with (register if tap.reads_input else layer.register_forward_hook)(hook, with_kwargs=True):
        yield


def _takes_steps_first(layer: nn.Module) -> bool:
    return getattr(getattr(layer, "self_attn", layer), "batch_first", True) is False


def find_tap(module: nn.Module, name: str) -> Tap:
    """Find a layer by its name in `named_modules`, or by its number in the stack of blocks."""
    layers = dict(module.named_modules(remove_duplicate=False))
    path = name.removesuffix(_INPUT)
    if path not in layers and path.removeprefix("-").isdecimal():
        stacks = {p: m for p, m in layers.items() if isinstance(m, nn.ModuleList | nn.Sequential)}
        if stacks:
            parent = max(stacks, key=lambda p: sum(map(torch.numel, stacks[p].parameters())))
            children = [f"{parent}.{child}".lstrip(".") for child in stacks[parent]._modules]
            if not -len(children) <= int(path) < len(children):
                raise AskanceError(
                    f"The model has no layer {path}; its {len(children)} blocks count from 0, "
                    "or back from -1."
                )
            path = children[int(path)]
    if path not in layers:
        near = difflib.get_close_matches(path, layers, 8, 0.5) or [p for p in layers if p]
        raise AskanceError(f"The model has no layer {name!r}; try one of {listing(near, 12)}.")
    return Tap(path, layers[path], name.endswith(_INPUT))


def survey(module: nn.Module, run: Callable[[], object]) -> list[tuple[Tap, torch.Size]]:
    """List every tap that `run` passes, in order, with the shape that the tap saw last."""
    if any(isinstance(layer, torch.jit.ScriptModule) for layer in module.modules()):
        raise AskanceError("TorchScript layers take no hooks; pass the module before scripting.")
    seen: dict[Tap, torch.Size] = {}

    def noting(tap: Tap) -> Callable[[Tensor], None]:
        def note(tensor: Tensor) -> None:
            seen.pop(tap, None)
            seen[tap] = tensor.shape

        return note

    with ExitStack() as hooks:
        for path, layer in module.named_modules():
            for tap in (Tap(path, layer, True), Tap(path, layer)):
                hooks.enter_context(watching(tap, noting(tap)))
        run()
    return list(seen.items())
