"""The published measures of a generator's uncertainty. Higher is riskier in each.

Their authors compare answers with a second model. Here word F1 does that, and exact match clusters.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from askance.arrays import Array, Arrays
from askance.core.outputs import Generation
from askance.core.text_metrics import answer_words, overlap_f1


def published_baselines(records: Sequence[Generation], samples: Sequence[list[str]]) -> Arrays:
    """Measure each baseline that any row has the evidence for, by its signal's name."""
    logprobs = [record.get("logprobs") or [np.nan] for record in records]
    losses = -np.array(list(map(sum, logprobs)), float)
    tries = zip(records, samples, strict=True)
    entropy, dissimilarity, degree = np.array([_spread(r["answer"] or "", s) for r, s in tries]).T
    measured = {
        "cocoa": losses * dissimilarity,
        "degree": degree,
        "dissimilarity": dissimilarity,
        "semantic_entropy": entropy,
        "token_entropy": np.array([record.get("entropy", np.nan) for record in records]),
        "token_loss": losses / list(map(len, logprobs)),
    }
    return {n: with_gaps_filled(v) for n, v in measured.items() if not np.isnan(v).all()}


def with_gaps_filled(values: Array) -> Array:
    """Give the median to the rows that could not be measured."""
    return np.where(np.isnan(values), np.nanmedian(values), values)


def _spread(answer: str, samples: list[str]) -> tuple[float, float, float]:
    """Return the samples' entropy, their dissimilarity to the answer, and the degree of all."""
    if not samples:
        return np.nan, np.nan, np.nan
    own, clusters = answer_words(answer), Counter(map(answer_words, samples))
    shares = np.array(list(clusters.values())) / len(samples)
    near = sum(count * overlap_f1(own, words) for words, count in clusters.items())
    distinct, among = list(clusters.items()), 0.0
    for place, (words, count) in enumerate(distinct):
        among += count * (count - 1) / 2
        among += count * sum(n * overlap_f1(words, other) for other, n in distinct[:place])
    pairs = len(samples) * (len(samples) + 1) / 2
    return float(-shares @ np.log(shares)), 1 - near / len(samples), 1 - (near + among) / pairs
