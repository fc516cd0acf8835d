"""Lining up saved predictions with an audit's inputs and classes."""

from collections.abc import Sequence

import numpy as np

from askance.auditing.experts import Expert
from askance.core.cells import label_text, rows_of
from askance.core.classes import Classes, class_key
from askance.core.inputs import Inputs
from askance.errors import AskanceError
from askance.inputs.classes import model_classes, read_classes
from askance.inputs.predictions import SavedPredictions
from askance.scratch import gather
from askance.tasks.classify.matching import classes_of_labels, placeholders


def classes_of_saved(saved: Sequence[SavedPredictions], labels: Sequence[str | None]) -> Classes:
    """Return the classes that saved predictions name, count or mention."""
    for part in saved:
        if part.class_names is not None:
            return read_classes(part.class_names)
    for part in saved:
        if part.listed is None:
            return model_classes(None, part.values.shape[1], labels)
    answers = {label_text(v) for part in saved for v in np.unique(np.asarray(part.listed)).tolist()}
    mentioned = list(filter(None, [*dict.fromkeys(labels), *sorted(filter(None, answers))]))
    if all(map(str.isdecimal, mentioned)):
        return Classes.numbered(max(2, 1 + max(map(int, mentioned))))
    return classes_of_labels(mentioned)


def saved_expert(
    part: SavedPredictions, inputs: Inputs, classes: Classes, of_labels: Classes
) -> Expert:
    """Put an expert in the order of `inputs` and `classes`. The user's classes may rename its own.

    `of_labels` are the same classes as the labels number them.
    """
    values, listed = part.values, None
    if part.listed is not None:
        answers, answer_of = np.unique(part.listed, return_inverse=True)
        names = [label_text(answer) or "" for answer in answers.tolist()]
        listed = classes.numbers(names, f"answers of {part.name}")[answer_of].reshape(values.shape)
    elif values.shape[1] != len(classes) or len(classes) < 2:
        raise AskanceError(
            f"{part.name} has {values.shape[1]} columns of predictions for {len(classes)} classes; "
            "give every expert one column for each class, and at least two."
        )
    elif part.class_names is not None and read_classes(part.class_names) != classes:
        try:
            numbers = classes.numbers(part.class_names, f"columns of {part.name}")
        except AskanceError:
            place = {class_key(name): number for number, name in enumerate(classes.names)}
            moved = (place.get(class_key(name), n) != n for n, name in enumerate(part.class_names))
            if not classes.is_users or any(moved):
                raise
        else:
            if np.array_equal(np.sort(numbers), np.arange(len(classes))):
                values = gather(values, slice(None), np.argsort(numbers))
    rows = rows_of(inputs.ids, part.ids, len(values), part.name)
    if part.labels is not None:
        _check_same_labels(part, [part.labels[row] for row in rows], inputs, of_labels)
    return Expert(part.name, values, part.are_logits, listed).take(rows)


def _check_same_labels(
    part: SavedPredictions, saved_labels: list[str | None], inputs: Inputs, classes: Classes
) -> None:
    """Refuse a file whose labels mostly differ. A few may have been corrected since."""
    pairs = [(a, b) for a, b in zip(saved_labels, inputs.labels or [], strict=True) if a and b]
    if saved_labels != inputs.labels and pairs:
        blank = placeholders({label for pair in pairs for label in pair}, classes)
        sides = zip(*(pair for pair in pairs if blank.isdisjoint(pair)), strict=True)
        theirs, ours = [classes.numbers(side) for side in sides] or [np.zeros(1)] * 2
        if np.mean(theirs != ours) > 0.4:
            raise AskanceError(
                f"{part.name} has other labels than {inputs.source} in {np.sum(theirs != ours):,} "
                "rows, so its rows seem to be in another order; sort them alike, or add ids."
            )


def saved_in_words(part: SavedPredictions, among: Classes) -> str:
    rows = "in their order" if part.ids is None else "by id"
    names = set(map(class_key, part.class_names or []))
    are_named = part.listed is not None or (names and all(map(among.meanings, names)))
    classes = "by name" if are_named else "in their order"
    values = "logits" if part.are_logits else "probabilities"
    return f"{part.name} holds {values}; its rows are matched {rows}, and its classes {classes}."
