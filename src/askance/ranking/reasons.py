"""Why an input is risky, in sentences."""

from collections.abc import Callable, Sequence

from askance.core.predictions import Candidate, Predictions, percent, quoted
from askance.core.text_metrics import answer_words
from askance.core.words import split_words

_LONG_ANSWER_WORDS = 8
_REMOTE = 0.8


def reasons(
    predictions: Predictions, row: int, experts: Sequence[tuple[str, Predictions]]
) -> list[str]:
    """Say why one input is risky. `experts` pairs each name with its predictions."""
    sentences = predictions.belief_in_words(row)
    same: Callable[[str], object] = str.casefold
    if candidates := predictions.candidates(row):
        predicted, *rivals = candidates
        sentences.append(_belief(predicted, rivals))
        if predicted.span is not None and len(split_words(predicted.text)) >= _LONG_ANSWER_WORDS:
            sentences.append(f"The answer is long, at {len(split_words(predicted.text))} words.")
        same = str.casefold if predicted.span is None else answer_words
    for name, expert in experts:
        other = expert.shown(row)
        agrees = same(other) == same(predictions.shown(row))
        sentences.append(f"{name} agrees." if agrees else f"{name} says {quoted(other)}.")
    return sentences


def _belief(predicted: Candidate, rivals: list[Candidate]) -> str:
    sure = f"The model is {percent(predicted.probability)} sure of this"
    rivals = sorted(rivals, key=lambda rival: -rival.probability)[:2]
    named = [rival for rival in rivals if rival.probability >= predicted.probability / 10]
    if not named:
        return f"{sure}."
    if (first := named[0]).probability > predicted.probability:
        # A logged threshold can overrule a class. An answer's spellings can add up to more.
        how = "" if first.span is None else ", over all the places and ways that it is written"
        return f"{sure}, and surer of {quoted(first.text)} ({percent(first.probability)}{how})."
    others = " and ".join(f"{quoted(r.text)} ({percent(r.probability)})" for r in named)
    return f"{sure}, and also weighs {others}."


def with_remoteness(sentences: list[str], remoteness: float | None) -> list[str]:
    """Add how unusual an input's trace is, if that is much, or all there is to say."""
    if remoteness is None or (remoteness < _REMOTE and sentences):
        return sentences
    share = "nearly all" if remoteness > 0.99 else f"{remoteness:.0%} of"
    return [*sentences, f"The input is more unusual than {share} the training inputs."]
