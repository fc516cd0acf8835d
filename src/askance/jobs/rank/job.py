"""`askance rank`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from askance.arrays import Array
from askance.decisions.rows import Rows
from askance.engines.engine import open_engine
from askance.errors import AskanceError, choose
from askance.inputs.classes import read_classes
from askance.inputs.columns import Columns
from askance.jobs.rank import options as rank_options
from askance.jobs.rank.details import rank_details, rank_review
from askance.jobs.rank.labels import learn_from
from askance.jobs.rank.outputs import Ranked, write_rank_tables
from askance.jobs.rank.rounds import read_labelled, with_earlier_rounds
from askance.jobs.rank.scoring import Scoring
from askance.jobs.rank.selection import select_inputs
from askance.jobs.rank.signals import gather_signals
from askance.jobs.shared.describing import describe_data, describe_model
from askance.jobs.shared.finishing import Result, finishing
from askance.jobs.shared.gates import Gate
from askance.progress import announce
from askance.ranking.projection import MAX_MAP_POINTS
from askance.ranking.surprises import Scores, is_scorer
from askance.runs.folder import STORES, make_summary, run_folder
from askance.runs.listing import LABELLED, SELECTED
from askance.runs.review import save_review
from askance.runs.store import is_store
from askance.scratch import pick
from askance.tracing.filling import TraceSettings, list_models
from askance.tracing.rechecking import can_recheck
from askance.tracing.sources import (
    Sources,
    Traces,
    inputs_of,
    open_source,
    open_whole,
    usable_sample,
)


@dataclass(frozen=True)
class Ranking(Result):
    """Inputs in order of risk. Every list and array is in that order, riskiest first.

    Attributes:
        scores: The surprise scores, by name.
        wrong: Whether each prediction is wrong; None where no answer was given.
        selected: The columns of `selected.csv`. With `label` filled in, it serves as `labelled`.
        summary: The content of `summary.json`.
        out: The run folder, if one was asked for.
    """

    ids: list[str]
    risk: Array
    predictions: list[str] | None
    confidence: Array | None
    scores: dict[str, Array]
    wrong: list[bool | None]
    selected: dict[str, list[Any]] | None
    summary: dict[str, Any]
    out: Path | None = None

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<Ranking of {len(self):,} inputs by {self.summary['settings']['by']}>"

    def to_dict(self) -> dict[str, Sequence[Any]]:
        blank = [None] * len(self)
        return {
            "id": self.ids,
            "risk": self.risk.tolist(),
            "prediction": self.predictions or blank,
            "confidence": blank if self.confidence is None else self.confidence.tolist(),
            **{name: values.tolist() for name, values in self.scores.items()},
        }


def rank(
    inputs: Any,
    *,
    model: Any = None,
    reference: Any = None,
    reference_sample: int | None = None,
    sample: int | None = None,
    scores: Scores | None = None,
    per_class: bool | None = None,
    sections: int = 1,
    expert: Any = None,
    recheck: bool = True,
    by: str | None = None,
    labelled: Any = None,
    select: int | None = None,
    for_: str | None = None,
    max_drift: float | None = None,
    layer: str | int | None = None,
    pool: str | None = None,
    window: int | None = None,
    overlap: int | None = None,
    unanswerable: bool | None = None,
    wrong_below_f1: float | None = None,
    labels: Any = None,
    classes: Any = None,
    id: str | None = None,
    text: str | None = None,
    label: str | None = None,
    question: str | None = None,
    context: str | None = None,
    answers: str | None = None,
    group: str | None = None,
    batch_size: int | None = None,
    device: str | None = None,
    precision: str | None = None,
    approximate: bool = False,
    engine: str | None = None,
    address: str | None = None,
    map_points: int = MAX_MAP_POINTS,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    seed: int = 0,
    progress: bool = False,
) -> Ranking:
    """Order `inputs` by the risk that the model gets them wrong.

    The keywords are the flags of `askance rank`, which docs/rank.md explains; `for_` is `--for`.
    `expert` and `labelled` take one or a list. `scores` may also map names to scorers of your own,
    or to ready values. Without `out`, no report is made and nothing is kept.
    """
    rank_options.check_options(locals())
    scorers, by = rank_options.settle_scores(locals())
    purpose = choose("--for", for_ or "errors", rank_options.PURPOSES)
    gate = Gate("--max-drift", max_drift)
    columns = Columns(id, text, label, question, context, answers, group)
    reads = [inputs, reference, labelled, labels, classes]
    classes = None if classes is None else read_classes(classes)
    whole = open_whole(inputs, columns, "inputs", labels)
    source = usable_sample(whole, sample, seed)
    read, known = inputs_of(source), None
    rows, files = replace(Rows.of(inputs_of(whole), read), has_labels_apart=labels is not None), []
    if labels is not None:  # otherwise the inputs were checked as they were read
        columns.check_found()
    rank_options.check_suits(read, scorers.values(), per_class, wrong_below_f1)
    if model is None and reference is None and not is_store(inputs):
        raise AskanceError("Pass --model; or, if the inputs are traces already, --reference.")
    if reference is not None:
        known = open_source(reference, columns, "reference", sample=reference_sample, seed=seed)
    if rank_options.is_given(labelled):
        files = read_labelled(labelled, columns, rows, read, is_sample=bool(sample), seed=seed)
    abstain = read.declares_unanswerable if unanswerable is None else unanswerable
    settings = TraceSettings(layer, pool, window, overlap, batch_size, device, precision, progress)
    writes = ["ranking.csv", *([SELECTED] if select else []), *([LABELLED] if files else [])]

    with (
        run_folder(out, "rank", overwrite, reads=reads, writes=writes) as run,
        open_engine(engine, address, device) as workers,
    ):
        settings = replace(settings, engine=workers, other_stores=_stores_beside(labelled))
        sources = Sources(model, list_models(expert), settings, run.folder / STORES)
        run.expect(**(hashes := sources.subject(source)))
        files = files and with_earlier_rounds(files, run, rows, read, hashes["inputs"])
        traces = sources.trace(source, known, recheck)
        announce("Scoring", progress)
        scoring = Scoring(device, approximate, workers, run.folder / STORES, progress)
        choices: dict[str, Any] = {"per_class": per_class, "sections": sections, "seed": seed}
        signals = gather_signals(
            traces, scorers, scoring, abstain=abstain, classes=classes, **choices
        )
        learned = learn_from(files, signals, wrong_below_f1, seed) if files else None
        by = rank_options.available_signal(by, signals)
        ranked = Ranked.of(signals, by, learned, abstain, wrong_below_f1, seed)
        selected = select_inputs(ranked, select, purpose, seed) if select else None
        drift = signals.neighbourhood and signals.neighbourhood.drift()
        content = {
            **_describe(traces),
            "settings": {
                "by": by,
                "scores": {n: repr(s) if is_scorer(s) else n for n, s in scorers.items()},
                "per_class": signals.per_class,
                "sections": int(sections),
                "recheck": bool(traces.rechecks),
                "unanswerable": abstain,
                "approximate": approximate,
                "sample": sample and int(sample),
                "reference_sample": reference_sample and int(reference_sample),
                "seed": int(seed),
            },
            "notes": [*signals.notes, *_notes(traces, recheck)],
            "drift": drift,
            "approximation": scoring.errors or None,
            "labelled": learned and learned.summary,
            "selected": selected and selected.summary(),
            "evaluation": ranked.evaluation,
            "gates": gate.on("drift", drift["auroc"]) if drift else [],
        }
        picked = selected.table(ranked, rows) if selected else None
        ranking = _in_order(ranked, picked, make_summary("rank", content))
        if out is None:
            return ranking
        announce("Drawing the report", progress)
        details = rank_details(ranked, ranking.summary, map_points, run.folder / STORES, seed)
        with finishing(run, ranking.summary, details) as draft:
            write_rank_tables(draft, ranking.to_dict(), ranked, rows, picked)
            save_review(draft, rank_review(ranked, rows, selected, ranking.summary))
    return replace(ranking, out=run.folder)


def _stores_beside(labelled: Any) -> tuple[Path, ...]:
    """A selected.csv that was filled in where it lies shows where the model's outputs are."""
    files = labelled if isinstance(labelled, list | tuple) else [labelled]
    return tuple(Path(f).parent / STORES for f in files if isinstance(f, str | os.PathLike))


