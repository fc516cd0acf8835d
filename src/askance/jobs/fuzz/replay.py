"""`askance replay`."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from askance.arrays import Array
from askance.backends.subjects import Watch
from askance.core.inputs import Inputs
from askance.core.records import Field, Layout
from askance.core.summaries.common import TableCells
from askance.core.summaries.fuzz import ReplaySummary
from askance.errors import AskanceError, check_count, choose
from askance.jobs.fuzz.oracles import make_oracle
from askance.jobs.fuzz.testbed import TestbedOptions, make_testbed
from askance.jobs.shared.arguments import with_plain_keywords
from askance.jobs.shared.finishing import Result, finish
from askance.jobs.shared.gates import Gate
from askance.modalities.catalogue import all_domains
from askance.runs.failures import StoredFailures, load_failures
from askance.runs.folder import make_summary, run_folder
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
        seed: Unused, as nothing here is random. Every job takes it.
    """
    check_count("--seed", seed, 0)
    gate, stored = Gate("--max-failures", max_failures, is_share=False), load_failures(Path(run))
    settings = stored.settings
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
    description, notes = None, list[str]()
    if stored.ids:
        originals = _as_inputs(stored, stored.originals, str(run))
        mutants = _as_inputs(stored, stored.inputs, str(run))
        bed = make_testbed(model, originals, feeding)
        with bed.subject(originals, Watch(device)) as subject:
            before = bed.run_all(subject, originals, observe=False).outputs
            after = bed.run_all(subject, mutants, observe=False).outputs
        settings = bed.task.replayed(settings, before, after, notes)
        if bed.info.gives_logits:
            settings = {**settings, "are_logits": True}
        judge, description = make_oracle(bed, before, settings, oracle), bed.model_summary()
        table["still_fails"] = (~(judge.margins(before, after) <= 0)).tolist()  # NaN fails too
        table["before"], table["after"] = judge.describe(before), judge.describe(after)
    still_fails = list(table["still_fails"])
    content: ReplaySummary = {
        "model": description,
        "settings": {"run": str(run), "seed": int(seed)},
        "failures": len(stored.ids),
        "still_failing": sum(still_fails),
        "notes": notes,
        "gates": gate.on("the number of failures", sum(still_fails)),
    }
    result = Replay(stored.ids, still_fails, table, make_summary("replay", content))
    if out is None:
        return result

    with run_folder(out, "replay", overwrite, reads=[model, vocabulary]) as held:
        rows = [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]
        rows.sort(key=lambda row: not row["still_fails"])
        finish(held, result.summary, {"rows": rows[:_SHOWN_ROWS]}, replay=table)
    return replace(result, out=held.folder)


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
