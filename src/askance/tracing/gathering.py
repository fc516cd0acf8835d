"""Getting the outputs that a ranking needs, with the inputs and the reference traced alike."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from askance.arrays import as_traces
from askance.backends.lazy_model import LazyModel
from askance.core.inputs import Inputs
from askance.core.manifests import HELD, Manifest
from askance.core.models import AUTO, ModelSettings
from askance.core.outputs import Outputs
from askance.errors import AskanceError, split_names
from askance.modalities.catalogue import modality_of
from askance.modalities.question import QUESTION
from askance.tasks.catalogue import task_named
from askance.tasks.foresight import Glance, PreparedExpert
from askance.tracing.filling import Runner, Workplace
from askance.tracing.rechecking import run_rechecks, stored_rechecks
from askance.tracing.sources import Source, glance_ahead, glance_at, inputs_of, prepare_expert


@dataclass(frozen=True)
class AllOutputs:
    """All that models made of one ranking's inputs."""

    main: Outputs
    reference: Outputs | None
    experts: list[Outputs]
    rechecks: list[Outputs]


@dataclass
class Gatherer:
    """Runs what is not stored yet, with the settings of any store that is."""

    model: LazyModel | None
    experts: list[Any]
    settings: ModelSettings
    place: Workplace

    def __post_init__(self) -> None:
        self._runner = None if self.model is None else Runner(self.model, self.place)
        self._prepared: list[PreparedExpert] = []

    def hashes(self, source: Source) -> tuple[str, str | None]:
        """Return the hashes of the inputs and of the model, as a summary will record them."""
        if isinstance(source, Outputs):
            return source.stored.identity["inputs"], source.stored.identity["model"]
        if self.model is None:
            return source.digest, None
        return source.digest, self.model.hashes(source, self.settings).model

    def check(self, source: Source, reference: Source | None) -> None:
        """Check the sources, and load the experts, before anything runs."""
        if reference is not None:
            self._check_reference(inputs_of(source), inputs_of(reference))
        is_auto = self.settings.precision == AUTO
        self._check_stores(source, reference)
        settings = replace(self.settings.without_traces(), window=None, overlap=None)
        if is_auto:  # the model follows its stores, but each expert chooses for itself
            settings = replace(settings, precision=AUTO)
        # A store's task is its own, and not the user's word. A generator's experts may be readers.
        is_generative = settings.task is not None and task_named(settings.task).is_generative
        if is_generative or (isinstance(source, Outputs) and source.folder):
            settings = replace(settings, task=None)
        inputs = inputs_of(source)
        self._prepared = [prepare_expert(e, inputs, settings, self.place) for e in self.experts]
        # Beside a reader, a generator's samples were measured to add nothing.
        has_reader = any(task_named(each.glance.task).marks_spans for each in self._prepared)
        if has_reader and self.settings.generations is None and _all_have_passages(inputs):
            self.settings = replace(self.settings, generations=0)

    def glances(self, source: Source) -> tuple[Glance | None, list[Glance]]:
        """Return what is known of the model, if there is one, and of each expert."""
        experts = [expert.glance for expert in self._prepared]
        if isinstance(source, Outputs):
            return glance_at(source), experts
        if self._runner is None:
            return None, experts
        return glance_ahead(self._runner, "inputs", source, self.settings), experts

    def gather(self, source: Source, reference: Source | None, recheck: bool) -> AllOutputs:
        """Run whatever is not stored, once `check` has passed."""
        main = self._outputs(source, "inputs")
        if main.folder is not None:
            self._follow(main.stored)
        of_reference = None if reference is None else self._outputs(reference, "reference")
        rechecks = self._rechecks(main) if recheck else []
        return AllOutputs(main, of_reference, [e.finish() for e in self._prepared], rechecks)

    def _check_reference(self, inputs: Inputs, reference: Inputs) -> None:
        if self.model is not None and inputs.modality != reference.modality:
            raise AskanceError(
                f"The inputs are {modality_of(inputs).noun}, but the reference holds "
                f"{modality_of(reference).noun}; give the model's training inputs as the reference."
            )
        if len(reference) < 2:
            raise AskanceError("The reference has 1 input; give it at least 2, and ideally 1,000s.")

    def _check_stores(self, source: Source, reference: Source | None) -> None:
        """Refuse stores that were made with other settings or another model than this run's."""
        outputs = [each for each in (source, reference) if isinstance(each, Outputs)]
        for store in (stores := [each for each in outputs if each.folder]):  # a log is no store
            self._check_settings(store, is_ranked=store is source)
            self._follow(store.stored)
            if self._runner is not None and not self._runner.made(store, self.settings):
                raise AskanceError(
                    f"{store.folder} was traced with another model ({store.stored.model}, as it "
                    "was then); trace it again with this one."
                )
        identities = [store.stored.identity for store in stores]
        # A model that is at hand has just been tried on both stores.
        held = {each[HELD] for each in identities if HELD in each and self.model is None}
        if len({identity["model"] for identity in identities}) > 1 or len(held) > 1:
            raise AskanceError(
                f"{stores[0].folder} and {stores[1].folder} were traced with different models; "
                "trace both with the same one."
            )

    def _check_settings(self, store: Outputs, is_ranked: bool) -> None:
        manifest = store.stored
        spellings_by_flag: dict[str, list[object]] = {
            "layer": [manifest.layer, manifest.identity["layer"]],
            "pool": [manifest.pooling],
            "window": [manifest.identity["window"]],
            "overlap": [manifest.identity["overlap"]],
            "precision": [manifest.precision, AUTO],
        }
        if "sampling" in manifest.identity and is_ranked:
            spellings_by_flag["generations"] = [manifest.identity["sampling"]["generations"]]
        for name, spellings in spellings_by_flag.items():
            wanted = getattr(self.settings, name)
            if wanted is not None and _plain(wanted) not in map(_plain, spellings):
                raise AskanceError(
                    f"{store.folder} was traced with --{name} {spellings[0]}, but this run uses "
                    f"{wanted}; trace the inputs and the reference alike."
                )

    def _follow(self, manifest: Manifest) -> None:
        """Take a store's settings for whatever is traced next."""
        self.settings = replace(
            self.settings,
            layer=manifest.layer,
            pool=manifest.pooling,
            window=manifest.identity["window"],
            overlap=manifest.identity["overlap"],
            precision=manifest.precision,
        )

    def _outputs(self, source: Source, role: str) -> Outputs:
        if isinstance(source, Outputs):
            return source
        if self._runner is not None:
            # Only the reference's traces are wanted, so no samples are drawn for it.
            count = self.settings.generations if role == "inputs" else 0
            return self._runner.outputs(role, source, replace(self.settings, generations=count))
        if not (modality := modality_of(source)).holds_numbers:
            raise AskanceError(
                f"{source.source} holds {modality.noun}, which need a model to run on them; "
                "pass --model, or its logged --predictions."
            )
        traces = as_traces(np.asarray(source.items), f"With no --model to run, {source.source}")
        return Outputs(source, {"traces": traces})

    def _rechecks(self, main: Outputs) -> list[Outputs]:
        if (stored := stored_rechecks(main)) or self._runner is None:
            return stored
        parent = self.place.stores
        if main.folder is not None and main.folder.parent == parent and main.is_whole_store:
            parent = main.folder
        return run_rechecks(self._runner, main, parent, self.settings)


def _all_have_passages(inputs: Inputs) -> bool:
    return modality_of(inputs) is QUESTION and all(item.context for item in inputs.all_items())


def _plain(setting: object) -> list[str]:
    return split_names(str(setting).lower().replace("_", "-"))
