"""Every signal of one ranking, from traces and predictions. No answer or label is seen here."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import expit

from askance.arrays import Array
from askance.core.classes import Classes
from askance.core.outputs import Traced
from askance.core.predictions import Predictions
from askance.errors import AskanceError, listing
from askance.jobs.rank.scoring import Scoring, checked_scores
from askance.jobs.shared.predicting import predicted_classes, read_predictions
from askance.ranking import answering, classifying
from askance.ranking.answering import Answers
from askance.ranking.classifying import Classified
from askance.ranking.doubt import Witness, log_odds_against
from askance.ranking.drift import Neighbourhood
from askance.ranking.surprises import blend, cut_into_sections, is_scorer, score_names
from askance.surprise.dsa import DSA, Distrust
from askance.surprise.knn import KNN, NEIGHBOURS
from askance.tracing.sources import Traces

# Best first: the default risk is the first of these that a run has.
BUILT_IN_SIGNALS = ("learned", "experts", "doubt", "surprise", "confidence")
# Surprise is no probability. Where it is all there is, the median input is taken to have these.
_USUAL_LOG_ODDS = -2.0


@dataclass
class Signals:
    """Higher means riskier in all of `values`, so confidence is there with its sign turned.

    `log_odds` is the best guess of error without labels, and `features` all that labels may weigh.
    """

    inputs: Traced
    reference: Traced | None
    predictions: Predictions | None
    reference_predictions: Predictions | None = None
    experts: list[Predictions] = field(default_factory=list)
    rechecks: list[Predictions] = field(default_factory=list)
    values: dict[str, Array] = field(default_factory=dict)
    scores: dict[str, Array] = field(default_factory=dict)
    log_odds: Array = field(default_factory=lambda: np.empty(0))
    features: dict[str, Array] = field(default_factory=dict)
    neighbourhood: Neighbourhood | None = None
    distrust: Array | None = None
    per_class: bool = False
    notes: list[str] = field(default_factory=list)


def gather_signals(
    traces: Traces,
    scorers: Mapping[str, Any],
    scoring: Scoring,
    *,
    abstain: bool,
    classes: Classes | None,
    per_class: bool | None,
    sections: int,
    seed: int,
) -> Signals:
    own, reference = read_predictions(traces.inputs, abstain, classes), traces.reference
    signals = Signals(traces.inputs, reference, own)
    if reference is not None:
        known = None if own is None else own.known
        signals.reference_predictions = read_predictions(reference, abstain, known)
        scoring_ones = {name: given for name, given in scorers.items() if is_scorer(given)}
        _add_surprise(signals, reference, scoring_ones, scoring, per_class, sections, seed)
    for name, given in scorers.items():
        if not is_scorer(given):
            signals.scores[name] = checked_scores(name, given, len(traces.inputs.inputs))
    if isinstance(own, Answers | Classified):
        _add_doubt(signals, traces, abstain)
    elif traces.experts:
        raise AskanceError("--expert needs a classifier or QA model to compare with; leave it out.")
    if scorers:
        signals.values["surprise"] = blend(signals.scores[name] for name in scorers)
        if not len(signals.log_odds):
            signals.log_odds = _USUAL_LOG_ODDS + signals.values["surprise"]
    signals.values |= signals.scores
    signals.features |= {name: blend([values]) for name, values in signals.scores.items()}
    return signals


def _add_doubt(signals: Signals, traces: Traces, abstain: bool) -> None:
    # Witnesses are matched by the model's own class names, whatever --classes calls them.
    shown: Any = signals.predictions
    is_qa = isinstance(shown, Answers)
    own: Any = shown if is_qa else read_predictions(traces.inputs, abstain, None)
    as_witness: Any = answering.reader_as_witness if is_qa else classifying.classifier_as_witness
    for expert in traces.experts:
        opinion = read_predictions(expert, abstain, None)
        if opinion is None or type(opinion) is not type(own):
            raise AskanceError(f"The expert {expert.manifest['model']} is for another task.")
        signals.experts.append(opinion)
    rechecks = [read_predictions(store, abstain, None) for store in traces.rechecks]
    witnesses: dict[str, Witness] = {
        f"recheck_{n}": as_witness(own, other) for n, other in enumerate(rechecks, 1)
    }
    experts = {f"expert_{n}": as_witness(own, e) for n, e in enumerate(signals.experts, 1)}
    if is_qa:
        signals.rechecks = list(filter(None, rechecks))
        alone = answering.answer_log_odds(own, witnesses.get("recheck_1"))
        signals.log_odds = answering.with_answer_experts(alone, list(experts.values()))
        signals.features["length"] = answering.answer_lengths(own)
    else:
        if signals.distrust is not None:
            witnesses["neighbours"] = classifying.neighbours_as_witness(signals.distrust)
        alone = classifying.class_log_odds(own, list(witnesses.values()))
        signals.log_odds = classifying.class_log_odds(own, list((witnesses | experts).values()))
    if experts:
        signals.values["experts"] = expit(signals.log_odds)
    signals.values |= {"doubt": expit(alone), "confidence": -shown.confidence}
    signals.features |= {
        "doubt": alone,
        "confidence": log_odds_against(np.clip(shown.confidence, 1e-9, 1 - 1e-9)),
        **{name: witness.against for name, witness in (witnesses | experts).items()},
    }


def _add_surprise(
    signals: Signals,
    reference: Traced,
    scorers: Mapping[str, Any],
    scoring: Scoring,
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
    pieces = [cut_into_sections(side, sections) for side in (traces, known)]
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
    signals.neighbourhood = scoring.neighbours(traces, reference, seed)
    has_doubt = isinstance(signals.predictions, Classified)
    if has_doubt and classes and np.isin(*classes).all() and len(np.unique(classes[1])) > 1:
        signals.distrust = scoring.scores("classes", Distrust(), traces, known, classes)
    for name, scorer in scorers.items():
        if type(scorer) is KNN and scorer.k == NEIGHBOURS and not per_class and sections == 1:
            signals.scores[name] = signals.neighbourhood.distances.mean(axis=1)  # the same search
            continue
        used = classes if classes and (per_class or isinstance(scorer, DSA)) else (None, None)
        for column, new, old in zip(score_names([name], sections), *pieces, strict=True):
            signals.scores[column] = scoring.scores(column, scorer, new, old, used)
