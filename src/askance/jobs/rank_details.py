"""What the ranking's report shows beyond its summary: the riskiest inputs, and the map."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array, sample_rows
from askance.errors import AskanceError
from askance.inputs.records import Inputs
from askance.jobs.predicting import predicted_classes
from askance.jobs.previews import preview
from askance.jobs.signals import Signals
from askance.ranking.classifying import Classified
from askance.ranking.predictions import Predictions
from askance.ranking.projection import LEAST_MAP_POINTS, project, question_word
from askance.ranking.reasons import reasons
from askance.runs.cache import computed_once

SHOWN_INPUTS = 100
SHOWN_NEIGHBOURS = 3


def riskiest_inputs(
    signals: Signals, order: Array, risk: Array, wrong: dict[int, bool], expert_names: list[str]
) -> list[dict[str, Any]]:
    own, near = signals.predictions, signals.neighbourhood
    remoteness = None if near is None else near.remoteness
    cards = []
    for row in order[:SHOWN_INPUTS].tolist():
        opinions = list(zip(expert_names, (e.values[row] for e in signals.experts), strict=True))
        card = _shown(signals.inputs.inputs, own, row, 500) | {
            "risk": float(risk[row]),
            "wrong": wrong.get(row),
            "reasons": reasons(
                [] if own is None else own.candidates(row),
                opinions,
                None if remoteness is None else float(remoteness[row]),
            ),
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


def trace_map(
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
