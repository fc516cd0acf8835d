"""Searching shard by shard, on any engine. Finished shards are kept, so it resumes.

The shards and their seeds are fixed by the originals alone, so no result depends on the engine.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from askance.arrays import Array, Arrays, blocks
from askance.backends.subjects import Watch
from askance.core.inputs import Inputs
from askance.coverage.observation import Observation
from askance.coverage.tally import Tally
from askance.engines.engine import LOCAL, Engine, Work
from askance.fuzzing.driver import Driver, Tests
from askance.fuzzing.leaning import evaluations_for_leaning, leanings
from askance.fuzzing.oracles import Oracle, OwnOracle
from askance.fuzzing.outcome import Outcome, record
from askance.fuzzing.space import Space
from askance.fuzzing.strategies import STRATEGIES
from askance.jobs.fuzz.checker import Checker
from askance.jobs.fuzz.testbed import Testbed
from askance.progress import progress_bar
from askance.runs.cache import Chunks
from askance.tracing.filling import Workplace

# A search learns which conditions are met only from its own shard, so then shards are larger.
_ORIGINALS_WITH_COVERAGE, _ORIGINALS = 256, 64


@dataclass(frozen=True, kw_only=True)
class Plan:
    """All that a search starts from. `spent` has gone on the originals and on calibration."""

    bed: Testbed
    originals: Inputs
    watch: Watch
    space: Space
    oracle: Oracle
    mutator: Any
    checker: Checker | None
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
        return self.bed.domain.contexts(self.originals)

    def share(self, total: int, rows: slice) -> int:
        """Return a shard's part of `total`. The parts are whole numbers that add up to it."""
        return int(total * rows.stop // len(self.before) - total * rows.start // len(self.before))

    def reached(self, outcome: Outcome) -> bool:
        return outcome.tally is not None and outcome.tally.reaches(self.goal)


def search_each(
    plan: Plan, strategies: list[str], place: Workplace, settings: list[object]
) -> list[Outcome]:
    """Run each strategy on a budget of its own. `settings` is all else that decides a result."""
    bed = plan.bed
    sources = [bed.model_summary(), bed.hashes, bed.batch_size, plan.originals.digest, *settings]
    sources += [plan.goal, plan.spent, plan.oracle.describe(plan.before)]
    sources.append(getattr(plan.space, "rules", None))  # they come from more than the originals
    with TemporaryDirectory() as passing:
        # A change to the user's own code would go unseen, so nothing of its runs is kept.
        has_users_code = plan.mutator is not None or isinstance(plan.oracle, OwnOracle)
        has_users_code |= plan.checker is not None and not plan.checker.bed.hashes.is_whole
        folder = Path(passing) if has_users_code or not bed.hashes.is_whole else place.stores
        return [
            _search(plan, name, place.engine, Chunks(folder, name, sources), place.progress)
            for name in strategies
        ]


def _search(plan: Plan, strategy: str, engine: Engine, kept: Chunks, progress: bool) -> Outcome:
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
    shards, contexts, domain = plan.shards, plan.contexts, plan.bed.domain

    def as_items(shard: slice, owners: Array, inputs: Array) -> Any:
        fixed = None if contexts is None else contexts[shard][owners]
        return domain.items(inputs, fixed, plan.originals.layout)

    checking = nullcontext() if plan.checker is None else plan.checker.running(plan.watch.device)
    with plan.bed.subject(plan.originals, plan.watch) as subject, checking as keeps_meaning:
        is_differentiable = subject.differentiable

        def search_shard(number: int) -> Arrays:
            rows = shards[number]
            subject.differentiable = is_differentiable  # whatever an earlier shard found
            spent = plan.share(plan.spent, rows)
            driver = Driver(
                subject=subject,
                space=plan.space.part(rows),
                oracle=plan.oracle,
                before=plan.before[rows],
                observation=plan.seen and plan.seen[rows],
                tally=plan.tally and plan.tally.copy(),
                budget=spent + plan.share(plan.budget - plan.spent, rows),
                spent=spent,
                batch_size=plan.bed.batch_size,
                generator=np.random.default_rng([plan.seed, number]),
                goal=plan.goal,
                mutator=plan.mutator,
                advance=advance or (lambda _: None),
                as_items=partial(as_items, rows),
                for_users=domain.for_users,
                keeps_meaning=keeps_meaning,
            )
            STRATEGIES[strategy](driver)
            driver.shrink(min(evaluations_for_leaning(driver), (driver.budget - driver.spent) // 2))
            shrunk, found = driver.spent, leanings(driver)
            driver.phases["shrinking"].evaluations += driver.spent - shrunk
            return record(driver, plan.tally, spent, found)

        yield lambda numbers: map(search_shard, numbers)
