"""Every signal of one ranking, from traces and predictions. No answer or label is seen here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from askance.arrays import Array
from askance.errors import AskanceError, listing
from askance.inputs.classes import Classes
from askance.jobs.predicting import doubt, predicted_classes, read_predictions
from askance.ranking.classifying import Classified
from askance.ranking.drift import Neighbourhood, find_neighbours
from askance.ranking.predictions import Predictions
from askance.ranking.surprises import blend, score_names, score_traces
from askance.runs.store import Traced
from askance.surprise.knn import KNN, NEIGHBOURS
from askance.surprise.scorer import Scorer

# Best first: the default risk is the first of these that a run has.
BUILT_IN_SIGNALS = ("experts", "doubt", "surprise", "confidence")


@dataclass
class Signals:
    """Higher means riskier in all of `values`, so confidence is there with its sign turned."""

    inputs: Traced
    reference: Traced | None
    predictions: Predictions | None
    reference_predictions: Predictions | None = None
    experts: list[Predictions] = field(default_factory=list)
    values: dict[str, Array] = field(default_factory=dict)
    scores: dict[str, Array] = field(default_factory=dict)
    neighbourhood: Neighbourhood | None = None
    per_class: bool = False
    notes: list[str] = field(default_factory=list)


def gather_signals(
    inputs: Traced,
    reference: Traced | None,
    experts: Sequence[Traced],
    scorers: Mapping[str, Scorer],
    *,
    abstain: bool,
    classes: Classes | None,
    per_class: bool | None,
    sections: int,
    seed: int,
) -> Signals:
    own = read_predictions(inputs, abstain, classes)
    signals = Signals(inputs, reference, own)
    if own is not None and own.confidence is not None:
        for expert in experts:
            if (opinion := read_predictions(expert, abstain, None)) is None or type(
                opinion
            ) is not type(own):
                raise AskanceError(f"The expert {expert.manifest['model']} is for another task.")
            signals.experts.append(opinion)
        if experts:
            # Experts are matched by the model's own class names, whatever --classes calls them.
            native = (classes and read_predictions(inputs, abstain, None)) or own
            signals.values["experts"] = doubt(native, signals.experts)
        signals.values |= {"doubt": doubt(own, []), "confidence": -own.confidence}
    elif experts:
        raise AskanceError("--expert needs a classifier or QA model to compare with; leave it out.")
    if reference is not None:
        known = own.known if isinstance(own, Classified) else None
        signals.reference_predictions = read_predictions(reference, abstain, known)
        _add_surprise(signals, reference, scorers, per_class, sections, seed)
    return signals


def _add_surprise(
    signals: Signals,
    reference: Traced,
    scorers: Mapping[str, Scorer],
    per_class: bool | None,
    sections: int,
    seed: int,
) -> None:
    traces, known = signals.inputs.traces, reference.traces
    if traces.shape[1] != known.shape[1]:
        raise AskanceError(
            f"The inputs' traces have {traces.shape[1]} columns, but the reference's have "
            f"{known.shape[1]}; extract both from the same layer, with the same pooling."
        )
    own = predicted_classes(signals.inputs, signals.predictions)
    others = predicted_classes(reference, signals.reference_predictions)
    classes = None if own is None or others is None else (own, others)
    if per_class and classes is None:
        raise AskanceError("--per-class needs predicted classes for the inputs and the reference.")
    if per_class is None and classes is not None:
        absent = np.setdiff1d(*classes)
        per_class = not len(absent)
        if len(absent):
            signals.notes.append(
                f"No reference input is predicted as {listing(absent)}, so surprise is measured "
                "against the whole reference and not per class."
            )
    signals.per_class = bool(per_class)
    signals.neighbourhood = find_neighbours(traces, known, reference.inputs.groups, seed)
    for name, scorer in scorers.items():
        if type(scorer) is KNN and scorer.k == NEIGHBOURS and not per_class and sections == 1:
            columns = [signals.neighbourhood.distances.mean(axis=1)]  # the same search
        else:
            columns = score_traces(
                scorer, traces, known, classes, per_class=signals.per_class, sections=sections
            )
        signals.scores |= zip(score_names([name], sections), columns, strict=True)
    if scorers:
        signals.values["surprise"] = blend(signals.scores[name] for name in scorers)
    signals.values |= signals.scores
