"""`askance rank`."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.errors import AskanceError, check_count
from askance.inputs.classes import read_classes
from askance.inputs.columns import Columns
from askance.inputs.records import pick
from askance.jobs.describing import describe_data, describe_model
from askance.jobs.predicting import judge
from askance.jobs.rank_details import SHOWN_NEIGHBOURS, riskiest_inputs, trace_map
from askance.jobs.rank_options import available_signal, check_suits, settle_signal
from askance.jobs.signals import Signals, gather_signals
from askance.jobs.sources import Sources, inputs_of, open_source
from askance.jobs.tracing import TraceSettings, list_models
from askance.pages.report import write_report
from askance.progress import announce
from askance.ranking.evaluation import evaluate, wrong_rows
from askance.ranking.measures import riskiest_first
from askance.ranking.predictions import Verdicts
from askance.ranking.projection import MAX_MAP_POINTS
from askance.ranking.surprises import DEFAULT_SCORES, Scores, make_scorers
from askance.runs.folder import make_summary, run_folder, write_run, write_table
from askance.runs.store import is_store


@dataclass(frozen=True)
class Ranking:
    """Inputs in order of risk. Every list and array is in that order, riskiest first.

    Attributes:
        scores: The surprise scores, by name.
        wrong: Whether each prediction is wrong; None where no answer was given.
        summary: The content of `summary.json`.
        out: The run folder, if one was asked for.
    """

    ids: list[str]
    risk: Array
    predictions: list[str] | None
    confidence: Array | None
    scores: dict[str, Array]
    wrong: list[bool | None]
    summary: dict[str, Any]
    out: Path | None

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<Ranking of {len(self):,} inputs by {self.summary['settings']['by']}>"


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
    by: str | None = None,
    layer: str | int | None = None,
    pool: str | None = None,
    window: int | None = None,
    overlap: int | None = None,
    batch_size: int | None = None,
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
    map_points: int = MAX_MAP_POINTS,
    out: str | os.PathLike[str] | None = None,
    seed: int = 0,
    progress: bool = False,
) -> Ranking:
    """Order `inputs` by the risk that the model gets them wrong.

    The keywords are the flags of `askance rank`, which docs/rank.md explains. `expert` is one
    model or a list of them. `scores` may also map names to scorers with settings of your own.
    Without `out`, no report is made and nothing is kept.
    """
    counts = {"--sample": sample, "--reference-sample": reference_sample, "--sections": sections}
    for name, count in counts.items():
        check_count(name, count)
    check_count("--seed", seed, 0)
    check_count("--map-points", map_points, 0)
    if map_points > MAX_MAP_POINTS:
        raise AskanceError(f"--map-points is {map_points}; the limit is {MAX_MAP_POINTS}.")
    if wrong_below_f1 is not None and not 0 < wrong_below_f1 <= 1:
        raise AskanceError(f"--wrong-below-f1 is {wrong_below_f1}; give a share above 0, up to 1.")
    if reference is None and (scores or reference_sample or sections > 1):
        raise AskanceError("Surprise is measured against training inputs; pass --reference.")
    experts = list_models(expert)
    scorers = {} if reference is None else make_scorers(scores or DEFAULT_SCORES, seed)
    by = settle_signal(by, scorers, sections, reference is not None, bool(experts), seed)
    columns = Columns(id, text, label, question, context, answers, group)
    classes = None if classes is None else read_classes(classes)
    source = open_source(inputs, columns, "inputs", labels=labels, sample=sample, seed=seed)
    if labels is not None:  # otherwise the inputs were checked as they were read
        columns.check_found()
    check_suits(inputs_of(source), scorers, per_class, wrong_below_f1)
    if model is None and reference is None and not is_store(inputs):
        raise AskanceError("Pass --model; or, if the inputs are traces already, --reference.")
    known = None
    if reference is not None:
        known = open_source(reference, columns, "reference", sample=reference_sample, seed=seed)
    abstain = inputs_of(source).declares_unanswerable if unanswerable is None else unanswerable

    with run_folder(out, "rank") as folder:
        settings = TraceSettings(layer, pool, window, overlap, batch_size, progress)
        sources = Sources(model, experts, settings, folder / "traces")
        traced, traced_reference, opinions = sources.trace(source, known)
        announce("Scoring", progress)
        signals = gather_signals(
            traced,
            traced_reference,
            opinions,
            scorers,
            abstain=abstain,
            classes=classes,
            per_class=per_class,
            sections=sections,
            seed=seed,
        )
        by = available_signal(by, signals)
        risk = signals.values[by] + (by == "confidence")
        evaluation, wrong = _evaluate(signals, risk, abstain, wrong_below_f1, seed)
        near, others = signals.neighbourhood, traced_reference
        content = {
            "inputs": describe_data(traced),
            "reference": None if others is None else describe_data(others),
            "model": describe_model(traced),
            "experts": [{**(describe_model(o) or {}), "store": str(o.folder)} for o in opinions],
            "settings": {
                "by": by,
                "scores": {name: repr(scorer) for name, scorer in scorers.items()},
                "per_class": signals.per_class,
                "sections": int(sections),
                "unanswerable": abstain,
                "sample": sample and int(sample),
                "reference_sample": reference_sample and int(reference_sample),
                "seed": int(seed),
            },
            "notes": [
                *signals.notes,
                *traced.inputs.notes,
                *(others.inputs.notes if others else ()),
            ],
            "drift": None if near is None else near.drift(),
            "evaluation": evaluation,
        }
        order = riskiest_first(risk)
        ranking = _ranking(signals, order, risk, wrong, make_summary("rank", content))
        if out is None:
            return ranking
        announce("Drawing the report", progress)
        names = [opinion.manifest["model"] for opinion in opinions]
        details = {
            "riskiest": riskiest_inputs(signals, order, risk, wrong, names),
            "map": trace_map(signals, wrong, map_points, folder / "traces", seed),
        }
        _write_tables(folder, ranking, signals, order)
        write_run(folder, ranking.summary, details)
        write_report(folder)
    return replace(ranking, out=folder)


def _evaluate(
    signals: Signals, risk: Array, abstain: bool, wrong_below_f1: float | None, seed: int
) -> tuple[dict[str, Any] | None, dict[int, bool]]:
    """The evaluation, and whether each row that has an answer is wrong."""
    inputs = signals.inputs.inputs
    verdicts = judge(inputs, signals.inputs.manifest.get("task"), signals.predictions)
    if isinstance(verdicts, str):
        signals.notes.append(f"The ranking is not evaluated. {verdicts}")
    if not isinstance(verdicts, Verdicts):
        return None, {}
    if not abstain and (impossible := (inputs.answers or []).count([])):
        signals.notes.append(
            f"{impossible:,} questions are unanswerable, but the model was made to answer all; "
            "pass --unanswerable if it was trained to abstain."
        )
    evaluation = evaluate(
        {"risk": risk, **signals.values},
        verdicts,
        groups=inputs.groups,
        wrong_below_f1=wrong_below_f1,
        seed=seed,
    )
    wrong = wrong_rows(verdicts, wrong_below_f1)
    return evaluation, dict(zip(verdicts.rows.tolist(), wrong.tolist(), strict=True))


def _ranking(
    signals: Signals, order: Array, risk: Array, wrong: dict[int, bool], summary: dict[str, Any]
) -> Ranking:
    own = signals.predictions
    return Ranking(
        ids=pick(signals.inputs.inputs.ids, order),
        risk=risk[order],
        predictions=None if own is None else pick(own.values, order),
        confidence=None if own is None or own.confidence is None else own.confidence[order],
        scores={name: values[order] for name, values in signals.scores.items()},
        wrong=[wrong.get(row) for row in order.tolist()],
        summary=summary,
        out=None,
    )


def _write_tables(folder: Path, ranking: Ranking, signals: Signals, order: Array) -> None:
    blank = [""] * len(ranking)
    columns = {
        "id": ranking.ids,
        "risk": ranking.risk.tolist(),
        "prediction": ranking.predictions or blank,
        "confidence": blank if ranking.confidence is None else ranking.confidence.tolist(),
        **{name: values.tolist() for name, values in ranking.scores.items()},
        **{f"expert_{n}": pick(e.values, order) for n, e in enumerate(signals.experts, 1)},
    }
    write_table(folder / "ranking.csv", columns)
    if signals.neighbourhood is None or signals.reference is None:
        (folder / "nearest.csv").unlink(missing_ok=True)  # it would describe an earlier run
        return
    rows = signals.neighbourhood.rows[order, :SHOWN_NEIGHBOURS]
    nearest = {
        "id": pick(ranking.ids, np.repeat(np.arange(len(rows)), rows.shape[1])),
        "reference_id": pick(signals.reference.inputs.ids, rows.ravel()),
        "distance": signals.neighbourhood.distances[order, :SHOWN_NEIGHBOURS].ravel().tolist(),
    }
    write_table(folder / "nearest.csv", nearest)
