"""What no test does, and which training inputs do it."""

import numpy as np

from askance.arrays import Array, blocks
from askance.coverage.criteria import Criterion, Ranges, Words
from askance.coverage.observation import Observation
from askance.coverage.tally import Tally, minimal_suite

_SHOWN_WORDS, _ROWS_AT_ONCE = 2, 2000


def describe_gap(criterion: Criterion, is_unmet: Array) -> dict[str, object]:
    """Return the steps or units that lack a condition, or the plainest unspelled words."""
    if isinstance(criterion, Ranges):
        places = np.flatnonzero(is_unmet.reshape(-1, criterion.columns).any(axis=0))
        return {"of": criterion.column, "places": places.tolist()}
    assert isinstance(criterion, Words)
    shape = (criterion.symbols,) * criterion.length
    words = np.transpose(np.unravel_index(np.flatnonzero(is_unmet), shape))
    plainest = np.argsort(np.count_nonzero(np.diff(words), axis=1), kind="stable")[:_SHOWN_WORDS]
    return {"of": "word", "symbols": criterion.symbols, "words": words[plainest].tolist()}


def fill_gaps(tally: Tally, training: Observation) -> tuple[dict[str, Array], Array]:
    """Find the training inputs that meet a condition that no test meets.

    Returns:
        For each criterion, which inputs do; and a few rows that meet all of those conditions
        between them, with the one that meets most first.
    """
    marks: dict[str, list[Array]] = {name: [] for name in tally.hits}
    pioneers, grown = [], tally.copy()
    for rows in blocks(len(training), _ROWS_AT_ONCE):
        block = training[rows]
        met_by_name = tally.met(block)
        for name, met in met_by_name.items():
            marks[name].append(np.asarray(met[:, tally.hits[name] == 0].any(axis=1)))
        pioneers.append(rows.start + grown.add_met(met_by_name, len(block)))
    found = np.concatenate(pioneers)
    if len(found):
        new = [met[:, tally.hits[name] == 0] for name, met in tally.met(training[found]).items()]
        found = found[minimal_suite(np.hstack(new))]
    return {name: np.concatenate(parts) for name, parts in marks.items()}, found
