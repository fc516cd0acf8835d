"""A ranking's order, its evaluation and its tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.core.measures import calibration_error, riskiest_first
from askance.core.predictions import Verdicts
from askance.decisions.rows import Rows
from askance.jobs.rank.labels import Learned
from askance.jobs.rank.rounds import labelled_table
from askance.jobs.rank.signals import Signals
from askance.jobs.shared.predicting import judge
from askance.ranking.evaluation import evaluate, wrong_rows
from askance.runs.folder import write_table
from askance.runs.listing import LABELLED, SELECTED
from askance.scratch import pick

SHOWN_NEIGHBOURS = 3


@dataclass(frozen=True)
class Ranked:
    """`wrong` says, for each row that came with an answer, whether the prediction misses it."""

    signals: Signals
    learned: Learned | None
    risk: Array
    order: Array
    wrong: dict[int, bool]
    evaluation: dict[str, Any] | None

    @classmethod
    def of(
        cls,
        signals: Signals,
        by: str,
        learned: Learned | None,
        abstain: bool,
        wrong_below_f1: float | None,
        seed: int,
    ) -> "Ranked":
        risk, wrong, evaluation = signals.values[by] + (by == "confidence"), {}, None
        if (verdicts := _verdicts(signals, abstain)) is not None:
            misses = wrong_rows(verdicts, wrong_below_f1)
            wrong = dict(zip(verdicts.rows.tolist(), misses.tolist(), strict=True))
            if learned is not None and "learned" in signals.values:
                verdicts = verdicts.without(learned.rows)  # those would flatter it
            if len(verdicts.rows):
                evaluation = _evaluation(signals, risk, verdicts, wrong_below_f1, seed)
        return cls(signals, learned, risk, riskiest_first(risk), wrong, evaluation)


def _verdicts(signals: Signals, abstain: bool) -> Verdicts | None:
    inputs = signals.inputs.inputs
    verdicts = judge(inputs, signals.inputs.manifest.get("task"), signals.predictions)
    if isinstance(verdicts, str):
        signals.notes.append(f"The ranking is not evaluated. {verdicts}")
        return None
    if not abstain and (impossible := (inputs.answers or []).count([])):
        signals.notes.append(
            f"{impossible:,} questions are unanswerable, but the model was made to answer all; "
            "pass --unanswerable if it was trained to abstain."
        )
    return verdicts


def _evaluation(
    signals: Signals, risk: Array, verdicts: Verdicts, wrong_below_f1: float | None, seed: int
) -> dict[str, Any]:
    values, groups = {"risk": risk, **signals.values}, signals.inputs.inputs.groups
    evaluation = evaluate(values, verdicts, groups=groups, wrong_below_f1=wrong_below_f1, seed=seed)
    wrong = wrong_rows(verdicts, wrong_below_f1)
    for name in signals.values.keys() & {"learned", "experts", "doubt", "confidence"}:
        chances = signals.values[name][verdicts.rows] + (name == "confidence")
        evaluation["signals"][name]["calibration_error"] = calibration_error(chances, wrong)
    return evaluation


def write_rank_tables(
    folder: Path,
    main: Mapping[str, Sequence[Any]],
    ranked: Ranked,
    whole: Rows,
    selected: Mapping[str, Any] | None,
) -> None:
    signals, order = ranked.signals, ranked.order
    inputs = signals.inputs.inputs
    experts = {f"expert_{n}": pick(e.values, order) for n, e in enumerate(signals.experts, 1)}
    write_table(folder / "ranking.csv", {**main, **experts})
    if ranked.wrong:
        ids = [inputs.ids[row] for row in ranked.wrong]
        write_table(
            folder / "evaluation.csv", {"id": ids, "wrong": [*map(int, ranked.wrong.values())]}
        )
    if ranked.learned is not None:
        merged = ranked.learned.merged
        write_table(folder / LABELLED, labelled_table(merged, whole, inputs.kind == "qa"))
        for name, table in merged.tables().items():
            write_table(folder / name, table)
    if selected is not None:
        write_table(folder / SELECTED, selected)
    if signals.neighbourhood is not None and signals.reference is not None:
        rows = signals.neighbourhood.rows[order, :SHOWN_NEIGHBOURS]
        nearest = {
            "id": pick(inputs.ids, np.repeat(order, rows.shape[1])),
            "reference_id": pick(signals.reference.inputs.ids, rows.ravel()),
            "distance": signals.neighbourhood.distances[order, :SHOWN_NEIGHBOURS].ravel().tolist(),
        }
        write_table(folder / "nearest.csv", nearest)
