"""Predictions and targets as facets."""

import json

import numpy as np

from askance.core.inputs import Inputs
from askance.core.predictions import Predictions
from askance.facets.facet import Categories, Facet, Labels, Numbers, length_of
from askance.tasks.task import Task

_MOST_OUTPUTS = 20


def prediction_facets(task: Task, predictions: Predictions | None) -> list[Facet]:
    if predictions is None:
        return []
    title, values = "the prediction", predictions.values
    if task.has_several_labels:
        lists = {value: json.loads(value) for value in set(values)}
        return [Labels(title, [lists[value] for value in values])]
    if task.takes_tolerance:
        outputs = np.array(
            [value.split(maxsplit=_MOST_OUTPUTS)[:_MOST_OUTPUTS] for value in values], float
        ).T
        names = [title] if len(outputs) == 1 else [f"output {n + 1}" for n in range(len(outputs))]
        return list(map(Numbers, names, outputs))
    if task.grading is None:
        return [Categories(title, values)]
    facets: list[Facet] = [length_of("the answer", values)]
    if predictions.declined is not None:
        facets.append(
            Categories("the answer", np.where(predictions.declined, "declined", "given").tolist())
        )
    return facets


def target_facets(task: Task, predictions: Predictions, inputs: Inputs) -> list[Facet]:
    """Return the inputs' own classes, where they have any."""
    if not (task.has_classes or task.has_several_labels) or not (targets := task.targets(inputs)):
        return []
    spelled = {
        key: predictions.spelled_alike(list(key)) for key in set(map(tuple, targets.values()))
    }
    rows = [spelled.get(tuple(targets.get(row, ())), []) for row in range(len(inputs))]
    if task.has_several_labels:
        return [Labels("the label", rows)]
    return [Categories("the label", [next(iter(labels), None) for labels in rows])]
