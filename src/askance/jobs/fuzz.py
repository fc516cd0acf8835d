"""`askance fuzz`."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.errors import AskanceError, check_count, choose
from askance.fuzzing.driver import Driver, Tests
from askance.fuzzing.strategies import STRATEGIES
from askance.inputs.columns import Columns
from askance.inputs.reading import read_inputs
from askance.jobs import fuzz_outputs, fuzz_parts, measuring
from askance.jobs.describing import describe_inputs
from askance.jobs.testbed import make_testbed
from askance.models.fingerprint import running
from askance.models.subject import Subject
from askance.pages.report import write_report
from askance.progress import progress_bar
from askance.ranking.classifying import look_like_logits
from askance.runs.folder import make_summary, run_folder, write_run


@dataclass(frozen=True)
class Fuzzing:
    """One failure for each original that was broken, the nearest first.

    Attributes:
        originals: The id of each failure's original.
        inputs: The failing inputs: an array shaped as the originals were, or strings.
        coverage: By criterion; empty for a model with no recurrent layer.
    """

    originals: list[str]
    inputs: Array
    distances: Array
    coverage: dict[str, float]
    summary: dict[str, Any]
    out: Path | None = None

    def __len__(self) -> int:
        return len(self.originals)

    def __repr__(self) -> str:
        return f"<Fuzzing: {len(self):,} of {self.summary['inputs']['count']:,} originals broken>"


def fuzz(
    inputs: Any,
    *,
    model: Any,
    kind: str | None = None,
    norm: str = "linf",
    radius: float | None = None,
    relative: bool = False,
    range: tuple[float, float] | None = None,
    task: str | None = None,
    tolerance: Any = None,
    budget: int | None = None,
    strategy: str = "auto",
    goal: Any = None,
    baseline: bool = False,
    mutator: Any = None,
    oracle: Any = None,
    layer: str | None = None,
    reference: Any = None,
    reference_sample: int | None = None,
    thresholds: str | os.PathLike[str] | None = None,
    sample: int | None = None,
    vocabulary: Any = None,
    steps: int | None = None,
    padding: str | None = None,
    criteria: str | Iterable[str] | None = None,
    cell_threshold: float | None = None,
    gate_threshold: float | None = None,
    stepwise_threshold: float | None = None,
    boundary_thresholds: tuple[float, float] | None = None,
    symbols: int | None = None,
    sequence_window: tuple[int, int] | None = None,
    temporal_window: tuple[int, int] | None = None,
    state: str | None = None,
    gate: str | None = None,
    variant: str | None = None,
    batch_size: int | None = None,
    id: str | None = None,
    text: str | None = None,
    out: str | os.PathLike[str] | None = None,
    seed: int = 0,
    progress: bool = False,
) -> Fuzzing:
    """Search near `inputs` for mutants that `model` tells from their originals.

    The keywords are the flags of `askance fuzz`, which docs/fuzz.md explains. `mutator` and
    `oracle` may be functions.
    """
    for name, count in {
        "--sample": sample,
        "--reference-sample": reference_sample,
        "--budget": budget,
    }.items():
        check_count(name, count)
    check_count("--seed", seed, 0)
    wanted, start = measuring.wanted_criteria(criteria), measuring.starting_thresholds(locals())
    strategy, columns = choose("--strategy", strategy, STRATEGIES), Columns(id=id, text=text)
    if tolerance is not None and task == "classify":
        raise AskanceError("--tolerance is for --task regress; leave one of them out.")
    originals = read_inputs(inputs, columns, sample=sample, seed=seed)
    task = task if tolerance is None else "regress"
    bed = make_testbed(
        model,
        originals,
        kind=kind,
        task=task,
        vocabulary=vocabulary,
        steps=steps,
        earlier_steps=start.steps,
        padding=padding,
        batch_size=batch_size,
    )
    originals, known = bed.usable(originals), None
    subject = Subject(
        bed.model, originals, layer or start.layer or None, start.state, start.gate_name
    )
    if reference is not None and subject.probe:
        known = bed.usable(
            read_inputs(reference, columns, role="reference", sample=reference_sample, seed=seed)
        )
    budget, originals, known = fuzz_parts.within_budget(bed, budget, originals, known, seed)
    mutate = None if mutator is None else fuzz_parts.plugged_in(mutator, "The mutator")

    with run_folder(out, "fuzz") as folder:
        with running(bed.model):
            before, seen = bed.run_all(subject, originals)
            space, settings = fuzz_parts.make_space(
                bed, originals, seen, norm, radius, range, relative
            )
            are_logits = look_like_logits(before)
            tolerances = fuzz_parts.settle_tolerances(bed, before, tolerance)
            judge = fuzz_parts.make_oracle(bed, before, tolerances, oracle, are_logits)
            settled = seen and measuring.settle_thresholds(bed, subject, start, seen, known)

            def search(name: str) -> Driver:
                tally = measuring.make_tally(settled, wanted, seen) if settled and seen else None
                goals = fuzz_parts.parse_goal(goal, tally.criteria if tally else [])
                spent, generator = len(originals) + len(known or []), np.random.default_rng(seed)
                with progress_bar(
                    f"Fuzzing ({name})",
                    done=spent,
                    total=budget,
                    work=budget - spent,
                    shown=progress,
                ) as advance:
                    driver = Driver(
                        subject,
                        space,
                        judge,
                        before,
                        seen,
                        tally,
                        budget,
                        spent,
                        bed.batch_size,
                        generator,
                        goals,
                        mutate,
                        lambda n: advance(n, n),
                    )
                    STRATEGIES[name](driver)
                    driver.shrink()
                return driver

            driver = search(strategy)
            plain = search("random") if baseline else None
        corpus, measured = Tests.joined(driver.corpus), None
        if settled and driver.tally and corpus.observation:
            measured = measuring.Measured(settled, driver.tally, corpus.observation, len(originals))
        settings = {
            "kind": bed.kind,
            "strategy": strategy,
            "budget": int(budget),
            **settings,
            "tolerance": tolerances,
            "seed": int(seed),
        }
        content = {
            "inputs": describe_inputs(originals),
            "reference": known and describe_inputs(known),
            "model": bed.description,
            "settings": settings,
            **fuzz_outputs.outcome(driver),
            "coverage": measured and measured.summary(),
            "baseline": plain
            and {**fuzz_outputs.outcome(plain), "coverage": plain.tally and plain.tally.coverage()},
            "notes": [*bed.notes, *fuzz_outputs.search_notes(driver, bed)],
        }
        replay = {
            "kind": bed.kind,
            "task": bed.model.task,
            "tolerance": tolerances,
            "are_logits": are_logits,
            "own_oracle": oracle is not None,
        }
        stored = fuzz_outputs.stored_failures(
            driver, originals.ids, replay | bed.encoder_settings()
        )
        distances = np.array([failure.distance for failure in fuzz_outputs.nearest_first(driver)])
        coverage = driver.tally.coverage() if driver.tally else {}
        result = Fuzzing(
            stored.ids, stored.inputs, distances, coverage, make_summary("fuzz", content)
        )
        if out is None:
            return result
        table = fuzz_outputs.write_failures(folder, driver, stored)
        details = {
            "failures": fuzz_outputs.failure_cards(stored, table, bed.kind),
            "by_radius": fuzz_outputs.by_radius(driver),
        }
        if measured and seen:
            fuzz_outputs.write_suites(folder, measured, corpus, originals)
            shown = originals.ids.index(stored.ids[0]) if stored.ids else 0
            details |= {
                **measured.details(),
                "signals": measuring.one_inputs_signals(bed, originals, seen, shown),
            }
        write_run(folder, result.summary, details)
        write_report(folder)
    return replace(result, out=folder)
