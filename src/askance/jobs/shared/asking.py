"""The flags that say how a generative model is asked."""

from dataclasses import dataclass
from typing import Any

from askance.backends.lazy_model import list_models
from askance.backends.model import Model
from askance.errors import AskanceError
from askance.inputs.columns import Columns
from askance.runs.store import is_store
from askance.tasks.catalogue import chosen_task
from askance.tasks.task import Task


@dataclass(frozen=True)
class Asking:
    template: str | None
    generations: int | None
    max_tokens: int | None
    server: str | None = None

    @property
    def flag(self) -> str | None:
        """The first of these flags that was given."""
        given = (name for name, value in vars(self).items() if value is not None)
        return next((f"--{name.replace('_', '-')}" for name in given), None)

    def prepare(self, columns: Columns, task: str | None, inputs: Any, model: Any) -> None:
        """Tell `columns` whether the inputs are a generator's questions, where that is known."""
        declared = [each.task for each in list_models(model) if isinstance(each, Model)]
        if task is not None:
            self.check_suits(chosen := chosen_task(task))
            # None lets a log of answers be read as one, so that its refusal can name the remedy.
            columns.asks = None if chosen.marks_spans else chosen.is_generative
        elif self.flag or any(chosen_task(name).is_generative for name in declared):
            columns.asks = True
        if self.template is not None and (is_store(inputs) or not isinstance(self.template, str)):
            raise AskanceError("--template is a text, and needs the questions' own file or table.")
        columns.template = self.template

    def check_suits(self, task: Task) -> None:
        if self.flag and not task.is_generative:
            raise AskanceError(
                f"{self.flag} is for generative models, not {task.words.model}; leave it out."
            )
