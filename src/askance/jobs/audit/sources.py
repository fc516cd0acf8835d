"""Lining up the inputs, targets and features of an audit."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from askance.arrays import Array, sample_rows
from askance.core.cells import row_numbers, rows_of
from askance.core.fingerprints import Contents, hash_arrays
from askance.core.inputs import Inputs
from askance.errors import AskanceError, listing
from askance.inputs.columns import Columns
from askance.inputs.predictions import SavedPredictions
from askance.modalities.array import inputs_without_items
from askance.modalities.catalogue import modality_of
from askance.modalities.reading import add_labels, read_inputs
from askance.runs.store import is_store
from askance.tracing.sources import inputs_of, open_whole


def labelled_inputs(
    data: Any, saved: Sequence[SavedPredictions], labels: Any, columns: Columns
) -> Inputs:
    """Read all the inputs with their targets, in the order that predictions without ids follow."""
    if is_store(data):
        inputs = inputs_of(open_whole(data, columns, "inputs", labels))
    elif data is not None:
        inputs = read_inputs(data, columns, labels=labels, keep_unreadable=True)
    elif saved:
        ids = next((part.ids for part in saved if part.ids), row_numbers(len(saved[0].values)))
        inputs = inputs_without_items(saved[0].source, ids)
        inputs = inputs if labels is None else add_labels(inputs, labels, columns)
    else:
        raise AskanceError("Give a labelled table or image folder to audit, or --predictions.")
    inputs.check_labels()
    if (role := modality_of(inputs).target_role) != "label":
        if inputs.answers is None:
            raise AskanceError(f"{inputs.source} has no {role}; name their column with --{role}.")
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
    """Return the inputs to audit, and their rows among all the inputs.

    That a question has no answer is a label only to experts that may `abstain`.
    """
    labels: list[Any] = inputs.labels or inputs.answers or []
    is_labelled = np.array([label is not None and (bool(label) or abstain) for label in labels])
    rows = np.flatnonzero(is_labelled)
    rows = rows[sample_rows(len(rows), sample, seed)]
    kept = inputs if len(rows) == len(inputs) else inputs.take(rows)
    if blank := [inputs.ids[row] for row in np.flatnonzero(~is_labelled)]:
        kept = kept.with_notes(f"Left out {len(blank):,} with no label: {listing(blank)}.")
    if len(readable := modality_of(kept).readable(kept)) < len(kept):
        return readable, rows[np.isin(kept.ids, readable.ids)]
    return kept, rows


def stand_in_for_inputs(saved: Sequence[SavedPredictions], inputs: Inputs) -> Contents | None:
    """Return the first expert's predictions, which tell rows apart where there are no inputs."""
    if not saved or inputs.items is not None:
        return None
    part = saved[0]
    rows = rows_of(inputs.ids, part.ids, len(part.values), part.name)
    values = part.values if part.ids is None else part.values[rows]
    return Contents("prediction", "prediction", values, lambda: hash_arrays(values))
