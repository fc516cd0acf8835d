"""Holding generated answers against the right ones, and against people's verdicts."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from askance.core.inputs import Inputs, Target
from askance.core.judgements import Judgement, Judgements
from askance.core.predictions import Predictions, Verdicts
from askance.core.text_metrics import answer_words, judge_answer
from askance.tasks.generate.grading import YES_NO, declines, is_right
from askance.tasks.generate.words import plain_words, question_words

_MARKS = {"0", "1", "right", "wrong", "correct", "incorrect", "pass", "fail", *YES_NO}
_LEAST_MARKS, _LEAST_SAYING = 5, 0.2


def judge_leniently(
    answers: list[str], questions: list[str], targets: Mapping[int, Target]
) -> Verdicts:
    """Grade as a person would. To decline is right only where a question has no answer."""
    lenient, strict, f1 = [], [], []
    for row, right in targets.items():
        answer, is_declined = answers[row], declines(answers[row])
        is_exact, overlap = judge_answer("" if is_declined and not right else answer, right)
        if not right:
            lenient.append(is_declined)
        elif is_declined:
            lenient.append(bool(answer) and is_exact)  # the answer may be "unknown"
        else:
            lenient.append(is_right(answer, right, question_words(questions[row])))
        strict.append(is_exact)
        f1.append(overlap)
    return Verdicts(
        np.array(list(targets)), np.array(lenient), np.array(f1), strict=np.array(strict)
    )


def holds_verdicts(answers: list[str], targets: Mapping[int, Target]) -> bool:
    """Tell whether the right answers are marks such as 0 and 1, which the model never says."""
    marks = {answer.casefold() for right in targets.values() for answer in right}
    if len(targets) < _LEAST_MARKS or not marks or not marks <= _MARKS:
        return False
    alike = marks | (YES_NO.keys() if marks & YES_NO.keys() else set())
    saying = sum(not alike.isdisjoint(plain_words(answers[row])) for row in targets)
    return saying < _LEAST_SAYING * len(targets)


def with_verdicts(file: Judgements, predictions: Predictions, inputs: Inputs) -> Judgements:
    """Let "right" and "wrong" stand as labels, for as long as the answer is the one judged."""
    now = dict(zip(inputs.ids, predictions.values, strict=True))
    by_id = {n: _on(said, now[n]) if n in now else said for n, said in file.by_id.items()}
    return replace(file, by_id=by_id)


def _on(said: Judgement, answer: str) -> Judgement:
    """Return what a judgement says of this answer. Its decision then overrules the grading."""
    is_same = said.predicted is not None and answer_words(said.predicted) == answer_words(answer)
    if said.right is None and said.decision in ("accept", "correct"):
        judged = answer if said.predicted is None else said.predicted
        return replace(said, right=[judged] if judged else [], decision="accept")
    if said.decision == "wrong" and (is_same or said.predicted is None):
        return replace(said, right=said.right or [], predicted=answer)
    if said.decision == "wrong" and said.right is not None:
        return replace(said, decision=None)
    if said.decision == "correct" and is_same and said.right:
        # Whoever corrects an answer has rejected it, however near the two are.
        return said if judge_answer(answer, said.right)[0] else replace(said, decision="wrong")
    return said
