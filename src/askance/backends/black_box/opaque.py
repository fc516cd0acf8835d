"""What the backends of black boxes share."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, Self

import numpy as np

from askance.arrays import Array, Arrays
from askance.backends.backend import Backend, Hashes
from askance.backends.running import PlannedBatch, Running, plan_batches
from askance.backends.subjects import Feeding, FeedingRequest
from askance.backends.user_code import Built, users_code
from askance.core.inputs import Inputs
from askance.core.models import FULL, Form, ModelInfo, ModelSettings
from askance.digests import digest_of
from askance.errors import AskanceError
from askance.modalities.catalogue import modality_of
from askance.tasks.catalogue import task_named
from askance.tasks.embed import EMBED

# A call on a table costs mostly its overhead.
_TABLE_ROWS, _TABLE_CELLS = 8192, 1 << 21


class Declared(NamedTuple):
    """What a model says of itself. The fields are those of `ModelInfo`."""

    task: str
    task_source: str | None
    classes: list[str] | None = None
    gives_logits: bool = False


class Opaque(Backend):
    """A model that is called on a batch, and has no layers to watch."""

    name: str
    can_write = False

    def __init__(self, as_encoder: bool) -> None:
        self._as_encoder, self._code = as_encoder, b""
        self._declarations: dict[str | None, Declared] = {}

    @classmethod
    def of_built(cls, built: Built, as_encoder: bool) -> Self:
        backend = super().of_built(built, as_encoder)
        backend.name, backend._code = built.name, built.code
        return backend

    @abstractmethod
    def declared(self, inputs: Inputs, task: str | None) -> Declared:
        """Say what the model is, if `task` is asked of it. It may be tried on an input."""

    @abstractmethod
    def own_hashes(self) -> Hashes: ...

    @abstractmethod
    def predict(self, inputs: Inputs, rows: Array, form: Form, info: ModelInfo) -> Arrays: ...

    def describe(self, inputs: Inputs, settings: ModelSettings) -> ModelInfo:
        if self._as_encoder:
            return ModelInfo(self.name, EMBED.name, features_source="its output", has_layers=False)
        if settings.task not in self._declarations:
            with users_code(self.name):
                self._declarations[settings.task] = self.declared(inputs, settings.task)
        declared = self._declarations[settings.task]
        declared = declared._replace(task=settings.task or declared.task)
        if task_named(declared.task).marks_spans:
            raise AskanceError(
                f"{self.name} cannot answer questions here, as that takes a PyTorch module's start "
                "and end logits; pass askance.Model(module, task='qa', encode=...)."
            )
        if task_named(declared.task).is_generative and not self.can_write:
            raise AskanceError(f"{self.name} writes no answers; log them, for --predictions.")
        return ModelInfo(self.name, **declared._asdict(), has_layers=False)

    def hashes(self, inputs: Inputs, settings: ModelSettings) -> Hashes:
        own, info = self.own_hashes(), self.describe(inputs, settings)
        return own._replace(model=digest_of([own.model, self._code, info.task, info.classes]))

    def signature(self, inputs: Inputs, settings: ModelSettings) -> Array | None:
        return self._run(inputs, np.arange(len(inputs)), self.describe(inputs, settings))["scores"]

    def batches(self, inputs: Inputs, rows: Array, settings: ModelSettings) -> list[PlannedBatch]:
        return plan_batches(inputs, rows, settings.batch_size or self.batch_rows(inputs))

    def batch_rows(self, inputs: Inputs) -> int | None:
        if inputs.layout is None:
            return None
        return max(1, min(_TABLE_ROWS, _TABLE_CELLS // len(inputs.layout.fields)))

    def feeding(self, inputs: Inputs, request: FeedingRequest) -> Feeding:
        if request.token_ids is not None:
            raise AskanceError(f"{self.name} takes the texts themselves; leave --vocabulary out.")
        return Feeding(request.batch_size or max(256, modality_of(inputs).batch_rows))

    @contextmanager
    def running(self, inputs: Inputs, settings: ModelSettings) -> Iterator[Running]:
        if settings.precision not in (None, FULL):
            raise AskanceError(f"{self.name} runs in its own precision; leave --precision out.")
        info = self.describe(inputs, settings)

        def run(inputs: Inputs, batches: Iterable[Array]) -> Iterator[Arrays]:
            return (self._run(inputs, rows, info) for rows in batches)

        yield Running(run)

    def _run(self, inputs: Inputs, rows: Array, info: ModelInfo) -> Arrays:
        with users_code(self.name):
            arrays = self.predict(inputs, rows, task_named(info.task).form, info)
        # A maximum lets −infinity through, which is how models rule a class out.
        if not (finite := np.isfinite(arrays["scores"].max(axis=1))).all():
            raise AskanceError(
                f"The output of {self.name} holds NaN or infinity for the id "
                f"{inputs.ids[rows[finite.argmin()]]} of {inputs.source}; drop that input, or mend "
                "the model."
            )
        return arrays
