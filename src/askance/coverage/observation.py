"""What the criteria see of a recurrent layer: a few numbers per input and step."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from askance.arrays import Array


@dataclass(frozen=True)
class Observation:
    """Rows × steps, with NaN on padding, which therefore meets no condition."""

    positive: Array  # P: the sum of the state's positive parts
    negative: Array  # N
    change: Array  # Δ = |change in P| + |change in N|
    net_change: Array  # |change in P + N|, in which the two cancel
    gate: Array  # M: the gate's mean
    final: Array  # rows × units: the layer's last output

    @classmethod
    def of(
        cls,
        positive: Array,
        negative: Array,
        gate: Array,
        final: Array,
        has_state: Array,
        real: Array,
        backwards: bool,
    ) -> "Observation":
        """Build an observation. Changes run in the layer's direction, from zero at its start."""

        def change(sums: Array) -> Array:
            order = slice(None, None, -1 if backwards else 1)
            own = np.where(has_state, sums, 0)[:, order]
            return np.diff(own, axis=1, prepend=np.float32(0))[:, order]

        up, down = change(positive), change(negative)
        stepwise = positive, negative, np.abs(up) + np.abs(down), np.abs(up + down), gate
        return cls(*(np.where(real, values, np.float32("nan")) for values in stepwise), final)  # type: ignore[call-arg]

    @classmethod
    def joined(cls, parts: Sequence["Observation"]) -> "Observation":
        steps = max(part.steps for part in parts)
        columns = zip(*(vars(part.over(steps)).values() for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    def __len__(self) -> int:
        return len(self.final)

    def __getitem__(self, rows: Array | slice) -> "Observation":
        return Observation(*(values[rows] for values in vars(self).values()))

    @property
    def steps(self) -> int:
        return int(self.positive.shape[1])

    @property
    def net(self) -> Array:
        return np.asarray(np.abs(self.positive + self.negative))

    def over(self, steps: int) -> "Observation":
        """Cut or padded to that many steps."""
        if steps == self.steps:
            return self
        padding = (0, 0), (0, max(steps - self.steps, 0))
        *stepwise, final = vars(self).values()
        return Observation(
            *(np.pad(v[:, :steps], padding, constant_values=np.nan) for v in stepwise), final
        )  # type: ignore[call-arg]
