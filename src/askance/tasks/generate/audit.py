"""Auditing the answers of questions, with generators and perhaps readers as the experts."""

from collections.abc import Sequence

import numpy as np

from askance.auditing.answers import AnswerFinding
from askance.core.inputs import Target
from askance.core.outputs import Outputs
from askance.core.predictions import Candidate, Predictions, quoted
from askance.errors import listing
from askance.tasks.auditing import AuditRequest, AuditServices
from askance.tasks.foresight import PreparedExpert
from askance.tasks.generate.agreement import SAME, likeness
from askance.tasks.generate.grading import declines, is_right
from askance.tasks.generate.judging import judge_leniently
from askance.tasks.generate.predictions import read_generated, span_in
from askance.tasks.generate.words import question_words
from askance.tasks.qa.audit import AuditedAnswers
from askance.tasks.qa.predictions import read_answers

# A generator that does not know an answer scatters its tries, so a rival must lead by much.
_SUSPECT_LEAD, _CLEAR_LEAD = 0.6, 0.8
_LEAST_HEARD = 0.01


def audit_with_generators(
    request: AuditRequest, services: AuditServices, prepared: list[PreparedExpert]
) -> AuditedAnswers:
    inputs = request.inputs
    names = [*(each.glance.name for each in prepared), *(log.stored.model for log in request.logs)]
    plans = [sentence for each in prepared for sentence in each.glance.plan()]
    services.understood(inputs, [f"The experts are {listing(names)}.", *plans])
    stores = [*(each.finish() for each in prepared), *request.logs]
    experts = [_read(store, request.abstain) for store in stores]
    targets, items = [answers or [] for answers in inputs.answers or []], inputs.all_items()
    found = []
    for row, (context, question) in enumerate(items):
        opinions = [expert.candidates(row) for expert in experts]
        finding = _find(targets[row], question_words(question), list(filter(None, opinions)))
        if (rival := finding.suggested) and (span := rival.span or span_in(context, rival.text)):
            finding = finding._replace(suggested=rival._replace(span=(span[0], span[1])))
        found.append(finding)
    questions, given = [item.question for item in items], dict(enumerate(targets))
    verdicts = [judge_leniently(expert.values, questions, given) for expert in experts]
    return AuditedAnswers(inputs, targets, stores, experts, verdicts, found, request.abstain)


def _read(store: Outputs, abstain: bool) -> Predictions:
    return read_answers(store, abstain) if store.stored.task == "qa" else read_generated(store)


def _find(
    given: Target, asked: frozenset[str], experts: Sequence[Sequence[Candidate]]
) -> AnswerFinding:
    """Hold one question's given answers against the other answer that the experts share most."""
    if not experts:
        return AnswerFinding(0, "fine", None, "No expert answered.")
    support, others = 0.0, list[tuple[Candidate, float, bool]]()
    for candidates in experts:
        for place, candidate in enumerate(candidates):
            share, is_declined = candidate.probability / len(experts), declines(candidate.text)
            if is_right(candidate.text, given, asked) if given and not is_declined else False:
                support += share
            elif is_declined:  # not to know says nothing against an answer
                support += 0 if given else share
            elif candidate.probability >= _LEAST_HEARD:
                others.append((candidate, share, place == 0))
    agreed = f"The experts give the answer {support:.0%}."
    if not others:
        return AnswerFinding(_score(-support), "fine", None, agreed)
    texts = [candidate.text for candidate, _, _ in others]
    are_same = likeness(texts, texts, asked) >= SAME
    shares, are_first = np.array([other[1:] for other in others]).T
    best = int((are_same @ shares + 1e-3 * shares).argmax())
    against, votes = float(are_same[best] @ shares), int(are_same[best] @ are_first)
    if (lead := against - support) < _SUSPECT_LEAD:
        return AnswerFinding(_score(lead), "fine", None, agreed)
    reason = (
        f"The experts give {quoted(texts[best])} {against:.0%}, against {support:.0%} for the "
        f"given answer; it is the first choice of {votes} of {len(experts)}."
    )
    kind = "wrong_label" if lead >= _CLEAR_LEAD and votes == len(experts) else "unclear_input"
    return AnswerFinding(_score(lead), kind, others[best][0], reason)


def _score(lead: float) -> float:
    """Turn the rival's lead into a score that passes 0.5 where an answer becomes suspect."""
    return float(np.interp(lead, [-1, _SUSPECT_LEAD, 1], [0, 0.5, 1]))
