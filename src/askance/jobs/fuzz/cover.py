"""`askance cover`."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.core.summaries.common import TableCells
from askance.core.summaries.fuzz import CoverSummary
from askance.coverage.gaps import fill_gaps
from askance.errors import AskanceError, check_count
from askance.inputs.columns import Columns
from askance.jobs.fuzz.measuring import (
    Measured,
    coverage_gates,
    make_tally,
    one_inputs_signals,
    parse_shares,
    settle_thresholds,
)
from askance.jobs.fuzz.options import CoverageOptions
from askance.jobs.fuzz.testbed import TestbedOptions, make_testbed
from askance.jobs.shared.arguments import with_plain_keywords
from askance.jobs.shared.describing import describe_inputs
from askance.jobs.shared.finishing import Result, finishing
from askance.modalities.catalogue import modality_of
from askance.modalities.reading import read_inputs
from askance.runs.folder import make_summary, run_folder, write_table
from askance.runs.thresholds import thresholds_file
from askance.scratch import pick
from askance.tasks.embed import EMBED

_SHOWN_MISSING = 12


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
    _table: TableCells
    summary: CoverSummary
    out: Path | None = None

    def __repr__(self) -> str:
        return f"<Coverage: {', '.join(f'{n} {share:.0%}' for n, share in self.coverage.items())}>"

    def to_dict(self) -> TableCells:
        return dict(self._table)


@with_plain_keywords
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
    header: str | Sequence[str] | None = None,
    ignore: str | Sequence[str] | None = None,
    task: str | None = None,
    seed: int = 0,
) -> Coverage:
    """Measure how well `inputs` cover a recurrent layer of `model`.

    Each keyword is a flag of `askance cover`; docs/coverage.md has the criteria.

    Args:
        inputs: The tests: arrays, an image folder, or a table of texts or SMILES.
        model: A Hugging Face or timm name or folder, a Keras file, `file.py:function`, a module, a
            `(module, tokenizer)` pair or an `askance.Model`.
        layer: The recurrent layer, as `NAME[:INDEX][:reverse]`. By default, the last.
        reference: Training inputs, on which the thresholds are calibrated.
        reference_sample: Use only this many reference inputs, drawn at random.
        thresholds: An earlier run's folder, to measure as that run did.
        criteria: Any of neuron, cell, gate, sequence, boundary, stepwise and temporal.
        cell_threshold, gate_threshold, stepwise_threshold, boundary_thresholds: Those criteria's
            limits, in place of the calibrated ones.
        symbols: How many symbols the words of the sequence and temporal criteria are made of.
        sequence_window, temporal_window: The first and last step that those criteria read.
        state, gate: The signals to watch: "h" or "c", and "f", "i" or "o".
        variant: Whether to follow testRNN's "papers" or its "code".
        min_coverage: A gate: the least share of conditions, for all criteria or as "cell=0.9".
        sample: Use only this many inputs, drawn at random.
        kind: "image", "series", "text", "smiles" or "qa". By default it is guessed.
        vocabulary: For a bare module that takes texts, the token ids: a file, a dict or a list.
        steps, padding: How many tokens that module takes, and whether to pad "left" or "right".
        batch_size: The inputs in one forward pass. By default it follows their length.
        device: Where the model runs, such as "cuda".
        id, text: The names of a table's columns, where they differ from these.
        out: The folder for the report and the tables. Without it, nothing is kept.
        overwrite: Drop askance's earlier result in `out`, which otherwise moves to `earlier/`.
        header: The names of the columns, for a CSV file that has no header.
        ignore: Columns to leave out.
        task: What the model is for. Its outputs are then read so; the coverage is the same.
        seed: The seed of all that is random.
    """
    check_count("--sample", sample)
    check_count("--seed", seed, 0)
    options = CoverageOptions(
        layer=layer,
        has_reference=reference is not None,
        reference_sample=reference_sample,
        thresholds=thresholds,
        criteria=criteria,
        cell_threshold=cell_threshold,
        gate_threshold=gate_threshold,
        stepwise_threshold=stepwise_threshold,
        boundary_thresholds=boundary_thresholds,
        symbols=symbols,
        sequence_window=sequence_window,
        temporal_window=temporal_window,
        state=state,
        gate=gate,
        variant=variant,
    )
    wanted, start = options.wanted_criteria(), options.starting_thresholds()
    feeding = TestbedOptions(
        domain=kind,
        task=task,
        fixed_task=EMBED if task is None else None,
        earlier_steps=start.steps,
        vocabulary=vocabulary,
        steps=steps,
        padding=padding,
        batch_size=batch_size,
    )
    columns = Columns(id=id, text=text, header=header, ignore=ignore)
    reads = [inputs, reference, model, vocabulary, thresholds_file(thresholds)]

    read = read_inputs(inputs, columns, sample=sample, seed=seed)
    bed = make_testbed(model, read, feeding)
    tests, training = bed.usable(read), options.read_reference(reference, columns, read, seed)
    calibration = None if training is None else bed.usable(training)

    writes = ["conditions.csv", "suites.csv", "thresholds.json"]
    with run_folder(out, "cover", overwrite, reads=reads, writes=writes) as run:
        run.expect(inputs=tests.digest, model=bed.hashes.model)
        understood = bed.understood(read, training, progress=False)
        with bed.subject(tests, options.watch(start, device)) as subject:
            seen = bed.run_all(subject, tests).observation if subject.is_recurrent else None
            if seen is None:
                raise AskanceError(
                    "The model has no LSTM, GRU or RNN to cover; askance fuzz needs none."
                )
            settled, of_training = settle_thresholds(bed, subject, start, seen, calibration)
        tally = make_tally(settled, wanted, seen)
        least = parse_shares("--min-coverage", min_coverage, tally.criteria)
        measured = Measured(settled, tally, seen, len(tests))
        content: CoverSummary = {
            "inputs": describe_inputs(tests),
            "reference": None if calibration is None else describe_inputs(calibration),
            "model": {"name": bed.info.name, "sha256": bed.hashes.model},
            "settings": {"kind": bed.domain.name, "sample": sample, "seed": int(seed)},
            "coverage": measured.summary(),
            "understood": understood,
            "notes": bed.notes,
            "gates": coverage_gates(least, tally),
        }
        missing = np.empty(0, int)
        if of_training is not None:
            marks, missing = fill_gaps(tally, of_training)
            content["untested"] = {
                "inputs": int(np.any(list(marks.values()), axis=0).sum()),
                "by_criterion": {name: int(marked.sum()) for name, marked in marks.items()},
                "to_add": len(missing),
            }
        suites = {n: pick(tests.ids, np.array(rows, int)) for n, rows in measured.suites.items()}
        summary = make_summary("cover", content)
        result = Coverage(tally.coverage(), tally.hits, suites, measured.conditions(), summary)
        if out is None:
            return result

        details = measured.details() | {"signals": one_inputs_signals(bed, tests, seen, 0)}
        if calibration is not None:
            show = partial(modality_of(calibration).preview, calibration, characters=150, side=128)
            details["missing"] = list(map(show, missing[:_SHOWN_MISSING].tolist()))
        with finishing(run, summary, details) as draft:
            if calibration is not None and of_training is not None:
                write_table(draft / "missing.csv", {"reference_id": pick(calibration.ids, missing)})
            measured.write(draft, id=tests.ids)
    return replace(result, out=run.folder)
