"""Settling a ranking's task, and all that can be checked before its first long run."""

from askance.core.classes import Classes
from askance.core.judgements import Judgements
from askance.core.models import ModelSettings
from askance.core.outputs import Outputs
from askance.errors import AskanceError
from askance.jobs.rank.options import RankOptions
from askance.jobs.rank.sources import Sources
from askance.jobs.shared.understanding import SettledTask, check_asked, settle_task, way_to_change
from askance.modalities.catalogue import modality_of
from askance.tasks.catalogue import chosen_task, task_named, task_of, usual_task
from askance.tasks.foresight import Foresight
from askance.tasks.guessing import Guess, task_by_labels, task_by_log
from askance.tasks.task import Task
from askance.tracing.gathering import Gatherer
from askance.tracing.sources import Source, inputs_of


def settle_ranking_task(
    asked: str | None, sources: Sources, settings: ModelSettings, options: RankOptions
) -> SettledTask:
    inputs, source, model = sources.inputs, sources.source, sources.model
    by_flag = None if options.tolerance is None else Guess("regress", "as --tolerance is given")
    if (log := sources.own_log) is not None:
        guess = Guess(asked, "as --task says") if asked else by_flag or task_by_log(log, inputs)
        check_asked(task := chosen_task(guess.task), inputs)
        in_words = f"The log was taken for that of {task.words.model}, {guess.reason}."
        return SettledTask(task, in_words + ("" if asked else way_to_change(task)), task.name)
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
    likely = by_flag or task_by_labels(inputs)
    if likely and options.has_classes and task_named(likely.task).takes_tolerance:
        likely = None
    if isinstance(reference := sources.reference, Outputs):
        likely = Guess(reference.stored.task, "as in the reference's store")
    return settle_task(asked, model.describe(inputs, settings), inputs, likely)


def foresee(
    task: Task, gatherer: Gatherer, source: Source, classes: Classes | None, files: list[Judgements]
) -> list[str]:
    """Refuse experts and labels that do not suit the model, and say how its classes are matched."""
    model, experts = gatherer.glances(source)
    if experts and model is None:
        raise AskanceError("--expert needs a model to compare with; leave it out.")
    for expert in experts:
        if not task.hears(task_named(expert.task)):
            raise AskanceError(
                f"The expert {expert.name} is for another task, {expert.task}, than the model's, "
                f"{task.name}; use an expert trained for the same task."
            )
    judgements = (said for file in files for said in file.by_id.values())
    decided = [said.class_name or said.right[0] for said in judgements if said.right]
    said = task.foresee(Foresight(inputs_of(source), model, experts, classes, decided))
    return [sentence for each in filter(None, [model, *experts]) for sentence in each.plan()] + said
