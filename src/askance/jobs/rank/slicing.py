"""The groups of a ranking's inputs on which the model fails."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from askance.arrays import Array, sample_rows
from askance.core.summaries.common import TableCells
from askance.core.summaries.rank import SlicesSummary, SliceSummary
from askance.facets.bookkeeping import counts_rows, restates_verdict, tells_time
from askance.facets.facet import Categories, Condition, Facet, Words
from askance.jobs.rank.against import Today
from askance.jobs.rank.ordering import Ranked
from askance.modalities.catalogue import modality_of
from askance.modalities.facets import other_facets
from askance.ranking.signals.catalogue import LEARNED
from askance.scratch import pick
from askance.slices.clusters import Clusters, cluster_traces
from askance.slices.search import find_slices
from askance.tasks.facets import target_facets

# The search takes a sample of about this many cells, where a text counts as thirty.
_MOST_ROWS, _MOST_CELLS, _CELLS_OF_TEXT = 100_000, 3_500_000, 30
_LEAST_LABELS, _NAMING_CHARACTERS = 100, 30


class _Errors(NamedTuple):
    """What is known of some rows' errors, and from what: "labels", a "sample" or "risk"."""

    by: str
    rows: Array
    values: Array
    weights: Array


@dataclass(frozen=True)
class Sliced:
    """The slices, worst first, and the rows of each."""

    summary: SlicesSummary
    members: list[Array]

    def tables(self, ids: list[str]) -> dict[str, TableCells]:
        found, counts = self.summary["found"], list(map(len, self.members))
        names = ("slice", "description", "count", "error_rate", "rest_error_rate")
        return {
            "slices.csv": {name: [dict(each)[name] for each in found] for name in names}
            | {"measured_by": [self.summary["by"]] * len(found)},
            "slice_members.csv": {
                "slice": np.repeat(np.arange(1, len(found) + 1), counts).tolist(),
                "id": [name for rows in self.members for name in pick(ids, rows)],
            },
        }


def slice_inputs(ranked: Ranked, today: Today) -> Sliced:
    """Search by the labels; or by risk, if there are none, or a sample of them shows nothing."""
    signals, inputs = ranked.signals, ranked.signals.inputs
    columns = [*today.families["inputs"], *other_facets(inputs)]
    facets = [f for f in columns if tells_time(f) or not (restates_verdict(f) or counts_rows(f))]
    facets += today.families["predictions"]
    if (names := modality_of(inputs).named_groups(inputs)) is not None:
        facets.append(Categories("the group", names))
    if today.traces is not None and (clusters := cluster_traces(today.traces, today.seed)):
        facets.append(clusters)
    if (errors := _labelled_errors(ranked)) is not None and signals.predictions is not None:
        # Joined with a prediction or its cause, a label would only restate that it is wrong.
        classes = target_facets(signals.task, signals.predictions, inputs) if ranked.wrong else []
        sliced = _search(facets, classes, errors, today)
        if sliced.members or len(errors.rows) > len(inputs) / 2:
            return sliced
    learned = signals.measured.get(LEARNED)
    chances = expit(signals.log_odds) if learned is None else learned.values
    rows = np.setdiff1d(np.arange(len(inputs)), signals.declined)  # their risk is only a rule
    return _search(facets, [], _Errors("risk", rows, chances[rows], np.ones(len(rows))), today)


def _labelled_errors(ranked: Ranked) -> _Errors | None:
    # Declined answers are counted apart; among these, they would be a slice of their own.
    if (fair := ranked.fair) is not None:
        if not (kept := ~np.isin(fair.rows, ranked.signals.declined)).any():
            return None
        by = "labels" if np.ptp(fair.weights) == 0 else "sample"
        weights = fair.weights[kept] / fair.weights.max()
        return _Errors(by, fair.rows[kept], fair.wrong[kept].astype(float), weights)
    # Labels that came with the inputs were at least not picked for their risk.
    if len(wrong := ranked.wrong) < _LEAST_LABELS:
        return None
    return _Errors(
        "labels", np.array(list(wrong)), np.array([*wrong.values()], float), np.ones(len(wrong))
    )


def _search(facets: list[Facet], lone: list[Facet], errors: _Errors, today: Today) -> Sliced:
    every = [*facets, *lone]
    cells = sum(_CELLS_OF_TEXT if type(facet) is Words else 1 for facet in every)
    part = sample_rows(len(errors.rows), min(_MOST_ROWS, _MOST_CELLS // max(cells, 1)), today.seed)
    sampled = [facet.take(errors.rows[part]) for facet in every]
    apart = range(len(facets), len(every))
    found: list[tuple[SliceSummary, Array]] = []
    for conditions in find_slices(sampled, errors.values[part], errors.weights[part], apart):
        marked = np.all([every[n].holds(condition) for n, condition in conditions], axis=0)
        inside = marked[errors.rows]
        rates = [np.average(errors.values[r], weights=errors.weights[r]) for r in (inside, ~inside)]
        summary: SliceSummary = {
            "slice": 0,
            "description": " and ".join(_in_words(every[n], c, today) for n, c in conditions),
            "count": int(marked.sum()),
            "error_rate": float(rates[0]),
            "rest_error_rate": float(rates[1]),
        }
        found.append((summary, np.flatnonzero(marked)))
    found.sort(key=lambda pair: -pair[0]["error_rate"])
    numbered: list[SliceSummary] = [{**each, "slice": n} for n, (each, _) in enumerate(found, 1)]
    return Sliced({"by": errors.by, "found": numbered}, [rows for _, rows in found])


def _in_words(facet: Facet, condition: Condition, today: Today) -> str:
    if not isinstance(facet, Clusters):
        return facet.in_words(condition)
    inputs, names = today.signals.inputs, []
    for row in facet.named(condition):
        shown = modality_of(inputs).preview(inputs, row, characters=_NAMING_CHARACTERS, side=8)
        text = "" if modality_of(inputs).holds_numbers else shown.get("question", shown.get("text"))
        names.append(f"“{' '.join(text.split())[:80]}”" if text else f"id {shown['id']}")
    return f"the input is like {' or '.join(names)}"
