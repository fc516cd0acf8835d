"""What a ranking makes of the labels that people gave: a learned risk, and an accuracy."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from askance.arrays import Array
from askance.core.folds import FOLDS, assign_folds, repeated_rows
from askance.core.judgements import Judgements
from askance.core.predictions import Predictions
from askance.core.summaries.rank import LabelledSummary, LearningSummary
from askance.decisions.merging import Merged
from askance.errors import AskanceError, listing
from askance.jobs.rank.options import RankOptions
from askance.jobs.rank.rounds import join_rounds
from askance.jobs.rank.signals import Signals
from askance.labelling.draws import estimate_from_draws
from askance.labelling.learning import LEAST_LABELS, LEAST_OF_EACH, Learner, quality
from askance.labelling.sample import Fair
from askance.ranking.evaluation import wrong_rows
from askance.ranking.signals.catalogue import LEARNED
from askance.ranking.signals.signal import Measurement
from askance.scratch import pick


@dataclass(frozen=True)
class Learned:
    """The rows that have a label, and what came of them."""

    rows: Array
    wrong: dict[str, bool]
    merged: Merged
    summary: LabelledSummary
    fair: Fair | None


def learn_from(files: list[Judgements], signals: Signals, options: RankOptions) -> Learned:
    """Judge the predictions by people's labels, and add the learned risk to `signals`."""
    inputs = signals.inputs
    classes = None
    if (predictions := signals.predictions) is not None:
        classes = predictions.classes if signals.task.has_classes else None
        files = [signals.task.understood_labels(file, predictions, inputs) for file in files]
    merged = join_rounds(files, classes, inputs)
    ranked = set(inputs.ids)
    inside = replace(merged, by_id={n: said for n, said in merged.by_id.items() if n in ranked})
    rows, wrong = _hold_against_predictions(inside, signals, options.wrong_below_f1)
    signals.notes += merged.notes()
    if outside := sum(said.is_decided for n, said in merged.by_id.items() if n not in ranked):
        signals.notes.append(f"{outside:,} labelled inputs lie outside the sample.")
    signals.notes += _other_predictions(files, signals)
    verdicts = dict(zip(pick(inputs.ids, rows), wrong.tolist(), strict=True))
    origins = {name: said.origin for name, said in inside.by_id.items()}
    learning = _learn(rows, wrong, signals, options.seed)
    drawn = None
    if not _has_lapsed(inside, signals.notes):
        sources = merged.ids_by_source
        drawn = estimate_from_draws(verdicts, origins, sources, len(inputs), signals.notes)
    summary: LabelledSummary = {
        "count": len(rows),
        "wrong": int(wrong.sum()),
        "learning": learning,
        "estimate": drawn and drawn.estimate,
        "disagreements": merged.disagreements,
        "conflicts": merged.conflict_rows(),
    }
    weights = np.array([drawn.weights.get(name, 0) for name in verdicts] if drawn else [])
    fair = Fair(*(each[weights > 0] for each in (rows, wrong, weights))) if drawn else None
    return Learned(rows, verdicts, merged, summary, fair)


def _has_lapsed(merged: Merged, notes: list[str]) -> bool:
    """Tell whether some "wrong" was said of another answer. The labels left would flatter."""
    lapsed = [n for n, s in merged.by_id.items() if s.decision == "wrong" and s.right is None]
    if lapsed:
        notes.append(
            f"{len(lapsed):,} verdicts of wrong are on other answers than these, and do not count, "
            f"so the rest give no accuracy. Judge the new answers of the ids {listing(lapsed)}."
        )
    return bool(lapsed)


def _other_predictions(files: list[Judgements], signals: Signals) -> list[str]:
    """Warn of labels whose ids fit any inputs, but whose predictions are not this model's."""
    unverified = [file for file in files if not file.is_verified]
    if signals.predictions is None or not unverified:
        return []
    now = dict(zip(signals.inputs.ids, signals.predictions.values, strict=True))
    differs = [
        said.predicted != now[name]
        for file in unverified
        for name, said in file.by_id.items()
        if said.right is not None and said.predicted and name in now
    ]
    if 4 * sum(differs) <= len(differs):
        return []
    return [
        f"The predictions in --labelled differ from this model's in {sum(differs):,} of "
        f"{len(differs):,} rows. Unless the model has changed, these are labels of other inputs."
    ]


def _hold_against_predictions(
    merged: Merged, signals: Signals, wrong_below_f1: float | None
) -> tuple[Array, Array]:
    """Return the labelled rows, and whether each one's prediction is wrong."""
    predictions, inputs = signals.predictions or Predictions([]), signals.inputs
    has_classes = signals.task.has_classes and predictions.classes is not None
    targets = {
        row: predictions.class_as_target(said.class_name)
        if has_classes and said.class_name
        else said.right
        for row, said in enumerate(map(merged.by_id.get, inputs.ids))
        if said is not None and said.right is not None
    }
    verdicts = signals.judge(targets)
    if isinstance(verdicts, str):
        raise AskanceError(f"--labelled cannot be used. {verdicts}")
    if verdicts is None:
        return np.empty(0, np.intp), np.empty(0, bool)
    is_rejected = [merged.by_id[n].decision == "wrong" for n in pick(inputs.ids, verdicts.rows)]
    return verdicts.rows, wrong_rows(verdicts, wrong_below_f1) | is_rejected


def _learn(rows: Array, wrong: Array, signals: Signals, seed: int) -> LearningSummary | None:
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
    signals.measured = {LEARNED: Measurement(risk, risk), **signals.measured}
    groups = signals.inputs.groups
    labelled_groups = [groups[row] for row in rows] if groups else []
    by_group = len(set(labelled_groups)) >= 2 * FOLDS
    folds = assign_folds(
        wrong.astype(int), repeated_rows(labelled_groups) if by_group else [], seed
    )
    risks = {
        "learned": learner.held_out(rows, wrong, folds),
        "default": expit(signals.log_odds[rows]),
    }
    if "confidence" in signals.measured:
        risks["confidence"] = signals.measured["confidence"].risk[rows]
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
