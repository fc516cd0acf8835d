"""Joining the experts into one verdict per input."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from askance.arrays import Array, blocks, sample_rows
from askance.labels.expert_checks import is_near_chance
from askance.labels.experts import Expert, Opinion, floored_logs
from askance.threads import in_parallel

SHOWN_ANSWERS = 5
_BLOCK_NUMBERS = 1 << 17  # a block of each of several experts stays in a core's own cache
_FIT_NUMBERS = 2_000_000
_FIT_CLASSES = 16
# Pulls the weights towards equal ones as hard as a few dozen inputs would.
_PRIOR_STRENGTH = 5.0


@dataclass(frozen=True)
class Panel:
    """The experts together. The rival is the likeliest class other than the given one."""

    given: Array
    class_count: int
    opinions: list[Opinion]
    weights: Array
    rival: Array
    doubt: Array  # from 0 to 1, and above 0.5 where the rival is likelier than the label

    def mean(self, per_expert: Sequence[Array]) -> Array:
        return np.asarray(np.average(per_expert, axis=0, weights=self.weights))

    @property
    def given_chance(self) -> Array:
        return self.mean([opinion.given_chance for opinion in self.opinions])

    @property
    def rival_chance(self) -> Array:
        return self.mean([opinion.chance_of(self.rival) for opinion in self.opinions])

    @property
    def entropy(self) -> Array:
        return np.asarray(np.mean([opinion.entropy for opinion in self.opinions], axis=0))

    def consensus_misses(self, k: int) -> Array:
        """The paper's rule: the label is in no expert's top k."""
        return np.asarray(np.all([o.misses(self.given, k) for o in self.opinions], axis=0))


def convene(
    experts: Sequence[Expert],
    given: Array,
    class_count: int,
    k: int,
    seed: int,
    weights: Array | None = None,
) -> Panel:
    """One pass over all predictions, block by block.

    Whole distributions are pooled as a weighted sum of log-probabilities, and the doubt is the
    rival's share of the probability that it and the label have together.
    """
    opinions = [Opinion.blank(expert, max(k, SHOWN_ANSWERS)) for expert in experts]
    are_whole = all(expert.listed is None for expert in experts)
    if weights is None and are_whole:
        weights = fit_weights(experts, given, seed)
    rival, lead = np.empty(len(given), np.intp), np.empty(len(given))

    def read(rows: slice) -> None:
        logs = (
            o.fill(e, rows, given[rows], class_count)
            for e, o in zip(experts, opinions, strict=True)
        )
        if not are_whole or weights is None:
            list(logs)
            return
        pooled = sum(
            np.multiply(part, float(w), out=part) for part, w in zip(logs, weights, strict=True)
        )
        each = np.arange(len(pooled))
        own, pooled[each, given[rows]] = pooled[each, given[rows]], -np.inf
        rival[rows] = pooled.argmax(axis=1)
        lead[rows] = pooled[each, rival[rows]] - own

    width = max(expert.values.shape[1] for expert in experts)
    in_parallel(read, blocks(len(given), max(1, _BLOCK_NUMBERS // width)))
    if are_whole and weights is not None:
        return Panel(given, class_count, opinions, weights, rival, np.exp(-np.logaddexp(0, -lead)))
    if weights is None:
        weights = np.array([not is_near_chance(opinion, given) for opinion in opinions], float)
        weights = (
            weights / weights.sum() if weights.any() else np.full(len(weights), 1 / len(weights))
        )
    return _vote(opinions, given, class_count, weights)


def _vote(opinions: list[Opinion], given: Array, class_count: int, weights: Array) -> Panel:
    """With only the top answers there are no logarithms to pool, so margins are averaged."""
    margins, proposals = [], []
    for opinion in opinions:
        others = np.where(opinion.top_classes == given[:, None], 0, opinion.top_chances)
        margins.append(others.max(axis=1) - opinion.given_chance)
        proposals.append(opinion.top_classes[np.arange(len(given)), others.argmax(axis=1)])
    support = [
        np.where(classes == given, -1, weights @ [o.chance_of(classes) for o in opinions])
        for classes in proposals
    ]
    rival = np.take_along_axis(np.array(proposals), np.argmax(support, axis=0)[None], axis=0)[0]
    return Panel(given, class_count, opinions, weights, rival, (1 + weights @ margins) / 2)


def fit_weights(experts: Sequence[Expert], given: Array, seed: int) -> Array:
    """The weights under which the given labels are likeliest, if a share of them is random.

    No verdict on the labels is needed. An expert that adds nothing gets no weight, two copies of
    one share its weight, and an overconfident one is tempered.
    """
    from scipy.optimize import minimize

    width = experts[0].values.shape[1]
    rows = sample_rows(len(given), min(50_000, max(500, _FIT_NUMBERS // width)), seed)
    logs = np.array([floored_logs(expert.probabilities(rows)) for expert in experts])
    # Only the label, put first, and its nearest rivals bear on the likelihood.
    standing = logs.sum(axis=0)
    standing[np.arange(len(rows)), given[rows]] = np.inf
    contenders = np.argsort(-standing, axis=1)[:, :_FIT_CLASSES]
    logs = np.take_along_axis(logs, contenders[None], axis=2).astype(np.float64)
    equal = np.full(len(experts), 1 / len(experts))

    def cost(parameters: Array) -> tuple[float, Array]:
        weights, noise = parameters[:-1], np.exp(parameters[-1])
        pooled = np.einsum("e,erc->rc", weights, logs)
        chances = np.exp(pooled - pooled.max(axis=1, keepdims=True))
        chances /= chances.sum(axis=1, keepdims=True)
        explained = (1 - noise) * chances[:, 0]
        likelihood = explained + noise / width
        pull = logs[:, :, 0] - np.einsum("rc,erc->er", chances, logs)
        slopes = 2 * _PRIOR_STRENGTH * (weights - equal) - pull @ (explained / likelihood)
        noise_slope = noise * ((chances[:, 0] - 1 / width) / likelihood).sum()
        total = _PRIOR_STRENGTH * ((weights - equal) ** 2).sum() - np.log(likelihood).sum()
        return total / len(rows), np.append(slopes, noise_slope) / len(rows)

    bounds = [(0, None)] * len(experts) + [(np.log(1e-4), np.log(0.8))]
    fitted = minimize(cost, [*equal, np.log(0.05)], jac=True, bounds=bounds).x[:-1]
    return np.asarray(fitted) if fitted.sum() > 0.01 else equal
