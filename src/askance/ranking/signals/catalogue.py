"""Every signal, the best first. A ranking goes by the first that it has."""

from askance.core.catalogue import Catalogue
from askance.ranking.evidence import Evidence
from askance.ranking.signals.signal import Measurement, Signal

SIGNALS = Catalogue[Signal](
    experts="askance.ranking.signals.belief:EXPERTS",
    doubt="askance.ranking.signals.belief:DOUBT",
    confidence="askance.ranking.signals.belief:CONFIDENCE",
    surprise="askance.ranking.signals.surprise:SURPRISE",
    extremity="askance.ranking.signals.extremity:EXTREMITY",
    cocoa="askance.ranking.signals.uncertainty:COCOA",
    degree="askance.ranking.signals.uncertainty:DEGREE",
    dissimilarity="askance.ranking.signals.uncertainty:DISSIMILARITY",
    semantic_entropy="askance.ranking.signals.uncertainty:SEMANTIC_ENTROPY",
    token_entropy="askance.ranking.signals.uncertainty:TOKEN_ENTROPY",
    token_loss="askance.ranking.signals.uncertainty:TOKEN_LOSS",
    nothing="askance.ranking.signals.uncertainty:NOTHING",
)
# The risk that labels teach is made from the others, and comes before them.
LEARNED = "learned"
# So is the risk that the labels of an earlier run calibrate.
CALIBRATED = "calibrated"
NOTHING = "nothing"


def measure_all(evidence: Evidence) -> dict[str, Measurement]:
    """Measure every signal that the evidence allows, in the catalogue's order."""
    found = {name: signal.measure(evidence) for name, signal in SIGNALS.items()}
    return {name: measured for name, measured in found.items() if measured is not None}
