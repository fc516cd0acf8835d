"""Lining up inputs, labels, classes and saved predictions for an audit."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from askance.arrays import Array, sample_rows
from askance.auditing.experts import Expert
from askance.core.cells import IdIndex, label_text, row_numbers
from askance.core.classes import Classes
from askance.core.inputs import Inputs
from askance.decisions.fingerprints import Contents
from askance.errors import AskanceError, listing
from askance.inputs.classes import model_classes, read_classes
from askance.inputs.columns import Columns
from askance.inputs.images import without_unreadable
from askance.inputs.labels import with_labels
from askance.inputs.predictions import Saved
from askance.inputs.reading import read_inputs
from askance.runs.store import is_store
from askance.scratch import gather
from askance.tracing.sources import inputs_of, open_source


def labelled_inputs(given: Any, saved: Sequence[Saved], labels: Any, columns: Columns) -> Inputs:
    """All the inputs, in the order that predictions without ids must follow."""
    if is_store(given):
        inputs = inputs_of(
            open_source(given, columns, "inputs", labels=labels, sample=None, seed=0)
        )
    elif given is not None:
        inputs = read_inputs(given, columns, labels=labels, keep_unreadable=True)
    elif saved:
        ids = next((part.ids for part in saved if part.ids), row_numbers(len(saved[0].values)))
        inputs = Inputs("array", saved[0].source, ids, None)
        inputs = inputs if labels is None else with_labels(inputs, labels, columns)
    else:
        raise AskanceError("Give a labelled table or image folder to audit, or --predictions.")
    if inputs.kind == "qa":
        if inputs.answers is None:
            raise AskanceError(f"{inputs.source} has no answers; name their column with --answers.")
        return inputs
    for part in saved:
        if part.labels is not None and not any(inputs.labels or []):
            rows = rows_of(inputs.ids, part.ids, len(part.values), part.name)
            inputs = replace(inputs, labels=np.array(part.labels, object)[rows].tolist())
    if not any(inputs.labels or []):
        raise AskanceError(
            f"{inputs.source} has no labels; name their column with --label, put images in a "
            "folder per class, or pass --labels."
        )
    return inputs


def usable_rows(
    inputs: Inputs, sample: int | None, seed: int, abstain: bool
) -> tuple[Inputs, Array]:
    """The inputs to audit, and their rows among all the inputs.

    That a question has no answer is a label only to experts that may `abstain`.
    """
    labels: list[Any] = inputs.labels or inputs.answers or []
    is_labelled = np.array([label is not None and (bool(label) or abstain) for label in labels])
    rows = np.flatnonzero(is_labelled)
    rows = rows[sample_rows(len(rows), sample, seed)]
    kept = inputs if len(rows) == len(inputs) else inputs.take(rows)
    if blank := [inputs.ids[row] for row in np.flatnonzero(~is_labelled)]:
        kept = replace(
            kept, notes=(*kept.notes, f"Left out {len(blank):,} with no label: {listing(blank)}.")
        )
    if len(readable := without_unreadable(kept)) < len(kept):
        return readable, rows[np.isin(kept.ids, readable.ids)]
    return kept, rows


def rows_of(ids: list[str], own_ids: list[str] | None, count: int, name: str) -> Array:
    """Where each of `ids` stands in a file of `count` rows: by its ids, or else in order."""
    if own_ids is None:
        if count != len(ids):
            raise AskanceError(
                f"{name} has {count:,} rows, but there are {len(ids):,} inputs; give it one row "
                "for each, in their order."
            )
        return np.arange(count)
    rows = list(map(IdIndex(own_ids).find, ids))
    missing = [key for key, row in zip(ids, rows, strict=True) if row is None]
    extra = [own_ids[row] for row in set(range(len(own_ids))) - set(rows)]
    if missing or extra:
        faults = [f"lacks the ids {listing(missing)}"] * bool(missing)
        faults += [f"has the unknown ids {listing(sorted(extra))}"] * bool(extra)
        raise AskanceError(f"{name} {', and '.join(faults)}; give it one row for each input.")
    return np.array(rows)


def stand_in_for_inputs(saved: Sequence[Saved], inputs: Inputs) -> Contents | None:
    """Return the first expert's predictions, which tell rows apart where there are no inputs."""
    if not saved or inputs.items is not None:
        return None
    part = saved[0]
    rows = rows_of(inputs.ids, part.ids, len(part.values), part.name)
    return Contents("prediction", part.values if part.ids is None else part.values[rows])


def classes_of_saved(saved: Sequence[Saved], labels: Sequence[str | None]) -> Classes:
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


def classes_of_labels(labels: Sequence[str | None]) -> Classes:
    spellings = {label.casefold(): label for label in reversed(labels) if label is not None}
    return read_classes(sorted(spellings.values(), key=lambda n: (n.isdecimal() and int(n), n)))


def saved_expert(part: Saved, inputs: Inputs, classes: Classes, is_declared: bool) -> Expert:
    """An expert in the order of `inputs` and `classes`. Declared classes may rename its own."""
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
            place = {name.casefold(): number for number, name in enumerate(classes.names)}
            moved = (place.get(name.casefold(), n) != n for n, name in enumerate(part.class_names))
            if not is_declared or any(moved):
                raise
        else:
            if np.array_equal(np.sort(numbers), np.arange(len(classes))):
                values = gather(values, slice(None), np.argsort(numbers))
    rows = rows_of(inputs.ids, part.ids, len(values), part.name)
    if part.labels is not None:
        _check_same_labels(part, [part.labels[row] for row in rows], inputs, classes)
    return Expert(part.name, values, part.are_logits, listed).take(rows)


def _check_same_labels(
    part: Saved, own: list[str | None], inputs: Inputs, classes: Classes
) -> None:
    """A few labels may have been corrected since; if most differ, the rows are out of order."""
    pairs = [(a, b) for a, b in zip(own, inputs.labels or [], strict=True) if a and b]
    if own != inputs.labels and pairs:
        theirs, ours = (classes.numbers(side) for side in zip(*pairs, strict=True))
        if np.mean(theirs != ours) > 0.4:
            raise AskanceError(
                f"{part.name} has other labels than {inputs.source} in {np.sum(theirs != ours):,} "
                "rows, so its rows seem to be in another order; sort them alike, or add ids."
            )
