"""Running a borrowed model on another device, or in less precision."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn

from askance.core.models import FULL
from askance.devices import find_device, is_out_of_memory
from askance.errors import AskanceError

# A layer with this few outputs is a head, and costs next to nothing.
_HEAD_OUTPUTS = 32


def device_of(module: nn.Module) -> torch.device:
    held = next(chain(module.parameters(), module.buffers()), None)
    return torch.device("cpu") if held is None else held.device


@contextmanager
def placed(module: nn.Module, device: str | None, precision: str | None = None) -> Iterator[None]:
    """Move a module to `device`, if one is given, and run it in `precision` within the block.

    The weights keep their own precision.
    """
    home = device_of(module)
    target = home if device is None else find_device(device)
    with ExitStack() as stack:
        if target != home:
            stack.callback(module.to, home)
            _move(module, target)
        if precision is not None and precision != FULL:
            # One context for the whole run, within which each weight is converted only once.
            stack.enter_context(torch.autocast(target.type, getattr(torch, precision)))
            for layer in module.modules():
                if type(layer) is nn.Linear and layer.out_features <= _HEAD_OUTPUTS:
                    stack.enter_context(layer.register_forward_hook(_unrounded, prepend=True))
        yield


def _move(module: nn.Module, target: torch.device) -> None:
    try:
        module.to(target)
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        raise AskanceError(f"The model does not fit on {target}; use --device cpu.") from error


def _unrounded(layer: Any, args: tuple[Tensor, ...], output: Tensor) -> Tensor:
    """Run a head again in full precision, as logits of eight bits would tie many confidences."""
    with torch.autocast(output.device.type, enabled=False):
        return layer.forward(args[0].to(layer.weight.dtype)) if args else output


def lower_precision(module: nn.Module, device: str | None) -> str | None:
    """Name the precision below float32 that the device has instructions for, if there is one."""
    if any(p.is_floating_point() and p.dtype != torch.float32 for p in module.parameters()):
        return None
    kind = (device_of(module) if device is None else find_device(device)).type
    if kind == "cpu":
        has_one = (
            torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
        )
        return "bfloat16" if has_one else None
    if kind == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False):
        return "bfloat16"
    return "float16" if kind in ("cuda", "mps") else None


def rounding_of(module: nn.Module, precision: str | None) -> float:
    """Return how far rounding may move the outputs, as a share of their size."""
    is_half = any(p.is_floating_point() and p.itemsize < 4 for p in module.parameters())
    if is_half or precision not in (None, FULL):
        return 0.1
    return 1e-3 if device_of(module).type == "cpu" else 2e-2  # a GPU may use TF32
