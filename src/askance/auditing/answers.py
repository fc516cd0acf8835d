"""Holding a question's given answers against what QA models believe."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from askance.core.predictions import Candidate, quoted
from askance.core.text_metrics import Words, answer_words, overlap_f1

# A rival whose probability leads the given answers' by less than this is no clear answer.
_CLEAR_LEAD = 0.3


class AnswerFinding(NamedTuple):
    score: float
    kind: str
    suggested: Candidate | None  # None where the given answers stand
    reason: str


def find_in_answers(
    given: Sequence[str], context: str, experts: Sequence[Sequence[Candidate]]
) -> AnswerFinding:
    """Hold one question's given answers against the experts' best rival.

    A rival shares no word with any given answer, as people differ too much on an answer's ends.
    """
    right = [answer_words(answer) for answer in given] or [()]
    belief, first = defaultdict[Words, float](float), dict[Words, Candidate]()
    for candidates in experts:
        for candidate in candidates:
            first.setdefault(words := answer_words(candidate.text), candidate)
            belief[words] += candidate.probability / len(experts)
    overlaps = {words: max(overlap_f1(words, answer) for answer in right) for words in belief}
    support = sum(belief[words] * overlap for words, overlap in overlaps.items())
    ranked = sorted(belief, key=belief.__getitem__, reverse=True)
    if given and not any(_plain(answer) in _plain(context) for answer in given):
        best = first[ranked[0]] if ranked else None
        return AnswerFinding(1.0, "wrong_label", best, "The answer is not in the passage.")
    rival = next((words for words in ranked if not overlaps[words]), None)
    against = 0 if rival is None else belief[rival]
    score = against / ((against + support) or 1)
    if rival is None or score < 0.5:
        return AnswerFinding(score, "fine", None, f"The experts give the answer {support:.0%}.")
    votes = sum(answer_words(ranking[0].text) == rival for ranking in experts if ranking)
    reason = (
        f"The experts give {quoted(first[rival].text)} {against:.0%}, against {support:.0%} for "
        f"the given answer; it is the first choice of {votes} of {len(experts)}."
    )
    kind = "wrong_label" if against - support >= _CLEAR_LEAD else "unclear_input"
    # Where all of them scatter their belief, a rival that merely has more is little evidence.
    return AnswerFinding(0.5 + (against - support) / 2, kind, first[rival], reason)


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
