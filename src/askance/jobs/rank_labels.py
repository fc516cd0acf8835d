"""What a ranking makes of the labels that people gave: a learned risk, and an accuracy."""

import json
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit

from askance.arrays import Array
from askance.errors import AskanceError, listing
from askance.inputs.classes import Classes
from askance.inputs.judgements import Judgement, Judgements, Origin
from askance.inputs.records import Inputs, pick
from askance.jobs.predicting import judge
from askance.jobs.signals import Signals
from askance.labelling.draws import estimate_from_draws
from askance.labelling.learning import FOLDS, LEAST_LABELS, LEAST_OF_EACH, Learner, quality
from askance.labels.folds import assign_folds, repeated_rows
from askance.ranking.evaluation import wrong_rows


@dataclass(frozen=True)
class Learned:
    """The rows that have a label, and what came of them."""

    rows: Array
    judgements: Judgements
    summary: dict[str, Any]


def check_ids(judgements: Judgements, inputs: Inputs, is_sample: bool) -> None:
    ids = set(inputs.ids)
    if unknown := [name for name in judgements.by_id if name not in ids]:
        if not is_sample:
            raise AskanceError(
                f"--labelled has the ids {listing(unknown)}, which are not among the inputs; "
                f"their ids look like {listing(inputs.ids[:2])}."
            )
        judgements.notes.append(f"{len(unknown):,} labelled inputs lie outside the sample.")
        for name in unknown:
            del judgements.by_id[name]


def learn_from(
    judgements: Judgements, signals: Signals, wrong_below_f1: float | None, seed: int
) -> Learned:
    rows, wrong = _hold_against_predictions(judgements, signals, wrong_below_f1)
    signals.notes += [*judgements.notes, *_other_predictions(judgements, signals, rows)]
    ids = signals.inputs.inputs.ids
    verdicts = dict(zip(pick(ids, rows), wrong.tolist(), strict=True))
    summary = {
        "count": len(rows),
        "wrong": int(wrong.sum()),
        "learning": _learn(rows, wrong, signals, seed),
        "estimate": estimate_from_draws(verdicts, judgements, len(ids), signals.notes),
        "disagreements": judgements.disagreements,
    }
    return Learned(rows, judgements, summary)


def _other_predictions(judgements: Judgements, signals: Signals, rows: Array) -> list[str]:
    """Ids that are row numbers fit any inputs, but the predictions beside them do not."""
    ids, now = signals.inputs.inputs.ids, signals.predictions
    then = {row: judgements.by_id[ids[row]].predicted for row in rows.tolist()}
    differs = [said != now.values[row] for row, said in then.items() if now and said]
    return [
        f"The predictions in --labelled differ from this model's in {sum(differs):,} of "
        f"{len(differs):,} rows. Unless the model has changed, these are labels of other inputs."
    ] * (4 * sum(differs) > len(differs))


def _hold_against_predictions(
    judgements: Judgements, signals: Signals, wrong_below_f1: float | None
) -> tuple[Array, Array]:
    """The labelled rows, and whether each one's prediction is wrong."""
    inputs, own, blank = signals.inputs.inputs, signals.predictions, Judgement(None)
    right = [judgements.by_id.get(name, blank).right for name in inputs.ids]
    if inputs.kind == "qa":
        inputs = replace(inputs, answers=right, labels=None)
    else:
        labels = [given[0] if given else None for given in right]
        if own is not None and own.known is not None:
            labels = _as_titles(labels, own.known)
        inputs = replace(inputs, labels=labels)
    verdicts = judge(inputs, signals.inputs.manifest.get("task"), own)
    if isinstance(verdicts, str):
        raise AskanceError(f"--labelled cannot be used. {verdicts}")
    if verdicts is None:
        return np.empty(0, np.intp), np.empty(0, bool)
    return verdicts.rows, wrong_rows(verdicts, wrong_below_f1)


def _as_titles(labels: list[str | None], classes: Classes) -> list[str | None]:
    """One round of labelling may have given names, and another numbers."""
    distinct = list(dict.fromkeys(filter(None, labels)))
    try:
        numbers = classes.numbers(distinct).tolist()
    except AskanceError:
        numbers = [classes.numbers([label], "--labelled labels")[0] for label in distinct]
    titles = {label: classes.titles[n] for label, n in zip(distinct, numbers, strict=True)}
    return [label and titles[label] for label in labels]


def _learn(rows: Array, wrong: Array, signals: Signals, seed: int) -> dict[str, Any] | None:
    """Add the signal "learned", and return the evidence for it; or say why there is none."""
    if len(rows) < LEAST_LABELS or min(wrong.sum(), (~wrong).sum()) < LEAST_OF_EACH:
        signals.notes.append(
            f"{len(rows):,} labels, on {wrong.sum():,} wrong predictions, are too few to learn "
            f"from, so the risk falls back to the default. Learning needs {LEAST_LABELS}, with "
            f"{LEAST_OF_EACH} wrong and {LEAST_OF_EACH} right predictions."
        )
        return None
    learner = Learner.of(signals.log_odds, signals.features)
    risk = learner.predict(learner.fit(rows, wrong), np.arange(len(signals.log_odds)))
    signals.values = {"learned": risk, **signals.values}
    groups = signals.inputs.inputs.groups
    own = [groups[row] for row in rows] if groups else []
    by_group = len(set(own)) >= 2 * FOLDS
    folds = assign_folds(wrong.astype(int), repeated_rows(own) if by_group else [], seed)
    risks = {
        "learned": learner.held_out(rows, wrong, folds),
        "default": expit(signals.log_odds[rows]),
    }
    if "confidence" in signals.values:
        risks["confidence"] = 1 + signals.values["confidence"][rows]
    if risk[rows].min() > np.median(risk):
        signals.notes.append(
            "All the labels are of risky inputs, so low risks rest on the default; "
            "a sample --for accuracy would check those too."
        )
    return {
        "folds_by": "groups" if by_group else "inputs",
        "signals": list(signals.features),
        "cross_validated": {name: quality(values, wrong, folds) for name, values in risks.items()},
    }


def labelled_table(judgements: Judgements, are_answers: bool) -> dict[str, list[Any]]:
    """Every label so far as one file, for the next round's --labelled."""
    entries = judgements.by_id.values()

    def cell(right: list[str] | None) -> str:
        if right is None:
            return ""
        return json.dumps(right, ensure_ascii=False) if are_answers else right[0]

    return {
        "id": list(judgements.by_id),
        "label": [cell(entry.right) for entry in entries],
        **{name: [getattr(entry.origin, name) for entry in entries] for name in Origin._fields},
    }
