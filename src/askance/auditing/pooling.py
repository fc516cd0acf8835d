"""Joining the experts into one verdict per input."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_softmax, softmax

from askance.arrays import Array, blocks, sample_rows
from askance.auditing.expert_checks import is_near_chance
from askance.auditing.experts import Expert, Opinion, floored_logs
from askance.threads import in_parallel

SHOWN_ANSWERS = 5
_BLOCK_NUMBERS = 1 << 17  # a block of each of several experts stays in a core's own cache
_FIT_NUMBERS = 2_000_000
_FIT_CLASSES, _CONTENDERS = 16, 3
# Pulls the weights towards equal ones as hard as a few dozen inputs would.
_PRIOR_STRENGTH = 5.0


class Contenders(NamedTuple):
    """Each row's nearest rivals and their leads. A last lead is the mean one of all the rest.

    `sampled` is some rows' log-probabilities of every class.
    """

    rivals: Array
    leads: Array
    sampled: Array


@dataclass(frozen=True)
class Panel:
    """The experts together. The rival is the likeliest class other than the given one."""

    given: Array
    class_count: int
    opinions: list[Opinion]
    weights: Array
    rival: Array
    lead: Array  # of the rival: log-odds, or a margin from −1 to 1 where only top answers are known
    contenders: "Contenders | None" = None

    def doubt(self, credence: Array | float = 1.0) -> Array:
        """Score each label from 0 to 1, above 0.5 if its rival leads. `credence` scales leads."""
        lead = credence * self.lead
        if any(opinion.is_partial for opinion in self.opinions):
            return (1 + lead) / 2
        return np.asarray(expit(lead))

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
        """Mark the labels that are in no expert's top k, which is Liem and Panichella's rule."""
        return np.asarray(np.all([o.misses(self.given, k) for o in self.opinions], axis=0))


def convene(
    experts: Sequence[Expert],
    given: Array,
    class_count: int,
    k: int,
    seed: int,
    weights: Array | None = None,
) -> Panel:
    """Pool the experts in one pass, as a weighted sum of their log-probabilities."""
    opinions = [Opinion.blank(expert, max(k, SHOWN_ANSWERS)) for expert in experts]
    width = max(expert.values.shape[1] for expert in experts)
    parts = blocks(len(given), max(1, _BLOCK_NUMBERS // width))

    def read(rows: slice) -> Iterator[Array]:
        for expert, opinion in zip(experts, opinions, strict=True):
            yield opinion.fill(expert, rows, given[rows], class_count)

    if any(opinion.is_partial for opinion in opinions):
        in_parallel(lambda rows: all(len(logs) for logs in read(rows)), parts)
        return _vote(opinions, given, class_count)
    shares = fit_weights(experts, given, seed) if weights is None else weights
    count = min(_CONTENDERS, width - 1)
    rivals, leads = np.empty((len(given), count), np.intp), np.empty((len(given), count + 1))

    def pool(rows: slice) -> None:
        pooled = np.zeros((len(given[rows]), width), np.float32)
        for logs, share in zip(read(rows), shares.tolist(), strict=True):
            pooled += np.multiply(logs, share, out=logs)
        each = np.arange(len(pooled))
        of_label, pooled[each, given[rows]] = pooled[each, given[rows]], -np.inf
        for place in range(count):
            rivals[rows, place] = best = pooled.argmax(axis=1)
            last, pooled[each, best] = pooled[each, best], -np.inf
            leads[rows, place] = last - of_label
        pooled -= last[:, None]
        rest = np.einsum("ij->i", np.exp(pooled, out=pooled)) / max(width - 1 - count, 1)
        leads[rows, count] = last - of_label + np.log(rest + 1e-30)

    in_parallel(pool, parts)
    some = sample_rows(len(given), max(1, _BLOCK_NUMBERS // width), seed)
    logs = np.array([floored_logs(expert.probabilities(some)) for expert in experts])
    contenders = Contenders(rivals, leads, log_softmax(np.tensordot(shares, logs, 1), axis=1))
    return Panel(given, class_count, opinions, shares, rivals[:, 0], leads[:, 0], contenders)


def _vote(opinions: list[Opinion], given: Array, class_count: int) -> Panel:
    """Average the experts' margins, as top answers alone give no logarithms to pool."""
    useful = np.array([not is_near_chance(opinion, given) for opinion in opinions])
    weights = useful / useful.sum() if useful.any() else np.full(len(useful), 1 / len(useful))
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
    return Panel(given, class_count, opinions, weights, rival, weights @ margins)


def fit_weights(experts: Sequence[Expert], given: Array, seed: int) -> Array:
    """Fit the weights under which the given labels are likeliest, if a share of them is random.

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
        chances = softmax(np.einsum("e,erc->rc", weights, logs), axis=1)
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
