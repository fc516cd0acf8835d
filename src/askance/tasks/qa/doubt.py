"""How far to doubt a QA model's answers."""

import numpy as np

from askance.core.predictions import Predictions
from askance.core.text_metrics import answer_words
from askance.ranking.doubt import Witness, log_odds_against, pooled
from askance.ranking.evidence import Doubt, Views, numbered
from askance.tasks.qa.predictions import Answers

# Of 1, the log-odds against the answer's F1 support, log(1 + words), and the recheck's support.
# They are a logistic fit to DistilBERT's mistakes on the even-numbered articles of SQuAD dev.
_WEIGHTS, _WEIGHTS_WITH_RECHECK = (-1.08, 0.72, 0.96), (-0.2, 0.62, 0.72, -1.19)
_SUREST = 1e-4
_TOLERATED_DISPUTES = 0.05


def doubt_answers(views: Views) -> Doubt:
    """Weigh each answer's support, its length and its recheck, and then any experts."""
    answers = views.predictions
    assert isinstance(answers, Answers)
    rechecks = [_as_witness(answers, other) for other in views.rechecks]
    experts = [_as_witness(answers, other) for other in views.experts]
    # A long answer has more ways to differ from the right one than its probability shows.
    lengths = np.log1p([len(answer_words(answer)) for answer in answers.values])
    against = log_odds_against(np.clip(answers.support(answers.values)[1], _SUREST, 1 - _SUREST))
    terms = [np.ones(len(against)), against, lengths]
    if rechecks:
        alone = np.dot(_WEIGHTS_WITH_RECHECK, [*terms, rechecks[0].support])
    else:
        alone = np.dot(_WEIGHTS, terms)
    # An expert's belief in the very words is too low, so it may move risks but not their mean.
    heard = pooled(alone, experts, _TOLERATED_DISPUTES)
    witnesses = numbered("recheck", rechecks) | numbered("expert", experts)
    return Doubt(alone, heard - heard.mean() + alone.mean(), witnesses, {"length": lengths})


def _as_witness(answers: Answers, other: Predictions) -> Witness:
    assert isinstance(other, Answers)
    pairs = zip(map(answer_words, answers.values), map(answer_words, other.values), strict=True)
    return Witness(other.support(answers.values)[0], np.array([a == b for a, b in pairs]))
