"""Settling which layer to trace and how to pool it, from one trial pass."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import nn

from askance.backends.model import Model
from askance.backends.pytorch.model import form_of
from askance.backends.pytorch.traces.hooks import Tap, find_tap, survey
from askance.backends.pytorch.traces.pooling import CONTEXT_MEAN, POOLINGS, parse_poolings, suits
from askance.core.models import Form
from askance.errors import AskanceError

# The best of the poolings tried at telling wrong answers; docs/results.md has the method.
_SPAN_POOLING = "predicted-contrast"


@dataclass(frozen=True)
class Reading:
    tap: Tap
    poolings: list[str]
    rows_second: bool  # the layer works on steps × rows × features without saying so


def plan_reading(
    model: Model, layer: str | None, pool: str | None, trial: Callable[[int], object], rows: int = 3
) -> Reading:
    """Settle the layer and its poolings from a trial pass.

    `trial` runs the model on so many rows, which are more than a layer could have directions.
    """
    poolings = parse_poolings(pool or "", form_of(model))
    if not poolings and form_of(model) is Form.SPANS:
        poolings = [_SPAN_POOLING]
    named = None if layer is None else find_tap(model.module, layer)
    passed = survey(model.module, lambda: trial(rows))
    if named is None:
        tap, shape = _default_tap(passed, poolings)
    else:
        same = [
            s for t, s in passed if (t.layer, t.reads_input) == (named.layer, named.reads_input)
        ]
        if not same:
            raise AskanceError(
                f"No tensor passes {named.name!r} when the model runs; trace a layer that it "
                "calls, and not a container of layers."
            )
        tap, shape = named, same[-1]
    if shape[:2] == (rows, rows) and rows == 3:  # either could be the batch
        return plan_reading(model, layer, pool, trial, rows + 1)
    if rows not in shape[:2]:
        raise AskanceError(
            f"{tap.name!r} has shape {tuple(shape)} for {rows} inputs, which is not one row "
            "per input; choose another --layer."
        )
    if not poolings or (pool is None and len(shape) != 3):
        poolings = [_default_pooling(model, tap, shape, passed)]
    for pooling in poolings:
        if not suits(pooling, len(shape)):
            fitting = [p for p in POOLINGS if suits(p, len(shape)) and "predicted" not in p]
            raise AskanceError(
                f"--pool {pooling} does not suit {tap.name!r}, of shape {tuple(shape)}; "
                f"choose another --layer, or one of {', '.join(fitting)}."
            )
    return Reading(tap, poolings, rows_second=shape[0] != rows)


def _default_tap(
    passed: list[tuple[Tap, torch.Size]], poolings: list[str]
) -> tuple[Tap, torch.Size]:
    """Choose the features that the last linear layer reads, or the latest that can be pooled."""
    inputs = [(n, tap.layer) for n, (tap, _) in enumerate(passed) if tap.reads_input]
    heads = [n for n, layer in inputs if isinstance(layer, nn.Linear)]
    heads = heads or [n for n, layer in inputs if isinstance(layer, nn.Conv1d | nn.Conv2d)][1:]
    for tap, shape in reversed(passed[: heads[-1] + 1] if heads else passed):
        # A feature map that is already pooled to 1 × 1 still suits channel-mean.
        if all(suits(pooling, len(shape)) for pooling in poolings):
            return tap, shape
    raise AskanceError(
        f"No layer of this model suits --pool {','.join(poolings)}; leave it out, or name --layer."
    )


def _default_pooling(
    model: Model, tap: Tap, shape: torch.Size, passed: list[tuple[Tap, torch.Size]]
) -> str:
    if len(shape) <= 2:
        return "flatten"
    taps = [seen for seen, _ in passed]
    earlier = taps[: taps.index(tap) + 1 if tap in taps else None]
    mixers = [t.layer for t in earlier if isinstance(t.layer, nn.Conv1d | nn.Linear | nn.RNNBase)]
    has_channels = any(getattr(layer, "out_channels", None) == shape[1] for layer in mixers[-1:])
    if len(shape) > 3 or has_channels or isinstance(tap.layer, nn.Conv1d):
        return "channel-mean"
    reads_forwards = isinstance(tap.layer, nn.RNNBase) and not tap.layer.bidirectional
    # Hugging Face's decoder-only classifiers name their head `score` and read the last token.
    is_decoder = isinstance(getattr(model.module, "score", None), nn.Linear)
    return "last-token" if reads_forwards or is_decoder else CONTEXT_MEAN
