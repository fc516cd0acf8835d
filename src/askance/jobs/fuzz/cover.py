"""`askance cover`."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.errors import AskanceError, check_count
from askance.inputs.columns import Columns
from askance.inputs.reading import read_inputs
from askance.jobs.fuzz import measuring
from askance.jobs.fuzz.testbed import make_testbed
from askance.jobs.shared.describing import describe_inputs
from askance.jobs.shared.finishing import Result, finishing
from askance.runs.folder import make_summary, run_folder
from askance.runs.thresholds import thresholds_file
from askance.scratch import pick


@dataclass(frozen=True)
class Coverage(Result):
    """How much of a recurrent layer's behaviour a set of inputs exercises, by criterion.

    Attributes:
        coverage: The share of conditions met.
        hits: How many inputs meet each condition, in the order of `conditions.csv`.
        suites: The ids of a minimal suite.
    """

    coverage: dict[str, float]
    hits: dict[str, Array]
    suites: dict[str, list[str]]
    _table: dict[str, Sequence[Any]]
    summary: dict[str, Any]
    out: Path | None = None

    def __repr__(self) -> str:
        return f"<Coverage: {', '.join(f'{n} {share:.0%}' for n, share in self.coverage.items())}>"

    def to_dict(self) -> dict[str, Sequence[Any]]:
        return dict(self._table)


def cover(
    inputs: Any,
    *,
    model: Any,
    layer: str | None = None,
    reference: Any = None,
    reference_sample: int | None = None,
    thresholds: str | os.PathLike[str] | None = None,
    sample: int | None = None,
    kind: str | None = None,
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
    min_coverage: Any = None,
    batch_size: int | None = None,
    device: str | None = None,
    id: str | None = None,
    text: str | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    seed: int = 0,
) -> Coverage:
    """Measure how well `inputs` cover a recurrent layer of `model`.

    The keywords are the flags of `askance cover`, which docs/coverage.md explains.
    """
    check_count("--sample", sample)
    check_count("--reference-sample", reference_sample)
    check_count("--seed", seed, 0)
    wanted, start = measuring.wanted_criteria(criteria), measuring.starting_thresholds(locals())
    columns = Columns(id=id, text=text)
    tests = read_inputs(inputs, columns, sample=sample, seed=seed)
    bed = make_testbed(
        model,
        tests,
        kind=kind,
        task="regress",
        vocabulary=vocabulary,
        steps=steps,
        earlier_steps=start.steps,
        padding=padding,
        batch_size=batch_size,
    )
    tests, known = bed.usable(tests), None
    if reference is not None:
        known = bed.usable(
            read_inputs(reference, columns, role="reference", sample=reference_sample, seed=seed)
        )
    watched = layer or start.layer or None, start.state, start.gate_name
    reads = [inputs, reference, model, vocabulary, thresholds_file(thresholds)]
    writes = ["conditions.csv", "suites.csv", "thresholds.json"]
    with run_folder(out, "cover", overwrite, reads=reads, writes=writes) as run:
        run.expect(inputs=tests.digest, model=bed.description["sha256"])
        with bed.subject(tests, device, *watched) as subject:
            seen = bed.run_all(subject, tests)[1] if subject.probe else None
            if seen is None:
                raise AskanceError(
                    "The model has no LSTM, GRU or RNN to cover; askance fuzz needs none."
                )
            settled = measuring.settle_thresholds(bed, subject, start, seen, known)
        tally = measuring.make_tally(settled, wanted, seen)
        least = measuring.parse_shares("--min-coverage", min_coverage, tally.criteria)
        measured = measuring.Measured(settled, tally, seen, len(tests))
        content = {
            "inputs": describe_inputs(tests),
            "reference": known and describe_inputs(known),
            "model": {"name": bed.description["name"], "sha256": bed.description["sha256"]},
            "settings": {"kind": bed.kind, "sample": sample and int(sample), "seed": int(seed)},
            "coverage": measured.summary(),
            "notes": bed.notes,
            "gates": measuring.coverage_gates(least, tally),
        }
        suites = {
            name: pick(tests.ids, np.array(rows, int)) for name, rows in measured.suites.items()
        }
        result = Coverage(
            tally.coverage(),
            tally.hits,
            suites,
            measured.conditions(),
            make_summary("cover", content),
        )
        if out is None:
            return result
        signals = measuring.one_inputs_signals(bed, tests, seen, 0)
        with finishing(run, result.summary, {**measured.details(), "signals": signals}) as draft:
            measured.write(draft, id=tests.ids)
    return replace(result, out=run.folder)
