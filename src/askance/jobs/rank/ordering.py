"""A ranking's order, and its evaluation against the targets that came with the inputs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from askance.arrays import Array
from askance.core.measures import calibration_error, riskiest_first
from askance.core.predictions import Verdicts
from askance.core.summaries.rank import Evaluation
from askance.jobs.rank.labels import Learned
from askance.jobs.rank.options import RankOptions
from askance.jobs.rank.signals import Signals
from askance.labelling.sample import NEARLY_ALL, Fair
from askance.ranking.evaluation import evaluate, wrong_rows
from askance.ranking.signals.catalogue import CALIBRATED, LEARNED, SIGNALS


@dataclass(frozen=True)
class Ranked:
    """The inputs in order of risk.

    Attributes:
        by: The signal that gave the risk.
        wrong: For each row that came with a target, whether the prediction misses it.
        declined: The same for the rows that the model declined, which `wrong` leaves out.
    """

    signals: Signals
    learned: Learned | None
    by: str
    risk: Array
    order: Array
    wrong: dict[int, bool]
    evaluation: Evaluation | None
    declined: dict[int, bool]

    @cached_property
    def fair(self) -> Fair | None:
        """The labels that stand for all the inputs: nearly everyone's, or a random draw's."""
        wrong = self.wrong | self.declined
        if len(wrong) >= NEARLY_ALL * len(self.risk):
            return Fair(np.array(list(wrong)), np.array([*wrong.values()]), np.ones(len(wrong)))
        return None if self.learned is None else self.learned.fair

    @property
    def worth_a_look(self) -> Array:
        """The order, but with the rows that the model declined last."""
        return self.order[np.argsort(np.isin(self.order, self.signals.declined), kind="stable")]


def order_inputs(
    signals: Signals, by: str | None, learned: Learned | None, options: RankOptions
) -> Ranked:
    asked, by = by, signals.available(by)
    if asked != by and by in SIGNALS and (caution := SIGNALS[by].caution):
        signals.notes.append(caution)
    risk, wrong, evaluation = signals.measured[by].risk, {}, None
    declined: dict[int, bool] = {}
    if (verdicts := _verdicts(signals)) is not None:
        misses = wrong_rows(verdicts, options.wrong_below_f1)
        wrong = dict(zip(verdicts.rows.tolist(), misses.tolist(), strict=True))
        # Any signal would find these, so they are counted apart.
        declined = {row: wrong.pop(row) for row in signals.declined.tolist() if row in wrong}
        verdicts = verdicts.without(signals.declined) if declined else verdicts
        if learned is not None and LEARNED in signals.measured:
            verdicts = verdicts.without(learned.rows)  # those would flatter the learned risk
        if len(verdicts.rows):
            evaluation = _evaluation(signals, risk, verdicts, options)
    # A calibration ties the risks that lie beyond its labels.
    order = riskiest_first(signals.measured[by].values if by == CALIBRATED else risk)
    return Ranked(signals, learned, by, risk, order, wrong, evaluation, declined)


def _verdicts(signals: Signals) -> Verdicts | None:
    targets = signals.task.targets(signals.inputs)
    verdicts = signals.judge(targets)
    if isinstance(verdicts, str):
        signals.notes.append(f"The ranking is not evaluated. {verdicts}")
        return None
    signals.notes += signals.task.caveats(targets, signals.abstain)
    return verdicts


def _evaluation(
    signals: Signals, risk: Array, verdicts: Verdicts, options: RankOptions
) -> Evaluation:
    evaluation = evaluate(
        {"risk": risk, **{name: each.values for name, each in signals.measured.items()}},
        verdicts,
        groups=signals.inputs.groups,
        wrong_below_f1=options.wrong_below_f1,
        seed=options.seed,
    )
    wrong = wrong_rows(verdicts, options.wrong_below_f1)
    for name, measured in signals.measured.items():
        if measured.chances is not None:
            error = calibration_error(measured.chances[verdicts.rows], wrong)
            evaluation["signals"][name]["calibration_error"] = error
    return evaluation
