"""A QA model under test."""

from typing import Any

import numpy as np

from askance.backends.pytorch.feeding.batching import plan_batches
from askance.backends.pytorch.model import Model
from askance.backends.pytorch.probing.subject import Seen
from askance.backends.pytorch.traces.tracer import Tracer
from askance.core.cells import row_numbers
from askance.core.inputs import Inputs
from askance.ranking.answering import read_answers


class Questioned:
    """In place of a `Subject`. Each output is a dict of answers' probabilities, likeliest first."""

    differentiable, probe = False, None

    def __init__(self, model: Model, source: str, abstain: bool) -> None:
        self._model, self._source, self._abstain = model, source, abstain

    def run(self, items: Any, lengths: Any, *, observe: bool = True, slopes: Any = None) -> Seen:
        inputs = Inputs("qa", self._source, row_numbers(len(items)), items)
        batches = [
            rows for rows, _ in plan_batches(self._model, inputs, np.arange(len(items)), None)
        ]
        outputs = np.empty(len(items), object)
        for rows, arrays in zip(batches, Tracer(self._model, inputs).run(batches), strict=True):
            answers = read_answers(arrays, [items[row].context for row in rows], self._abstain)
            for place, row in enumerate(rows):
                ranked = sorted(answers.candidates(place), key=lambda c: -c.probability)
                outputs[row] = {c.text: c.probability for c in ranked} or {"": 1.0}
        return Seen(outputs, None)
