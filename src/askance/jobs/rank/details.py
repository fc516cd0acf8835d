"""What a ranking's pages show beyond its summary: the inputs with their reasons, and the map."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import sample_rows
from askance.core.inputs import Inputs
from askance.core.predictions import Predictions
from askance.decisions.rows import Rows
from askance.errors import AskanceError
from askance.jobs.rank.outputs import SHOWN_NEIGHBOURS, Ranked
from askance.jobs.rank.selection import Selected
from askance.jobs.rank.signals import Signals
from askance.jobs.shared.predicting import predicted_classes
from askance.jobs.shared.previews import preview
from askance.jobs.shared.reviewing import MAX_ROWS, make_review
from askance.ranking.answering import Answers
from askance.ranking.classifying import Classified
from askance.ranking.projection import LEAST_MAP_POINTS, project, question_word
from askance.ranking.reasons import reasons
from askance.runs.cache import computed_once

_SHOWN_INPUTS = 100
_EXPLAINED_ROWS = 5000


def rank_details(
    ranked: Ranked, summary: dict[str, Any], map_points: int, cache: Path, seed: int
) -> dict[str, Any]:
    return {
        "riskiest": _riskiest_inputs(ranked, _explainer(ranked.signals, summary)),
        "map": _trace_map(ranked.signals, ranked.wrong, map_points, cache, seed),
    }


def rank_review(
    ranked: Ranked, whole: Rows, selected: Selected | None, summary: dict[str, Any]
) -> dict[str, Any] | None:
    """The selected inputs in their own order, and then the riskiest of the rest."""
    signals, own = ranked.signals, ranked.signals.predictions
    if signals.inputs.manifest.get("task") == "regress":
        return None
    picked = [] if selected is None else selected.selection.rows.tolist()
    columns = {} if selected is None else selected.provenance()
    drawn = {
        row: {n: cells[place] for n, cells in columns.items()} for place, row in enumerate(picked)
    }
    rows = list(dict.fromkeys([*picked, *ranked.order[:MAX_ROWS].tolist()]))
    labelled = set() if ranked.learned is None else set(ranked.learned.rows.tolist())
    explain, explained = _explainer(signals, summary), set(rows[:_EXPLAINED_ROWS])

    def about(row: int) -> dict[str, Any]:
        kind = "selected" if row in drawn else "labelled" if row in labelled else "unlabelled"
        entry = {"score": float(f"{ranked.risk[row]:.4g}"), "kind": kind, **drawn.get(row, {})}
        if isinstance(own, Classified):
            entry["suggested"] = int(own.classes[row])
        elif own is not None:
            entry["suggested"] = own.values[row]
        if isinstance(own, Answers):
            entry["span"] = own.spans[row, own.probabilities[row].argmax()].tolist()
        return entry | ({"reason": " ".join(explain(row))} if row in explained else {})

    classes = own.known if isinstance(own, Classified) else None
    return make_review(summary, signals.inputs.inputs, whole, classes, rows, about)


def _explainer(signals: Signals, summary: dict[str, Any]) -> Callable[[int], list[str]]:
    own, near = signals.predictions, signals.neighbourhood
    remoteness = None if near is None else near.remoteness
    names = [expert["name"] for expert in summary["experts"]]
    names += ["Given only that sentence, the model"] * len(signals.rechecks)
    others = list(zip(names, [*signals.experts, *signals.rechecks], strict=True))
    return lambda row: reasons(
        [] if own is None else own.candidates(row),
        [(name, other.values[row]) for name, other in others],
        None if remoteness is None else float(remoteness[row]),
    )


def _riskiest_inputs(ranked: Ranked, explain: Callable[[int], list[str]]) -> list[dict[str, Any]]:
    signals, near, cards = ranked.signals, ranked.signals.neighbourhood, []
    for row in ranked.order[:_SHOWN_INPUTS].tolist():
        card = _shown(signals.inputs.inputs, signals.predictions, row, 500) | {
            "risk": float(ranked.risk[row]),
            "wrong": ranked.wrong.get(row),
            "reasons": explain(row),
            "nearest": [],
        }
        if near is not None and signals.reference is not None:
            known, predicted = signals.reference.inputs, signals.reference_predictions
            card["nearest"] = [
                _shown(known, predicted, other, 70) | {"distance": float(distance)}
                for other, distance in zip(
                    near.rows[row, :SHOWN_NEIGHBOURS], near.distances[row], strict=False
                )
            ]
        cards.append(card)
    return cards


def _shown(inputs: Inputs, own: Predictions | None, row: int, characters: int) -> dict[str, Any]:
    candidates = [] if own is None else own.candidates(row)
    right = inputs.answers[row] if inputs.answers else None
    if inputs.labels and (label := inputs.labels[row]) is not None:
        right = [label]
        if isinstance(own, Classified):
            with suppress(AskanceError):  # a label outside the classes is shown as it is
                right = [own.known.titles[own.known.numbers(right)[0]]]
    return preview(inputs, row, candidates[0].span if candidates else None, characters) | {
        "prediction": None if own is None else own.values[row],
        "right": None if right is None else list(dict.fromkeys(right)),
    }


def _trace_map(
    signals: Signals, wrong: dict[int, bool], points: int, cache: Path, seed: int
) -> dict[str, Any] | None:
    """Up to `points` traces in two dimensions; a fifth or more come from the reference."""
    inputs, reference = signals.inputs, signals.reference
    spare = 0 if reference is None else min(len(reference.inputs), points // 5)
    rows = sample_rows(len(inputs.inputs), points - spare, seed)
    traces = [inputs.traces[rows]]
    if reference is not None:
        count = min(points - len(rows), max(len(rows), 500))
        traces.append(reference.traces[sample_rows(len(reference.inputs), count, seed)])
    if sum(map(len, traces)) < LEAST_MAP_POINTS:
        return None
    shown = np.concatenate(traces)
    # t-SNE would be most of the time that ranking again takes.
    places = computed_once(cache, "map", [seed, shown], lambda: project(shown, seed))
    places = places.astype(float).round(2)
    classes = predicted_classes(inputs, signals.predictions)
    kinds = None if classes is None else classes[rows].astype(str).tolist()
    if inputs.inputs.kind == "qa":
        kinds = [question_word(item.question) for item in inputs.inputs.items_at(rows)]
    return {
        "inputs": places[: len(rows)].tolist(),
        "reference": places[len(rows) :].tolist(),
        "kinds": kinds,
        "wrong": [wrong.get(row) for row in rows.tolist()] if wrong else None,
    }
