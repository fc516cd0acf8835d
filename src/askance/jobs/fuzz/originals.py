"""Choosing the inputs that a search starts from."""

from pathlib import Path
from typing import Any

import numpy as np

from askance.core.inputs import Inputs
from askance.errors import AskanceError, listing
from askance.runs.folder import read_own_table, read_summary

_BUDGET_PER_ORIGINAL, _LEAST_BUDGET = 50, 2000


def riskiest(inputs: Inputs, ranking: Any, top: int) -> Inputs:
    """Return the `top` inputs of a ranking, which is that job's result or its folder."""
    summary: Any = ranking.summary if hasattr(ranking, "summary") else read_summary(Path(ranking))
    if summary["job"] != "rank":
        raise AskanceError(f"{ranking} holds no ranking; give the --out folder of askance rank.")
    if hasattr(ranking, "ids"):
        ids = ranking.ids[:top]
    else:
        ids = [row["id"] for row in read_own_table(Path(ranking) / "ranking.csv")[:top]]
    if summary["inputs"]["sha256"] != inputs.digest and not summary["settings"]["sample"]:
        note = "The ranking is of other inputs than these, and is matched by id alone."
        inputs = inputs.with_notes(note)
    row_of = {name: row for row, name in enumerate(inputs.ids)}
    if unreference := [name for name in ids if name not in row_of]:
        raise AskanceError(
            f"The ranking has the ids {listing(unreference)}, which {inputs.source} has not; "
            "fuzz the inputs that were ranked."
        )
    return inputs.take(np.array([row_of[name] for name in ids]))


def within_budget(
    budget: int | None, originals: Inputs, reference: Inputs | None, seed: int, notes: list[str]
) -> tuple[int, Inputs, Inputs | None]:
    """Settle the budget, and sample the originals and the reference until a search fits in it."""
    if budget is None:
        return (
            max(_LEAST_BUDGET, _BUDGET_PER_ORIGINAL * len(originals)) + len(reference or []),
            originals,
            reference,
        )
    if len(originals) > budget // 2:
        notes.append(
            f"The budget is too small for {len(originals):,} originals, "
            f"so {max(1, budget // 10):,} were drawn at random."
        )
        originals = originals.sample(max(1, budget // 10), seed)
    if reference is not None and len(reference) > budget // 5:
        notes.append(
            "Calibration counts against the budget, so it was held to a fifth of that; "
            "to spare it, pass a cover run as --thresholds."
        )
        reference = reference.sample(max(1, budget // 5), seed)
    if len(originals) + len(reference or []) >= budget:
        raise AskanceError(f"--budget is {budget}, which leaves nothing to search with; raise it.")
    return budget, originals, reference
