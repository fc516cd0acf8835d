"""`askance fuzz`."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.backends.pytorch.identity.fingerprint import held_digest
from askance.core.classes import Classes
from askance.core.probabilities import look_like_logits
from askance.engines.engine import LOCAL, open_engine
from askance.errors import AskanceError, check_count, choose
from askance.fuzzing.strategies import STRATEGIES
from askance.inputs.columns import Columns
from askance.inputs.reading import read_inputs
from askance.jobs.fuzz import measuring
from askance.jobs.fuzz import parts as fuzz_parts
from askance.jobs.fuzz.outputs import FILES, Findings
from askance.jobs.fuzz.search import Plan, search
from askance.jobs.fuzz.testbed import Testbed, make_testbed
from askance.jobs.shared.describing import describe_inputs
from askance.jobs.shared.finishing import Result, finishing
from askance.jobs.shared.gates import Gate
from askance.runs.cache import Chunks
from askance.runs.folder import STORES, make_summary, run_folder
from askance.runs.thresholds import thresholds_file

_RISKIEST = 100


@dataclass(frozen=True)
class Fuzzing(Result):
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
    _table: dict[str, Sequence[Any]]
    summary: dict[str, Any]
    out: Path | None = None

    def __len__(self) -> int:
        return len(self.originals)

    def __repr__(self) -> str:
        return f"<Fuzzing: {len(self):,} of {self.summary['inputs']['count']:,} originals broken>"

    def to_dict(self) -> dict[str, Sequence[Any]]:
        return dict(self._table)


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
    taxonomy: Any = None,
    ranking: Any = None,
    top: int | None = None,
    max_failures: int | None = None,
    min_coverage: Any = None,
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
    device: str | None = None,
    engine: str | None = None,
    address: str | None = None,
    id: str | None = None,
    text: str | None = None,
    question: str | None = None,
    context: str | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    seed: int = 0,
    progress: bool = False,
) -> Fuzzing:
    """Search near `inputs` for mutants that `model` tells from their originals.

    The keywords are the flags of `askance fuzz`, which docs/fuzz.md explains. `mutator` and
    `oracle` may be functions, and `ranking` and `taxonomy` the results of those jobs.
    """
    _check_options(locals())
    wanted, start = measuring.wanted_criteria(criteria), measuring.starting_thresholds(locals())
    strategy = choose("--strategy", strategy, STRATEGIES)
    gate_on_failures = Gate("--max-failures", max_failures, is_share=False)
    columns = Columns(id=id, text=text, question=question, context=context)
    classes = None if taxonomy is None else fuzz_parts.read_taxonomy(taxonomy)
    originals = read_inputs(inputs, columns, sample=sample, seed=seed)
    if ranking is not None:
        originals = fuzz_parts.riskiest(originals, ranking, top or _RISKIEST)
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
    watched = layer or start.layer or None, start.state, start.gate_name
    mutate = None if mutator is None else fuzz_parts.PluggedIn(mutator, "The mutator")

    reads = [inputs, reference, model, vocabulary, taxonomy, thresholds_file(thresholds)]
    with (
        run_folder(out, "fuzz", overwrite, reads=reads, writes=FILES) as run,
        open_engine(engine, address, device) as workers,
    ):
        # With Ray, the device is the workers'; this process may have none.
        with bed.subject(originals, device if workers is LOCAL else None, *watched) as subject:
            if reference is not None and subject.probe:
                read = read_inputs(
                    reference, columns, role="reference", sample=reference_sample, seed=seed
                )
                known = bed.usable(read)
            budget, originals, known = fuzz_parts.within_budget(bed, budget, originals, known, seed)
            run.expect(inputs=originals.digest, model=bed.description["sha256"])
            before, seen = bed.run_all(subject, originals)
            settled = (
                measuring.settle_thresholds(bed, subject, start, seen, known) if seen else None
            )
        space, reach = fuzz_parts.make_space(bed, originals, seen, norm, radius, range, relative)
        judging = _judging(bed, before, tolerance, classes, oracle is not None)
        tally = measuring.make_tally(settled, wanted, seen) if settled and seen else None
        goals, least = (
            measuring.parse_shares(flag, given, tally.criteria if tally else [])
            for flag, given in (("--goal", goal), ("--min-coverage", min_coverage))
        )
        judge = fuzz_parts.make_oracle(bed, before, judging, oracle)
        spent = len(originals) + len(known or [])
        plan = Plan(
            bed,
            originals,
            watched,
            device,
            space,
            judge,
            mutate,
            before,
            seen,
            tally,
            goals,
            int(budget),
            spent,
            seed,
        )
        settings = {
            "kind": bed.kind,
            "strategy": strategy,
            "budget": int(budget),
            **reach,
            "tolerance": judging["tolerance"],
            "overlapping_pairs": None if classes is None else len(judging["overlaps"]),
            "riskiest": None if ranking is None else len(originals),
            "seed": int(seed),
        }
        sources = [
            bed.description,
            held_digest(bed.model),
            originals.digest,
            settings,
            judging,
            settled,
            wanted,
            goals,
            spent,
            bed.batch_size,
            judge.describe(before),
        ]
        with TemporaryDirectory() as passing:
            # A change to the user's own code would go unseen, so nothing of its runs is kept.
            folder = run.folder / STORES if mutator is None and oracle is None else Path(passing)
            outcome, *plain = (
                search(plan, name, workers, Chunks(folder, name, sources), progress)
                for name in [strategy, *["random"] * baseline]
            )
        found = Findings(plan, outcome, settled, judging)
        content = {
            "inputs": describe_inputs(originals),
            "reference": known and describe_inputs(known),
            "model": bed.description,
            "settings": settings,
            **found.summary(*plain),
            "gates": gate_on_failures.on("the number of failures", len(outcome.failures))
            + measuring.coverage_gates(least, outcome.tally),
        }
        distances = np.array([failure.distance for failure in outcome.failures])
        coverage = outcome.tally.coverage() if outcome.tally else {}
        summary, stored = make_summary("fuzz", content), found.stored
        result = Fuzzing(stored.ids, stored.inputs, distances, coverage, found.table, summary)
        if out is None:
            return result
        with finishing(run, summary, found.details()) as draft:
            found.write(draft)
    return replace(result, out=run.folder)


def _check_options(flags: Mapping[str, Any]) -> None:
    for name in ("sample", "reference_sample", "budget", "top"):
        check_count(f"--{name.replace('_', '-')}", flags[name])
    check_count("--seed", flags["seed"], 0)
    if flags["tolerance"] is not None and flags["task"] == "classify":
        raise AskanceError("--tolerance is for --task regress; leave one of them out.")
    if flags["ranking"] is None and flags["top"] is not None:
        raise AskanceError("--top counts the riskiest inputs; pass their --ranking too.")
    if flags["ranking"] is not None and flags["sample"] is not None:
        raise AskanceError("--ranking picks the originals; use --top in place of --sample.")


def _judging(
    bed: Testbed, before: Array, tolerance: Any, classes: Classes | None, has_own_oracle: bool
) -> dict[str, Any]:
    """What a replay needs in order to judge as this run does."""
    return {
        "kind": bed.kind,
        "task": bed.model.task,
        "tolerance": fuzz_parts.settle_tolerances(bed, before, tolerance),
        "are_logits": bed.kind != "qa" and look_like_logits(before),
        "own_oracle": has_own_oracle,
        **({} if classes is None else fuzz_parts.overlapping_classes(classes, bed, before)),
        **bed.encoder_settings(),
    }
