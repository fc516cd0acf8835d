"""Grouping inputs of similar length, so that little time goes on padding."""

from collections.abc import Sequence

import numpy as np

from askance.arrays import Array, blocks
from askance.backends.pytorch.model import Model
from askance.core.inputs import Inputs, Question

# On a CPU, larger batches of text spill out of the cache and run no faster.
_BATCH_TOKENS = 1536
_BATCH_ROWS = {"qa": 32, "text": 64, "image": 16, "array": 256}
_BATCH_NUMBERS = 1 << 21
# A GPU needs larger ones to keep busy; if they are too large, the tracer halves them.
_GPU_SCALE = 16
_SIZED_AT_ONCE = 2048


def plan_batches(
    model: Model, inputs: Inputs, rows: Array, batch_size: int | None, on_gpu: bool = False
) -> list[tuple[Array, float]]:
    """Batches of `rows`, each with its amount of work.

    The longest come first, so that a lack of memory shows at once.
    """
    count_tokens = getattr(model.encode, "count_tokens", None)
    scale = _GPU_SCALE if on_gpu else 1
    most = scale * _BATCH_ROWS[inputs.kind]
    if inputs.kind in ("qa", "text"):
        parts = (inputs.items_at(rows[part]) for part in blocks(len(rows), _SIZED_AT_ONCE))
        sizes = 1 + np.concatenate(list(map(count_tokens or _count_characters, parts)))
    else:
        sizes = np.ones(len(rows), int) if inputs.lengths is None else inputs.lengths[rows]
    if isinstance(inputs.items, np.ndarray):
        most = min(most, scale * _BATCH_NUMBERS // max(1, inputs.items[0].size))
    order = np.argsort(-sizes, kind="stable")
    batches, start = [], 0
    while start < len(order):
        fitting = min(most, scale * _BATCH_TOKENS // sizes[order[start]]) if count_tokens else most
        batch = order[start : start + (batch_size or max(1, fitting))]
        batches.append((rows[batch], float(sizes[batch].sum())))
        start += len(batch)
    return batches


def _count_characters(items: Sequence[Question | str]) -> list[int]:
    return [len(item if isinstance(item, str) else item.context) for item in items]
