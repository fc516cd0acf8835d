"""Signals from how much models believe a prediction."""

from scipy.special import expit

from askance.ranking.doubt import log_odds_of_confidence
from askance.ranking.evidence import Evidence
from askance.ranking.signals.signal import Measurement, Signal


def _experts(evidence: Evidence) -> Measurement | None:
    if evidence.doubt is None or not evidence.experts:
        return None
    chances = expit(evidence.doubt.with_experts)
    return Measurement(chances, chances)


def _doubt(evidence: Evidence) -> Measurement | None:
    if (doubt := evidence.doubt) is None or doubt.alone is None:
        return None
    chances = expit(doubt.alone)
    return Measurement(chances, chances, {**doubt.features, "doubt": doubt.alone})


def _confidence(evidence: Evidence) -> Measurement | None:
    if evidence.predictions is None or (confidence := evidence.predictions.confidence) is None:
        return None
    features = {"confidence": log_odds_of_confidence(confidence)}
    return Measurement(-confidence, 1 - confidence, features)


EXPERTS = Signal("how little the model and its experts believe the prediction", _experts)
DOUBT = Signal("how little the model believes its own prediction", _doubt)
CONFIDENCE = Signal("the probability of the prediction, lowest first", _confidence)
