"""Readying a model and its inputs for `cover`, `fuzz` and `replay`."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from askance.arrays import blocks
from askance.backends.backend import Hashes
from askance.backends.lazy_model import LazyModel
from askance.backends.subjects import FeedingRequest, Seen, Setup, Subject, Watch
from askance.core.inputs import Inputs
from askance.core.models import ModelInfo, ModelSettings
from askance.core.summaries.common import ModelSummary
from askance.coverage.observation import Observation
from askance.errors import AskanceError, check_count, choose
from askance.inputs.vocabulary import read_token_ids
from askance.jobs.shared.understanding import (
    SettledTask,
    Understanding,
    settle_task,
)
from askance.modalities.catalogue import all_domains, modality_of
from askance.modalities.domains.cells import CELLS
from askance.modalities.domains.domain import Domain, Intake
from askance.modalities.image import IMAGE
from askance.tasks.catalogue import task_named
from askance.tasks.guessing import task_by_labels
from askance.tasks.task import Task

_PLAIN = ModelSettings()

# A batch of mutants is made whole, and each text is padded to all its steps.
MAX_BATCH_SIZE, MAX_STEPS = 10_000_000, 1_000_000


@dataclass(frozen=True, kw_only=True)
class TestbedOptions:
    """The keywords that say what the inputs are, and how they reach the model.

    Attributes:
        domain: `--kind`.
        task: `--task`.
        has_tolerance: Whether `--tolerance` was given, which implies regression.
        has_columns: Whether `--columns` was given, which implies a table.
        fixed_task: The task of a job that settles its own.
        earlier_steps: The steps of the run whose thresholds are used; 0 if there is none.
        are_pixels: Whether an array holds what a folder of images became in an earlier run.
    """

    domain: str | None
    task: str | None = None
    has_tolerance: bool = False
    has_columns: bool = False
    fixed_task: Task | None = None
    vocabulary: Any = None
    steps: int | None = None
    earlier_steps: int = 0
    padding: str | None = None
    batch_size: int | None = None
    are_pixels: bool = False

    def __post_init__(self) -> None:
        check_count("--steps", self.steps, most=MAX_STEPS)
        check_count("--batch-size", self.batch_size, most=MAX_BATCH_SIZE)


@dataclass
class Testbed:
    """A model, and the way in which it is fed and its inputs are changed. It can be pickled."""

    model: LazyModel
    info: ModelInfo
    hashes: Hashes
    domain: Domain
    setup: Setup
    notes: list[str]
    in_words: list[str]

    @property
    def task(self) -> Task:
        return self.setup.task

    @property
    def batch_size(self) -> int:
        return self.setup.feeding.batch_size

    @property
    def intake(self) -> Intake:
        return self.model.backend.intake(self.setup.example, self.setup.feeding)

    def model_summary(self) -> ModelSummary:
        return {"name": self.info.name, "sha256": self.hashes.model, "task": self.task.name}

    def subject(self, like: Inputs, watch: Watch) -> AbstractContextManager[Subject]:
        return self.model.subject(self.setup, like, watch)

    def usable(self, inputs: Inputs) -> Inputs:
        """Put inputs in the form that the domain changes, without those that it cannot."""
        _check_suits(self.domain, inputs)
        intake = self.intake
        usable = self.domain.usable(modality_of(inputs).mutable(inputs, intake), intake, self.notes)
        # Noise leaves no whole number whole, so a data frame's types no longer hold.
        return (
            usable
            if self.domain.changes_columns
            else replace(usable, layout=usable.layout and usable.layout.as_floats())
        )

    def understood(self, inputs: Inputs, reference: Inputs | None, progress: bool) -> list[str]:
        """Say what was read and what the model was taken for, and return those sentences."""
        understanding = Understanding(progress)
        understanding.add_source(inputs)
        if reference is not None:
            understanding.add_source(reference, "reference")
        understanding.add(*self.in_words)
        understanding.tell(self.notes)
        return understanding.sentences

    def run_all(self, subject: Subject, inputs: Inputs, observe: bool = True) -> Seen:
        seen = []
        for part in blocks(len(inputs), self.batch_size):
            rows = np.arange(part.start, part.stop)
            lengths = None if inputs.lengths is None else inputs.lengths[rows]
            seen.append(subject.run(inputs.items_at(rows), lengths, observe=observe))
        if len({part.outputs.shape[1:] for part in seen}) > 1:
            raise AskanceError("The model's output changes in size; have decode pick a fixed part.")
        observed = [part.observation for part in seen if part.observation is not None]
        outputs = np.concatenate([part.outputs for part in seen])
        return Seen(outputs, Observation.joined(observed) if observed else None)


def make_testbed(source: Any, inputs: Inputs, options: TestbedOptions) -> Testbed:
    model, example = LazyModel.of(source), inputs.take(np.zeros(1, int))
    if options.are_pixels:
        example = replace(example, modality=IMAGE.name)
    info = model.describe(example, _PLAIN)
    if task_named(info.task).is_generative:
        raise AskanceError(f"{info.name} is a generative model, which only rank and audit take.")
    token_ids = None if options.vocabulary is None else read_token_ids(options.vocabulary)
    if options.domain is None and inputs.layout and (options.has_columns or not info.has_layers):
        domain: Domain = CELLS  # a model that takes a data frame needs its integers whole
    elif options.domain is None:
        domain = modality_of(inputs).guess_domain(inputs, token_ids)
    else:
        domain = all_domains()[choose("--kind", options.domain, all_domains())]
    _check_suits(domain, inputs)
    if options.has_columns and not domain.changes_columns:
        raise AskanceError("--columns is for a table's rows; leave it out, or pass --kind table.")
    request = FeedingRequest(
        token_unit=domain.token_unit,
        token_ids=token_ids,
        steps=options.steps,
        earlier_steps=options.earlier_steps,
        padding=options.padding,
        batch_size=options.batch_size,
    )
    feeding = model.backend.feeding(example if options.are_pixels else inputs, request)
    settled = _settle_task(info, inputs, options)
    setup = Setup(example, settled.task, feeding, inputs.declares_unanswerable)
    in_words = [settled.in_words] if settled.in_words else []
    if options.domain is None and len(modality_of(inputs).domains) > 1:
        in_words.append(f"The inputs were taken for the kind {domain.name}; --kind changes that.")
    hashes = model.hashes(example, _PLAIN)
    return Testbed(model, info, hashes, domain, setup, list(inputs.notes), in_words)


def _check_suits(domain: Domain, inputs: Inputs) -> None:
    if domain.name not in [suited.name for suited in modality_of(inputs).domains]:
        raise AskanceError(f"{inputs.source} does not hold inputs of the kind {domain.name}.")


def _settle_task(info: ModelInfo, inputs: Inputs, options: TestbedOptions) -> SettledTask:
    """Settle how the outputs are read. A model that suits only one task keeps it."""
    role = task_named(info.task).target_role
    if role != modality_of(inputs).target_role or task_named(info.task).marks_spans:
        return settle_task(None, info, inputs)
    if options.fixed_task is not None:
        return SettledTask(options.fixed_task, "", None)
    if options.has_tolerance:
        task = task_named("regress")
        return SettledTask(
            task, f"The model was taken for {task.words.model}, as --tolerance is given.", None
        )
    return settle_task(options.task, info, inputs, task_by_labels(inputs))
