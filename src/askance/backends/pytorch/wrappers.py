"""Modules that `torch.compile` or `torch.export` has wrapped."""

import sys
from contextlib import AbstractContextManager, nullcontext
from typing import cast

import torch
from torch import nn

from askance.errors import AskanceError


def plain_module(module: nn.Module) -> nn.Module:
    """Return the module inside `torch.compile`'s wrapper, whose layers can be watched."""
    inner = dict(module.named_children()).get("_orig_mod")
    return module if inner is None else inner


def uncompiled() -> AbstractContextManager[object]:
    """Run compiled parts of a model as they are written, so that hooks fire in them."""
    # Nothing is compiled unless Dynamo is loaded, and loading it takes a second.
    if "torch._dynamo" not in sys.modules:
        return nullcontext()
    return cast(AbstractContextManager[object], torch.compiler.set_stance("force_eager"))


def refuse_exported(model: object) -> None:
    # An exported graph replaces its own `train` and `eval` with errors.
    parts = model.modules() if isinstance(model, nn.Module) else []
    is_graph = any(isinstance(p, torch.fx.GraphModule) and "train" in vars(p) for p in parts)
    if is_graph or type(model).__name__ == "ExportedProgram":
        raise AskanceError(
            "The model came from torch.export, which fixes its shapes and flattens its layers; "
            "pass the module as it was before exporting."
        )
