"""What a run took its inputs and its model for, which it says before any long work."""

from collections.abc import Iterable
from typing import NamedTuple

from askance.core.inputs import Inputs
from askance.core.models import ModelInfo
from askance.core.outputs import Outputs
from askance.errors import AskanceError, listing
from askance.modalities.catalogue import modality_of
from askance.progress import tell_first
from askance.tasks.catalogue import check_suits, chosen_task, task_named, tasks_for
from askance.tasks.task import Task
from askance.tracing.sources import Source, inputs_of


class Understanding:
    """Sentences for a run's first lines, and for its summary."""

    def __init__(self, progress: bool = False) -> None:
        self.sentences: list[str] = []
        self._notes: list[str] = []
        self._progress = progress

    def add(self, *sentences: str) -> None:
        self.sentences += sentences

    def add_source(self, source: Source, role: str = "inputs") -> None:
        """Say what was read, how, and what was left out."""
        inputs = inputs_of(source)
        what = f"{len(inputs):,} {modality_of(inputs).noun_in_reports}"
        what = what if role == "inputs" else f"the {role}, {what},"
        if isinstance(source, Outputs) and source.folder:
            self.add(
                f"Opened {what} with their traces, in the store {source.folder}.", *inputs.reading
            )
        else:
            place = "memory" if inputs.source == role else inputs.source
            # A reference that was read as the inputs were needs no sentences of its own.
            new = [sentence for sentence in inputs.reading if sentence not in self.sentences]
            self.add(f"Read {what} from {place}.", *new)
        self._notes += inputs.notes

    def tell(self, notes: Iterable[str] = ()) -> None:
        """Show the sentences so far, with the notes on what was left out."""
        tell_first(self.sentences, list(dict.fromkeys([*self._notes, *notes])), self._progress)


class SettledTask(NamedTuple):
    """A task, how it was known, and its name if it replaces the model's own."""

    task: Task
    in_words: str
    replacing: str | None


def settle_task(
    asked: str | None, info: ModelInfo, inputs: Inputs, likely: tuple[str, str] | None = None
) -> SettledTask:
    """Take `--task`, else what the model declares, else a guess.

    `likely` is a task that the run's other parts suggest, with the reason.
    """
    if asked is not None:
        task, how = chosen_task(asked), "as --task says"
        check_asked(task, inputs)
    elif info.task_source is not None or likely is None:
        task, how = task_named(info.task), f"as {info.task_source} declares"
    else:
        task, how = task_named(likely[0]), likely[1]
    check_suits(task, inputs)
    task.check_inputs(info.name, inputs)
    in_words = f"The model was taken for {task.words.model}, {how}."
    if asked is None and info.task_source is None and likely is None:
        in_words = f"The model declares no task, and was taken for {task.words.model}."
    if asked is None:
        in_words += way_to_change(task)
    return SettledTask(task, in_words, None if task.name == info.task else task.name)


def way_to_change(task: Task) -> str:
    if task.grading is not None:  # a reader cannot be made to write, nor a writer to pick spans
        return ""
    others = [each.name for each in tasks_for(task.target_role) if each is not task]
    return f" --task {' or '.join(others)} changes that." if others else ""


def check_asked(task: Task, inputs: Inputs) -> None:
    """Refuse a `--task` that does not suit the inputs."""
    if task.target_role != (modality := modality_of(inputs)).target_role:
        raise AskanceError(
            f"--task {task.name} does not suit the {modality.noun} of {inputs.source}; choose "
            f"from {listing(each.name for each in tasks_for(modality.target_role))}."
        )