def _describe(traces: Traces) -> dict[str, Any]:
    return {
        "inputs": describe_data(traces.inputs),
        "reference": traces.reference and describe_data(traces.reference),
        "model": describe_model(traces.inputs),
        "experts": [{**(describe_model(e) or {}), "store": str(e.folder)} for e in traces.experts],
    }


def _notes(traces: Traces, recheck: bool) -> list[str]:
    notes = [
        note for part in (traces.inputs, traces.reference) if part for note in part.inputs.notes
    ]
    if recheck and not traces.rechecks and can_recheck(traces.inputs):
        notes.append(
            "This store holds no rechecks, which sharpen the ranking; pass --model too, or trace "
            "with --recheck."
        )
    return notes


def _in_order(ranked: Ranked, selected: Any, summary: dict[str, Any]) -> Ranking:
    signals, order, own = ranked.signals, ranked.order, ranked.signals.predictions
    return Ranking(
        ids=pick(signals.inputs.inputs.ids, order),
        risk=ranked.risk[order],
        predictions=None if own is None else pick(own.values, order),
        confidence=None if own is None or own.confidence is None else own.confidence[order],
        scores={name: values[order] for name, values in signals.scores.items()},
        wrong=[ranked.wrong.get(row) for row in order.tolist()],
        selected=selected,
        summary=summary,
    )
