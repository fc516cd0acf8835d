"""The chance that each label of a multi-label set should be added or dropped."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from askance.arrays import Array, sample_rows
from askance.auditing.slips import shift_for

_FITTED_CELLS, _PRIOR_STRENGTH, _USUAL_SHARE = 300_000, 2.0, 0.05


def chances_of_change(experts: Sequence[Array], marked: Array, seed: int) -> tuple[Array, Array]:
    """Return the log-odds that each mark is wrong, and the pooled log-odds that each label applies.

    `experts` hold log-odds. They are pooled so that the marks are likeliest, if some have slipped.
    """
    from scipy.optimize import minimize

    width = marked.shape[1]
    rows = sample_rows(len(marked), max(_FITTED_CELLS // width, 200), seed)
    signs, has = np.where(marked, -1.0, 1.0), marked[rows].ravel()
    design = np.array([*(each[rows].ravel() for each in experts), np.ones(len(has))])
    usual = logit(np.array([_USUAL_SHARE / width, _USUAL_SHARE / 3]))
    start = np.array([*[1 / len(experts)] * len(experts), 0, *usual])

    def cost(parameters: Array) -> tuple[float, Array]:
        applies, (added, dropped) = expit(parameters[:-2] @ design), expit(parameters[-2:])
        given = added + (1 - added - dropped) * applies
        pull, away = np.where(has, -1 / given, 1 / (1 - given)), parameters - start
        slopes = [
            *design @ (pull * (1 - added - dropped) * applies * (1 - applies)),
            pull @ (1 - applies) * added * (1 - added),
            -pull @ applies * dropped * (1 - dropped),
        ]
        total = _PRIOR_STRENGTH * away @ away / 2 + np.log(np.abs(pull)).sum()
        return total, np.array(slopes) + _PRIOR_STRENGTH * away

    bounds = [*[(0, None)] * len(experts), (None, None), (-20, -1), (-20, -1)]
    *weights, bias, added, dropped = minimize(cost, start, jac=True, bounds=bounds).x
    pooled = sum(weight * each for weight, each in zip(weights, experts, strict=True)) + bias
    against = signs[rows] * pooled[rows]
    rate = any_of(against + np.where(marked[rows], added, dropped)).mean()
    # The two rates give the count. One for both orders better, as related words fool the experts.
    shift = shift_for(lambda shift: any_of(against + shift).mean(), rate)
    return signs * pooled + shift, pooled


def any_of(log_odds: Array) -> Array:
    """Return each row's chance that any of its independent columns holds."""
    return np.asarray(-np.expm1(-np.logaddexp(0, log_odds).sum(axis=1)))
