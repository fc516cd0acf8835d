"""The one way in which jobs reach a model, in this process or in an engine's worker."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.backends.backend import Backend, Hashes
from askance.backends.catalogue import load_backend, may_name_columns
from askance.backends.running import Running
from askance.backends.subjects import Setup, Subject, Watch
from askance.backends.user_code import anchored, names_builder
from askance.core.inputs import Inputs
from askance.core.models import ModelInfo, ModelSettings
from askance.errors import AskanceError
from askance.tasks.catalogue import check_suits, task_named

_SIGNATURE_ROWS = 16


class LazyModel:
    """A model that is loaded once, and only when it is needed, as loading may import torch."""

    def __init__(self, source: Any, as_encoder: bool = False) -> None:
        self._source, self._as_encoder = source, as_encoder
        self._backend: Backend | None = None
        self._hashes: dict[str | None, Hashes] = {}  # by the task that was asked for
        self._example: tuple[Inputs, ModelSettings] | None = None
        self._signature: Array | None = None
        self._is_copy = False

    @classmethod
    def of(cls, source: Any, as_encoder: bool = False) -> "LazyModel":
        return source if isinstance(source, LazyModel) else cls(source, as_encoder)

    def __getstate__(self) -> dict[str, object]:
        """Have a worker load the model for itself, from wherever it is started."""
        if self._example is not None and self._signature is None:
            self._signature = self.backend.signature(*self._example)
        return vars(self) | {"_source": anchored(self._source), "_backend": None, "_is_copy": True}

    def column_names(self) -> list[str] | None:
        return self.backend.column_names() if may_name_columns(self._source) else None

    @property
    def backend(self) -> Backend:
        if self._backend is None:
            self._backend = load_backend(self._source, self._as_encoder)
        return self._backend

    def describe(self, inputs: Inputs, settings: ModelSettings) -> ModelInfo:
        return self.backend.describe(inputs, settings)

    def hashes(self, inputs: Inputs, settings: ModelSettings) -> Hashes:
        if settings.task not in self._hashes:
            self._hashes[settings.task] = self.backend.hashes(inputs, settings)
            if names_builder(self._source) and inputs.items is not None:
                self._example = inputs.sample(_SIGNATURE_ROWS, 0), settings
        return self._hashes[settings.task]

    def running(self, inputs: Inputs, settings: ModelSettings) -> AbstractContextManager[Running]:
        self._check_copy(inputs, settings)
        check_suits(task_named(self.describe(inputs, settings).task), inputs)
        return self.backend.running(inputs, settings)

    def subject(self, setup: Setup, like: Inputs, watch: Watch) -> AbstractContextManager[Subject]:
        self._check_copy(setup.example, ModelSettings())
        check_suits(setup.task, like)
        return self.backend.subject(setup, like, watch)

    def _check_copy(self, inputs: Inputs, settings: ModelSettings) -> None:
        """Refuse a model that a worker loaded by name, unless it is the driver's."""
        expected = self._hashes.get(settings.task)
        if self._is_copy and expected is not None and isinstance(self._source, str):
            if self.backend.hashes(inputs, settings).model != expected.model or self._differs():
                raise AskanceError(
                    f"A worker's copy of {self._source} differs from this one; give every node the "
                    "same files, and seed whatever the model draws at random."
                )
            self._is_copy = False

    def _differs(self) -> bool:
        if self._example is None or self._signature is None:
            return False
        own = np.asarray(self.backend.signature(*self._example))
        return not np.allclose(own, self._signature, 1e-4, 1e-6)


def fitted_columns(models: Sequence[object]) -> list[str] | None:
    """Return the columns that these models were fitted on, if every one of them names its own."""
    named = [each.column_names() if isinstance(each, LazyModel) else None for each in models]
    return [name for names in named for name in names or []] if named and all(named) else None


def list_models(source: Any) -> list[Any]:
    """Return the models in an argument that takes none, one or a list."""
    if not isinstance(source, list | tuple):
        return [] if source is None else [source]
    # A Hugging Face module with its tokenizer is one model, not two.
    last = source[-1] if source else None
    is_pair = hasattr(last, "save_pretrained") and not hasattr(last, "forward")
    return [tuple(source)] if is_pair else list(source)
