"""What a ranking asks of a signal of risk."""

from collections.abc import Callable
from dataclasses import dataclass, field

from askance.arrays import Array, Arrays
from askance.ranking.evidence import Evidence


@dataclass(frozen=True)
class Measurement:
    """One signal's value for each input. Higher means riskier.

    Attributes:
        chances: The same as probabilities of error, where the signal claims to be that.
        features: What labels may weigh when a risk is learned, by name.
    """

    values: Array
    chances: Array | None = None
    features: Arrays = field(default_factory=dict)

    @property
    def risk(self) -> Array:
        """What ranking.csv shows when the inputs are ordered by this signal."""
        return self.values if self.chances is None else self.chances


@dataclass(frozen=True)
class Signal:
    """A way to tell risky inputs without their targets.

    Attributes:
        meaning: Finishes the sentence "Ranked by this signal: …".
        measure: Returns None where the evidence does not allow this signal.
        caution: What a run says if it has nothing better to go by.
        is_relative: Whether it is scaled by the spread of its own run's inputs.
    """

    meaning: str
    measure: Callable[[Evidence], Measurement | None]
    caution: str | None = None
    is_relative: bool = False
