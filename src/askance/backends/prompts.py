"""What a generative model is asked, where the user gives no template."""

import json
from typing import NamedTuple

import numpy as np

from askance.arrays import Array
from askance.core.inputs import Inputs
from askance.core.models import Sampling
from askance.digests import digest_of
from askance.modalities.question import has_passages


class Wording(NamedTuple):
    """A template for a question that has a passage, and one for a question that has none."""

    with_passage: str
    alone: str


FOR_CHAT = Wording(
    "{context}\n\nAnswer this question from the text above, in a few words: {question}",
    "Answer this question in a few words: {question}",
)
FOR_CONTINUING = Wording(
    "{context}\n\nQuestion: {question}\nAnswer:", "Question: {question}\nAnswer:"
)
FOR_FUNCTION = Wording("{context}\n\n{question}", "{question}")


def prompts_of(inputs: Inputs, rows: Array, wording: Wording) -> list[str]:
    """Return these rows' own prompts if they have any, and otherwise word their questions."""
    if inputs.prompts is not None:
        return [inputs.prompts[row] for row in rows.tolist()]
    return [
        (wording.with_passage if context.strip() else wording.alone).format(
            context=context.strip(), question=question.strip()
        )
        for context, question in inputs.items_at(rows)
    ]


def prompts_digest(inputs: Inputs, wording: Wording) -> str:
    return digest_of(inputs.prompts or wording)


def sample_seed(seed: int, prompt: str, sample: int) -> int:
    """Return a seed that depends on neither the other inputs nor the number of samples."""
    first = int(digest_of([int(seed), prompt])[:8], 16)
    return (first + sample) % np.iinfo(np.int32).max


def plan_in_words(model: str, inputs: Inputs, wording: Wording, sampling: Sampling) -> str:
    """Say what a model will be asked, and how often."""
    count, asked = sampling["generations"], "the prompts as they are given"
    if inputs.prompts is None:
        template = wording.with_passage if has_passages(inputs) else wording.alone
        asked = f"the prompt {json.dumps(template)}"
    return (
        f"{model} gets {asked}, and writes an answer and {count} more "
        f"{'try' if count == 1 else 'tries'}; --template and --generations change that."
    )
