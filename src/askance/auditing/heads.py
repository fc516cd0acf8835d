"""Experts built from the labelled set itself: linear heads, each predicting rows it never saw."""

import re
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from askance.arrays import Array
from askance.auditing.descent import descend
from askance.core.words import UNSPACED, has_unspaced
from askance.errors import AskanceError
from askance.threads import in_parallel

# Inverse penalties for rows of unit length, tried from the first until the fit stops improving.
_STRENGTHS = (1.0, 4.0, 16.0, 64.0, 256.0)
_MAX_WEIGHTS = 20_000_000  # terms × classes; each core holds one copy
_MAX_TERMS = 300_000
# In longer texts, letter sequences add little to words and cost ten times as much.
_SHORT_TEXT = 400
_ANY_WORD, _OVERLAP_STEPS = rf"[^\W{UNSPACED}]+|\S", 8


def text_features(texts: Sequence[str], class_count: int) -> dict[str, Callable[[], Any]]:
    """Return functions that build TF-IDF features without any label, by the expert's name."""
    if not any(map(str.strip, texts)):
        raise AskanceError("Every text is blank; name the column of texts with --text.")

    def build(**options: Any) -> Any:
        options |= _tf_idf_options(class_count)
        if len(texts) > 1000:
            with suppress(ValueError):  # no term is in two texts
                return TfidfVectorizer(min_df=2, **options).fit_transform(texts)
        return TfidfVectorizer(**options).fit_transform(texts)

    # A sign counts as a word, so that no text is left without any.
    word = _ANY_WORD if any(map(has_unspaced, texts)) else r"\w+|[^\w\s]"
    builders: dict[str, Callable[[], Any]] = {
        "tf-idf words": partial(build, ngram_range=(1, 2), token_pattern=word)
    }
    if np.mean([len(text) for text in texts]) < _SHORT_TEXT:
        builders["tf-idf letters"] = partial(build, ngram_range=(2, 5), analyzer="char_wb")
    return builders


def pair_features(pairs: Sequence[tuple[str, str]], class_count: int) -> Any:
    """Return TF-IDF features of how two texts differ: the words that both have, or only one."""

    def terms(pair: tuple[str, str]) -> list[str]:
        first, second = (set(re.findall(_ANY_WORD, text.casefold())) for text in pair)
        parts = {"both": first & second, "first": first - second, "second": second - first}
        found = [f"{side} {word}" for side, words in parts.items() for word in words]
        # As often as a side has words, so that the overlap outweighs any single word.
        for side, words in (("first", first), ("second", second)):
            found += [
                f"{side} {round(_OVERLAP_STEPS * len(parts['both']) / max(len(words), 1))}%"
            ] * len(words)
        return found or ["blank"]

    return TfidfVectorizer(analyzer=terms, **_tf_idf_options(class_count)).fit_transform(pairs)


def _tf_idf_options(class_count: int) -> dict[str, object]:
    most = min(_MAX_TERMS, max(_MAX_WEIGHTS // class_count, 2000))
    return {"sublinear_tf": True, "dtype": np.float32, "max_features": most}


def dense_features(values: Array) -> Array:
    """Centre and scale features, to columns of like spread and rows of about unit length."""
    flat = np.array(values, np.float64).reshape(len(values), -1)
    flat -= flat.mean(axis=0)
    spreads = flat.std(axis=0)
    # The floor keeps a column that is all but constant from being blown up into noise.
    floor = 0.1 * np.median(spreads[spreads > 0]) if spreads.any() else 1.0
    flat /= np.maximum(spreads, floor)
    return np.asarray(flat / (np.linalg.norm(flat, axis=1).mean() or 1), np.float32)


def out_of_fold(features: Any, given: Array, folds: Array, class_count: int) -> Array:
    """Return rows × classes of probabilities, each from a head that was fitted on other folds."""
    # A short descent would stall on dense features, whose columns can be strongly correlated.
    if issparse(features):
        return descend(features, given, folds, class_count)

    def predict(fold: int, strength: float) -> Array:
        held_out, training = folds == fold, folds != fold
        chances = np.zeros((held_out.sum(), class_count), np.float32)
        if len(seen := np.unique(given[training])) == 1:
            chances[:, seen] = 1
        else:
            head = LogisticRegression(C=strength, max_iter=200)
            head.fit(features[training], given[training])
            chances[:, seen] = head.predict_proba(features[held_out])
        return chances

    def loss(chances: Array) -> float:
        """At the best temperature, as pooling finds it; bounded, so wrong labels weigh little."""
        sharpened = (chances.astype(float) ** power for power in (0.7, 1, 1.4, 2, 3, 5))
        of_labels = (p[np.arange(len(p)), given[folds == 0]] / p.sum(axis=1) for p in sharpened)
        return min(-float(np.log(0.05 / class_count + chance).mean()) for chance in of_labels)

    chances = np.empty((len(given), class_count), np.float32)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        chosen, best = _STRENGTHS[0], predict(0, _STRENGTHS[0])
        for strength in _STRENGTHS[1:]:
            if loss(trial := predict(0, strength)) >= loss(best):
                break
            chosen, best = strength, trial
        rest = in_parallel(lambda fold: predict(fold, chosen), range(1, folds.max() + 1))
    for fold, part in enumerate([best, *rest]):
        chances[folds == fold] = part
    return chances
