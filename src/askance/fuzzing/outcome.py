"""What the searches of several shards of originals found, together."""

import json
from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from askance.arrays import Array, Arrays
from askance.coverage.observation import Observation
from askance.coverage.tally import Tally
from askance.fuzzing.driver import Driver, Tests
from askance.fuzzing.leaning import Leaning


class Found(NamedTuple):
    """A failure. They sort nearest first."""

    distance: float
    owner: int
    after: str
    found_by: str
    mutation: str
    outputs: Any
    input: Any


def record(
    driver: Driver, start: Tally | None, spent_before: int, leanings: list[Leaning]
) -> Arrays:
    """Turn a finished search into plain arrays. `start` is the tally as it was before."""
    failures = list(driver.failures.values())
    described = [driver.oracle.describe(np.array([f.outputs]))[0] for f in failures]
    kind_of = driver.kind_of or (lambda *_: "")
    outputs = np.array([f.outputs for f in failures], driver.before.dtype).tolist()
    facts: dict[str, Any] = {
        "outputs": outputs,
        "leanings": leanings,
        "by_kind": [(*key, count) for key, count in driver.by_kind.items()],
        "is_random": driver.is_random,
        "wavering": int(driver.wavering.sum()),
        "rejected": driver.rejected,
        "unreadable": driver.unreadable,
        "failures": [
            (f.distance, int(f.owner), after, f.found_by, kind_of(f.owner, f.input))
            for f, after in zip(failures, described, strict=True)
        ],
        "phases": {name: asdict(phase) for name, phase in driver.phases.items()},
        "spent": driver.spent - spent_before,
        "unstable": driver.unstable,
        "differentiable": driver.subject.differentiable,
        "first_met_by": {},
    }
    arrays = {
        "distances": np.concatenate(driver.distances),
        "adversarial": np.concatenate(driver.adversarial),
        "shrinking": np.reshape(driver.shrinking_steps, (-1, 2)),
    }
    inputs = {"failing": np.array([f.input for f in failures], driver.space.originals.dtype)}
    if start is not None and driver.tally is not None:
        for name, first in driver.tally.first.items():
            arrays[f"hits {name}"] = driver.tally.hits[name] - start.hits[name]
            arrays[f"first {name}"] = first = first - start.tests
            facts["first_met_by"][name] = [driver.found_by[n] if n >= 0 else None for n in first]
        pioneers = Tests.joined(driver.corpus)
        pioneers = pioneers[np.arange(len(driver.before), len(pioneers))]
        arrays |= {"owners": pioneers.owners, **vars(pioneers.observation)}
        inputs["pioneers"] = pioneers.inputs
    for name, values in inputs.items():
        if values.dtype == object:
            facts[name] = values.tolist()
        else:
            arrays[name] = values
    return arrays | {"facts": np.array(json.dumps(facts).encode())}


@dataclass
class Outcome:
    """What the shards found, which must be added in their order.

    `tally` and `corpus` start with the originals.
    """

    spent: int
    tally: Tally | None
    corpus: list[Tests]
    failures: list[Found] = field(default_factory=list)
    phases: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    unstable: int = 0
    wavering: int = 0
    rejected: int = 0
    unreadable: int = 0
    is_random: bool = False
    by_kind: Counter[tuple[str, bool]] = field(default_factory=Counter)
    leanings: list[Leaning] = field(default_factory=list)
    differentiable: bool = True
    _steps: list[Arrays] = field(default_factory=list)

    def add(self, arrays: Arrays, first_owner: int) -> None:
        facts = json.loads(arrays["facts"].item())

        def inputs(name: str) -> Array:
            return arrays[name] if name in arrays else np.array(facts[name], object)

        self.failures += [
            Found(distance, first_owner + owner, after, found_by, mutation, outputs, mutant)
            for (distance, owner, after, found_by, mutation), outputs, mutant in zip(
                facts["failures"], facts["outputs"], inputs("failing"), strict=True
            )
        ]
        for name, counts in facts["phases"].items():
            self.phases[name].update(counts | {"new_conditions": 0})
        self.spent += facts["spent"]
        self.unstable += facts["unstable"]
        self.wavering += facts["wavering"]
        self.rejected += facts["rejected"]
        self.unreadable += facts["unreadable"]
        self.is_random |= facts["is_random"]
        self.by_kind.update({(kind, fails): count for kind, fails, count in facts["by_kind"]})
        self.leanings += facts["leanings"]
        self.differentiable &= facts["differentiable"]
        self._steps.append(
            {name: arrays[name] for name in ("distances", "adversarial", "shrinking")}
        )
        if self.tally is None:
            return
        pioneering = []
        for name, hits in self.tally.hits.items():
            new = np.flatnonzero((hits == 0) & (arrays[f"hits {name}"] > 0))
            self.tally.first[name][new] = self.tally.tests + arrays[f"first {name}"][new]
            hits += arrays[f"hits {name}"]
            pioneering += [facts["first_met_by"][name][condition] for condition in new]
        self.tally.tests += len(arrays["distances"])
        for phase in pioneering:
            self.phases[phase]["new_conditions"] += 1
        if pioneering:
            owners = first_owner + arrays["owners"]
            seen = Observation(*(arrays[name] for name in Observation.__dataclass_fields__))
            self.corpus.append(
                Tests(owners, owners, inputs("pioneers"), np.zeros(len(owners)), seen)
            )

    def mutants(self, with_shrinking: bool = False) -> tuple[Array, Array]:
        """Return each mutant's distance, and whether it was adversarial."""
        steps = [np.column_stack([s["distances"], s["adversarial"]]) for s in self._steps]
        steps += [s["shrinking"] for s in self._steps if with_shrinking]
        distances, adversarial = np.concatenate([np.empty((0, 2)), *steps]).T
        return distances, adversarial.astype(bool)
