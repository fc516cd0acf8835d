"""The backend for PyTorch modules, which also runs transformers, timm and Keras models."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from askance.arrays import Array
from askance.backends.backend import Backend, Hashes, Preparation
from askance.backends.model import Model
from askance.backends.pytorch.feeding.placement import (
    device_of,
    lower_precision,
    placed,
    rounding_of,
)
from askance.backends.pytorch.feeding.processors import TextEncoder
from askance.backends.pytorch.feeding.products import quick_products
from askance.backends.pytorch.feeding.windows import WindowEncoder
from askance.backends.pytorch.generating.prompter import Prompter
from askance.backends.pytorch.identity import fingerprint
from askance.backends.pytorch.loading.adapted import Adapted
from askance.backends.pytorch.loading.loading import load
from askance.backends.pytorch.model import form_of, variant_of
from askance.backends.pytorch.probing.feeding import encoder_for, intake_of, settle_feeding
from askance.backends.pytorch.probing.precision import full_float32
from askance.backends.pytorch.probing.subject import ProbedSubject
from askance.backends.pytorch.traces.pooling import parse_poolings
from askance.backends.pytorch.traces.tracer import Tracer
from askance.backends.running import PlannedBatch, Running, plan_batches
from askance.backends.subjects import Feeding, FeedingRequest, Setup, Subject, Watch
from askance.backends.user_code import Built
from askance.core.inputs import Inputs
from askance.core.models import Form, ModelInfo, ModelSettings
from askance.errors import AskanceError
from askance.modalities.domains.domain import Intake

if TYPE_CHECKING:
    from askance.backends.pytorch.generating.generator import Generator

# A GPU needs larger batches to keep busy; if they are too large, the tracer halves them.
_GPU_SCALE = 16
_TOKENIZERS = TextEncoder, WindowEncoder


class PyTorch(Backend):
    @classmethod
    def accepts(cls, source: Any) -> bool:
        """Accept anything, so that loading can say what is wrong with it."""
        return True

    @classmethod
    def of_built(cls, built: Built, as_encoder: bool) -> Self:
        return cls(built, as_encoder)

    def __init__(self, source: Any, as_encoder: bool) -> None:
        self._loaded, self._as_encoder = load(source, as_encoder), as_encoder
        self._adapted: dict[tuple[str, int | None, int | None], Adapted] = {}

    def describe(self, inputs: Inputs, settings: ModelSettings) -> ModelInfo:
        adapted = self._adapt(inputs, settings)
        return ModelInfo(
            name=self._loaded.name,
            task=adapted.model.task,
            classes=adapted.model.classes,
            prepares_inputs=adapted.model.encode is not None,
            task_source=adapted.task_source,
            gives_logits=adapted.gives_logits,
            features_source=adapted.features_source,
        )

    def notes(self, inputs: Inputs, settings: ModelSettings) -> list[str]:
        encode: Any = self._model(inputs, settings).encode
        return encode.notes(inputs.all_items()) if isinstance(encode, _TOKENIZERS) else []

    def hashes(self, inputs: Inputs, settings: ModelSettings) -> Hashes:
        model = self._model(inputs, settings)
        return Hashes(
            fingerprint.model_digest(model, self._loaded.code), fingerprint.held_digest(model)
        )

    def plan(self, inputs: Inputs, settings: ModelSettings) -> list[str]:
        generator = _generator(self._model(inputs, settings), settings)
        return [generator.plan(self._loaded.name, inputs)] if generator else []

    def preparation(self, inputs: Inputs, settings: ModelSettings) -> Preparation:
        model = self._model(inputs, settings)
        if generator := _generator(model, settings):
            return generator.preparation(inputs)
        return Preparation(
            encoding=fingerprint.encoding_digest(model, inputs),
            pooling=",".join(parse_poolings(settings.pool or "", form_of(model))) or None,
            window=getattr(model.encode, "window", None),
            overlap=getattr(model.encode, "overlap", None),
        )

    def batches(self, inputs: Inputs, rows: Array, settings: ModelSettings) -> list[PlannedBatch]:
        model = self._model(inputs, settings)
        on_cpu = str(settings.device or device_of(model.module)).lower().startswith("cpu")
        scale = 1 if on_cpu else _GPU_SCALE
        if generator := _generator(model, settings):
            return generator.batches(inputs, rows, scale)
        alone = np.zeros(len(rows), bool)
        if isinstance(model.encode, TextEncoder):
            alone[:] = model.encode.runs_alone(inputs.items_at(rows))
        return plan_batches(inputs, rows[alone], 1) + plan_batches(
            inputs,
            rows[~alone],
            settings.batch_size,
            scale=scale,
            count_tokens=getattr(model.encode, "count_tokens", None),
        )

    def lower_precision(self, inputs: Inputs, settings: ModelSettings) -> str | None:
        return lower_precision(self._model(inputs, settings).module, settings.device)

    @contextmanager
    def running(self, inputs: Inputs, settings: ModelSettings) -> Iterator[Running]:
        model = self._model(inputs, settings)
        with (
            fingerprint.borrowed(model),
            placed(model.module, settings.device, settings.precision),
            quick_products(model.module),
        ):
            if generator := _generator(model, settings):
                tap, pooling = generator.tap, ",".join(generator.poolings)
                yield Running(generator.run, tap.name, pooling) if tap else Running(generator.run)
                return
            tracer, rounding = Tracer(model), rounding_of(model.module, settings.precision)
            if settings.outputs_only:
                yield Running(tracer.run, rounding=rounding)
            else:
                layer = None if settings.layer is None else str(settings.layer)
                reading = tracer.read_layer(inputs, layer, settings.pool)
                yield Running(tracer.run, reading.tap.name, ",".join(reading.poolings), rounding)

    def feeding(self, inputs: Inputs, request: FeedingRequest) -> Feeding:
        return settle_feeding(self._model(inputs), inputs, request)

    def intake(self, inputs: Inputs, feeding: Feeding) -> Intake:
        model = self._model(inputs)
        return intake_of(model.module, encoder_for(model, feeding))

    @contextmanager
    def subject(self, setup: Setup, like: Inputs, watch: Watch) -> Iterator[Subject]:
        model = self._model(setup.example)
        # A transformer has no gates, no gradient reaches a text, and its batches need planning.
        if setup.task.form is Form.SPANS or isinstance(model.encode, _TOKENIZERS):
            with super().subject(setup, like, watch) as subject:
                yield subject
            return
        model = variant_of(model, setup.task.name, encoder_for(model, setup.feeding))
        with fingerprint.borrowed(model), placed(model.module, watch.device), full_float32():
            yield ProbedSubject(model, like, watch.layer, watch.state, watch.gate)

    def _model(self, inputs: Inputs, settings: ModelSettings | None = None) -> Model:
        return self._adapt(inputs, settings or ModelSettings()).model

    def _adapt(self, inputs: Inputs, settings: ModelSettings) -> Adapted:
        """Fit the model to the inputs' modality, and to the windows and the task asked for."""
        key = inputs.modality, settings.window, settings.overlap
        if key not in self._adapted:
            self._adapted[key] = self._loaded.adapted(inputs, settings, self._as_encoder)
        adapted = self._adapted[key]
        if settings.task is None or settings.task == adapted.model.task or self._as_encoder:
            return adapted
        variant = variant_of(adapted.model, settings.task, adapted.model.encode)
        if isinstance(variant.encode, Prompter):
            raise AskanceError(f"{self._loaded.name} is a generative model; leave --task out.")
        return replace(adapted, model=variant)


def _generator(model: Model, settings: ModelSettings) -> "Generator | None":
    """Return what runs a generative model, or None for any other."""
    if form_of(model) is not Form.TEXTS:
        return None
    if not isinstance(model.encode, Prompter):
        raise AskanceError(
            "Only a causal or sequence-to-sequence Hugging Face model generates here. Leave --task "
            "out, or pass askance.Model(function, task='generate') with a function of prompts."
        )
    from askance.backends.pytorch.generating.generator import Generator

    return Generator(model.module, model.encode, settings)
