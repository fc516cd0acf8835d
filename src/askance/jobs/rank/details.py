"""What a ranking's pages show beyond its summary: the inputs with their reasons, and the map."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from askance.arrays import Array, sample_rows
from askance.core.reviews import Remarks, Review
from askance.core.summaries.common import Details, Summary
from askance.decisions.rows import Rows
from askance.jobs.rank.deciding import Decided
from askance.jobs.rank.options import RankOptions
from askance.jobs.rank.ordering import Ranked
from askance.jobs.rank.outputs import SHOWN_NEIGHBOURS
from askance.jobs.rank.selection import Selected
from askance.jobs.rank.signals import Signals
from askance.jobs.rank.surprise import Side
from askance.jobs.shared.reviewing import MAX_ROWS, make_review
from askance.modalities.catalogue import modality_of
from askance.ranking.projection import LEAST_MAP_POINTS, project
from askance.ranking.reasons import with_remoteness
from askance.runs.cache import computed_once
from askance.tasks.catalogue import task_of

_SHOWN_INPUTS, _EXPLAINED_ROWS = 100, 5000
_SHOWN_OF_GROUP, _SHOWN_SHIFTS = 5, 10
_CHARACTERS, _NEIGHBOUR_CHARACTERS = 500, 70


def rank_details(ranked: Ranked, decided: Decided, options: RankOptions, cache: Path) -> Details:
    explain = _explainer(ranked.signals)

    def cards(rows: Array, with_nearest: bool = False) -> list[Details]:
        return [_card(ranked, row, explain(row), with_nearest) for row in rows.tolist()]

    return {
        "riskiest": cards(ranked.worth_a_look[:_SHOWN_INPUTS], with_nearest=True),
        "map": _trace_map(ranked, options, cache),
        "drifted": [cards(rows[:_SHOWN_OF_GROUP]) for rows in decided.drifted[:_SHOWN_SHIFTS]],
        "slices": [cards(_telling(ranked, rows)) for rows in decided.sliced.members],
    }


def _telling(ranked: Ranked, rows: Array) -> Array:
    """Pick a slice's examples: errors where those are known, from the riskiest to the least."""
    wrong = np.array([row for row in rows.tolist() if ranked.wrong.get(row)], int)
    if not len(wrong):
        return np.asarray(rows[np.argsort(-ranked.risk[rows], kind="stable")[:_SHOWN_OF_GROUP]])
    places = np.unique(np.linspace(0, len(wrong) - 1, _SHOWN_OF_GROUP).astype(int))
    return np.asarray(wrong[np.argsort(-ranked.risk[wrong], kind="stable")[places]])


