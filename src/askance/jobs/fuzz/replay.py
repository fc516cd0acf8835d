"""`askance replay`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.backends.subjects import Watch
from askance.core.inputs import Inputs
from askance.core.records import Field, Layout
from askance.core.summaries.common import TableCells
from askance.core.summaries.fuzz import ReplaySummary
from askance.digests import digest_of
from askance.errors import AskanceError, check_count, choose
from askance.fuzzing.driver import REPEATS
from askance.fuzzing.oracles import Oracle
from askance.jobs.fuzz.afresh import search_afresh
from askance.jobs.fuzz.oracles import make_oracle
from askance.jobs.fuzz.testbed import TestbedOptions, make_testbed
from askance.jobs.shared.arguments import with_plain_keywords
from askance.jobs.shared.finishing import Result, finish
from askance.jobs.shared.gates import Gate
from askance.modalities.catalogue import all_domains
from askance.runs.failures import StoredFailures, load_failures
from askance.runs.folder import make_summary, read_own_table, run_folder
from askance.tasks.catalogue import chosen_task, task_named

_SHOWN_ROWS = 500


@dataclass(frozen=True)
class Replay(Result):
    """For each stored failure, its original's id and whether the model still fails on it."""

    originals: list[str]
    still_fails: list[bool]
    _table: TableCells
    summary: ReplaySummary
    out: Path | None = None

    def __repr__(self) -> str:
        return f"<Replay: {sum(self.still_fails):,} of {len(self.originals):,} still fail>"

    def to_dict(self) -> TableCells:
        return dict(self._table)


@with_plain_keywords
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
    task: str | None = None,
    max_changed: float = 0.5,
    afresh: Any = None,
    seed: int = 0,
) -> Replay:
    """Ask whether `model` still tells each stored mutant from its original.

    The task and the tolerance are those of the run.

    Args:
        run: The folder that `fuzz` wrote.
        model: A Hugging Face or timm name or folder, a Keras or ONNX file, `file.py:function`, a
            module, a `(module, tokenizer)` pair, a scikit-learn estimator or an `askance.Model`.
        oracle: The function that judged the run, if it was one of your own.
        vocabulary: Token ids in place of the run's.
        max_failures: A gate: the most stored failures that may still fail.
        device: Where the model runs, such as "cuda".
        out: The folder for the report and the tables. Without it, nothing is kept.
        overwrite: Drop askance's earlier result in `out`, which otherwise moves to `earlier/`.
        task: What the model is for. Another task than the run's is refused.
        max_changed: A gate: the largest share of the originals that may get another prediction.
        afresh: Inputs to search anew with the run's settings, best ones that it did not have.
        seed: The seed of that search.
    """
    check_count("--seed", seed, 0)
    gate, stored = Gate("--max-failures", max_failures, is_share=False), load_failures(Path(run))
    settings, gate_on_changes = stored.settings, Gate("--max-changed", max_changed)
    if settings["own_oracle"] and oracle is None:
        raise AskanceError(f"{run} was judged by an oracle of your own; pass it as --oracle.")
    if task is not None and chosen_task(task).name != settings["task"]:
        raise AskanceError(
            f"{run} was fuzzed with --task {settings['task']}, which a replay keeps; leave --task "
            "out, or fuzz again."
        )
    feeding = TestbedOptions(
        domain=settings["kind"],
        fixed_task=task_named(settings["task"]),
        vocabulary=vocabulary or settings.get("vocabulary"),
        steps=settings.get("steps"),
        padding=settings.get("padding"),
        are_pixels=settings.get("are_pixels", False),
    )

    table: TableCells = {"original": stored.ids, "still_fails": [], "before": [], "after": []}
    description, notes, changed, is_constant = None, list[str](), None, False
    if stored.ids:
        originals = _as_inputs(stored, stored.originals, str(run))
        mutants = _as_inputs(stored, stored.inputs, str(run))
        bed = make_testbed(model, originals, feeding)
        with bed.subject(originals, Watch(device)) as subject:

            def outputs(inputs: Inputs) -> Array:
                return bed.run_all(subject, inputs, observe=False).outputs

            before, after = outputs(originals), outputs(mutants)
            settings = bed.task.replayed(settings, before, after, notes)
            if bed.info.gives_logits:
                settings = {**settings, "are_logits": True}
            judge, description = make_oracle(bed, before, settings, oracle), bed.model_summary()
            fails = ~(judge.margins(before, after) <= 0)  # NaN fails too
            if fails.any() and not _are_same(before, outputs(originals)):
                notes.append("The model is random, so only what fails eight times running counts.")
                for _ in range(REPEATS - 1):
                    fails &= judge.margins(outputs(originals), outputs(mutants)) > 0
        table["still_fails"] = (fails & ~np.isin(stored.ids, settings.get("mends", []))).tolist()
        table["before"], table["after"] = judge.describe(before), judge.describe(after)
        table["as_before"], is_constant = _as_before(Path(run), stored, judge, table["before"])
        compared = [same for same in table["as_before"] if same is not None]
        changed = compared.count(False) if compared else None
        if not compared:
            notes.append("The originals' predictions cannot be compared with those of the run.")
    still_fails = list(table["still_fails"])
    content: ReplaySummary = {
        "model": description,
        "settings": {"run": str(run), "seed": int(seed)},
        "failures": len(stored.ids),
        "failures_sha256": digest_of([stored.ids, _hashable(stored.inputs)]),
        "mended": len(settings.get("mends", [])),
        "still_failing": sum(still_fails),
        "originals_changed": changed,
        "is_constant": is_constant,
        "notes": notes,
        "gates": gate.on("the number of failures", sum(still_fails)),
    }
    if changed is not None:
        share = 1 if is_constant else changed / len(compared)
        content["gates"] += gate_on_changes.on("the share of originals predicted otherwise", share)
    if afresh is not None:
        given = {"model": model, "oracle": oracle, "vocabulary": vocabulary, "device": device}
        content["afresh"] = search_afresh(
            Path(run), afresh, stored.settings, notes, seed=seed, **given
        )
        content["gates"] += gate.on("the number of fresh failures", content["afresh"]["broken"])
    result = Replay(stored.ids, still_fails, table, make_summary("replay", content))
    if out is None:
        return result

    with run_folder(out, "replay", overwrite, reads=[model, vocabulary, afresh]) as held:
        rows = [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]
        rows.sort(key=lambda row: not row["still_fails"])
        finish(held, result.summary, {"rows": rows[:_SHOWN_ROWS]}, replay=table)
    return replace(result, out=held.folder)


