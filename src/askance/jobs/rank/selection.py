"""The inputs that a ranking picks for labelling."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from scipy.special import expit

from askance.arrays import Array, sample_rows
from askance.core.inputs import Inputs
from askance.core.judgements import Origin
from askance.core.reviews import Remarks
from askance.core.summaries.rank import SelectedSummary
from askance.decisions.rows import Rows
from askance.errors import AskanceError
from askance.jobs.rank.ordering import Ranked
from askance.labelling.draws import name_draw
from askance.labelling.selection import Selection, candidates, draw_for_accuracy, pick_errors
from askance.modalities.catalogue import modality_of
from askance.progress import progress_bar
from askance.ranking.signals.catalogue import LEARNED
from askance.scratch import pick

_CENTRING_ROWS, _QUICK_PICKS = 2000, 2000
# An input's column with such a name would be read back as part of a decision.
_OWN_COLUMNS = {"id", "prediction", "label", "risk", "fingerprint", *Origin._fields}
_OWN_COLUMNS |= {"decision", "given", "class_name", "answer_start", "rivals", "askance_id"}


@dataclass(frozen=True)
class Selected:
    selection: Selection
    purpose: str
    draw: str

    def summary(self) -> SelectedSummary:
        return {"count": len(self.selection.rows), "for": self.purpose, "draw": self.draw}

    def origins(self) -> dict[str, list[Any]]:
        """Return the columns that an estimate of accuracy needs back."""
        drawn, count = self.selection, len(self.selection.rows)
        arrays = drawn.probabilities, drawn.strata, drawn.stratum_sizes
        columns = [[None] * count if array is None else array.tolist() for array in arrays]
        return dict(zip(Origin._fields, [*columns, [self.draw] * count], strict=True))

    def origins_by_row(self) -> dict[int, Remarks]:
        """Return the same for each selected row, in the order of selection."""
        columns = self.origins()
        return {
            row: cast(Remarks, {name: cells[place] for name, cells in columns.items()})
            for place, row in enumerate(self.selection.rows.tolist())
        }

    def table(self, ranked: Ranked, whole: Rows) -> dict[str, list[Any]]:
        rows, inputs = self.selection.rows, ranked.signals.inputs
        predictions = ranked.signals.predictions
        shown = {} if inputs.items is None else modality_of(inputs).for_table(inputs, rows)
        return {
            "id": pick(inputs.ids, rows),
            **{f"input_{n}" if n.casefold() in _OWN_COLUMNS else n: c for n, c in shown.items()},
            "prediction": [""] * len(rows)
            if predictions is None
            else pick(predictions.values, rows),
            **({"decision": [""] * len(rows)} if ranked.signals.task.is_generative else {}),
            "label": [""] * len(rows),
            "risk": ranked.risk[rows].tolist(),
            **self.origins(),
            "fingerprint": list(map(whole.fingerprint, pick(inputs.ids, rows))),
        }


def select_inputs(ranked: Ranked, count: int, purpose: str, seed: int, progress: bool) -> Selected:
    signals = ranked.signals
    if purpose == "accuracy" and signals.predictions is None:
        raise AskanceError("An accuracy needs predictions; pass --model, or add them to the .npz.")
    ids, main = signals.inputs.ids, signals.outputs.main
    done = np.empty(0, np.intp) if ranked.learned is None else ranked.learned.rows
    open_rows = np.setdiff1d(np.arange(len(ids)), done)
    if purpose != "accuracy":
        open_rows = np.setdiff1d(open_rows, signals.declined)
    if len(open_rows) < count:
        signals.notes.append(f"Only {len(open_rows):,} inputs are left to select.")
    learned = signals.measured.get(LEARNED)
    chances = expit(signals.log_odds) if learned is None else learned.values
    if not len(open_rows):
        selection = Selection(open_rows, np.empty(0))
    elif purpose == "accuracy":
        selection = draw_for_accuracy(chances, open_rows, count, np.random.default_rng(seed))
    elif not main.has_traces:
        rows = _without_copies(signals.inputs, candidates(ranked.risk, open_rows, count, 1))[:count]
        selection = Selection(rows, np.ones(len(rows)))
    else:
        traces = main.traces
        rows = candidates(ranked.risk, open_rows, count, traces.shape[1])
        centre = traces[sample_rows(len(ids), _CENTRING_ROWS, 0)].mean(axis=0, dtype=np.float64)
        # Sorted, the chances follow the risk even where --by has made that another signal.
        worth = np.sort(chances[open_rows])[::-1][: len(rows)]
        total, is_shown = min(count, len(rows)), progress and count > _QUICK_PICKS
        with progress_bar("Selecting", done=0, total=total, work=total, shown=is_shown) as advance:
            picks = pick_errors(worth, traces[rows] - centre, count, lambda n: advance(n, n))
        selection = Selection(rows[picks], np.ones(len(picks)))
    return Selected(
        selection, purpose, name_draw(purpose, pick(ids, selection.rows), pick(ids, done))
    )


def _without_copies(inputs: Inputs, rows: Array) -> Array:
    """Move the later copies of an input to the end."""
    if inputs.items is None:
        return rows
    first_of: dict[bytes, int] = {}
    keys = map(modality_of(inputs).duplicate_key, inputs.items_at(rows))
    is_copy = [first_of.setdefault(key, place) != place for place, key in enumerate(keys)]
    return np.asarray(rows[np.argsort(is_copy, kind="stable")])
