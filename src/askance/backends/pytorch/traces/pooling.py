"""From a layer's activations to one trace per input."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from askance.arrays import Array
from askance.core.models import Form
from askance.errors import AskanceError, choose, split_names


@dataclass(frozen=True)
class Passed:
    """One forward pass, as pooling sees it. A row is an input, or one window of an input."""

    activations: Array
    real_steps: Array | None = None  # rows × steps, False on padding
    counted_steps: Array | None = None  # those in a mean: for QA, context new in this window
    context_steps: Array | None = None
    best_spans: Array | None = None  # rows × (first step, last step)

    def mask(self, steps: Array | None) -> Array:
        """Cut or widen `steps` to the length of the activations."""
        rows, length = self.activations.shape[:2]
        if steps is None:
            return np.ones((rows, length), bool)
        if steps[:, length:].any():
            raise AskanceError(
                f"The traced layer has {length} steps, but its inputs have {steps.shape[1]}; "
                "trace a layer with one vector per step, or use --pool flatten."
            )
        mask = np.zeros((rows, length), bool)
        mask[:, : steps.shape[1]] = steps[:, :length]
        return mask

    def at(self, steps: Array) -> Array:
        return np.asarray(self.activations[np.arange(len(steps)), steps])

    def mean_over(self, mask: Array) -> Array:
        # Padding may hold anything, even NaN, so it is skipped and not multiplied by zero.
        totals = self.activations.sum(axis=1, where=mask[:, :, None])
        return np.asarray(totals / np.maximum(mask.sum(axis=1, keepdims=True), 1))

    @property
    def spans(self) -> Array:
        assert self.best_spans is not None
        self.mask(self.context_steps)  # refuses a layer with too few steps
        return self.best_spans


def _last_token(rows: Passed) -> Array:
    mask = rows.mask(rows.real_steps)
    return rows.at(mask.shape[1] - 1 - mask[:, ::-1].argmax(axis=1))


def _predicted_span(rows: Passed) -> Array:
    steps = np.arange(rows.activations.shape[1])
    return rows.mean_over((rows.spans[:, :1] <= steps) & (steps <= rows.spans[:, 1:]))


def _predicted_contrast(rows: Passed) -> Array:
    """Subtract the passage's mean from the answer's two ends, so that its topic drops out."""
    passage = rows.mean_over(rows.mask(rows.context_steps))
    return np.concatenate([rows.at(end) - passage for end in rows.spans.T], axis=1)


def _channel_mean(rows: Passed) -> Array:
    channels = rows.activations.reshape(*rows.activations.shape[:2], -1)
    if rows.real_steps is None or rows.activations.ndim > 3:
        return np.asarray(channels.mean(axis=2))
    by_step = Passed(channels.swapaxes(1, 2))
    return by_step.mean_over(by_step.mask(rows.real_steps))


CONTEXT_MEAN = "context-mean"
POOLINGS: dict[str, Callable[[Passed], Array]] = {
    CONTEXT_MEAN: lambda rows: rows.mean_over(rows.mask(rows.counted_steps)),
    "first-token": lambda rows: rows.at(rows.mask(rows.real_steps).argmax(axis=1)),
    "last-token": _last_token,
    "predicted-start": lambda rows: rows.at(rows.spans[:, 0]),
    "predicted-end": lambda rows: rows.at(rows.spans[:, 1]),
    "predicted-span": _predicted_span,
    "predicted-contrast": _predicted_contrast,
    "channel-mean": _channel_mean,
    "flatten": lambda rows: rows.activations.reshape(len(rows.activations), -1),
}


def suits(pooling: str, dimensions: int) -> bool:
    """Tell whether a pooling can take activations with this many dimensions, rows included."""
    if pooling == "flatten":
        return dimensions >= 1
    return dimensions >= 3 if pooling == "channel-mean" else dimensions == 3


def parse_poolings(pool: str, form: Form) -> list[str]:
    poolings = [choose("--pool", name, POOLINGS) for name in split_names(pool)]
    for pooling in poolings:
        if pooling.startswith("predicted") and form is not Form.SPANS:
            raise AskanceError(f"--pool {pooling} needs a QA model; try context-mean.")
    return poolings


def unseen_context(offsets: Array, owners: Array) -> Array:
    """Mark, as rows × steps, the context that no earlier window of the same input has shown."""
    unseen = np.zeros(offsets.shape[:2], bool)
    reached: dict[int, int] = {}
    for row, owner in enumerate(owners.tolist()):
        starts = offsets[row, :, 0]
        unseen[row] = starts > reached.get(owner, -1)
        reached[owner] = max(reached.get(owner, -1), int(starts.max()))
    return unseen


def join_windows(
    pooling: str, by_window: Array, owned: list[Array], scores: Array, counts: Array
) -> Array:
    """Make one trace per input. A mean covers the whole context; the rest read the best window.

    `owned` lists each input's windows; `counts`, how many steps each window's mean was over.
    """
    if pooling != CONTEXT_MEAN:
        return np.asarray(by_window[[windows[scores[windows].argmax()] for windows in owned]])
    means = [
        counts[windows] @ by_window[windows] / max(counts[windows].sum(), 1) for windows in owned
    ]
    return np.array(means, np.float32)
