"""Settling a ranking's task, and all that can be checked before its first long run."""

from askance.backends.lazy_model import LazyModel
from askance.core.classes import Classes
from askance.core.judgements import Judgements
from askance.core.models import ModelSettings
from askance.core.outputs import Outputs
from askance.errors import AskanceError
from askance.jobs.shared.understanding import SettledTask, settle_task, task_by_labels
from askance.modalities.catalogue import modality_of
from askance.tasks.catalogue import chosen_task, task_named, task_of, usual_task
from askance.tasks.foresight import Foresight
from askance.tasks.task import Task
from askance.tracing.gathering import Gatherer
from askance.tracing.sources import Source, inputs_of


def settle_ranking_task(
    asked: str | None,
    source: Source,
    reference: Source | None,
    model: LazyModel | None,
    settings: ModelSettings,
    has_classes: bool,
) -> SettledTask:
    inputs = inputs_of(source)
    if isinstance(source, Outputs):
        task = task_of(source)
        if asked is not None and chosen_task(asked) is not task:
            raise AskanceError(
                f"{source.folder} was traced for the task {task.name}; leave --task out, or trace "
                f"the inputs again with --task {chosen_task(asked).name}."
            )
        replacing = None if model is None else task.name
        return SettledTask(task, f"The store is of {task.words.model}.", replacing)
    if model is None:
        task = usual_task(modality_of(inputs))
        if asked is not None and chosen_task(asked) is not task:
            raise AskanceError(
                "--task says what a model is for; pass --model too, or leave it out."
            )
        return SettledTask(
            task, "With no --model, the inputs are taken as ready-made traces.", None
        )
    likely = None if has_classes else task_by_labels(inputs)
    if isinstance(reference, Outputs):
        likely = reference.stored.task, "as in the reference's store"
    return settle_task(asked, model.describe(inputs, settings), inputs, likely)


def foresee(
    task: Task, gatherer: Gatherer, source: Source, classes: Classes | None, files: list[Judgements]
) -> list[str]:
    """Refuse experts and labels that do not suit the model, and say how its classes are matched."""
    model, experts = gatherer.glances(source)
    if experts and model is None:
        raise AskanceError("--expert needs a classifier or QA model to compare with; leave it out.")
    for expert in experts:
        if task_named(expert.task) is not task:
            raise AskanceError(
                f"The expert {expert.name} is for another task, {expert.task}, than the model's, "
                f"{task.name}; use an expert trained for the same task."
            )
    judgements = (said for file in files for said in file.by_id.values())
    decided = [said.class_name or said.right[0] for said in judgements if said.right]
    return task.foresee(Foresight(inputs_of(source), model, experts, classes, decided))
