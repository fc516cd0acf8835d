"""The inputs that a ranking picks for labelling."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from askance.arrays import Array, sample_rows
from askance.core.inputs import Inputs
from askance.core.judgements import Origin
from askance.decisions.rows import Rows
from askance.errors import AskanceError
from askance.jobs.rank.outputs import Ranked
from askance.labelling.draws import name_draw
from askance.labelling.selection import Selection, candidates, draw_for_accuracy, pick_errors
from askance.scratch import pick

_CENTRING_ROWS = 2000


@dataclass(frozen=True)
class Selected:
    selection: Selection
    purpose: str
    draw: str

    def summary(self) -> dict[str, Any]:
        return {"count": len(self.selection.rows), "for": self.purpose, "draw": self.draw}

    def provenance(self) -> dict[str, list[Any]]:
        """The columns that an estimate of accuracy needs back."""
        own, count = self.selection, len(self.selection.rows)
        arrays = own.probabilities, own.strata, own.stratum_sizes
        columns = [[None] * count if array is None else array.tolist() for array in arrays]
        return dict(zip(Origin._fields, [*columns, [self.draw] * count], strict=True))

    def table(self, ranked: Ranked, whole: Rows) -> dict[str, list[Any]]:
        rows, own, inputs = (
            self.selection.rows,
            ranked.signals.predictions,
            ranked.signals.inputs.inputs,
        )
        return {
            "id": pick(inputs.ids, rows),
            **_input_columns(inputs, rows),
            "prediction": [""] * len(rows) if own is None else pick(own.values, rows),
            "label": [""] * len(rows),
            "risk": ranked.risk[rows].tolist(),
            **self.provenance(),
            "fingerprint": list(map(whole.fingerprint, pick(inputs.ids, rows))),
        }


def select_inputs(ranked: Ranked, count: int, purpose: str, seed: int) -> Selected:
    signals = ranked.signals
    if purpose == "accuracy" and signals.predictions is None:
        raise AskanceError("An accuracy needs predictions; pass --model, or add them to the .npz.")
    ids, traces = signals.inputs.inputs.ids, signals.inputs.traces
    done = np.empty(0, np.intp) if ranked.learned is None else ranked.learned.rows
    open_rows = np.setdiff1d(np.arange(len(ids)), done)
    if len(open_rows) < count:
        signals.notes.append(f"Only {len(open_rows):,} inputs are left to select.")
    chances = signals.values["learned"] if "learned" in signals.values else expit(signals.log_odds)
    if not len(open_rows):
        selection = Selection(open_rows, np.empty(0))
    elif purpose == "accuracy":
        selection = draw_for_accuracy(chances, open_rows, count, np.random.default_rng(seed))
    else:
        rows = candidates(ranked.risk, open_rows, count, traces.shape[1])
        centre = traces[sample_rows(len(ids), _CENTRING_ROWS, 0)].mean(axis=0, dtype=np.float64)
        # Sorted, the chances follow the risk even where --by has made that another signal.
        worth = np.sort(chances[open_rows])[::-1][: len(rows)]
        picks = pick_errors(worth, traces[rows] - centre, count)
        selection = Selection(rows[picks], np.ones(len(picks)))
    return Selected(
        selection, purpose, name_draw(purpose, pick(ids, selection.rows), pick(ids, done))
    )


def _input_columns(inputs: Inputs, rows: Array) -> dict[str, list[Any]]:
    if inputs.kind == "array":  # the id is its row
        return {}
    items = inputs.items_at(rows)
    if inputs.kind == "qa":
        return {"context": [i.context for i in items], "question": [i.question for i in items]}
    return {inputs.kind: list(map(str, items))}
