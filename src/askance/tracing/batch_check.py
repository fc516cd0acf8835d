"""Finding out whether an input's outputs depend on the other inputs of its batch."""

import numpy as np

from askance.arrays import Arrays


def batch_warning(together: Arrays, alone: Arrays, rounding: float) -> str | None:
    """Warn if the last input of a batch got other outputs there than it gets alone.

    `rounding` is how far they may differ anyway, as a share of their size.
    """
    for name in sorted(alone.keys() - {"traces"}):
        before, after = together[name][-1:], alone[name]
        if before.dtype.kind != "f" or before.shape != after.shape:
            continue
        finite = np.isfinite(before) & np.isfinite(after)
        gap = np.abs(before[finite] - after[finite]).max(initial=0)
        if gap > rounding * np.abs(before[finite]).max(initial=0) + 1e-6:
            return (
                f"Its outputs change by up to {gap:.2g} with the other inputs in their batch, so "
                "this result depends on the batch size. Check the model's axes (a recurrent layer "
                "or transformer may lack batch_first=True), that it ignores padding, and that it "
                "is not random. --batch-size 1 runs each input alone."
            )
    return None
