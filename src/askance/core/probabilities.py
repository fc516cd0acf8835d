"""From a classifier's scores to probabilities."""

import numpy as np
from scipy.special import softmax

from askance.arrays import Array

# Probabilities from a bfloat16 softmax miss 1 by up to this much.
_SUM_TOLERANCE = 0.01
_LEAST_TELLING_ROWS = 10


def class_count(scores: Array) -> int:
    """Return how many classes `scores` (rows × columns) stand for. One column stands for two."""
    return max(2, int(scores.shape[1]))


def look_like_logits(scores: Array) -> bool:
    """Tell whether any row of `scores` cannot be probabilities."""
    sums_to_one = scores.shape[1] == 1 or np.allclose(scores.sum(axis=1), 1, atol=_SUM_TOLERANCE)
    return not (scores.min() >= 0 and scores.max() <= 1 + 1e-5 and sums_to_one)


def with_both_classes(scores: Array, are_logits: bool) -> Array:
    """Add the first class's score where the last axis has only the second's, of two."""
    if scores.shape[-1] != 1:
        return scores
    first = np.zeros_like(scores) if are_logits else 1 - scores
    return np.concatenate([first, scores], axis=-1)


def probabilities(scores: Array, are_logits: bool) -> Array:
    """Return rows × classes of probabilities, in float64."""
    values = with_both_classes(scores.astype(np.float64), are_logits)
    if are_logits:
        return np.asarray(softmax(values, axis=1))
    return np.asarray(values / values.sum(axis=1, keepdims=True))


def guess_in_words(scores: Array) -> str | None:
    """Say how scores from 0 to 1 were read, where they could as well be something else."""
    if scores.min() < 0 or scores.max() > 1 + 1e-5:
        if scores.shape[1] == 1 and len(scores) >= _LEAST_TELLING_ROWS and not (scores % 1).any():
            return (
                "Its one output is whole numbers, which were taken for logits. If they are "
                "classes, have it return integers or, better, probabilities."
            )
        return None
    if scores.shape[1] == 1:
        return (
            "Its one output lies from 0 to 1, so it was taken for a probability. If it is a logit, "
            "say so with askance.Model(module, decode=torch.sigmoid)."
        )
    if look_like_logits(scores) and len(scores) >= _LEAST_TELLING_ROWS:
        return (
            "Its outputs lie from 0 to 1 without summing to 1, and were taken for logits. If each "
            "is a probability of its own, pass --task multilabel."
        )
    return None
