"""Finding out whether an input's outputs depend on the other inputs of its batch."""

import numpy as np

from askance.arrays import Array
from askance.backends.running import Running
from askance.core.inputs import Inputs


def batch_notes(running: Running, inputs: Inputs, batch: Array) -> list[str]:
    """Run the last input of a batch beside others and alone, and warn if its outputs differ."""
    if len(batch) < 2:
        return []
    together, again = running.run(inputs, [batch[[0, -1]], batch[-1:]])
    for name in again.keys() - {"traces"}:
        before, after = together[name][-1:], again[name]
        if before.dtype.kind == "f" and before.shape == after.shape:
            finite = np.isfinite(before) & np.isfinite(after)
            size = np.abs(before[finite]).max(initial=0)
            if (
                gap := np.abs(before[finite] - after[finite]).max(initial=0)
            ) > running.rounding * size + 1e-6:
                return [
                    f"The model's outputs change by up to {gap:.2g} with the other inputs in their "
                    "batch, so this result depends on the batch size. Check the model's axes (a "
                    "recurrent layer or transformer may lack batch_first=True), that it ignores "
                    "padding, and that it is not random."
                ]
    return []
