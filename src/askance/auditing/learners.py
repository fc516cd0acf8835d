"""Out-of-fold experts beside the linear heads on classes: trees, and heads on labels and values."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import issparse
from scipy.special import logit
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge

from askance.arrays import Array
from askance.threads import in_parallel

_PENALTIES, _STRENGTH = (0.003, 0.03, 0.3, 1.0, 3.0, 10.0, 30.0), 16.0
_ROWS_TO_STOP_EARLY = 1000


def _by_folds(folds: Array, predict: Callable[[Array, Array], Array]) -> Array:
    """Join what `predict(training, held_out)` says of each fold."""
    parts = [predict(folds != fold, folds == fold) for fold in range(folds.max() + 1)]
    joined = np.empty((len(folds), *parts[0].shape[1:]), np.float32)
    joined[np.argsort(folds, kind="stable")] = np.concatenate(parts)
    return joined


def _tree_options(count: int) -> dict[str, object]:
    """Keep a small table's trees small, as they would memorise its wrong labels."""
    if count >= _ROWS_TO_STOP_EARLY:
        return {
            "max_iter": 300,
            "early_stopping": True,
            "l2_regularization": 1.0,
            "random_state": 0,
        }
    return {"max_iter": 50, "max_leaf_nodes": 8, "min_samples_leaf": min(20, 1 + count // 20)}


def trees_on_classes(features: Array, given: Array, folds: Array, class_count: int) -> Array:
    """Return rows × classes of probabilities."""

    def predict(training: Array, held_out: Array) -> Array:
        chances = np.zeros((held_out.sum(), class_count))
        # Trees stop early by a stratified split, which needs two inputs of each class.
        counts = np.bincount(given[training], minlength=class_count)
        if len(seen := np.flatnonzero(counts > 1)) < 2:
            return np.asarray(chances + counts / counts.sum())
        training = training & (counts[given] > 1)
        trees = HistGradientBoostingClassifier(**_tree_options(training.sum()))
        trees.fit(features[training], given[training])
        chances[:, seen] = trees.predict_proba(features[held_out])
        return chances

    return _by_folds(folds, predict)


def trees_on_labels(features: Array, marked: Array, folds: Array) -> Array:
    """Return rows × labels of log-odds."""
    chances = [trees_on_classes(features, each.astype(int), folds, 2)[:, 1] for each in marked.T]
    return np.asarray(logit(np.clip(np.column_stack(chances), 1e-6, 1 - 1e-6)))


def heads_on_labels(features: Any, marked: Array, folds: Array) -> Array:
    """Return rows × labels of log-odds, from a logistic regression for each label."""

    def predict(training: Array, held_out: Array) -> Array:
        seen, unseen = features[training].astype(np.float64), features[held_out]

        def of_label(has: Array) -> Array:
            if has.all() or not has.any():
                return np.full(held_out.sum(), logit((has.sum() + 0.5) / (len(has) + 1)))
            # The primal solver draws no random numbers, so threads cannot change its result.
            head = LogisticRegression(
                C=_STRENGTH, solver="liblinear", intercept_scaling=3, tol=0.01
            )
            return np.asarray(head.fit(seen, has).decision_function(unseen))

        return np.column_stack(in_parallel(of_label, marked[training].T))

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return _by_folds(folds, predict)


def trees_on_values(features: Array, values: Array, folds: Array) -> Array:
    """Return rows × outputs. The absolute error lets a wild value pull no harder than another."""

    def predict(training: Array, held_out: Array) -> Array:
        trees = HistGradientBoostingRegressor(
            loss="absolute_error", **_tree_options(training.sum())
        )
        fits = (trees.fit(features[training], column) for column in values[training].T)
        return np.column_stack([fit.predict(features[held_out]) for fit in fits])

    return _by_folds(folds, predict)


def heads_on_values(features: Any, values: Array, folds: Array) -> Array:
    """Return rows × outputs, from a ridge regression whose penalty is chosen on the first fold."""

    def predict(training: Array, held_out: Array, penalty: float) -> Array:
        head = Ridge(penalty, tol=1e-3, solver="sparse_cg" if issparse(features) else "auto")
        seen, targets = features[training], values[training]
        fitted = head.fit(seen, targets).predict(seen).reshape(targets.shape)
        # Once more, with wild values pulled in.
        reach = 4.5 * np.median(np.abs(targets - fitted), axis=0)
        head.fit(seen, np.clip(targets, fitted - reach, fitted + reach))
        return np.asarray(head.predict(features[held_out]).reshape(-1, values.shape[1]))

    def loss(penalty: float) -> float:
        return float(np.mean((predict(folds > 0, folds == 0, penalty) - values[folds == 0]) ** 2))

    penalty = min(_PENALTIES[2:] if issparse(features) else _PENALTIES, key=loss)
    return _by_folds(folds, lambda training, held_out: predict(training, held_out, penalty))
