"""The signal from how unlike the training inputs an input is."""

from askance.ranking.evidence import Evidence
from askance.ranking.signals.signal import Measurement, Signal
from askance.ranking.surprises import blend


def _surprise(evidence: Evidence) -> Measurement | None:
    return Measurement(blend(evidence.surprises.values())) if evidence.surprises else None


SURPRISE = Signal("how unlike the training inputs each is", _surprise, is_relative=True)
