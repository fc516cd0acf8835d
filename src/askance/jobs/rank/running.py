"""From a ranking's sources to all that models made of them."""

from dataclasses import replace

from askance.core.classes import Classes
from askance.core.judgements import Judgements
from askance.core.models import AUTO, ModelSettings
from askance.core.outputs import Outputs
from askance.jobs.rank.foresight import foresee
from askance.jobs.rank.sources import Given, Sources
from askance.jobs.rank.stand_ins import find_stand_in
from askance.jobs.shared.logs import as_outputs
from askance.tasks.logged import LogRequest
from askance.tasks.task import Task
from askance.tracing.filling import Workplace
from askance.tracing.gathering import AllOutputs, Gatherer
from askance.tracing.sources import Source, inputs_of


def with_targets(
    sources: Sources, task: Task, classes: Classes | None, settings: ModelSettings
) -> Sources:
    """Have the task check the inputs' targets, or find them among their other columns."""
    names = None if classes is None else classes.names
    if names is None and sources.model is not None:
        names = sources.model.describe(sources.inputs, settings).classes
    elif names is None and sources.logs:
        names = sources.logs[0].class_names
    inputs, source = task.with_targets(sources.inputs, names), sources.source
    return replace(
        sources, source=replace(source, inputs=inputs) if isinstance(source, Outputs) else inputs
    )


class Models:
    """A ranking's models, logs and stand-ins. Nothing long runs before `outputs`."""

    def __init__(
        self,
        given: Given,
        sources: Sources,
        task: Task,
        classes: Classes | None,
        settings: ModelSettings,
        place: Workplace,
    ) -> None:
        self._task, self._classes, model = task, classes, sources.model
        has_layers = (
            not sources.logs
            if model is None
            else model.describe(sources.inputs, settings).has_layers
        )
        self._stand_in = stand_in = find_stand_in(given, sources, has_layers, settings, place)
        if stand_in is not None or not has_layers:
            settings = settings.without_traces()
        self._gatherer = Gatherer(model, sources.experts, settings, place)
        self._source, self._reference = sources.source, sources.reference
        # The reference that the model runs on, or whose store or traces are used as they are.
        self._run_reference: Source | None = sources.reference
        if stand_in is not None and (model is None or stand_in.ready_reference is not None):
            self._run_reference = None
        self._logged: list[Outputs] = []
        self._said = [] if stand_in is None else [stand_in.in_words]
        if sources.logs:
            glance = self._gatherer.glances(sources.source)[0]
            request = LogRequest(
                sources.logs,
                sources.inputs,
                classes,
                glance,
                None if model else settings.generations,
            )
            self._logged, said = as_outputs(task, request)
            self._said[:0] = said
            if model is None:
                self._source = self._logged.pop(0)

    def hashes(self) -> tuple[str, str | None]:
        return self._gatherer.hashes(self._source)

    def known_model(self) -> str | None:
        """Return the model's hash, unless it is a log or a function, which could be any model."""
        source, model = self._source, self._gatherer.model
        if isinstance(source, Outputs):
            return source.stored.identity["model"] if source.folder else None
        if model is None:
            return None
        hashes = model.hashes(source, self._gatherer.settings)
        return hashes.model if hashes.is_whole else None

    def checked(self, labelled: list[Judgements]) -> list[str]:
        """Refuse what is sure to fail, and say how everything will be matched."""
        self._gatherer.check(self._source, self._run_reference)
        return self._said + foresee(
            self._task, self._gatherer, self._source, self._classes, labelled
        )

    def settle_auto(self, precision: str) -> bool:
        """Choose for the model, if `--precision auto` has yet to. Experts choose their own."""
        gatherer = self._gatherer
        if is_open := gatherer.model is not None and gatherer.settings.precision == AUTO:
            gatherer.settings = replace(gatherer.settings, precision=precision)
        return is_open

    def outputs(self, recheck: bool) -> AllOutputs:
        outputs = self._gatherer.gather(self._source, self._run_reference, recheck)
        outputs = replace(outputs, experts=[*outputs.experts, *self._logged])
        if self._stand_in is not None:
            reference = None if self._reference is None else inputs_of(self._reference)
            outputs = self._stand_in.put_into(outputs, reference)
        if outputs.reference is not None and outputs.reference.manifest is not None:
            outputs = replace(outputs, reference=self._task.answered(outputs.reference))
        if (main := self._task.answered(outputs.main)) is not outputs.main:
            rows = outputs.main.inputs.rows_of(main.inputs.ids)
            outputs = replace(outputs, main=main, experts=[e.take(rows) for e in outputs.experts])
        return outputs
