"""What the driver needs to know about a kind of input."""

from collections.abc import Generator
from typing import Any, Protocol

import numpy as np

from askance.arrays import Array

# Yields ever nearer inputs, and is sent whether each one still failed.
Shrinker = Generator[Any, bool, None]


class Space(Protocol):
    """The surroundings of a set of originals. `owners` gives each input's original, by row.

    Inputs travel as one array, which for strings has the type object.
    """

    originals: Array
    lengths: Array | None
    radius: float

    def part(self, rows: slice) -> "Space":
        """Return the same space around only those originals."""

    def mutate(self, owners: Array, parents: Array, generator: np.random.Generator) -> Array: ...

    def admit(self, owners: Array, inputs: Any) -> tuple[Array, Array]:
        """Return the inputs, pulled within the radius where possible, and their distances.

        The distance is infinite for one that is still too far, or that the model cannot take.
        """

    def shrink(self, owner: int, failure: Any) -> Shrinker: ...
