"""How far to doubt a generated answer, from whatever evidence it has.

Each piece of evidence is a term of the log-odds of error, and is 0 where it is missing. The
weights are one logistic fit to six runs; docs/results.md says which, and on which questions.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from askance.core.predictions import Predictions
from askance.ranking.evidence import Doubt, Views
from askance.tasks.generate.agreement import disagreement, grounding, reader_support, scatter
from askance.tasks.generate.predictions import Generated
from askance.tasks.generate.words import FILLERS, is_number, plain_words, telling_words
from askance.tasks.qa.predictions import Answers

_BASE, _BASE_WITH_PASSAGE, _DECLINED = -0.3, -1.6, 12.0
_LOSS, _LOSS_BESIDE_SAMPLES = 1.37, -1.0
_SCATTER, _SCATTER_BESIDE_LOSS, _USUAL_SCATTER = 4.2, -1.1, 0.4
_NOT_HELD, _NOT_NEAR = 1.3, 1.8
_ECHO, _SHORT, _NUMBER, _RESTATED = 0.7, 0.57, 0.6, -0.9
# An expert's weight, and what is then left of the model's own evidence.
_WRITER, _OWN_BESIDE_WRITER = 3.1, 0.55
_READER, _OWN_BESIDE_READER, _READER_SLACK = 0.85, 0.3, 0.02
# In an answer of this many words, half of the improbability is taken to lie in its phrasing.
_SENTENCE_WORDS = 8


class _Terms(NamedTuple):
    """One answer's own evidence, as log-odds of error."""

    base: float
    improbability: float
    scatter: float
    passage: float
    form: float


def doubt_generated(views: Views) -> Doubt | None:
    """Weigh each answer's probability, its samples and its passage, and then any experts."""
    answers = views.predictions
    assert isinstance(answers, Generated)
    has_passage = any(item.context for item in answers.questions)
    has_own = answers.confidence is not None or any(answers.samples) or has_passage
    if not has_own and not views.experts:
        return None
    terms = [_own_terms(answers, row) for row in range(len(answers.values))]
    alone = np.sum(terms, axis=1)
    heard = np.array([_heard(answers, row, own, views.experts) for row, own in enumerate(terms)])
    alone[answers.declined] = heard[answers.declined] = _DECLINED
    features = dict(zip(_Terms._fields[1:], np.transpose(terms)[1:], strict=True))
    features["length"] = np.log1p([len(answer.split()) for answer in answers.values])
    return Doubt(alone if has_own else None, heard, features=features)


def _own_terms(answers: Generated, row: int) -> _Terms:
    answer, asked, passage = answers.values[row], answers.asked[row], answers.questions[row].context
    logprobs, count = answers.records[row].get("logprobs"), len(answers.samples[row])
    words, trust = plain_words(answer), count / (count + 2)  # few samples say little
    improbability = spread = grounds = 0.0
    if logprobs:
        loss = np.log(0.05 - np.minimum([sum(logprobs), min(logprobs)], 0)).mean()
        brevity = 1 / (1 + (len(words) / _SENTENCE_WORDS) ** 2)
        improbability = (_LOSS + _LOSS_BESIDE_SAMPLES * trust) * brevity * loss
    if count:
        weight = _SCATTER + _SCATTER_BESIDE_LOSS * bool(logprobs)
        spread = weight * trust * (scatter(answers.tries(row), asked) - _USUAL_SCATTER)
    form = _ECHO * all(word in asked or word in FILLERS for word in words)
    if passage:
        found = grounding(answer, passage, asked)
        grounds = _NOT_HELD * (1 - found.held) + _NOT_NEAR * (1 - found.near)
    elif telling := telling_words(answer, asked):
        # From memory, a model repeats a wrong year or initial more readily than a wrong name.
        form += _SHORT * (2.2 - np.log1p(min(sum(map(len, telling)), 12)))
        form += _NUMBER * sum(map(is_number, telling)) / len(telling)
        form += _RESTATED * np.log((1 + len(words)) / (1 + len(telling)))
    return _Terms(_BASE_WITH_PASSAGE if passage else _BASE, improbability, spread, grounds, form)


def _heard(answers: Generated, row: int, own: _Terms, experts: Sequence[Predictions]) -> float:
    """Return one answer's log-odds of error after hearing the experts that have a view of it."""
    evidence, asked = sum(own[1:]), answers.asked[row]
    writers = [each.tries(row) for each in experts if isinstance(each, Generated)]
    if writers := list(filter(None, writers)):
        tries = sum(map(len, writers))
        against = np.mean([disagreement(answers.tries(row), each, asked) for each in writers])
        evidence -= (1 - _OWN_BESIDE_WRITER) * (own.improbability + own.scatter)
        evidence += _WRITER * tries / (tries + 0.6) * float(against - 0.5)
    readers = [each for each in experts if isinstance(each, Answers)]
    if readers and answers.questions[row].context:
        answer = answers.values[row]
        support = np.mean([reader_support(answer, each.candidates(row), asked) for each in readers])
        against = np.log((1 + _READER_SLACK - support) / (support + _READER_SLACK))
        evidence = _OWN_BESIDE_READER * evidence + _READER * float(against)
    return own.base + evidence
