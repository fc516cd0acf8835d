"""`askance replay`."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from askance.errors import AskanceError, check_count
from askance.inputs.records import Inputs
from askance.jobs.fuzz_parts import make_oracle
from askance.jobs.testbed import make_testbed
from askance.models.fingerprint import running
from askance.models.subject import Subject
from askance.pages.report import write_report
from askance.ranking.classifying import look_like_logits
from askance.runs.failures import load_failures
from askance.runs.folder import make_summary, run_folder, write_run, write_table

_SHOWN_ROWS = 500


@dataclass(frozen=True)
class Replay:
    """For each stored failure, its original's id and whether the model still fails on it."""

    originals: list[str]
    still_fails: list[bool]
    summary: dict[str, Any]
    out: Path | None = None

    def __repr__(self) -> str:
        return f"<Replay: {sum(self.still_fails):,} of {len(self.originals):,} still fail>"


def replay(
    run: str | os.PathLike[str],
    *,
    model: Any,
    oracle: Any = None,
    vocabulary: Any = None,
    out: str | os.PathLike[str] | None = None,
    seed: int = 0,
) -> Replay:
    """Ask whether `model` still tells each mutant that `fuzz` stored in `run` from its original.

    The task, tolerance and vocabulary are the run's. Nothing here is random.
    """
    check_count("--seed", seed, 0)
    stored = load_failures(Path(run))
    settings = stored.settings
    if settings["own_oracle"] and oracle is None:
        raise AskanceError(f"{run} was judged by an oracle of your own; pass it as --oracle.")
    columns: dict[str, list[Any]] = {
        "original": stored.ids,
        "still_fails": [],
        "before": [],
        "after": [],
    }
    description, notes = None, []
    if stored.ids:
        originals, mutants = (
            Inputs("text", str(run), stored.ids, items.tolist())
            if items.dtype == object
            else Inputs("array", str(run), stored.ids, items, stored.lengths)
            for items in (stored.originals, stored.inputs)
        )
        shared: dict[str, Any] = {
            name: settings.get(name) for name in ("kind", "task", "steps", "padding")
        }
        bed = make_testbed(
            model, originals, vocabulary=vocabulary or settings.get("vocabulary"), **shared
        )
        subject, description = Subject(bed.model, originals, None, "h", "f"), bed.description
        with running(bed.model):
            before, after = (
                bed.run_all(subject, part, observe=False)[0] for part in (originals, mutants)
            )
        # Stored failures lie near the boundary, where a lone logit looks like a probability.
        are_logits = look_like_logits(np.concatenate([before, after]))
        if not are_logits and before.shape[1] == 1 and settings["are_logits"]:
            are_logits = True
            notes = ["The output is taken as a logit, as in the run."] * (
                settings["task"] == "classify"
            )
        judge = make_oracle(bed, before, settings["tolerance"], oracle, are_logits)
        fails = ~(judge.margins(before, after) <= 0)  # NaN fails too
        columns |= {
            "still_fails": fails.tolist(),
            "before": judge.describe(before),
            "after": judge.describe(after),
        }
    content: dict[str, Any] = {
        "model": description,
        "settings": {"run": str(run), "seed": int(seed)},
        "failures": len(stored.ids),
        "still_failing": sum(columns["still_fails"]),
        "notes": notes,
    }
    result = Replay(stored.ids, columns["still_fails"], make_summary("replay", content))
    if out is None:
        return result
    with run_folder(out, "replay") as folder:
        write_table(folder / "replay.csv", columns)
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        rows.sort(key=lambda row: not row["still_fails"])
        write_run(folder, result.summary, {"rows": rows[:_SHOWN_ROWS]})
        write_report(folder)
    return replace(result, out=folder)
