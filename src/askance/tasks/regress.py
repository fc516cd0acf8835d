"""Regression: a prediction is one or more numbers."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.core.classes import Classes
from askance.core.inputs import Target
from askance.core.models import Form
from askance.core.outputs import Outputs
from askance.core.predictions import Predictions
from askance.core.summaries.fuzz import FuzzSettings, ReplaySettings
from askance.errors import AskanceError, split_names
from askance.fuzzing.oracles import Oracle, ValueOracle
from askance.modalities.domains.domain import Domain
from askance.tasks.foresight import Foresight
from askance.tasks.task import Task, TaskWords, check_finite

_NOT_JUDGED = "A regression model's predictions are not judged right or wrong."


class Regress(Task):
    name, form = "regress", Form.VALUES
    words = TaskWords("regression", "a regressor")
    is_reviewed, needs_surprise = False, True

    def predictions(
        self, outputs: Outputs, *, abstain: bool = False, classes: Classes | None = None
    ) -> Predictions:
        return Predictions([" ".join(map(str, values)) for values in outputs.arrays["scores"]])

    def judge(self, predictions: Predictions, targets: Mapping[int, Target]) -> str:
        return _NOT_JUDGED

    def foresee(self, ranking: Foresight) -> list[str]:
        if ranking.experts:
            raise AskanceError(
                "--expert needs a classifier or QA model to compare with; leave it out."
            )
        if ranking.decided:
            raise AskanceError(f"--labelled cannot be used. {_NOT_JUDGED}")
        return []

    def tolerances(
        self, before: Array, asked: Any, domain: Domain, notes: list[str]
    ) -> list[float]:
        """Return one tolerance for each output."""
        if asked is None and domain.usual_tolerance is None:
            notes.append("With no --tolerance, an output may move by half its standard deviation.")
            return [float(spread / 2 or 1) for spread in before.std(axis=0)]
        parts = split_names(asked) if isinstance(asked, str) else asked
        try:
            values = np.ravel(np.array(domain.usual_tolerance if parts is None else parts, float))
        except ValueError:
            values = np.empty(0)
        if not values.size or before.shape[1] % values.size or not (values > 0).all():
            raise AskanceError(
                f"--tolerance is {asked}, for {before.shape[1]} outputs; give one positive "
                "number, or one for each output or feature, with commas between."
            )
        return [min(float(value), 1e300) for value in np.resize(values, before.shape[1])]

    def oracle(self, before: Array, settings: ReplaySettings, classes: list[str] | None) -> Oracle:
        check_finite(before)
        if len(tolerances := settings["tolerance"] or []) != before.shape[1]:
            raise AskanceError(
                f"The model has {before.shape[1]} outputs, but the run had {len(tolerances)}."
            )
        return ValueOracle(np.array(tolerances))

    def failure_in_words(self, settings: FuzzSettings) -> str:
        return "a value beyond the tolerance"


REGRESS = Regress()
