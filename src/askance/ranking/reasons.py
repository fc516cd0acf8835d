"""Why an input is risky, in sentences."""

from collections.abc import Callable, Sequence

from askance.core.predictions import Predictions, percent, quoted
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
        sentence = f"The model gives this {percent(predicted.probability)}"
        rivals = sorted(rivals, key=lambda rival: -rival.probability)[:2]
        if named := [r for r in rivals if r.probability >= predicted.probability / 10]:
            weighed = (f"{percent(r.probability)} for {quoted(r.text)}" for r in named)
            sentence += f", against {' and '.join(weighed)}"
        sentences.append(sentence + ".")
        if predicted.span is not None and len(split_words(predicted.text)) >= _LONG_ANSWER_WORDS:
            sentences.append(f"The answer is long, at {len(split_words(predicted.text))} words.")
        same = str.casefold if predicted.span is None else answer_words
    for name, expert in experts:
        other = expert.shown(row)
        agrees = same(other) == same(predictions.shown(row))
        sentences.append(f"{name} agrees." if agrees else f"{name} says {quoted(other)}.")
    return sentences


def with_remoteness(sentences: list[str], remoteness: float | None) -> list[str]:
    """Add how unusual an input's trace is, if that is much, or all there is to say."""
    if remoteness is None or (remoteness < _REMOTE and sentences):
        return sentences
    share = "nearly all" if remoteness > 0.99 else f"{remoteness:.0%} of"
    return [*sentences, f"Its trace is more unusual than {share} training traces."]
