"""Running an audit's models, and keeping its slow results, in the run folder."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from askance.arrays import Array, Arrays
from askance.backends.lazy_model import LazyModel
from askance.core.inputs import Inputs
from askance.core.models import ModelInfo, ModelSettings
from askance.core.outputs import Outputs
from askance.jobs.shared.understanding import Understanding
from askance.progress import announce
from askance.runs.cache import computed_once
from askance.tasks.foresight import PreparedExpert
from askance.tracing.filling import Runner, Workplace
from askance.tracing.sources import prepare_expert


@dataclass(frozen=True)
class StoringModel:
    """An `ExpertModel` whose outputs go to a store."""

    runner: Runner
    settings: ModelSettings

    def describe(self, inputs: Inputs) -> ModelInfo:
        return self.runner.model.describe(inputs, self.settings)

    def first(self, inputs: Inputs) -> Arrays:
        return self.runner.first_outputs("expert", inputs, self.settings)

    def outputs(self, role: str, inputs: Inputs) -> Outputs:
        return self.runner.outputs(role, inputs, self.settings)


@dataclass(frozen=True)
class Services:
    """The `AuditServices` of one run."""

    settings: ModelSettings
    place: Workplace
    understanding: Understanding

    def model(self, source: Any, *, as_encoder: bool = False) -> StoringModel:
        return StoringModel(Runner(LazyModel.of(source, as_encoder), self.place), self.settings)

    def experts(self, sources: Sequence[Any], inputs: Inputs) -> list[PreparedExpert]:
        return [prepare_expert(source, inputs, self.settings, self.place) for source in sources]

    def understood(self, inputs: Inputs, sentences: list[str]) -> None:
        self.understanding.add(*sentences)
        self.understanding.tell(inputs.notes)

    def kept(
        self, name: str, sources: Iterable[object], compute: Callable[[], Array], message: str
    ) -> Array:
        def announced() -> Array:
            announce(message, self.place.progress)
            return compute()

        return computed_once(self.place.stores, name, sources, announced)
