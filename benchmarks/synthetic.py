"""Made-up traces and predictions, of any size."""

import numpy as np


def traces(count: int, width: int, seed: int) -> np.ndarray:
    """Correlated, clustered and off the origin, as real traces are."""
    shared = np.random.default_rng(0)
    mixing = shared.standard_normal((width, width), np.float32) / np.sqrt(np.float32(width))
    centres = 2 + shared.standard_normal((50, width), np.float32)
    generator, rows = np.random.default_rng(seed), np.empty((count, width), np.float32)
    for part in np.array_split(rows, 40):
        noise = generator.standard_normal(part.shape, np.float32)
        part[:] = noise + noise @ mixing / 2 + centres[generator.integers(50, size=len(part))]
    return rows


def fill_predictions(probs: np.ndarray) -> np.ndarray:
    """Experts × rows × classes. Returns labels, of which a twentieth are wrong."""
    generator, (_, count, classes) = np.random.default_rng(0), probs.shape
    truth = np.arange(count) % classes
    for expert in probs:
        for rows in np.array_split(np.arange(count), 100):
            logits = 2 * generator.standard_normal((len(rows), classes), np.float32)
            logits[np.arange(len(rows)), truth[rows]] += 8
            expert[rows] = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    return np.where(generator.random(count) < 0.05, generator.integers(classes, size=count), truth)
