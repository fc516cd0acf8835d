"""The backend for a plain function in an `askance.Model`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from askance.arrays import Array, Arrays, untensored
from askance.backends.backend import Hashes, Preparation
from askance.backends.black_box.feeding import raw_batch
from askance.backends.black_box.opaque import Declared, Opaque
from askance.backends.black_box.returned import as_form, named_scores
from askance.backends.black_box.written import USUAL_SAMPLING, call_for_answers
from askance.backends.model import Model, is_from_torch
from askance.backends.prompts import FOR_FUNCTION, plan_in_words, prompts_of
from askance.backends.running import Running
from askance.backends.user_code import users_code
from askance.core.inputs import Inputs
from askance.core.models import Form, ModelInfo, ModelSettings, Sampling
from askance.tasks.catalogue import task_named

_TRIED_ROWS, _MOST_LOGIT = 2, 30


class Function(Opaque):
    can_write = True

    @classmethod
    def accepts(cls, source: Any) -> bool:
        return isinstance(source, Model) and not is_from_torch(source.module)

    def __init__(self, source: Model, as_encoder: bool) -> None:
        super().__init__(as_encoder)
        self._model = source
        self.name = getattr(source.module, "__name__", type(source.module).__name__).strip("<>")

    def declared(self, inputs: Inputs, task: str | None) -> Declared:
        classes, form = self._model.classes, task_named(task or self._model.task).form
        if classes is None and form in (Form.CLASS_SCORES, Form.LABEL_SCORES):
            output = self._call(inputs, np.arange(min(_TRIED_ROWS, len(inputs))))
            if (named := named_scores(output)) is not None:
                # A pipeline lists each row's classes from the likeliest down.
                is_pipelines = isinstance(output, list) and isinstance(output[0], list)
                classes = sorted(named[0]) if is_pipelines else list(named[0])
            elif not self._model.declares_task and _are_values(output):
                return Declared("regress", None)
        is_declared = self._model.declares_task or classes is not None
        return Declared(self._model.task, "its askance.Model" if is_declared else None, classes)

    def own_hashes(self) -> Hashes:
        """Hash only the name. A function may depend on anything, such as a file or a server."""
        return Hashes(getattr(self._model.module, "__qualname__", ""), is_whole=False)

    def predict(self, inputs: Inputs, rows: Array, form: Form, info: ModelInfo) -> Arrays:
        return as_form(self._call(inputs, rows), len(rows), form, info.classes)

    def plan(self, inputs: Inputs, settings: ModelSettings) -> list[str]:
        if (sampling := self._sampling(inputs, settings)) is None:
            return []
        return [plan_in_words(self.name, inputs, FOR_FUNCTION, sampling)]

    def preparation(self, inputs: Inputs, settings: ModelSettings) -> Preparation:
        return Preparation(sampling=self._sampling(inputs, settings))

    def signature(self, inputs: Inputs, settings: ModelSettings) -> Array | None:
        return None if self._sampling(inputs, settings) else super().signature(inputs, settings)

    @contextmanager
    def running(self, inputs: Inputs, settings: ModelSettings) -> Iterator[Running]:
        if (sampling := self._sampling(inputs, settings)) is None:
            with super().running(inputs, settings) as running:
                yield running
            return

        def answer(inputs: Inputs, rows: Array) -> Arrays:
            prompts = prompts_of(inputs, rows, FOR_FUNCTION)
            with users_code(self.name):
                return call_for_answers(self._apply, prompts, sampling["generations"])

        yield Running(lambda inputs, batches: (answer(inputs, rows) for rows in batches))

    def _sampling(self, inputs: Inputs, settings: ModelSettings) -> Sampling | None:
        """Return how often a function that writes answers is called; None for any other."""
        writes = task_named(self.describe(inputs, settings).task).is_generative
        return settings.sampling(USUAL_SAMPLING) if writes else None

    def _call(self, inputs: Inputs, rows: Array) -> Any:
        return self._apply(raw_batch(inputs, rows))

    def _apply(self, value: Any) -> Any:
        for step in (self._model.encode, self._model.module, self._model.decode):
            value = value if step is None else step(value)
        return value


def _are_values(output: Any) -> bool:
    """Tell whether an output is one number for each input, too large to be a logit."""
    values = np.asarray(untensored(output))
    is_lone = values.dtype.kind == "f" and values.shape[1:] in ((), (1,))
    return is_lone and bool(np.abs(values).max(initial=0) > _MOST_LOGIT)
