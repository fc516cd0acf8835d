"""Quicker matrix products on x86: for transformers' and timm's linear layers, and for gates.

PyTorch sends them to MKL, which reaches under half of an AMD processor's speed, and lays the
weights out anew for every batch. oneDNN, which PyTorch also holds, does neither.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

# A user's own code may change weights as it runs, in ways that a laid-out copy would miss.
_LIBRARIES, _PLAIN_PARTS = {"transformers", "timm"}, {"torch", "askance"}
# A smaller product takes less time than oneDNN does to prepare it.
_LEAST_WEIGHTS = 1 << 16
# Laid-out weights are a second copy. Layers past this many bytes are multiplied as they lie.
_MOST_COPIED = 1 << 30
_USUAL_ROWS = 512


@cache
def has_product(dtype: torch.dtype) -> bool:
    """Tell whether oneDNN multiplies this type here. PyTorch keeps these operators private."""
    if not (torch.backends.mkldnn.is_available() and torch.backends.mkl.is_available()):
        return False
    try:
        ones = torch.ones(2, 2, dtype=dtype)
        return bool((_multiply(ones, _laid_out(ones), None) == 2).all())
    except (AttributeError, RuntimeError, TypeError):
        return False


def quick_linear(input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Return what `torch.nn.functional.linear` does, through oneDNN where that is quicker."""
    is_plain = input.is_cpu and input.dtype == weight.dtype and not torch.is_autocast_enabled("cpu")
    is_large = input.numel() * len(weight) >= _LEAST_WEIGHTS * _USUAL_ROWS
    if is_plain and is_large and not torch.is_grad_enabled() and may_use(input.dtype):
        return _multiply(input, weight.contiguous(), bias)
    return nn.functional.linear(input, weight, bias)


def is_from_library(module: nn.Module) -> bool:
    """Tell whether a model is transformers' or timm's, with no module of the user's own."""
    packages = {type(part).__module__.partition(".")[0] for part in module.modules()}
    return bool(packages & _LIBRARIES) and packages <= _LIBRARIES | _PLAIN_PARTS


def may_use(dtype: torch.dtype) -> bool:
    return bool(torch.backends.mkldnn.enabled) and has_product(dtype)


@contextmanager
def quick_products(module: nn.Module) -> Iterator[None]:
    """Have the large linear layers multiply through oneDNN within the block. Hooks still fire."""
    with ExitStack() as stack:
        copied = 0
        for layer, is_transposed in _linear_layers(module).items():
            copied += layer.weight.nbytes
            layer.forward = _Product(layer, is_transposed, may_copy=copied <= _MOST_COPIED)
            stack.callback(delattr, layer, "forward")
        yield


def _linear_layers(module: nn.Module) -> dict[Any, bool]:
    """Find the layers worth taking over, and whether each keeps its weights transposed."""
    found: dict[Any, bool] = {}
    for layer in module.modules() if is_from_library(module) else []:
        kind, weight = type(layer), getattr(layer, "weight", None)
        is_gpt2s = (kind.__module__, kind.__name__) == ("transformers.pytorch_utils", "Conv1D")
        if (
            (kind is nn.Linear or is_gpt2s)
            and "forward" not in vars(layer)  # as when accelerate offloads the weights
            and type(weight) is nn.Parameter
            and weight.is_cpu
            and not weight.is_inference()  # such a tensor does not count its changes
            and weight.numel() >= _LEAST_WEIGHTS
        ):
            found[layer] = is_gpt2s
    return found


class _Product:
    """One layer's `forward`."""

    def __init__(self, layer: Any, is_transposed: bool, may_copy: bool) -> None:
        self._layer, self._is_transposed, self._may_copy = layer, is_transposed, may_copy
        self._prepared_from: tuple[object, ...] = ()
        self._factors: tuple[Tensor, Tensor | None] | None = None

    def __call__(self, input: Tensor) -> Any:
        layer, is_cast = self._layer, torch.is_autocast_enabled("cpu")
        dtype = torch.get_autocast_dtype("cpu") if is_cast else layer.weight.dtype
        is_plain = type(input) is Tensor and input.ndim > 1 and not input.is_nested
        suits = is_plain and input.numel() and (is_cast or input.dtype == dtype)
        if torch.is_grad_enabled() or not suits or not may_use(dtype):
            return type(layer).forward(layer, input)
        return _multiply(input.to(dtype), *self._prepared(dtype))

    def _prepared(self, dtype: torch.dtype) -> tuple[Tensor, Tensor | None]:
        """Return the weights and the bias. RWKV rescales its weights in its first pass."""
        weight, bias = self._layer.weight, self._layer.bias
        state = dtype, id(weight), weight._version
        if self._factors is None or state != self._prepared_from:
            matrix = (weight.T if self._is_transposed else weight).detach()
            if self._may_copy or dtype != weight.dtype:  # autocast would have made a copy too
                matrix = _laid_out(matrix.to(dtype).contiguous())
            self._factors = matrix, None if bias is None else bias.detach().to(dtype)
            self._prepared_from = state
        return self._factors


def _laid_out(weight: Tensor) -> Any:
    return torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_ROWS)


def _multiply(input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    product: Tensor = torch.ops.mkldnn._linear_pointwise(input, weight, bias, "none", [], "")
    return product
