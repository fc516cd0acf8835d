"""Attention in bfloat16 as two plain products, on x86 processors that have no AMX.

There PyTorch's fused attention multiplies through MKL, and gains nothing over float32.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
from torch.overrides import TorchFunctionMode

from askance.backends.pytorch.feeding.placement import device_of
from askance.backends.pytorch.feeding.products import is_from_library, may_use

# Past this many scores for one head, they fall out of the cache, and the fused kernel wins.
_MOST_SCORES = 512 * 512


def quick_attention(module: nn.Module) -> Callable[[], AbstractContextManager[object]]:
    """Return what to run each forward pass in, under the autocast that is now in force."""
    is_cast = torch.is_autocast_enabled("cpu") and torch.get_autocast_dtype("cpu") == torch.bfloat16
    suits = is_cast and device_of(module).type == "cpu" and is_from_library(module)
    return _PlainAttention if suits and may_use(torch.bfloat16) and not _has_amx() else nullcontext


def _has_amx() -> bool:
    """Tell whether the processor has AMX; where PyTorch does not say, assume so."""
    return bool(getattr(torch.cpu, "_is_amx_tile_supported", lambda: True)())


class _PlainAttention(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return (_attend if func is scaled_dot_product_attention else func)(*args, **(kwargs or {}))


def _attend(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    *others: Any,
    **options: Any,
) -> Any:
    is_long = query.is_nested or query.shape[-2] * key.shape[-2] > _MOST_SCORES
    is_special = any(others) or any(given for name, given in options.items() if name != "scale")
    if is_long or is_special:  # such as causal, or with shared heads
        return scaled_dot_product_attention(query, key, value, attn_mask, *others, **options)
    scale = options.get("scale")
    # This leaves the softmax as it is, and keeps an offset of all keys out of the rounding.
    key = key - key.mean(-2, keepdim=True)
    scores = (query * (query.shape[-1] ** -0.5 if scale is None else scale)) @ key.mT
    if attn_mask is not None:
        # Finite, so that a row of padding, which sees nothing, is not NaN.
        lowest = torch.finfo(scores.dtype).min
        if attn_mask.dtype == torch.bool:
            attn_mask = scores.new_zeros(attn_mask.shape).masked_fill_(~attn_mask, lowest)
        scores += attn_mask.to(scores.dtype).clamp(min=lowest)
    return scores.softmax(-1) @ value
