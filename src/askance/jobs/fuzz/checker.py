"""A second opinion on whether a mutant still says what its original said."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.backends.subjects import Watch
from askance.core.inputs import Inputs, TextPair
from askance.core.probabilities import probabilities
from askance.errors import AskanceError, listing
from askance.jobs.fuzz.testbed import Testbed, TestbedOptions, make_testbed
from askance.modalities.pair import PAIR

_LEAST_ENTAILMENT = 0.7
_EXAMPLE = Inputs(PAIR.name, "--checker", ["0"], [TextPair("It rains.", "It rains.")])


@dataclass(frozen=True)
class Checker:
    """An entailment model, and the number of its class for that."""

    bed: Testbed
    entailment: int

    @classmethod
    def of(cls, model: Any) -> "Checker":
        bed = make_testbed(model, _EXAMPLE, TestbedOptions(domain=None))
        names = [name.lower() for name in bed.info.classes or []]
        if not (found := [n for n, name in enumerate(names) if name.startswith("entail")]):
            raise AskanceError(
                f"--checker {bed.info.name} has the classes {listing(names) or 'unnamed'}, and "
                "none is entailment; give a model that was trained on MNLI or the like."
            )
        return cls(bed, found[0])

    @contextmanager
    def running(self, device: str | None) -> Iterator[Callable[[Array, Array], Array]]:
        """Yield a function that marks the mutants which entail their originals, and the reverse."""
        with self.bed.subject(_EXAMPLE, Watch(device)) as subject:

            def keeps_meaning(originals: Array, mutants: Array) -> Array:
                pairs = [*map(TextPair, originals, mutants), *map(TextPair, mutants, originals)]
                scores = self.bed.run_all(subject, _EXAMPLE.holding(pairs), observe=False).outputs
                are_logits = self.bed.info.gives_logits or self.bed.task.are_logits(scores)
                chances = probabilities(scores, are_logits)[:, self.entailment].reshape(2, -1)
                return np.asarray(chances.min(axis=0) >= _LEAST_ENTAILMENT)

            yield keeps_meaning
