"""A generative model's answers, with whatever else is known of each."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from askance.arrays import Array, Arrays
from askance.core.inputs import Question
from askance.core.outputs import RECORDS, Generation, Outputs
from askance.core.predictions import Candidate, Predictions
from askance.core.reviews import Remarks
from askance.core.text_metrics import Words
from askance.tasks.generate.baselines import published_baselines, with_gaps_filled
from askance.tasks.generate.grading import declines
from askance.tasks.generate.words import question_words, telling_words

# With fewer questions, samples may all equal their answers because the model is sure.
_LEAST_TO_CONDEMN_SAMPLES = 20


@dataclass(frozen=True, kw_only=True)
class Generated(Predictions):
    """`samples` holds only those that count as evidence, and `records` all that there is."""

    questions: Sequence[Question] = field(repr=False)
    records: Sequence[Generation] = field(repr=False)
    samples: Sequence[list[str]] = field(repr=False)

    @cached_property
    def asked(self) -> list[frozenset[str]]:
        """The words of each question, which say nothing when an answer repeats them."""
        return [question_words(item.question) for item in self.questions]

    @property
    def stated_confidence(self) -> Array | None:
        are_stated = [bool(record.get("logprobs")) for record in self.records]
        return None if self.confidence is None else np.where(are_stated, self.confidence, np.nan)

    def tries(self, row: int) -> list[str]:
        """Return the answer and then its samples; nothing if the request failed."""
        return [] if self.records[row]["answer"] is None else [self.values[row], *self.samples[row]]

    def candidates(self, row: int) -> list[Candidate]:
        """Return the distinct tries with their shares: the answer, then the commonest."""
        tries, first = self.tries(row), dict[Words, str]()
        texts = (first.setdefault(telling_words(text, self.asked[row]), text) for text in tries)
        found = [Candidate(text, count / len(tries)) for text, count in Counter(texts).items()]
        return found[:1] + sorted(found[1:], key=lambda candidate: -candidate.probability)

    def baselines(self) -> Arrays:
        return self._baselines

    @cached_property
    def _baselines(self) -> Arrays:
        return published_baselines(self.records, self.samples)

    def suggestion(self, row: int) -> Remarks:
        answer = self.values[row]
        return {"suggested": answer, "span": span_in(self.questions[row].context, answer)}


def span_in(passage: str, answer: str) -> list[int] | None:
    """Return where a passage first has an answer's very words."""
    if not passage or not (words := answer.rstrip(".").split()) or len(words) > 50:
        return None
    pattern = r"(?<!\w)" + r"\s+".join(map(re.escape, words)) + r"(?!\w)"
    found = re.search(pattern, passage, re.IGNORECASE)
    return None if found is None else list(found.span())


def read_generated(outputs: Outputs) -> Generated:
    records: list[Generation] = outputs.arrays[RECORDS].tolist()
    inputs, values = outputs.inputs, [record["answer"] or "" for record in records]
    samples = [record.get("samples", []) for record in records]
    declined = np.array(list(map(declines, values)))
    notes = _notes(records, declined)
    are_copies = all(set(tries) <= {value} for tries, value in zip(samples, values, strict=True))
    if are_copies and sum(map(bool, samples)) >= _LEAST_TO_CONDEMN_SAMPLES:
        samples = [[] for _ in samples]
        notes.append(
            "Every sample is its answer over again, so the model was probably not sampled, and the "
            "samples are not used. Turn sampling on (for transformers serve, do_sample in the "
            "model's generation_config.json), or save their cost with --generations 0."
        )
    totals = np.array([sum(record.get("logprobs") or [np.nan]) for record in records], float)
    name = "The model" if outputs.manifest is None else outputs.manifest.model
    return Generated(
        values,
        None if np.isnan(totals).all() else np.exp(np.minimum(with_gaps_filled(totals), 0)),
        notes=tuple(f"{name}: {note}" for note in notes),
        declined=declined,
        questions=[Question("", "")] * len(inputs) if inputs.items is None else inputs.all_items(),
        records=records,
        samples=samples,
    )


def _notes(records: list[Generation], declined: Array) -> list[str]:
    answered = [record for record in records if record["answer"] is not None]
    failed, notes = len(records) - len(answered), []
    if failed:
        notes.append(f"It has no answer to {failed:,} questions: {commonest_failure(records)}.")
    if count := int(declined.sum()) - failed:
        notes.append(f"It declines to answer {count:,} questions, or leaves the answer empty.")
    if count := sum(record.get("is_cut", False) for record in answered):
        notes.append(
            f"{count:,} answers were cut off at the limit of tokens. askance is for short answers; "
            "ask for those in the prompt, or allow more (for a model that runs, --max-tokens)."
        )
    if count := sum(record.get("is_prompt_cut", False) for record in answered):
        notes.append(
            f"The server counted far too few tokens in {count:,} prompts, so it seems to have cut "
            "them; raise its context length."
        )
    if count := sum(record.get("failed_samples", 0) for record in answered):
        notes.append(f"{count:,} requests for samples failed; run again to retry only those.")
    for key, what in (("samples", "samples"), ("logprobs", "log-probabilities")):
        if 0 < (count := sum(not record.get(key) for record in answered)) < len(answered):
            notes.append(
                f"{count:,} answers have no {what}, and are judged by what else they have."
            )
    return notes


def commonest_failure(records: Sequence[Generation]) -> str:
    causes = Counter(
        r.get("failure", "the log has a blank") for r in records if r["answer"] is None
    )
    cause = causes.most_common(1)[0][0].rstrip(".")
    return cause if len(causes) == 1 else f"{cause} (among other causes)"
