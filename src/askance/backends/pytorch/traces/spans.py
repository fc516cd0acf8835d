"""From start and end logits, window by window, to a question's likeliest answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from askance.arrays import Array

CANDIDATES = 20
MAX_ANSWER_STEPS = 30  # as in the scripts behind published SQuAD figures


@dataclass(frozen=True)
class Window:
    """One window's logits on its context, and its best spans."""

    offsets: Array  # context steps × (start, end) characters
    starts: Array
    ends: Array
    no_answer: tuple[float, float]  # start and end logits of the leading special token
    spans: Array  # candidates × (start, end) characters, best first
    scores: Array
    best_steps: tuple[int, int]

    @property
    def best_score(self) -> float:
        return float(self.scores[0]) if len(self.scores) else -np.inf


def read_window(starts: Array, ends: Array, offsets: Array) -> Window:
    """Find one window's best spans. `offsets` is steps × 2, with −1 outside the context."""
    in_context = offsets[:, 0] >= 0
    steps = np.flatnonzero(in_context)
    # A model with no token before the context has no way to abstain.
    no_answer = (-np.inf, -np.inf) if in_context[0] else (float(starts[0]), float(ends[0]))
    starts, ends, offsets = starts[steps].astype(float), ends[steps].astype(float), offsets[steps]
    padded_ends = np.append(ends, np.full(MAX_ANSWER_STEPS, -np.inf))
    scores = (starts[:, None] + sliding_window_view(padded_ends, MAX_ANSWER_STEPS)[:-1]).ravel()
    best = np.arange(len(scores))
    if len(scores) > CANDIDATES:
        best = np.sort(np.argpartition(scores, -CANDIDATES)[-CANDIDATES:])
    best = best[np.argsort(-scores[best], kind="stable")]
    best = best[np.isfinite(scores[best])]
    first, extent = np.divmod(best, MAX_ANSWER_STEPS)
    last = first + extent
    spans = np.stack([offsets[first, 0], offsets[last, 1]], axis=1)
    best_steps = (int(steps[first[0]]), int(steps[last[0]])) if len(best) else (0, 0)
    return Window(offsets, starts, ends, no_answer, spans, scores[best], best_steps)


def merge_windows(windows: Sequence[Window]) -> dict[str, Array]:
    """Return one question's candidates, with probabilities over its whole context.

    Start and end each get one softmax over the context. A token that two windows share counts
    once, with its higher logit. Abstaining is scored by the window least inclined to it, as
    every other window may rightly hold no answer.
    """
    offsets = np.concatenate([window.offsets for window in windows]).astype(np.int64)
    tokens, token_of_step = np.unique(offsets[:, 0] << 32 | offsets[:, 1], return_inverse=True)

    def log_total(logits: list[Array]) -> float:
        highest = np.full(len(tokens), -np.inf)
        np.maximum.at(highest, token_of_step, np.concatenate(logits))
        return float(np.logaddexp.reduce(highest))

    spans = np.zeros((CANDIDATES, 2), np.int32)
    log_probabilities = np.full(CANDIDATES, -np.inf, np.float32)
    abstain_odds = np.full(2, np.inf, np.float32)
    if len(tokens):
        totals = log_total([w.starts for w in windows]), log_total([w.ends for w in windows])
        found = np.concatenate([window.spans for window in windows])
        scores = np.concatenate([window.scores for window in windows])
        best: dict[tuple[int, ...], float] = {}
        for index in np.argsort(-scores, kind="stable"):
            best.setdefault(tuple(found[index].tolist()), scores[index] - sum(totals))
        count = min(len(best), CANDIDATES)
        spans[:count] = np.reshape(list(best)[:count], (count, 2))
        log_probabilities[:count] = list(best.values())[:count]
        abstain_odds[:] = np.subtract(min((w.no_answer for w in windows), key=sum), totals)
    return {"spans": spans, "span_log_probs": log_probabilities, "abstain_log_odds": abstain_odds}
