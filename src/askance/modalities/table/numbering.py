"""A table's rows as numbers on one scale, for distances and for an audit's heads."""

from itertools import islice

import numpy as np

from askance.arrays import Array
from askance.core.inputs import Inputs
from askance.errors import AskanceError
from askance.modalities.table.profile import Holds, Usual, records_at
from askance.scratch import scratch

_MOST_CATEGORIES = 50


def as_features(inputs: Inputs, usual: list[Usual]) -> Array:
    """Standardise numbers and dates, and give each common category and gap a column of its own.

    Free text is left out. Tails are compressed, so that one wild cell does not decide a distance.
    """
    parts: list[Array] = []
    columns = records_at(inputs, np.arange(len(inputs))).table.columns
    for each, column in zip(usual, columns, strict=True):
        if each.is_measured:
            scaled = (each.measures(column) - each.percentiles[2]) / (each.deviation or 1)
            parts.append(np.arcsinh(np.nan_to_num(scaled)).astype(np.float32))
            parts += [np.isnan(scaled)] if each.gap_share else []
        elif each.holds is Holds.CATEGORIES:
            code_of = {name: n for n, name in enumerate(islice(each.shares, _MOST_CATEGORIES))}
            codes = np.array([code_of.get(cell, -1) for cell in column.to_pylist()])
            parts += [codes == code for code in code_of.values()]
    if not parts:
        raise AskanceError(
            f"{inputs.source} has only free text; name its column with --text, or pass --features."
        )
    features = scratch((len(inputs), len(parts)), np.float32)
    for place, part in enumerate(parts):
        features[:, place] = part
    return features
