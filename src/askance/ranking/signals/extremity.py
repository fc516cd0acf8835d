"""The baseline for predicted numbers, which come with no confidence."""

import numpy as np

from askance.ranking.evidence import Evidence
from askance.ranking.signals.signal import Measurement, Signal


def _extremity(evidence: Evidence) -> Measurement | None:
    values = None if evidence.predictions is None else evidence.predictions.extremity()
    return None if values is None else Measurement(values, features={"extremity": np.log1p(values)})


EXTREMITY = Signal(
    "how far the prediction lies from the median one",
    _extremity,
    caution="A predicted number has no confidence, so this order is only a weak guess. A second "
    "model as an expert, or --reference, gives a better one.",
    is_relative=True,
)
