"""One expert's predictions, and the few numbers per input that the audit keeps of them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from askance.arrays import Array
from askance.errors import AskanceError
from askance.scratch import gather

# A probability of zero would give one expert a veto.
_LEAST_PROBABILITY = 1e-9
# Rounded tables and half precision miss a sum of 1 by up to this much.
_SUM_TOLERANCE = 0.02
_NOT_FINITE = "holds NaN or infinity; mend that row."


@dataclass(frozen=True)
class Expert:
    """One model's predictions for every input.

    `values` is rows × classes; or rows × k, for the k classes that `listed` names in each row.
    """

    name: str
    values: Array
    are_logits: bool = False
    listed: Array | None = None
    digest: str | None = None  # of the model, where askance ran it

    def take(self, rows: Array) -> "Expert":
        if np.array_equal(rows, np.arange(len(self.values))):
            return self
        listed = None if self.listed is None else self.listed[rows]
        return replace(self, values=gather(self.values, rows), listed=listed)

    def probabilities(self, rows: slice | Array) -> Array:
        """Return checked float32 probabilities. Those of listed classes may sum to under 1."""
        chances = np.array(self.values[rows], np.float32)
        if self.are_logits:
            self._refuse(rows, ~np.isfinite(chances.max(axis=1)), _NOT_FINITE)
            return np.asarray(softmax(chances, axis=1))
        sums = np.einsum("ij->i", chances)
        self._refuse(rows, ~np.isfinite(sums), _NOT_FINITE)
        off = np.abs(sums - 1) if self.listed is None else sums - 1
        if (bad := (off > _SUM_TOLERANCE) | (chances.min(axis=1) < 0)).any():
            self._refuse(
                rows,
                bad,
                f"sums to {sums[bad.argmax()]:.6g}, from a least value of "
                f"{chances[bad.argmax()].min():.6g}, so it is not probabilities. If these are "
                "logits, pass --logits, or store them in a .npz under the key logits.",
            )
        chances /= (sums if self.listed is None else np.maximum(sums, 1))[:, None]
        return chances

    def _refuse(self, rows: slice | Array, bad: Array, complaint: str) -> None:
        if bad.any():
            row = np.arange(len(self.values))[rows][bad.argmax()]
            raise AskanceError(f"{self.name}, row {row} (counting from 0), {complaint}")


def floored_logs(chances: Array) -> Array:
    logs = np.maximum(chances, _LEAST_PROBABILITY)
    return np.asarray(np.log(logs, out=logs))


@dataclass(frozen=True)
class Opinion:
    """What one expert thinks of every input."""

    name: str
    top_classes: Array  # rows × k, likeliest first
    top_chances: Array
    given_chance: Array  # 0 where the expert lists only other classes
    entropy: Array  # in bits
    is_partial: bool

    @classmethod
    def blank(cls, expert: Expert, kept: int) -> "Opinion":
        count, width = expert.values.shape
        shape = count, min(kept, width)
        tops = np.empty(shape, np.int32), np.empty(shape, np.float32)
        per_row = np.empty(count, np.float32), np.empty(count, np.float32)
        return cls(expert.name, *tops, *per_row, expert.listed is not None)

    def fill(self, expert: Expert, rows: slice, given: Array, class_count: int) -> Array:
        """Read a block of rows, and return their log-probabilities."""
        chances, each = expert.probabilities(rows), np.arange(len(given))
        logs = floored_logs(chances)
        entropy = -np.einsum("ij,ij->i", chances, logs)
        if expert.listed is None:
            self.given_chance[rows] = chances[each, given]
        else:
            self.given_chance[rows] = (chances * (expert.listed[rows] == given[:, None])).sum(
                axis=1
            )
            rest = np.maximum(1 - chances.sum(axis=1), 0)  # taken as spread evenly
            entropy -= rest * floored_logs(rest / max(class_count - chances.shape[1], 1))
        self.entropy[rows] = np.abs(entropy) / np.log(2)
        for place in range(self.top_classes.shape[1]):  # for a few places, faster than sorting
            best = chances.argmax(axis=1)
            self.top_chances[rows, place] = chances[each, best]
            named = best if expert.listed is None else expert.listed[rows][each, best]
            self.top_classes[rows, place] = named
            chances[each, best] = -1
        return logs

    def chance_of(self, classes: Array) -> Array:
        """Return the probability of one class in each row; 0 if it is outside the top ones."""
        return np.asarray((self.top_chances * (self.top_classes == classes[:, None])).sum(axis=1))

    def misses(self, given: Array, k: int) -> Array:
        """Mark the labels outside the top k. Padding with no probability is no answer."""
        hits = (self.top_classes == given[:, None]) & (self.top_chances > 0)
        return ~np.asarray(hits[:, :k].any(axis=1))
