"""The one way to the model for every strategy.

It counts the budget, enforces the radius, tallies coverage, and rechecks and shrinks failures.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from askance.arrays import Array, blocks
from askance.coverage.observation import Observation
from askance.coverage.tally import Tally
from askance.fuzzing.oracles import Oracle
from askance.fuzzing.space import Space

# A failure must clear the oracle by this much, a hundred times what batching moves a float32 model.
SAFE_MARGIN = 1e-3
# The search leaves this much to shrink and explain each failure, up to a share of the budget.
_SHRINK_EVALUATIONS, _SHRINK_SHARE = 9, 0.1
# Of a model that is random, a failure and its original must each repeat this often.
REPEATS, _NOISE = 8, 0.02


class Runs(Protocol):
    differentiable: bool

    def run(
        self, items: Any, lengths: Array | None, *, observe: bool = ..., slopes: Any = ...
    ) -> Any: ...


@dataclass(frozen=True)
class Tests:
    """Evaluated inputs. `rows` says which of those offered they are."""

    rows: Array
    owners: Array
    inputs: Array
    margins: Array
    observation: Observation | None
    gradients: Array | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: Array) -> "Tests":
        parts: Any = (None if part is None else part[rows] for part in vars(self).values())
        return Tests(*parts)

    @classmethod
    def joined(cls, parts: list["Tests"]) -> "Tests":
        def join(values: tuple[Any, ...]) -> Any:
            if any(value is None for value in values):
                return None
            return (Observation.joined if isinstance(values[0], Observation) else np.concatenate)(
                values
            )

        return cls(*map(join, zip(*(vars(part).values() for part in parts), strict=True)))


@dataclass(frozen=True)
class Failure:
    owner: int
    input: Any
    outputs: Array
    distance: float
    found_by: str


@dataclass
class Phase:
    """What one way of searching spent and was first to find."""

    evaluations: int = 0
    mutants: int = 0
    adversarial: int = 0
    originals_broken: int = 0
    new_conditions: int = 0


@dataclass
class Driver:
    subject: Runs
    space: Space
    oracle: Oracle
    before: Array  # the originals' outputs
    observation: Observation | None  # and their signals
    tally: Tally | None  # in which the originals are counted already
    budget: int
    spent: int
    batch_size: int
    generator: np.random.Generator
    goal: Mapping[str, float] = field(default_factory=dict)
    mutator: Callable[[Any, np.random.Generator], Any] | None = None
    advance: Callable[[int], None] = lambda _: None
    as_items: Callable[[Array, Array], Any] = lambda _, inputs: inputs  # also takes their owners
    for_users: Callable[[Array], Array] = lambda inputs: inputs
    keeps_meaning: Callable[[Array, Array], Array] | None = None  # takes originals and mutants

    def __post_init__(self) -> None:
        rows = np.arange(len(self.before))
        self.margins = self.oracle.margins(self.before, self.before)
        # The originals, and every mutant that was first to meet a condition.
        self.corpus = [Tests(rows, rows, self.space.originals, self.margins, self.observation)]
        self.failures: dict[int, Failure] = {}
        self.broken = np.zeros(len(rows), bool)
        self.phases: dict[str, Phase] = {}
        self.distances, self.adversarial = [np.empty(0)], [np.empty(0, bool)]
        self.found_by: list[str] = []  # each mutant's phase
        self.watchers: list[Callable[[Tests], None]] = []  # each is shown every mutant
        self.shrinking_steps: list[tuple[float, bool]] = []  # distance, and whether it failed
        self.unstable = 0  # failures that did not survive their recheck
        self.is_random = False  # whether the model answered one input in two ways
        self.wavering = np.zeros(len(rows), bool)  # the originals on which it did
        self._doubtful: set[int] = set()
        self.rejected = 0  # adversarial mutants that changed the meaning
        self.unreadable = 0  # texts on which the model raised an error
        # Only a space of texts names its kinds of mutant.
        self.kind_of: Callable[[int, Any], str] | None = getattr(self.space, "kind_of", None)
        self.by_kind: Counter[tuple[str, bool]] = Counter()  # and by whether they were adversarial
        self._phase, self._phase_end = "", self.budget

    def begin(self, phase: str, share: float = 1.0) -> None:
        """Book what follows to `phase`, and allow it that share of what is left."""
        self._phase, self._phase_end = phase, self.budget
        self.phases.setdefault(phase, Phase())
        if share < 1:
            self._phase_end = self.spent + int(share * self.left)

    @property
    def goal_reached(self) -> bool:
        return self.tally is not None and self.tally.reaches(self.goal)

    @property
    def left(self) -> int:
        """Evaluations that the current phase may still spend."""
        reserve = min(_SHRINK_EVALUATIONS * len(self.failures), int(_SHRINK_SHARE * self.budget))
        end = min(self._phase_end, self.budget - reserve * (self.space.radius > 0))
        return 0 if self.goal_reached else max(end - self.spent, 0)

    def mutate(self, owners: Array, parents: Array) -> Any:
        if self.mutator is None:
            return self.space.mutate(owners, parents, self.generator)
        return [self.mutator(parent, self.generator) for parent in self.for_users(parents.copy())]

    def nudge(self, owners: Array, parents: Array) -> Any:
        """Mutate, keeping most of each parent: a whole mutation would undo what it had gained."""
        mutants = self.mutate(owners, parents)
        if self.mutator is not None or parents.dtype == object:
            return mutants
        shares = self.generator.uniform(0.1, 0.6, (len(parents), *(1,) * (parents.ndim - 1)))
        return np.where(self.generator.random(parents.shape) < shares, mutants, parents)

    def test(
        self,
        owners: Array,
        inputs: Any,
        slopes: Callable[[Array, Array], Array] | None = None,
        *,
        counts: bool = True,
    ) -> Tests | None:
        """Evaluate as many of `inputs` as are admissible and affordable; None if that is none.

        With `slopes(rows, outputs)`, gradients are taken too. An input that does not `count` is
        only a step on the way to a mutant.
        """
        inputs, distances = self.space.admit(owners, inputs)
        usable = np.isfinite(distances)
        changed = (inputs != self.space.originals[owners]).reshape(len(owners), -1).any(axis=1)
        waiting, done = np.flatnonzero(usable if slopes else usable & changed), []
        cost, phase, started = 1 if slopes is None else 2, self.phases[self._phase], self.spent
        # Two more for each, since any of them may need a recheck.
        while size := min(
            len(waiting),
            self.batch_size,
            self.left // cost,
            (self.budget - self.spent) // (cost + 2),
        ):
            rows, waiting = waiting[:size], waiting[size:]
            own = None if slopes is None else lambda outputs, rows=rows: slopes(rows, outputs)
            batch, unreadable = inputs[rows], self.unreadable
            seen, margins = self.run(owners[rows], batch, observe=counts, slopes=own)
            if self.unreadable > unreadable:
                changed[rows] &= batch == inputs[rows]
            tests = Tests(rows, owners[rows], batch, margins, seen.observation, seen.gradients)
            if counts and (mutants := np.flatnonzero(changed[rows])).size:
                self._record(tests[mutants], distances[rows][mutants])
            done.append(tests)
        phase.evaluations += self.spent - started
        return Tests.joined(done) if len(done) > 1 else next(iter(done), None)

    def run(
        self, owners: Array, inputs: Array, *, observe: bool = False, slopes: Any = None
    ) -> tuple[Any, Array]:
        try:
            seen = self._ask(owners, inputs, observe, slopes)
        except Exception:
            if self.kind_of is None or self.mutator is not None:
                raise
            self._withdraw_unreadable(owners, inputs)
            seen = self._ask(owners, inputs, observe, slopes)
        cost = len(owners) * (1 if seen.gradients is None else 2)
        self.spent += cost
        self.advance(cost)
        # A mutant that drives the output to NaN has certainly broken the model.
        margins = self.oracle.margins(self.before[owners], seen.outputs)
        margins = np.where(np.isnan(margins), np.inf, margins)
        if self.keeps_meaning is not None and len(rows := np.flatnonzero(margins > 0)):
            lost = rows[~self.keeps_meaning(self.space.originals[owners[rows]], inputs[rows])]
            margins[lost], self.rejected = self.margins[owners[lost]], self.rejected + len(lost)
        return seen, margins

    def _ask(self, owners: Array, inputs: Array, observe: bool = False, slopes: Any = None) -> Any:
        lengths = None if self.space.lengths is None else self.space.lengths[owners]
        return self.subject.run(
            self.as_items(owners, inputs), lengths, observe=observe, slopes=slopes
        )

    def _withdraw_unreadable(self, owners: Array, texts: Array) -> None:
        """Put the original in place of each text on which the model raises an error.

        An encoder may know only some characters. A fault that also stops the original is raised.
        """
        for row, owner in enumerate(owners[:, None]):
            try:
                self._ask(owner, texts[row : row + 1])
            except Exception:
                self._ask(owner, self.space.originals[owner])
                texts[row], self.unreadable = self.space.originals[owner[0]], self.unreadable + 1

    def _record(self, tests: Tests, distances: Array) -> None:
        phase = self.phases[self._phase]
        phase.mutants += len(tests)
        phase.adversarial += int((tests.margins > 0).sum())
        self.distances.append(distances)
        self.found_by += [self._phase] * len(tests)
        self.adversarial.append(tests.margins > 0)
        if self.kind_of is not None:
            kinds = map(self.kind_of, tests.owners.tolist(), tests.inputs)
            self.by_kind.update(zip(kinds, (tests.margins > 0).tolist(), strict=True))
        if self.tally is not None and tests.observation is not None:
            unmet = sum(int((hits == 0).sum()) for hits in self.tally.hits.values())
            if len(pioneers := self.tally.add(tests.observation)):
                self.corpus.append(replace(tests[pioneers], gradients=None))
                phase.new_conditions += unmet - sum(
                    int((h == 0).sum()) for h in self.tally.hits.values()
                )
        for watcher in self.watchers:
            watcher(tests)
        for row in np.flatnonzero((tests.margins >= SAFE_MARGIN) & ~self.broken[tests.owners]):
            if not self.broken[owner := int(tests.owners[row])] and not self.wavering[owner]:
                found = Failure(
                    owner, tests.inputs[row], self.before[owner], float(distances[row]), self._phase
                )
                self.broken[owner] = self._recheck(found)
                phase.originals_broken += int(self.broken[owner])

    def _recheck(self, failure: Failure) -> bool:
        """Keep a failure only if it fails alone as well, and its original does not."""
        inputs = np.array([failure.input], self.space.originals.dtype)
        owners, repeats = np.array([failure.owner]), 0
        while repeats < (REPEATS if self.is_random else 1):
            # A model that is known to be steady has shown that on this original already.
            is_new = self.is_random or failure.owner not in self.failures
            if self.budget - self.spent < 1 + is_new:
                return False
            if is_new and not self._is_steady(owners):
                self.wavering[failure.owner] = True
                self.failures.pop(failure.owner, None)
                return False
            seen, margins = self.run(owners, inputs)
            if margins[0] < SAFE_MARGIN:
                self.unstable += 1
                self.is_random |= self._differs_again(owners, inputs, margins[0])
                return False
            repeats += 1
        (self._doubtful.discard if self.is_random else self._doubtful.add)(failure.owner)
        self.failures[failure.owner] = replace(failure, input=inputs[0], outputs=seen.outputs[0])
        return True

    def _differs_again(self, owners: Array, inputs: Array, margin: float) -> bool:
        """Tell a random model from one that only depends on its batch."""
        if self.is_random or self.spent >= self.budget:
            return False
        return bool(abs(self.run(owners, inputs)[1][0] - margin) > _NOISE * (1 + abs(margin)))

    def _is_steady(self, owners: Array) -> bool:
        """Run an original again, and tell whether its prediction is as it was."""
        margin, usual = (
            self.run(owners, self.space.originals[owners])[1][0],
            self.margins[owners[0]],
        )
        self.is_random |= bool(abs(margin - usual) > _NOISE * (1 + abs(usual)))
        return bool(margin <= 0)

    def shrink(self, spared: int = 0) -> None:
        """Move the failures towards their originals, all in step, until only `spared` is left."""
        # Those that were found before the model showed itself to be random had too easy a test.
        for failure in list(self.failures.values()) if self.is_random else []:
            if failure.owner in self._doubtful and not self._recheck(failure):
                self.failures.pop(failure.owner, None)
        self.budget -= spared
        spent, nearest = self.spent, dict[int, Failure]()
        shrinkers = {owner: self.space.shrink(owner, f.input) for owner, f in self.failures.items()}
        verdicts: dict[int, Any] = dict.fromkeys(shrinkers)
        while verdicts:
            offers = {}
            for owner, failed in list(verdicts.items())[
                : max(self.budget - self.spent - len(nearest), 0) // 2
            ]:
                with suppress(StopIteration):
                    offers[owner] = shrinkers[owner].send(failed)
                del verdicts[owner]
            if not offers and self.budget - self.spent - len(nearest) < 2:
                break
            for part in blocks(len(offers), self.batch_size):
                owners = np.array(list(offers)[part])
                inputs, distances = self.space.admit(owners, list(offers.values())[part])
                fails = (self.run(owners, inputs)[1] >= 2 * SAFE_MARGIN) & np.isfinite(distances)
                steps = zip(distances.tolist(), fails.tolist(), strict=True)
                self.shrinking_steps += [step for step in steps if np.isfinite(step[0])]
                verdicts |= zip(owners.tolist(), fails.tolist(), strict=True)
                for row in np.flatnonzero(fails):
                    failure = nearest.get(owners[row], self.failures[owners[row]])
                    if distances[row] < failure.distance:
                        nearest[failure.owner] = replace(
                            failure, input=inputs[row], distance=float(distances[row])
                        )
        for failure in nearest.values():
            self._recheck(failure)
        self.budget += spared
        self.phases["shrinking"] = Phase(evaluations=self.spent - spent)
