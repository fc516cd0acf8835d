"""The chance that a label is wrong, from the experts' belief and a model of how labels slip."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, logsumexp, softmax

from askance.arrays import Array, sample_rows
from askance.auditing.pooling import Panel
from askance.auditing.slips import rate_at_random, shift_for, slip_rate

_SHARPNESSES, _SAMPLED_ROWS, _ROUNDS, _STEPS = np.geomspace(0.7, 6, 12), 5000, 2, 6
# Until a class has about this many inputs for each class, its slips are taken to go anywhere.
_PRIOR_INPUTS = 50
_USUAL_SHARPNESS, _MOST_SLIPS, _TINY = 1.5, 0.7, 1e-300


class Posterior(NamedTuple):
    """For each input, the chance that its label is wrong, and that the `rival` is right.

    `stray` is the part of `wrong` that comes from its fitting no class.
    """

    wrong: Array
    rival: Array
    of_rival: Array
    stray: Array


@dataclass
class _Slips:
    """How often each row's contenders would get its label. The first is the label itself."""

    given: Array
    rivals: Array
    class_count: int
    rate: float

    def __post_init__(self) -> None:
        shares = (np.bincount(self.given, minlength=self.class_count) + 1.0) / (
            len(self.given) + self.class_count
        )
        # A rare label is seldom given, also by mistake.
        self._usual = self.rate * shares[self.given, None] / (1 - shares[self.rivals])
        self._of_rest = self.rate * shares[self.given] / (1 - 1 / self.class_count)
        pairs = self.rivals.astype(np.int64) * self.class_count + self.given[:, None]
        self._pairs = np.unique(pairs, return_inverse=True)[1].reshape(pairs.shape)
        self.chances = self._joined(np.full(self.class_count, self.rate), self._usual)

    def _joined(self, slipping: Array, of_rivals: Array) -> Array:
        return np.column_stack([1 - slipping[self.given], of_rivals, self._of_rest])

    def learn(self, belief: Array) -> None:
        """Take one step of expectation-maximisation, which keeps the overall rate."""
        shares, count = belief * self.chances, self.class_count
        shares /= shares.sum(axis=1, keepdims=True)
        slipped, prior = shares[:, 1:-1].ravel(), _PRIOR_INPUTS * count
        lost = np.bincount(self.rivals.ravel(), slipped, count) + shares[:, -1].sum() / count
        sizes = np.bincount(self.given, shares[:, 0], count) + lost
        slipping = (lost + prior * self.rate) / (sizes + prior)
        scales = np.minimum(self.rate * sizes.sum() / (sizes @ slipping), _MOST_SLIPS / slipping)
        by_pair = np.bincount(self._pairs.ravel(), slipped)[self._pairs] + prior * self._usual
        self.chances = self._joined(
            scales * slipping, by_pair * (scales / (sizes + prior))[self.rivals]
        )


def posterior_of(panel: Panel, credence: Array, outliers: Array, seed: int) -> Posterior:
    """`credence` scales a rival's lead, and `outliers` are the rows far from all others."""
    if panel.contenders is None:
        return _of_top_answers(panel, credence)
    given, (rivals, leads, sampled), count = panel.given, panel.contenders, panel.class_count
    logs = np.column_stack([np.zeros(len(given)), leads])
    # The last column stands for each of the other classes.
    many = np.append(np.zeros(rivals.shape[1] + 1), np.log(count - 1 - rivals.shape[1] + _TINY))
    top, whole = np.maximum(leads[:, 0], 0), logsumexp(logs + many, axis=1)
    answers = np.where(leads[:, 0] > 0, rivals[:, 0], given)
    sureness = top - whole - np.log(np.maximum(-np.expm1(top - whole), 1e-15))
    rate = slip_rate(given, answers, sureness, count, rate_at_random(-whole, sampled))
    slips = _Slips(given, rivals, count, rate)
    rows = sample_rows(len(given), _SAMPLED_ROWS, seed)
    for _ in range(_ROUNDS):
        tried = softmax(_SHARPNESSES[:, None, None] * logs[rows] + many, axis=2)
        fits = np.log((tried * slips.chances[rows]).sum(axis=2)).sum(axis=1)
        fits -= 2 * np.log(_SHARPNESSES / _USUAL_SHARPNESS) ** 2
        belief = softmax(_SHARPNESSES[fits.argmax()] * logs + many, axis=1)
        for _ in range(_STEPS):
            slips.learn(belief)
    joint = belief * slips.chances
    log_odds = np.log(joint[:, 1:].sum(axis=1) + _TINY) - np.log(joint[:, 0] + _TINY)
    wrong = expit(np.where(log_odds > 0, credence * log_odds, log_odds))
    stray = _strays(joint.sum(axis=1), given, outliers)
    best = joint[:, 1:-1].argmax(axis=1, keepdims=True)
    share = np.take_along_axis(joint, best + 1, 1)[:, 0] / (joint[:, 1:].sum(axis=1) + _TINY)
    rival = np.take_along_axis(rivals, best, 1)[:, 0]
    return Posterior(wrong + (1 - wrong) * stray, rival, (1 - stray) * wrong * share, stray)


def _strays(likelihood: Array, given: Array, outliers: Array) -> Array:
    """Return each input's chance of fitting no class: among outliers, those labelled at random."""
    stray, share = np.zeros(len(given)), 0.3
    at_random = np.bincount(given)[given[outliers]] / len(given)
    for _ in range(4 * _STEPS):
        found = share * at_random / (share * at_random + (1 - share) * likelihood[outliers])
        share = (found.sum() + 0.5) / (len(outliers) + 5)
    stray[outliers] = found
    return stray


def _of_top_answers(panel: Panel, credence: Array) -> Posterior:
    """Keep the order of the experts' margins, which allow no model of each pair of classes."""
    given, lead = panel.given, np.clip(panel.lead.astype(float), -1 + 1e-6, 1 - 1e-6)
    answers = np.where(lead > 0, panel.rival, given)
    rate = slip_rate(given, answers, logit((1 + np.abs(lead)) / 2), panel.class_count)
    against = 2 * logit((1 + credence * lead) / 2)
    wrong = expit(against + shift_for(lambda shift: expit(against + shift).mean(), rate))
    return Posterior(wrong, panel.rival, wrong * panel.rival_chance, np.zeros(len(given)))
