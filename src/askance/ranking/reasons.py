"""Why an input is risky, in sentences."""

from collections.abc import Sequence

from askance.core.predictions import Candidate, quoted
from askance.core.text_metrics import answer_words
from askance.core.words import split_words

_LONG_ANSWER_WORDS = 8
_REMOTE = 0.8


def reasons(
    candidates: Sequence[Candidate], experts: Sequence[tuple[str, str]], remoteness: float | None
) -> list[str]:
    """Say why one input is risky.

    `candidates` starts with the prediction, and `experts` pairs each name with its prediction.
    """
    sentences = []
    if candidates:
        predicted, *rivals = candidates
        sentence = f"The model gives this {_percent(predicted.probability)}"
        rivals = sorted(rivals, key=lambda rival: -rival.probability)[:2]
        if named := [r for r in rivals if r.probability >= predicted.probability / 10]:
            weighed = (f"{_percent(r.probability)} for {quoted(r.text)}" for r in named)
            sentence += f", against {' and '.join(weighed)}"
        sentences.append(sentence + ".")
        if predicted.span is not None and len(split_words(predicted.text)) >= _LONG_ANSWER_WORDS:
            sentences.append(f"The answer is long, at {len(split_words(predicted.text))} words.")
        same = str.casefold if predicted.span is None else answer_words
        for name, other in experts:
            verdict = "agrees" if same(other) == same(predicted.text) else f"says {quoted(other)}"
            sentences.append(f"{name} {verdict}.")
    if remoteness is not None and (remoteness >= _REMOTE or not sentences):
        share = "nearly all" if remoteness > 0.99 else f"{remoteness:.0%} of"
        sentences.append(f"Its trace is more unusual than {share} training traces.")
    return sentences


def _percent(probability: float) -> str:
    return "under 0.1%" if probability < 0.001 else f"{probability:.{int(probability < 0.1)}%}"
