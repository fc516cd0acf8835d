"""Every task. Of those that suit a modality, the first is its usual one."""

import re
from collections.abc import Iterator

from askance.core.catalogue import Catalogue
from askance.core.inputs import Inputs
from askance.core.outputs import Outputs
from askance.core.reviews import Review
from askance.errors import AskanceError, choose
from askance.modalities.catalogue import MODALITIES, modality_of
from askance.modalities.modality import Modality
from askance.tasks.embed import EMBED
from askance.tasks.task import Task

TASKS = Catalogue[Task](
    classify="askance.tasks.classify.task:CLASSIFY",
    qa="askance.tasks.qa.task:QA",
    regress="askance.tasks.regress.task:REGRESS",
    multilabel="askance.tasks.multilabel.task:MULTILABEL",
    generate="askance.tasks.generate.task:GENERATE",
)


def chosen_task(name: str) -> Task:
    """Return the task that a user names, however it is spelled."""
    plain = re.sub("[-_ ]", "", str(name).lower())
    return TASKS[plain if plain in TASKS else choose("--task", name, TASKS)]


def task_named(name: str) -> Task:
    """Return a task of the catalogue, or the one that askance gives to encoders."""
    if name == EMBED.name:
        return EMBED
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
