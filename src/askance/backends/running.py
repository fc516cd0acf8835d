"""A model that is ready to run, and the batches that it takes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from askance.arrays import Array, Arrays, blocks
from askance.core.inputs import Inputs
from askance.modalities.catalogue import modality_of

_BATCH_NUMBERS = 1 << 21
# On a CPU, larger batches of text spill out of the cache and run no faster.
_BATCH_TOKENS = 1024
# A text this much shorter than a batch's first starts the next batch, once this one is full enough.
_PADDED_SHARE, _LEAST_TOKENS = 0.05, 384
_COUNTED_AT_ONCE = 2048


@dataclass(frozen=True)
class Running:
    """A model that is ready to run.

    Attributes:
        run: Takes inputs and batches of their rows, and yields each batch's arrays in turn. They
            are those of the task's `Form`, and `traces` unless only outputs were asked for.
        layer: Where the traces are read, for reports.
        pooling: How they are pooled, likewise.
        rounding: How far rounding may move the outputs, as a share of their size.
    """

    run: Callable[[Inputs, Iterable[Array]], Iterator[Arrays]]
    layer: str | None = None
    pooling: str | None = None
    rounding: float = 1e-3


class PlannedBatch(NamedTuple):
    rows: Array
    work: float  # relative to other batches, for the time remaining


def plan_batches(
    inputs: Inputs,
    rows: Array,
    batch_size: int | None,
    *,
    scale: int = 1,
    count_tokens: Callable[[Sequence[Any]], list[int]] | None = None,
) -> list[PlannedBatch]:
    """Group inputs of similar length, so that little time goes on padding.

    The longest come first, so that a lack of memory shows at once. `scale` multiplies the size
    that suits a CPU.
    """
    if not len(rows):
        return []
    modality = modality_of(inputs)
    most = scale * modality.batch_rows
    if count_tokens is None:
        sizes = modality.sizes(inputs, rows)
    else:
        parts = (inputs.items_at(rows[part]) for part in blocks(len(rows), _COUNTED_AT_ONCE))
        sizes = 1 + np.concatenate(list(map(count_tokens, parts)))
    if isinstance(inputs.items, np.ndarray):
        most = min(most, max(1, scale * _BATCH_NUMBERS // max(1, inputs.items[0].size)))
    order = np.argsort(-sizes, kind="stable")
    batches, start = [], 0
    while start < len(order):
        fitting = alike_count(sizes[order[start : start + most]], scale) if count_tokens else most
        batch = order[start : start + (batch_size or fitting)]
        batches.append(PlannedBatch(rows[batch], float(sizes[batch].sum())))
        start += len(batch)
    return batches


def alike_count(lengths: Array, scale: int = 1) -> int:
    """Count how many of these falling lengths, in tokens, make a batch with little padding."""
    longest = int(lengths[0])
    alike = int((lengths >= (1 - _PADDED_SHARE) * longest).sum())
    least, most = scale * _LEAST_TOKENS // longest, scale * _BATCH_TOKENS // longest
    return max(1, min(max(alike, least), most, len(lengths)))