def _hashable(inputs: Array) -> object:
    return inputs.tolist() if inputs.dtype == object else inputs


def _are_same(first: Array, second: Array) -> bool:
    if first.dtype == object:
        return all(list(a)[:1] == list(b)[:1] for a, b in zip(first, second, strict=True))
    return bool(np.allclose(first, second, rtol=1e-3, atol=1e-5, equal_nan=True))


def _as_before(
    run: Path, stored: StoredFailures, judge: Oracle, now: Sequence[str]
) -> tuple[list[bool | None], bool]:
    """Mark the originals that are predicted as in the run, and tell if all now get one answer.

    One that was predicted wrongly then is free to change.
    """
    rows = read_own_table(path) if (path := run / "failures.csv").exists() else []
    then, wrong = {row["original"]: row["before"] for row in rows}, stored.settings.get("wrong", [])
    pairs = [
        (None if n in wrong else then.get(n), new) for n, new in zip(stored.ids, now, strict=True)
    ]
    marks = [None if old is None else judge.agrees(old, new) for old, new in pairs]
    return marks, len(set(now)) == 1 and marks.count(False) > 1


def _as_inputs(stored: StoredFailures, items: Array, source: str) -> Inputs:
    domain = all_domains()[choose("The run's kind", stored.settings["kind"], all_domains())]
    fields = [Field(**field) for field in stored.settings.get("fields", [])]
    layout = Layout(fields) if fields else None
    return Inputs(
        domain.modality,
        source,
        stored.ids,
        domain.items(items, stored.contexts, layout),
        stored.lengths,
        layout=layout,
        declares_unanswerable=stored.settings.get("unanswerable", False),
    )
