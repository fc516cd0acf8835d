"""A batch of inputs, in the forms that black boxes take."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.core.inputs import Inputs
from askance.errors import AskanceError, listing, require_extra
from askance.inputs.columns import feature_key
from askance.modalities.catalogue import modality_of
from askance.modalities.table.frames import frame_at


def raw_batch(inputs: Inputs, rows: Array) -> Any:
    """Return a data frame for a table, even of only numbers, and else the opened items."""
    if inputs.layout is not None:
        return frame_at(inputs, rows)
    return modality_of(inputs).opened(inputs, rows)


def number_batch(inputs: Inputs, rows: Array) -> Array | None:
    """Return the inputs as one array, if their modality has such a form."""
    modality = modality_of(inputs)
    return modality.as_numbers(modality.opened(inputs, rows))


def named_batch(inputs: Inputs, rows: Array, names: Sequence[str], model: str) -> Any:
    """Return a data frame of just the columns `names`, in that order and that spelling."""
    if modality_of(inputs).is_text:
        texts = [[item] if isinstance(item, str) else item for item in inputs.items_at(rows)]
        if len(texts[0]) == len(names):
            return require_extra("pandas", "pandas", model).DataFrame(texts, columns=list(names))
    if inputs.layout is None:
        is_array = modality_of(inputs).holds_numbers
        numbers = np.reshape(inputs.items_at(rows), (len(rows), -1)) if is_array else None
        if numbers is None or numbers.shape[1] != len(names):
            raise _lacks(model, names, f"{inputs.source} does not hold all of them")
        return require_extra("pandas", "pandas", model).DataFrame(numbers, columns=list(names))
    frame = frame_at(inputs, rows)
    exact = {str(name): name for name in frame.columns}
    alike = {feature_key(name): name for name in frame.columns}
    if missing := [name for name in names if feature_key(name) not in alike]:
        raise _lacks(model, names, f"{inputs.source} has no input column {listing(missing)}")
    picked = frame[[exact.get(name, alike[feature_key(name)]) for name in names]]
    return picked.set_axis(list(names), axis=1)


def by_position(inputs: Inputs) -> list[str]:
    """Note that a model which names no columns gets a table's in their order."""
    if inputs.layout is None or not isinstance(inputs.layout.fields[0].name, str):
        return []
    return [
        f"It names no columns, so it got {listing(inputs.layout.titles)} in that order. Check that "
        "it was fitted so."
    ]


def _lacks(model: str, names: Sequence[str], fault: str) -> AskanceError:
    return AskanceError(
        f"{model} takes the columns {listing(names)}, but {fault}; give a table that has them, and "
        "do not --ignore any."
    )
