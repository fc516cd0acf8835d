"""Float32 in full while a layer's gates are rebuilt, which TF32's rounding would spoil."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch


@contextmanager
def full_float32() -> Iterator[None]:
    """Turn TF32 off within the block, and put every setting back as it was."""
    backends: Any = torch.backends
    with ExitStack() as stack:
        if not hasattr(backends, "fp32_precision"):  # before PyTorch 2.9
            for holder in (backends.cudnn, backends.cuda.matmul):
                _set(stack, holder, "allow_tf32", False)
        else:
            # From general to particular: a setting that follows its parent is then left to do so.
            cudnn, mkldnn = backends.cudnn, backends.mkldnn
            particular = cudnn.conv, cudnn.rnn, backends.cuda.matmul, mkldnn.matmul, mkldnn.rnn
            for holder in (backends, cudnn, *particular, mkldnn.conv):
                _set(stack, holder, "fp32_precision", "ieee")
        yield


@contextmanager
def without_cudnn() -> Iterator[None]:
    """Turn cuDNN off. Its own `flags` fails once `fp32_precision` has been set."""
    with ExitStack() as stack:
        _set(stack, torch.backends.cudnn, "enabled", False)
        yield


def _set(stack: ExitStack, holder: object, name: str, value: object) -> None:
    if (before := getattr(holder, name)) != value:
        setattr(holder, name, value)
        stack.callback(setattr, holder, name, before)
