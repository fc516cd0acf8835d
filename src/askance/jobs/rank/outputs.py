"""A ranking's summary and tables."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from askance.core.summaries.common import TableCells
from askance.core.summaries.rank import RankSummary
from askance.decisions.rows import Rows
from askance.jobs.rank.options import RankOptions
from askance.jobs.rank.ordering import Ranked
from askance.jobs.rank.rounds import labelled_table
from askance.jobs.rank.selection import Selected
from askance.jobs.rank.signals import Signals
from askance.jobs.shared.describing import describe_traced
from askance.jobs.shared.duplicates import leakage_notes
from askance.ranking.evidence import numbered
from askance.ranking.surprises import Scorers, is_scorer
from askance.runs.folder import make_summary, write_table
from askance.runs.listing import LABELLED, SELECTED
from askance.scratch import pick
from askance.tracing.gathering import AllOutputs
from askance.tracing.rechecking import recheck_roles

SHOWN_NEIGHBOURS = 3


def rank_summary(
    ranked: Ranked, selected: Selected | None, options: RankOptions, scorers: Scorers
) -> RankSummary:
    signals, outputs, surprise = ranked.signals, ranked.signals.outputs, ranked.signals.surprise
    content: RankSummary = {
        "inputs": describe_traced(outputs.main),
        "reference": None if outputs.reference is None else describe_traced(outputs.reference),
        "model": None if outputs.main.manifest is None else outputs.main.manifest.model_summary(),
        "experts": [
            {**e.stored.model_summary(), "store": None if e.folder is None else str(e.folder)}
            for e in outputs.experts
        ],
        "settings": {
            "by": ranked.by,
            "scores": {name: repr(s) if is_scorer(s) else name for name, s in scorers.items()},
            "per_class": surprise.per_class,
            "sections": int(options.sections),
            "recheck": bool(outputs.rechecks),
            "unanswerable": signals.abstain,
            "approximate": options.approximate,
            "sample": options.sample,
            "reference_sample": options.reference_sample,
            "seed": int(options.seed),
        },
        "notes": [*signals.notes, *_notes(outputs, options.recheck)],
        "drift": surprise.drift,
        "approximation": surprise.errors or None,
        "labelled": None if ranked.learned is None else ranked.learned.summary,
        "selected": None if selected is None else selected.summary(),
        "evaluation": ranked.evaluation,
    }
    if signals.predictions and (tolerance := signals.predictions.tolerance_in_words()):
        content["settings"]["tolerance"] = tolerance
    if signals.task.is_generative or options.grading is not None:
        content["settings"]["grading"] = options.grading or signals.task.grading or ""
    if options.wrong_below_f1 is not None:
        content["settings"]["wrong_below_f1"] = float(options.wrong_below_f1)
    if options.asking.template is not None:
        content["settings"]["template"] = options.asking.template
    if signals.task.is_generative:
        content["declined"] = {
            "count": len(signals.declined),
            "graded": len(ranked.declined),
            "rightly": list(ranked.declined.values()).count(False),
        }
    return make_summary("rank", content)


def _notes(outputs: AllOutputs, recheck: bool) -> list[str]:
    sides = filter(None, (outputs.main, outputs.reference))
    notes = [note for side in sides for note in side.inputs.notes]
    notes += [note for store in (outputs.main, *outputs.experts) for note in store.notes()]
    if outputs.reference is not None:
        notes += leakage_notes(outputs.main.inputs, outputs.reference.inputs)
    if recheck and not outputs.rechecks and recheck_roles(outputs.main):
        notes.append(
            "This store holds no rechecks, which sharpen the ranking; pass --model too, or trace "
            "with --recheck."
        )
    return notes


def _targets(signals: Signals, rows: Iterable[int]) -> list[str]:
    """Spell each row's target as its prediction is, so that two runs' can be compared."""
    targets, predictions = signals.task.targets(signals.inputs), signals.predictions

    @cache
    def spelled(*target: str) -> str:
        parts = predictions.spelled_alike(list(target)) if predictions else target
        return " · ".join(parts if signals.task.takes_tolerance else sorted(set(parts))) or "[]"

    return [spelled(*targets[row]) for row in rows]


def write_rank_tables(
    folder: Path,
    main: TableCells,
    ranked: Ranked,
    whole: Rows,
    selected: Mapping[str, Sequence[Any]] | None,
) -> None:
    signals, order, inputs = ranked.signals, ranked.order, ranked.signals.inputs
    experts = numbered("expert", [pick(expert.values, order) for expert in signals.experts])
    write_table(folder / "ranking.csv", main | experts)
    if wrong := dict(sorted((ranked.wrong | ranked.declined).items())):
        verdicts: TableCells = {
            "id": [inputs.ids[row] for row in wrong],
            "wrong": list(map(int, wrong.values())),
        }
        if signals.task.is_generative:
            verdicts["declined"] = [int(row in ranked.declined) for row in wrong]
        write_table(folder / "evaluation.csv", verdicts | {"label": _targets(signals, wrong)})
    if ranked.learned is not None:
        merged = ranked.learned.merged
        labels = labelled_table(merged, whole, signals.task)
        said = map(ranked.learned.wrong.get, labels["id"])
        labels["wrong"] = [None if is_wrong is None else int(is_wrong) for is_wrong in said]
        write_table(folder / LABELLED, labels)
        for name, table in merged.tables().items():
            write_table(folder / name, table)
    if selected is not None:
        write_table(folder / SELECTED, selected)
    near, reference = signals.surprise.neighbourhood, signals.outputs.reference
    if near is not None and reference is not None:
        rows = near.rows[order, :SHOWN_NEIGHBOURS]
        nearest = {
            "id": pick(inputs.ids, np.repeat(order, rows.shape[1])),
            "reference_id": pick(reference.inputs.ids, rows.ravel()),
            "distance": near.distances[order, :SHOWN_NEIGHBOURS].ravel().tolist(),
        }
        write_table(folder / "nearest.csv", nearest)
