"""A QA model's answers, and how far to doubt them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from askance.arrays import Array
from askance.ranking.predictions import Candidate, Predictions, Verdicts
from askance.ranking.squad_metrics import Words, answer_words, judge_answer, overlap_f1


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

    def support(self, answers: Sequence[str]) -> Array:
        """This model's belief in each of `answers`, from 0 to 1.

        A candidate gives half its probability for matching exactly, and half for its F1.
        """
        belief = np.zeros(len(answers))
        for row, target in enumerate(map(answer_words, answers)):
            for words, candidate in self._each(row):
                agreement = ((words == target) + overlap_f1(words, target)) / 2
                belief[row] += candidate.probability * agreement
        return np.minimum(belief, 1)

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


def doubt_answers(own: Answers, experts: Sequence[Answers]) -> Array:
    """From 0 to 1. The odds against the answer, by the models' mean support, × √(1 + words).

    A long answer has more ways to differ from the right one than its probability shows.
    """
    support = np.mean([model.support(own.values) for model in (own, *experts)], axis=0)
    words = np.array([len(answer_words(answer)) for answer in own.values])
    against = (1 - support) * np.sqrt(1 + words)
    return np.asarray(against / (against + support))


def judge_answers(predicted: Sequence[str], answers: Sequence[Sequence[str] | None]) -> Verdicts:
    known = {row: right for row, right in enumerate(answers) if right is not None}
    exact, f1 = np.array([judge_answer(predicted[row], right) for row, right in known.items()]).T
    return Verdicts(np.array(list(known)), exact.astype(bool), f1)
