"""Holding a classifier's predictions against labels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from askance.arrays import Array
from askance.auditing.expert_checks import swap_warnings
from askance.core.classes import Classes, class_key
from askance.core.inputs import Target
from askance.core.judgements import Judgements
from askance.core.predictions import Predictions, Verdicts
from askance.errors import AskanceError, listing
from askance.scratch import pick
from askance.tasks.classify.matching import match_spellings, placeholder_note, placeholders
from askance.tasks.classify.predictions import Classified

NO_CLASS, NO_LABEL = -1, -2
_LEAST_TELLING = 20


def label_numbers(classes: Classes, labels: Sequence[str | None]) -> Array | str:
    """Return each label's class, `NO_CLASS` or `NO_LABEL`; or say that most match no class."""
    distinct = set(filter(None, labels))
    blank = placeholders(distinct, classes)
    try:
        found = classes.look_up(distinct - blank)
    except AskanceError as error:
        return str(error)
    for label in distinct - blank - found.keys():  # one round may use names, and another numbers
        is_plain = not (label.isdecimal() and any(map(str.isdecimal, classes.names)))
        if is_plain and len(meanings := classes.meanings(label)) == 1:
            found[label] = meanings[0]
    number_of = dict.fromkeys([None, *blank], NO_LABEL) | found
    numbers = np.array([number_of.get(label, NO_CLASS) for label in labels], np.intp)
    if (numbers == NO_CLASS).sum() > (numbers >= 0).sum():
        return str(classes.lacks(distinct - blank - found.keys()))
    return numbers


def renumbered(file: Judgements, classes: Classes) -> Judgements:
    """Give typed labels their classes' names, if they are numbers that do not count from 0."""
    typed = {
        n: said.right[0] for n, said in file.by_id.items() if said.right and not said.class_name
    }
    distinct = set(typed.values())
    if classes.codes is not None and file.label_names is None:
        return file
    matching = match_spellings(classes, distinct, file.label_names)
    if matching.classes.codes == classes.codes:
        return file
    found, by_id = matching.classes.look_up(distinct), dict(file.by_id)
    for name, label in typed.items():
        if label in found:
            title = classes.titles[found[label]]
            by_id[name] = replace(by_id[name], right=[title], class_name=title)
    return replace(file, by_id=by_id, notes=[*file.notes, f"{file.source}: {matching.in_words}"])


def judge_classes(predictions: Predictions, targets: Mapping[int, Target]) -> Verdicts | str:
    """Compare predicted classes with labels, or say why the two cannot be compared."""
    rows, labels = np.array(list(targets)), [target[0] for target in targets.values()]
    if (classes := predictions.classes) is None:
        classes = Classes(names := sorted(set(map(str, predictions.values))), [None] * len(names))
        if not set(map(class_key, set(labels))) & set(map(class_key, classes.names)):
            return (
                f"No label is spelled as any prediction is, such as "
                f"{predictions.values[rows[0]]!r}; list the classes in order with --classes."
            )
        # Bare predictions show only the classes that were predicted, and labels show the others.
        blank = placeholders(set(labels), None) - set(classes.names)
        names = list({class_key(n): n for n in [*sorted(set(labels) - blank), *names]}.values())
        classes = Classes(names, [None] * len(names), codes=[None] * len(names))
    if isinstance(numbers := label_numbers(classes, labels), str):
        return numbers
    if isinstance(predictions, Classified):
        predicted = predictions.numbers[rows]
    else:
        predicted = replace(classes, goes_by_number=False).numbers(
            list(map(str, pick(predictions.values, rows)))
        )

    if list(classes.codes or []) == list(range(1, len(classes) + 1)):
        from_1, from_0 = (np.mean(predicted == numbers + shift) for shift in (0, 1))
        if len(rows) >= _LEAST_TELLING and from_0 > max(0.7, 2 * from_1):
            return (
                f"The labels seem to count from 1, but then {from_1:.0%} of the predictions are "
                f"right, and counting from 0, {from_0:.0%}; give the labels as class names, or "
                f"blank out the label {len(classes)}."
            )

    notes = []
    if len(blank_rows := np.flatnonzero(numbers == NO_LABEL)):
        notes.append(placeholder_note(set(pick(labels, blank_rows)), len(blank_rows)))
    if len(unknown := np.flatnonzero(numbers == NO_CLASS)):
        notes.append(
            f"{len(unknown):,} inputs have a label that the model has no class for "
            f"({listing(sorted(set(pick(labels, unknown))))}), so their predictions count as wrong."
        )
    notes += swap_warnings(
        "The model", predicted[numbers >= 0], numbers[numbers >= 0], classes.titles
    )
    kept = numbers != NO_LABEL
    return Verdicts(rows[kept], (predicted == numbers)[kept], notes=tuple(notes))
