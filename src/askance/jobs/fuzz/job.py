"""`askance fuzz`."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.backends.lazy_model import LazyModel
from askance.backends.user_code import PluggedIn
from askance.core.summaries.common import TableCells
from askance.core.summaries.fuzz import FuzzSettings, FuzzSummary
from askance.engines.engine import LOCAL, open_engine
from askance.errors import AskanceError, split_names
from askance.inputs.columns import Columns
from askance.jobs.fuzz.checker import Checker
from askance.jobs.fuzz.measuring import coverage_gates, make_tally, parse_shares, settle_thresholds
from askance.jobs.fuzz.options import CoverageOptions, SearchOptions
from askance.jobs.fuzz.oracles import make_oracle, read_taxonomy, settle_oracle
from askance.jobs.fuzz.originals import riskiest, within_budget
from askance.jobs.fuzz.outputs import FILES, Fuzzed
from askance.jobs.fuzz.search import Plan, search_each
from askance.jobs.fuzz.testbed import TestbedOptions, make_testbed
from askance.jobs.shared.arguments import with_plain_keywords
from askance.jobs.shared.finishing import Result, finishing
from askance.jobs.shared.gates import Gate
from askance.modalities.domains.domain import Reach
from askance.modalities.reading import read_inputs, side_by_side
from askance.runs.folder import STORES, run_folder
from askance.runs.thresholds import thresholds_file
from askance.tracing.filling import Workplace

_RISKIEST = 100
_READING = ("id", "text", "text_pair", "label", "question", "context", "header", "ignore")


@dataclass(frozen=True)
class Fuzzing(Result):
    """One failure for each original that was broken, the nearest first.

    Attributes:
        originals: The id of each failure's original.
        inputs: The failing inputs: an array shaped as the originals were, strings, or a dict
            for each row of a table.
        coverage: By criterion; empty for a model with no recurrent layer.
    """

    originals: list[str]
    inputs: Array
    distances: Array
    coverage: dict[str, float]
    _table: TableCells
    summary: FuzzSummary
    out: Path | None = None

    def __len__(self) -> int:
        return len(self.originals)

    def __repr__(self) -> str:
        broken, count = self.summary["originals_broken"], self.summary["inputs"]["count"]
        return f"<Fuzzing: {broken:,} of {count:,} originals broken>"

    def to_dict(self) -> TableCells:
        return dict(self._table)


@with_plain_keywords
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
    header: str | Sequence[str] | None = None,
    ignore: str | Sequence[str] | None = None,
    text_pair: str | None = None,
    columns: str | Sequence[str] | None = None,
    label: str | None = None,
    labels: Any = None,
    mutations: str | Sequence[str] | None = None,
    checker: Any = None,
    seed: int = 0,
    progress: bool = False,
) -> Fuzzing:
    """Search near `inputs` for mutants that `model` tells from their originals.

    Each keyword is a flag of `askance fuzz`; docs/fuzz.md explains them.

    Args:
        inputs: The originals: arrays, an image folder, or a table of texts, questions or features.
        model: A Hugging Face or timm name or folder, a Keras or ONNX file, `file.py:function`, a
            module, a `(module, tokenizer)` pair, a scikit-learn estimator or an `askance.Model`.
        kind: "image", "series", "text", "smiles", "qa", "pair" or "table". By default, a guess.
        norm: How the distance between arrays is measured: "linf" or "l2".
        radius: How far a mutant may lie from its original. For texts, a share of the words.
        relative: Whether the radius is in each feature's standard deviations.
        range: The least and greatest valid value. For float images it is 0 to 1.
        task: "classify", "multilabel" or "regress", where the model does not say.
        tolerance: The change at which a value fails: one number, or one for each output.
        budget: The evaluations for the whole run. By default, 50 for each original.
        strategy: "auto", "paper", "random", "gradient" or "coverage".
        goal: Stop at this coverage: a share for all criteria, or as "cell=0.9".
        baseline: Also run random mutation, on a budget of its own.
        mutator, oracle: Functions of your own, or `file.py:function`; see docs/extending.md.
        taxonomy: A taxonomy's result or folder, or classes. Flips between overlapping classes are
            then no failures.
        ranking, top: Start from the `top` riskiest inputs of a ranking's result or folder.
        max_failures: A gate: the most originals that may break.
        layer: The recurrent layer, as `NAME[:INDEX][:reverse]`. By default, the last.
        reference: Training inputs, on which the thresholds are calibrated. They also give a
            table's valid values.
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
        vocabulary: For a bare module that takes texts, the token ids: a file, a dict or a list.
        steps, padding: How many tokens that module takes, and whether to pad "left" or "right".
        batch_size: The inputs in one forward pass. By default it follows their length.
        device: Where the model runs, such as "cuda".
        engine, address: "ray" shares the work out, on this machine or on the cluster at `address`.
        id, text, question, context: The names of a table's columns, where they differ from these.
        out: The folder for the report and the tables. Without it, nothing is kept.
        overwrite: Drop askance's earlier result in `out`, which otherwise moves to `earlier/`.
        header: The names of the columns, for a CSV file that has no header.
        ignore: Columns to leave out.
        text_pair: The column of each input's second text.
        columns: The columns of a table that may change. By default, all.
        label: A table's column of labels. A mutant that mends a wrong prediction fails no gate.
        labels: The same, where the inputs have none: a file, a table or a sequence.
        mutations: The kinds of change in a text, such as typo and synonym; docs/fuzz.md lists them.
        checker: An entailment model, which sets aside the mutants that say something else.
        seed: The seed of all that is random.
        progress: Show progress on standard error.
    """
    options = SearchOptions(
        sample=sample,
        has_ranking=ranking is not None,
        top=top,
        task=task,
        tolerance=tolerance,
        budget=budget,
        strategy=strategy,
        baseline=baseline,
        seed=seed,
    )
    measuring = CoverageOptions(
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
    wanted, start = measuring.wanted_criteria(), measuring.starting_thresholds()
    feeding = TestbedOptions(
        domain=kind,
        task=task,
        has_tolerance=tolerance is not None,
        has_columns=bool(columns),
        earlier_steps=start.steps,
        vocabulary=vocabulary,
        steps=steps,
        padding=padding,
        batch_size=batch_size,
    )
    strategies, lazy_model = options.strategies(), LazyModel(model)
    changed, kinds = split_names(columns or ()), split_names(mutations or ())
    asked_reach = Reach(norm, radius, relative, range, changed, kinds, strategies[0] == "paper")
    roles = Columns(
        id, text, label, question, context, header=header, ignore=ignore, text_pair=text_pair
    )
    gate_on_failures = Gate("--max-failures", max_failures, is_share=False)
    reads = [inputs, reference, model, vocabulary, taxonomy, labels, thresholds_file(thresholds)]

    classes = None if taxonomy is None else read_taxonomy(taxonomy)
    roles.features = lazy_model.column_names()
    read = read_inputs(inputs, roles, labels=labels, sample=sample, seed=seed)
    if ranking is not None:
        read = riskiest(read, ranking, top or _RISKIEST)
    bed = make_testbed(lazy_model, read, feeding)
    if (kinds or checker is not None) and not bed.domain.changes_words:
        raise AskanceError("--mutations and --checker are for texts; leave them out.")
    second_opinion = None if checker is None else Checker.of(checker)
    if bed.domain.changes_columns and (
        usual := measuring.read_reference(reference, roles, read, seed)
    ):
        read = side_by_side(read, usual)[0]
    originals, calibration, watch = bed.usable(read), None, measuring.watch(start, device)
    mutate = None if mutator is None else PluggedIn(mutator, "The mutator")

    with (
        run_folder(out, "fuzz", overwrite, reads=reads, writes=FILES) as run,
        open_engine(engine, address, device) as workers,
    ):
        # With Ray, the device is the workers'; this process may have none.
        here = watch if workers is LOCAL else replace(watch, device=None)
        with bed.subject(originals, here) as subject:
            wanted_reference = reference if subject.is_recurrent else None
            if (
                training := measuring.read_reference(wanted_reference, roles, read, seed)
            ) is not None:
                calibration = bed.usable(training)
            budget, originals, calibration = within_budget(
                budget, originals, calibration, seed, bed.notes
            )
            run.expect(inputs=originals.digest, model=bed.hashes.model)
            understood = bed.understood(read, training, progress)
            first = bed.run_all(subject, originals)
            before, seen = first.outputs, first.observation
            settled = None
            if seen:
                settled, _ = settle_thresholds(bed, subject, start, seen, calibration)

        space, reach = bed.domain.space(originals, asked_reach, bed.intake, seen)
        replaying = settle_oracle(
            bed, before, tolerance, classes, oracle is not None, originals.layout
        )
        replaying["reading"] = {n: getattr(roles, n) for n in _READING if getattr(roles, n)}
        tally = make_tally(settled, wanted, seen) if settled and seen else None
        goals = parse_shares("--goal", goal, tally.criteria if tally else [])
        least = parse_shares("--min-coverage", min_coverage, tally.criteria if tally else [])
        plan = Plan(
            bed=bed,
            originals=originals,
            watch=watch,
            space=space,
            oracle=make_oracle(bed, before, replaying, oracle),
            mutator=mutate,
            checker=second_opinion,
            before=before,
            seen=seen,
            tally=tally,
            goal=goals,
            budget=int(budget),
            spent=len(originals) + len(calibration or []),
            seed=seed,
        )
        settings: FuzzSettings = {
            "kind": bed.domain.name,
            "strategy": strategies[0],
            "budget": int(budget),
            **reach,
            "tolerance": replaying["tolerance"],
            "overlapping_pairs": None if classes is None else len(replaying["overlaps"]),
            "riskiest": None if ranking is None else len(originals),
            "checker": None if second_opinion is None else second_opinion.bed.info.name,
            "has_own_mutator": mutate is not None,
            "seed": int(seed),
        }
        place = Workplace(run.folder / STORES, workers, progress)
        outcomes = search_each(plan, strategies, place, [settings, replaying, settled, wanted])

        fuzzed = Fuzzed(plan, outcomes[0], settled, replaying)
        gates = gate_on_failures.on("the number of failures", fuzzed.broken)
        gates += coverage_gates(least, fuzzed.outcome.tally)
        summary = fuzzed.summary(calibration, settings, outcomes[1] if baseline else None, gates)
        summary["understood"] = understood
        result = _result(fuzzed, summary)
        if out is None:
            return result

        with finishing(run, result.summary, fuzzed.details()) as draft:
            fuzzed.write(draft)
    return replace(result, out=run.folder)


def _result(fuzzed: Fuzzed, summary: FuzzSummary) -> Fuzzing:
    outcome, stored = fuzzed.outcome, fuzzed.stored
    distances = np.array([failure.distance for failure in outcome.failures])
    coverage = outcome.tally.coverage() if outcome.tally else {}
    inputs = fuzzed.plan.bed.domain.for_users(stored.inputs)
    return Fuzzing(stored.ids, inputs, distances, coverage, fuzzed.table, summary)
