"""Measuring a ranking's inputs against its reference."""

from dataclasses import dataclass, field

import numpy as np

from askance.arrays import Array, Arrays, row_blocks
from askance.core.outputs import Outputs
from askance.core.predictions import Predictions
from askance.core.summaries.rank import Drift
from askance.errors import AskanceError, listing
from askance.jobs.rank.options import RankOptions
from askance.jobs.rank.scoring import Scoring
from askance.ranking.drift import Neighbourhood
from askance.ranking.surprises import Scorers, cut_into_sections, is_scorer, score_names
from askance.surprise.dsa import DSA, Distrust
from askance.surprise.knn import KNN, NEIGHBOURS
from askance.tasks.catalogue import task_of


@dataclass
class Surprise:
    """How the inputs stand to the reference.

    Attributes:
        scores: Each score, of the whole trace and of each section, by its column's name.
        distrust: As in `Views`; None unless both sides have predicted classes.
        errors: For each approximate result, how far a sample lay from the exact one.
    """

    scores: Arrays = field(default_factory=dict)
    neighbourhood: Neighbourhood | None = None
    drift: Drift | None = None
    distrust: Array | None = None
    per_class: bool = False
    errors: dict[str, dict[str, float]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Side:
    """The inputs or the reference, with what was predicted for them."""

    outputs: Outputs
    predictions: Predictions | None

    def predicted_classes(self) -> Array | None:
        if self.predictions is None or not task_of(self.outputs).has_classes:
            return None
        return np.array(self.predictions.values, str)


def measure_surprise(
    inputs: Side, reference: Side, scorers: Scorers, scoring: Scoring, options: RankOptions
) -> Surprise:
    traces, reference_traces = inputs.outputs.traces, reference.outputs.traces
    if traces.shape[1] != reference_traces.shape[1]:
        raise AskanceError(
            f"The inputs' traces have {traces.shape[1]} columns, but the reference's have "
            f"{reference_traces.shape[1]}; extract both from the same layer, with the same pooling."
        )
    pieces = [cut_into_sections(side, options.sections) for side in (traces, reference_traces)]
    predicted, in_reference = inputs.predicted_classes(), reference.predicted_classes()
    classes = None if predicted is None or in_reference is None else (predicted, in_reference)
    surprise = Surprise(errors=scoring.errors)
    surprise.per_class = _settle_per_class(options.per_class, classes, surprise.notes)
    surprise.neighbourhood = near = scoring.neighbours(traces, reference.outputs, options.seed)
    surprise.drift = near.drift(traces, reference_traces)
    surprise.notes += _constant_columns(traces, reference_traces)
    has_doubt = inputs.predictions is not None and inputs.predictions.confidence is not None
    # Other features than the model's own know less than it does, and would only blur its doubt.
    has_doubt &= inputs.outputs.has_own_traces
    if has_doubt and classes and np.isin(*classes).all() and len(np.unique(classes[1])) > 1:
        surprise.distrust = scoring.scores("classes", Distrust(), traces, reference_traces, classes)

    is_plain = not surprise.per_class and options.sections == 1
    for name, scorer in scorers.items():
        if type(scorer) is KNN and scorer.k == NEIGHBOURS and is_plain:
            surprise.scores[name] = near.distances.mean(axis=1)  # the same search
        elif is_scorer(scorer):
            by_class = surprise.per_class or isinstance(scorer, DSA)
            used = classes if classes and by_class else (None, None)
            for column, new, old in zip(
                score_names([name], options.sections), *pieces, strict=True
            ):
                surprise.scores[column] = scoring.scores(column, scorer, new, old, used)
    return surprise


def _constant_columns(traces: Array, reference: Array) -> list[str]:
    """Note the columns that never vary in the reference, and so say nothing of what is usual."""
    constant = np.arange(reference.shape[1])
    for rows in row_blocks(reference):
        constant = constant[(reference[rows][:, constant] == reference[0, constant]).all(axis=0)]
        if not len(constant):
            return []
    moved = sum(
        int((traces[rows][:, constant] != reference[0, constant]).any(axis=1).sum())
        for rows in row_blocks(traces)
    )
    return [
        f"{len(constant):,} of the {reference.shape[1]:,} trace columns are constant in the "
        f"reference. {moved:,} inputs have another value in one of them."
    ]


def _settle_per_class(
    asked: bool | None, classes: tuple[Array, Array] | None, notes: list[str]
) -> bool:
    if asked and classes is None:
        raise AskanceError("--per-class needs predicted classes for the inputs and the reference.")
    if asked is not None or classes is None:
        return bool(asked)
    if len(absent := np.setdiff1d(*classes)):
        notes.append(
            f"No reference input is predicted as {listing(absent)}, so surprise is measured "
            "against the whole reference and not per class."
        )
    return not len(absent)
