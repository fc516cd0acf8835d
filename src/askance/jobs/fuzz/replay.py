"""`askance replay`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.core.inputs import Inputs, Question
from askance.core.probabilities import look_like_logits
from askance.errors import AskanceError, check_count
from askance.jobs.fuzz.parts import make_oracle
from askance.jobs.fuzz.testbed import make_testbed
from askance.jobs.shared.finishing import Result, finish
from askance.jobs.shared.gates import Gate
from askance.runs.failures import StoredFailures, load_failures
from askance.runs.folder import make_summary, run_folder

_SHOWN_ROWS = 500
_TESTBED_SETTINGS = ("kind", "task", "steps", "padding", "are_pixels")


@dataclass(frozen=True)
class Replay(Result):
    """For each stored failure, its original's id and whether the model still fails on it."""

    originals: list[str]
    still_fails: list[bool]
    _table: dict[str, Sequence[Any]]
    summary: dict[str, Any]
    out: Path | None = None

    def __repr__(self) -> str:
        return f"<Replay: {sum(self.still_fails):,} of {len(self.originals):,} still fail>"

    def to_dict(self) -> dict[str, Sequence[Any]]:
        return dict(self._table)


def replay(
    run: str | os.PathLike[str],
    *,
    model: Any,
    oracle: Any = None,
    vocabulary: Any = None,
    max_failures: int = 0,
    device: str | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    seed: int = 0,
) -> Replay:
    """Ask whether `model` still tells each mutant that `fuzz` stored in `run` from its original.

    The task, tolerance and vocabulary are the run's. Nothing here is random.
    """
    check_count("--seed", seed, 0)
    gate, stored = Gate("--max-failures", max_failures, is_share=False), load_failures(Path(run))
    settings = dict(stored.settings)
    if settings["own_oracle"] and oracle is None:
        raise AskanceError(f"{run} was judged by an oracle of your own; pass it as --oracle.")
    table: dict[str, Any] = {"original": stored.ids, "still_fails": [], "before": [], "after": []}
    description, notes = None, []
    if stored.ids:
        originals, mutants = (
            _as_inputs(stored, items, str(run)) for items in (stored.originals, stored.inputs)
        )
        shared = {name: settings[name] for name in _TESTBED_SETTINGS if name in settings}
        bed = make_testbed(
            model, originals, vocabulary=vocabulary or settings.get("vocabulary"), **shared
        )
        with bed.subject(originals, device) as subject:
            before, after = (bed.run_all(subject, part, False)[0] for part in (originals, mutants))
        if settings["task"] == "classify":
            settings["are_logits"] = look_like_logits(np.concatenate([before, after]))
            # Stored failures lie near the boundary, where a lone logit looks like a probability.
            if (
                before.shape[1] == 1
                and stored.settings["are_logits"]
                and not settings["are_logits"]
            ):
                settings["are_logits"] = True
                notes.append("The output is taken as a logit, as in the run.")
        judge, description = make_oracle(bed, before, settings, oracle), bed.description
        table |= {
            "still_fails": (~(judge.margins(before, after) <= 0)).tolist(),  # NaN fails too
            "before": judge.describe(before),
            "after": judge.describe(after),
        }
    content = {
        "model": description,
        "settings": {"run": str(run), "seed": int(seed)},
        "failures": len(stored.ids),
        "still_failing": sum(table["still_fails"]),
        "notes": notes,
        "gates": gate.on("the number of failures", sum(table["still_fails"])),
    }
    result = Replay(stored.ids, table["still_fails"], table, make_summary("replay", content))
    if out is None:
        return result
    with run_folder(out, "replay", overwrite, reads=[model, vocabulary]) as held:
        rows = [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]
        rows.sort(key=lambda row: not row["still_fails"])
        finish(held, result.summary, {"rows": rows[:_SHOWN_ROWS]}, replay=table)
    return replace(result, out=held.folder)


def _as_inputs(stored: StoredFailures, items: Array, source: str) -> Inputs:
    if stored.contexts is not None:
        questions, abstain = (
            list(map(Question, stored.contexts, items)),
            stored.settings["unanswerable"],
        )
        return Inputs("qa", source, stored.ids, questions, declares_unanswerable=abstain)
    if items.dtype == object:
        return Inputs("text", source, stored.ids, items.tolist())
    return Inputs("array", source, stored.ids, items, stored.lengths)
