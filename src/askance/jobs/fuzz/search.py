"""Searching shard by shard, on any engine. Finished shards are kept, so it resumes.

The shards and their seeds are fixed by the originals alone, so no result depends on the engine.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from askance.arrays import Array, Results, blocks
from askance.core.inputs import Inputs
from askance.coverage.observation import Observation
from askance.coverage.tally import Tally
from askance.engines.engine import LOCAL, Engine, Work
from askance.fuzzing.driver import Driver, Tests
from askance.fuzzing.oracles import Oracle
from askance.fuzzing.outcome import Outcome, record
from askance.fuzzing.space import Space
from askance.fuzzing.strategies import STRATEGIES
from askance.jobs.fuzz.testbed import Testbed
from askance.progress import progress_bar
from askance.runs.cache import Chunks

# A search learns which conditions are met only from its own shard, so then shards are larger.
_ORIGINALS_WITH_COVERAGE, _ORIGINALS = 256, 64


@dataclass(frozen=True)
class Plan:
    """All that a search starts from. `spent` has gone on the originals and on calibration."""

    bed: Testbed
    originals: Inputs
    watched: tuple[str | None, str, str]  # the layer, state and gate
    device: str | None
    space: Space
    oracle: Oracle
    mutator: Any
    before: Array
    seen: Observation | None
    tally: Tally | None
    goal: Mapping[str, float]
    budget: int
    spent: int
    seed: int

    @property
    def shards(self) -> list[slice]:
        count = len(self.before)
        number = -(-count // (_ORIGINALS if self.tally is None else _ORIGINALS_WITH_COVERAGE))
        return list(blocks(count, -(-count // number)))

    @property
    def contexts(self) -> Array | None:
        items: Any = self.originals.items
        return np.array([q.context for q in items], object) if self.bed.kind == "qa" else None

    def share(self, total: int, rows: slice) -> int:
        """Whole numbers that add up to `total`."""
        return int(total * rows.stop // len(self.before) - total * rows.start // len(self.before))

    def reached(self, outcome: Outcome) -> bool:
        return outcome.tally is not None and outcome.tally.reaches(self.goal)


def search(plan: Plan, strategy: str, engine: Engine, kept: Chunks, progress: bool) -> Outcome:
    shards, rows = plan.shards, np.arange(len(plan.before))
    originals = Tests(rows, rows, plan.space.originals, np.zeros(len(rows)), plan.seen)
    outcome = Outcome(plan.spent, plan.tally and plan.tally.copy(), [originals])
    missing = kept.missing(len(shards))
    left = sum(plan.share(plan.budget - plan.spent, shards[number]) for number in missing)
    bar = progress_bar(
        f"Fuzzing ({strategy})",
        done=plan.budget - left,
        total=plan.budget,
        work=left,
        shown=progress,
    )
    with bar as advance:
        is_local = engine is LOCAL
        worker = partial(_working, plan, strategy, (lambda n: advance(n, n)) if is_local else None)
        with closing(engine.run(worker, missing)) as results:
            waiting = set(missing)
            for number, shard in enumerate(shards):
                while number in waiting:
                    place, arrays = next(results)
                    kept.save(missing[place], arrays)
                    waiting.remove(missing[place])
                    if not is_local:
                        advance(
                            size := plan.share(plan.budget - plan.spent, shards[missing[place]]),
                            size,
                        )
                outcome.add(kept.load(number), shard.start)
                if plan.reached(outcome):
                    break
    outcome.failures.sort()
    return outcome


@contextmanager
def _working(plan: Plan, strategy: str, advance: Callable[[int], None] | None) -> Iterator[Work]:
    shards, contexts = plan.shards, plan.contexts
    with plan.bed.subject(plan.originals, plan.device, *plan.watched) as subject:
        is_differentiable = subject.differentiable

        def search_shard(number: int) -> Results:
            rows = shards[number]
            subject.differentiable = is_differentiable  # whatever an earlier shard found
            spent = plan.share(plan.spent, rows)
            driver = Driver(
                subject,
                plan.space.part(rows),
                plan.oracle,
                plan.before[rows],
                plan.seen and plan.seen[rows],
                plan.tally and plan.tally.copy(),
                spent + plan.share(plan.budget - plan.spent, rows),
                spent,
                plan.bed.batch_size,
                np.random.default_rng([plan.seed, number]),
                plan.goal,
                plan.mutator,
                advance or (lambda _: None),
                None if contexts is None else contexts[rows],
            )
            STRATEGIES[strategy](driver)
            driver.shrink()
            return record(driver, plan.tally, spent)

        yield lambda numbers: map(search_shard, numbers)
