"""Why a generated answer is risky, in sentences."""

import math
from collections.abc import Sequence

from askance.core.predictions import Predictions, percent, quoted
from askance.tasks.generate.agreement import SAME, grounding, likeness, reader_support
from askance.tasks.generate.predictions import Generated


def why_risky(
    answers: Generated, row: int, experts: Sequence[tuple[str, Predictions]]
) -> list[str]:
    if answers.declined is not None and answers.declined[row]:
        sentences = ["The model declines to answer."]
    else:
        sentences = [*_of_samples(answers, row), *_of_passage(answers, row)]
        if logprobs := answers.records[row].get("logprobs"):
            chance = math.exp(min(sum(logprobs), 0))
            sentences.append(f"The model gives these words {percent(chance)}.")
    for name, expert in experts:
        if isinstance(expert, Generated):
            sentences.append(_of_writer(answers, row, name, expert))
        elif answers.questions[row].context:
            sentences.append(_of_reader(answers, row, name, expert))
    if answers.records[row].get("is_cut"):
        sentences.append("The answer was cut off.")
    return sentences


def _of_samples(answers: Generated, row: int) -> list[str]:
    if not (samples := answers.samples[row]):
        return []
    are_same = likeness(answers.tries(row), samples, answers.asked[row]) >= SAME
    agree, total = int(are_same[0].sum()), len(samples)
    if agree == total:
        return [f"All {total} other tries agree." if total > 1 else "The other try agrees."]
    counts = (are_same[1:] & ~are_same[0]).sum(axis=1) * ~are_same[0]
    rival = min(range(total), key=lambda n: (are_same[0, n], -counts[n], len(samples[n])))
    count = max(int(counts[rival]), 1)
    said = (
        f"{count} of {total} other tries {'says' if count == 1 else 'say'} {quoted(samples[rival])}"
    )
    return [f"{said}; {agree or 'none'} {'agrees' if agree <= 1 else 'agree'}."]


def _of_passage(answers: Generated, row: int) -> list[str]:
    if not (passage := answers.questions[row].context):
        return []
    found = grounding(answers.values[row], passage, answers.asked[row])
    if found.held < 1:
        return [
            f"The passage has {f'only {found.held:.0%}' if found.held else 'none'} of its words."
        ]
    return ["The passage has it, but far from the question's words."] if found.near < 0.5 else []


def _of_writer(answers: Generated, row: int, name: str, expert: Generated) -> str:
    if not (tries := expert.tries(row)):
        return f"{name} has no answer to this."
    are_same = likeness([answers.values[row]], tries, answers.asked[row])[0] >= SAME
    said = f"{name} agrees" if are_same[0] else f"{name} says {quoted(tries[0])}"
    return said + (f" ({are_same.sum()} of its {len(tries)} tries agree)." if tries[1:] else ".")


def _of_reader(answers: Generated, row: int, name: str, reader: Predictions) -> str:
    support = reader_support(answers.values[row], reader.candidates(row), answers.asked[row])
    return (
        f"The reader {name} finds {quoted(reader.values[row])} in the passage, and gives this "
        f"answer {percent(support)}."
    )
