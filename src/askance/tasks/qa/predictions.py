"""A QA model's answers, and whether they are right."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from askance.arrays import Array
from askance.core.inputs import Target
from askance.core.outputs import Outputs
from askance.core.predictions import Candidate, Predictions, Verdicts
from askance.core.reviews import Remarks
from askance.core.text_metrics import Words, answer_words, judge_answer, overlap_f1


@dataclass(frozen=True, kw_only=True)
class Answers(Predictions):
    contexts: Sequence[str] = field(repr=False)
    questions: list[str] = field(repr=False)
    spans: Array  # questions × candidates × 2; the last candidate is the empty one, "no answer"
    probabilities: Array

    def candidates(self, row: int) -> list[Candidate]:
        """Return distinct answers. Spans that differ in case, articles or punctuation are one."""
        merged: dict[Words, Candidate] = {}
        for words, candidate in self._each(row):
            first = merged.get(words, candidate._replace(probability=0.0))
            merged[words] = first._replace(probability=first.probability + candidate.probability)
        return list(merged.values())

    def suggestion(self, row: int) -> Remarks:
        span = self.spans[row, self.probabilities[row].argmax()]
        return {"suggested": self.values[row], "span": span.tolist()}

    def support(self, answers: Sequence[str]) -> tuple[Array, Array]:
        """Return this model's belief in each of `answers`: in its very words, and by F1."""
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


def read_answers(outputs: Outputs, abstain: bool) -> Answers:
    """Pick each answer. With `abstain`, "no answer" joins both softmaxes, as in SQuAD 2.0."""
    arrays, items = outputs.arrays, outputs.inputs.all_items()
    contexts = [item.context for item in items]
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
        questions=[item.question for item in items],
        spans=spans,
        probabilities=probabilities,
    )


def judge_answers(predicted: Sequence[str], targets: Mapping[int, Target]) -> Verdicts:
    exact, f1 = np.array([judge_answer(predicted[row], right) for row, right in targets.items()]).T
    return Verdicts(np.array(list(targets)), exact.astype(bool), f1)
