"""Every task. Of those that suit a modality, the first is its usual one."""

import re
from collections.abc import Iterator

from askance.core.catalogue import Catalogue
from askance.core.inputs import Inputs
from askance.core.outputs import Outputs
from askance.core.reviews import Review
from askance.errors import AskanceError, choose, listing
from askance.modalities.catalogue import MODALITIES, modality_of
from askance.modalities.modality import Modality
from askance.tasks.embed import EMBED
from askance.tasks.task import Task

TASKS = Catalogue[Task](
    classify="askance.tasks.classify.task:CLASSIFY",
    qa="askance.tasks.qa.task:QA",
    regress="askance.tasks.regress:REGRESS",
)


# Tasks that a model or a user may name, and what askance says to that.
MULTILABEL = "multilabel"
_NOT_SUPPORTED = {
    MULTILABEL: "The model is multi-label, which askance does not support yet. If each input has "
    "just one class, pass --task classify; to rank or fuzz its raw outputs, --task regress.",
    "generate": "askance does not support generative models yet; give a model that classifies, "
    "regresses or picks answers from a passage.",
}


def chosen_task(name: str) -> Task:
    """Return the task that a user names, however it is spelled."""
    if (plain := re.sub("[-_ ]", "", str(name).lower())) in _NOT_SUPPORTED:
        raise AskanceError(
            f"askance does not support --task {plain} yet; choose from {listing(TASKS)}."
        )
    return TASKS[choose("--task", name, TASKS)]


def stored_task_name(name: str) -> str:
    """Return a task's name in a model's hash. Releases took multi-label models for classifiers."""
    return "classify" if name == MULTILABEL else task_named(name).stored_name


def task_named(name: str) -> Task:
    """Return a task of the catalogue, or the one that askance gives to encoders."""
    if name == EMBED.name:
        return EMBED
    if name in _NOT_SUPPORTED:
        raise AskanceError(_NOT_SUPPORTED[name])
    if name not in TASKS:
        raise AskanceError(f"This askance does not know the task {name!r}; upgrade askance.")
    return TASKS[name]


def tasks_for(target_role: str) -> Iterator[Task]:
    """Yield the tasks whose targets stand in a column of this role, the usual one first."""
    return (task for task in TASKS.values() if task.target_role == target_role)


def usual_task(modality: Modality) -> Task:
    """Return the task to assume for a modality where no model says otherwise."""
    return next(tasks_for(modality.target_role))


def task_of(outputs: Outputs) -> Task:
    if outputs.manifest is None:
        return usual_task(modality_of(outputs.inputs))
    return task_named(outputs.manifest.task)


def check_suits(task: Task, inputs: Inputs) -> None:
    """Refuse inputs of a modality that a model of this task cannot take."""
    if task.target_role != (modality := modality_of(inputs)).target_role:
        raise AskanceError(
            f"The model's task is {task.name!r}, but {inputs.source} holds {modality.noun}; "
            f"{modality.noun} go with askance.Model(task={usual_task(modality).name!r})."
        )


def task_of_review(review: Review) -> Task:
    """Return a review's task. Those of the first release name only their modality."""
    return (
        task_named(review["task"]) if "task" in review else usual_task(MODALITIES[review["kind"]])
    )
