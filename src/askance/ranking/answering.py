"""A QA model's answers, and how far to doubt them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from askance.arrays import Array
from askance.core.predictions import Candidate, Predictions, Verdicts
from askance.core.text_metrics import Words, answer_words, judge_answer, overlap_f1
from askance.ranking.doubt import Witness, log_odds_against, pooled

# Of 1, the log-odds against the answer's F1 support, log(1 + words), and the recheck's support.
# They are a logistic fit to DistilBERT's mistakes on the even-numbered articles of SQuAD dev.
_WEIGHTS, _WEIGHTS_WITH_RECHECK = (-1.08, 0.72, 0.96), (-0.2, 0.62, 0.72, -1.19)
_SUREST = 1e-4
_TOLERATED_DISPUTES = 0.05


@dataclass(frozen=True, kw_only=True)
class Answers(Predictions):
    contexts: Sequence[str] = field(repr=False)
    spans: Array  # questions × candidates × 2; the last candidate is the empty one, "no answer"
    probabilities: Array

    def candidates(self, row: int) -> list[Candidate]:
        """Distinct answers; spans that differ only in case, articles or punctuation are one."""
        merged: dict[Words, Candidate] = {}
        for words, candidate in self._each(row):
            first = merged.get(words, candidate._replace(probability=0.0))
            merged[words] = first._replace(probability=first.probability + candidate.probability)
        return list(merged.values())

    def support(self, answers: Sequence[str]) -> tuple[Array, Array]:
        """This model's belief in each of `answers`: in its very words, and by F1 with them."""
        belief = np.zeros((2, len(answers)))
        for row, target in enumerate(map(answer_words, answers)):
            for words, candidate in self._each(row):
                belief[0, row] += candidate.probability * (words == target)
                belief[1, row] += candidate.probability * overlap_f1(words, target)
        return np.minimum(belief[0], 1), np.minimum(belief[1], 1)

    def _each(self, row: int) -> list[tuple[Words, Candidate]]:
        order = np.argsort(-self.probabilities[row], kind="stable")
        spans, chances = self.spans[row, order].tolist(), self.probabilities[row, order].tolist()
        candidates = [
            Candidate(self.contexts[row][start:end].strip(), chance, (start, end))
            for (start, end), chance in zip(spans, chances, strict=True)
            if chance > 0
        ]
        return [(answer_words(candidate.text), candidate) for candidate in candidates]


def read_answers(arrays: Mapping[str, Array], contexts: Sequence[str], abstain: bool) -> Answers:
    """With `abstain`, "no answer" joins the start and the end softmax, as in SQuAD 2.0."""
    log_probabilities = arrays["span_log_probs"].astype(np.float64)
    log_abstain = np.full(len(contexts), -np.inf)
    if abstain:
        odds = arrays["abstain_log_odds"].astype(np.float64)
        log_probabilities -= np.logaddexp(0, odds).sum(axis=1, keepdims=True)
        log_abstain = -np.logaddexp(0, -odds).sum(axis=1)
    probabilities = np.exp(np.column_stack([log_probabilities, log_abstain]))
    spans = np.pad(arrays["spans"], ((0, 0), (0, 1), (0, 0)))
    best = spans[np.arange(len(spans)), probabilities.argmax(axis=1)].tolist()
    return Answers(
        [context[start:end].strip() for context, (start, end) in zip(contexts, best, strict=True)],
        probabilities.max(axis=1),
        contexts=contexts,
        spans=spans,
        probabilities=probabilities,
    )


def answer_lengths(own: Answers) -> Array:
    return np.log1p([len(answer_words(answer)) for answer in own.values])


def answer_log_odds(own: Answers, recheck: Witness | None) -> Array:
    """A long answer has more ways to differ from the right one than its probability shows."""
    against = log_odds_against(np.clip(own.support(own.values)[1], _SUREST, 1 - _SUREST))
    terms = [np.ones(len(against)), against, answer_lengths(own)]
    if recheck is None:
        return np.asarray(np.dot(_WEIGHTS, terms))
    return np.asarray(np.dot(_WEIGHTS_WITH_RECHECK, [*terms, recheck.support]))


def with_answer_experts(own: Array, experts: Sequence[Witness]) -> Array:
    """An expert's belief in the very words is too low, so it may move risks but not their mean."""
    log_odds = pooled(own, experts, _TOLERATED_DISPUTES)
    return np.asarray(log_odds - log_odds.mean() + own.mean())


def reader_as_witness(own: Answers, other: Answers) -> Witness:
    pairs = zip(map(answer_words, own.values), map(answer_words, other.values), strict=True)
    return Witness(other.support(own.values)[0], np.array([a == b for a, b in pairs]))


def judge_answers(predicted: Sequence[str], answers: Sequence[Sequence[str] | None]) -> Verdicts:
    known = {row: right for row, right in enumerate(answers) if right is not None}
    exact, f1 = np.array([judge_answer(predicted[row], right) for row, right in known.items()]).T
    return Verdicts(np.array(list(known)), exact.astype(bool), f1)