def rank_review(ranked: Ranked, whole: Rows, selected: Selected | None, summary: Summary) -> Review:
    """Gather the selected inputs in their own order, and then the riskiest of the rest."""
    signals, predictions = ranked.signals, ranked.signals.predictions
    drawn = {} if selected is None else selected.origins_by_row()
    rows = list(dict.fromkeys([*drawn, *ranked.worth_a_look[:MAX_ROWS].tolist()]))
    labelled = set() if ranked.learned is None else set(ranked.learned.rows.tolist())
    explain, explained = _explainer(signals), set(rows[:_EXPLAINED_ROWS])

    def remarks(row: int) -> Remarks:
        kind = "selected" if row in drawn else "labelled" if row in labelled else "unlabelled"
        said: Remarks = {"score": float(f"{ranked.risk[row]:.4g}"), "kind": kind}
        said |= drawn.get(row, {})
        if predictions is not None:
            said |= predictions.suggestion(row)
        if row in explained:
            said["reason"] = " ".join(explain(row))
        return said

    classes = None if predictions is None else predictions.suggested_classes
    safer = ranked.order[: len(ranked.order) // 2 : -1][:MAX_ROWS].tolist()
    return make_review(
        summary,
        signals.inputs,
        whole,
        task=signals.task,
        classes=classes,
        rows=rows,
        about=remarks,
        surest=np.array([row for row in safer if not ranked.wrong.get(row)], int),
    )


def _explainer(signals: Signals) -> Callable[[int], list[str]]:
    """Return a function that says why a row is risky."""
    predictions, near = signals.predictions, signals.surprise.neighbourhood
    remoteness = None if near is None else near.remoteness
    names = [expert.stored.model for expert in signals.outputs.experts]
    others = list(zip(names, signals.experts, strict=True))
    if speaker := modality_of(signals.inputs).recheck_in_words:
        others += [(speaker, recheck) for recheck in signals.rechecks]

    def explain(row: int) -> list[str]:
        said = [] if predictions is None else signals.task.reasons(predictions, row, others)
        return with_remoteness(said, None if remoteness is None else float(remoteness[row]))

    return explain


def _card(ranked: Ranked, row: int, reasons: list[str], with_nearest: bool) -> Details:
    signals = ranked.signals
    return {
        **_shown(Side(signals.outputs.main, signals.predictions), row, _CHARACTERS),
        "risk": float(ranked.risk[row]),
        "wrong": ranked.wrong.get(row),
        "reasons": reasons,
        "nearest": _nearest(signals, row) if with_nearest else [],
    }


def _nearest(signals: Signals, row: int) -> list[Details]:
    near, reference = signals.surprise.neighbourhood, signals.outputs.reference
    if near is None or reference is None:
        return []
    side = Side(reference, signals.reference_predictions)
    neighbours = zip(near.rows[row, :SHOWN_NEIGHBOURS], near.distances[row], strict=False)
    return [
        _shown(side, other, _NEIGHBOUR_CHARACTERS) | {"distance": float(distance)}
        for other, distance in neighbours
    ]


def _shown(side: Side, row: int, characters: int) -> Details:
    """Show one input with its prediction and its target."""
    inputs, predictions = side.outputs.inputs, side.predictions
    target = task_of(side.outputs).targets(inputs.take(np.array([row]))).get(0)
    if target is not None and predictions is not None:
        target = predictions.spelled_alike(target)
    span = None if predictions is None else predictions.suggestion(row).get("span")
    if target is not None and not task_of(side.outputs).takes_tolerance:  # values may repeat
        target = list(dict.fromkeys(target))
    return {
        **modality_of(inputs).preview(inputs, row, span=span, characters=characters),
        "prediction": None if predictions is None else predictions.shown(row),
        "right": target,
    }


def _trace_map(ranked: Ranked, options: RankOptions, cache: Path) -> Details | None:
    """Place up to `map_points` traces in two dimensions. A fifth or more are the reference's."""
    signals, points, seed = ranked.signals, options.map_points, options.seed
    main, reference = signals.outputs.main, signals.outputs.reference
    if not main.has_traces:
        return None
    spare = 0 if reference is None else min(len(reference.inputs), points // 5)
    rows = sample_rows(len(main.inputs), points - spare, seed)
    traces = [main.traces[rows]]
    if reference is not None:
        count = min(points - len(rows), max(len(rows), 500))
        traces.append(reference.traces[sample_rows(len(reference.inputs), count, seed)])
    if sum(map(len, traces)) < LEAST_MAP_POINTS:
        return None
    shown = np.concatenate(traces)
    # t-SNE would be most of the time that ranking again takes.
    places = computed_once(cache, "map", [seed, shown], lambda: project(shown, seed))
    places = places.astype(float).round(2)

    groups = modality_of(main.inputs).map_groups(main.inputs, rows)
    if (
        groups is None
        and (classes := Side(main, signals.predictions).predicted_classes()) is not None
    ):
        groups = classes[rows].tolist()
    return {
        "inputs": places[: len(rows)].tolist(),
        "reference": places[len(rows) :].tolist(),
        "kinds": groups,
        "wrong": [ranked.wrong.get(row) for row in rows.tolist()] if ranked.wrong else None,
    }
