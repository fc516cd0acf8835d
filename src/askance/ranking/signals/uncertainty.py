"""The published baselines for generated answers, and what is left when nothing tells."""

from functools import partial

import numpy as np

from askance.ranking.evidence import Evidence
from askance.ranking.signals.signal import Measurement, Signal


def _baseline(name: str, evidence: Evidence) -> Measurement | None:
    values = None if evidence.predictions is None else evidence.predictions.baselines().get(name)
    return None if values is None else Measurement(values, features={name: np.log(0.05 + values)})


def _nothing(evidence: Evidence) -> Measurement | None:
    predictions = evidence.predictions
    if predictions is None or predictions.declined is None or evidence.doubt or evidence.surprises:
        return None
    return Measurement(np.full(len(predictions.values), 0.5))


COCOA = Signal("the answer's improbability times its dissimilarity", partial(_baseline, "cocoa"))
DEGREE = Signal("how unlike one another all the tries are", partial(_baseline, "degree"))
DISSIMILARITY = Signal("how unlike the answer its samples are", partial(_baseline, "dissimilarity"))
SEMANTIC_ENTROPY = Signal(
    "how many different answers the samples give", partial(_baseline, "semantic_entropy")
)
TOKEN_ENTROPY = Signal(
    "how spread out the choice of each token was", partial(_baseline, "token_entropy")
)
TOKEN_LOSS = Signal("how improbable the average token is", partial(_baseline, "token_loss"))
NOTHING = Signal(
    "there is no evidence of risk, so the order means nothing",
    _nothing,
    caution="These answers come with nothing that tells a risky one. What helps most is a second "
    "model's answers (a second log, or --expert); then samples, log-probabilities, or the passages "
    "as a context column.",
)
