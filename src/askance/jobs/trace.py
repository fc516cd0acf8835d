"""`askance trace`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from askance.arrays import Array
from askance.backends.lazy_model import LazyModel
from askance.core.models import ModelSettings
from askance.core.summaries.common import TableCells
from askance.core.summaries.others import TraceSummary
from askance.engines.engine import open_engine
from askance.errors import AskanceError, check_count
from askance.inputs.columns import Columns
from askance.jobs.shared.arguments import with_plain_keywords
from askance.jobs.shared.asking import Asking
from askance.jobs.shared.describing import describe_traced
from askance.jobs.shared.finishing import Result, finish
from askance.jobs.shared.understanding import Understanding, settle_task
from askance.runs.folder import make_summary, run_folder
from askance.tasks.catalogue import task_of
from askance.tasks.guessing import task_by_labels
from askance.tracing.filling import Runner, Workplace
from askance.tracing.rechecking import run_rechecks
from askance.tracing.sources import inputs_of, open_source


@dataclass(frozen=True)
class TraceStore(Result):
    """A finished trace store. Pass it wherever inputs or a reference are wanted.

    Attributes:
        traces: Inputs × columns, float32, mapped from disk, in the order of `ids`.
    """

    path: Path
    ids: list[str]
    traces: Array
    predictions: list[str]
    summary: TraceSummary

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"<TraceStore {self.path}: {len(self.ids):,} × {self.traces.shape[1]:,}>"

    def to_dict(self) -> TableCells:
        return {"id": self.ids, "prediction": self.predictions}


@with_plain_keywords
def trace(
    inputs: Any,
    *,
    model: Any,
    out: str | os.PathLike[str] = "askance-traces",
    layer: str | int | None = None,
    pool: str | None = None,
    sample: int | None = None,
    recheck: bool = False,
    window: int | None = None,
    overlap: int | None = None,
    batch_size: int | None = None,
    device: str | None = None,
    precision: str | None = None,
    engine: str | None = None,
    address: str | None = None,
    labels: Any = None,
    id: str | None = None,
    text: str | None = None,
    label: str | None = None,
    question: str | None = None,
    context: str | None = None,
    answers: str | None = None,
    group: str | None = None,
    task: str | None = None,
    header: str | Sequence[str] | None = None,
    ignore: str | Sequence[str] | None = None,
    text_pair: str | None = None,
    template: str | None = None,
    generations: int | None = None,
    max_tokens: int | None = None,
    seed: int = 0,
    progress: bool = False,
) -> TraceStore:
    """Run `model` over `inputs`, and keep its traces and predictions. Called again, it resumes.

    Each keyword is a flag of `askance trace`.

    Args:
        inputs: A file, an image folder, a trace store, an array, a data frame or a list of texts.
        model: A Hugging Face or timm name or folder, a Keras file, `file.py:function`, a module, a
            `(module, tokenizer)` pair or an `askance.Model`.
        out: The folder that becomes the trace store.
        layer: The layer to trace: a name from `named_modules()`, `NAME:input` or a block's number.
            By default, what the last linear layer reads.
        pool: How the layer becomes one trace per input; docs/models.md lists the ways.
        sample: Use only this many inputs, drawn at random.
        recheck: Also store the rechecks, which a ranking of these inputs uses.
        window, overlap: The tokens in each window of a long passage, and in two windows at once.
        batch_size: The inputs in one forward pass. By default it follows their length.
        device: Where the model runs, such as "cuda".
        precision: "float32", "bfloat16" or "float16"; "auto" tries a lower one on a sample.
        engine, address: "ray" shares the work out, on this machine or on the cluster at `address`.
        labels: The right classes, where the inputs have none: a file, a table or a sequence.
        id, text, label, question, context, answers: The names of a table's columns, where they
            differ from these.
        group: The column of inputs that belong together, such as an article's questions.
        task: "classify", "multilabel", "regress", "qa" or "generate", if not the model's own.
        header: The names of the columns, for a CSV file that has no header.
        ignore: Columns to leave out.
        text_pair: The column of each input's second text.
        template: A generative model's prompt, with columns in braces, as in "Be brief: {question}".
        generations: How many samples it draws besides its likeliest answer.
        max_tokens: The most tokens in one answer.
        seed: The seed of all that is random.
        progress: Show progress on standard error.
    """
    check_count("--sample", sample)
    check_count("--seed", seed, 0)
    settings = ModelSettings(
        layer=layer,
        pool=pool,
        window=window,
        overlap=overlap,
        batch_size=batch_size,
        device=device,
        precision=precision,
        generations=generations,
        max_tokens=max_tokens,
        seed=seed,
    )
    columns = Columns(id, text, label, question, context, answers, group, header, ignore, text_pair)
    asking = Asking(template, generations, max_tokens)
    asking.prepare(columns, task, inputs, model)
    read = inputs_of(
        open_source(inputs, columns, "inputs", labels=labels, sample=sample, seed=seed)
    )
    lazy_model, understanding = LazyModel(model), Understanding(progress)
    if not (info := lazy_model.describe(read, settings)).has_layers:
        raise AskanceError(
            f"{info.name} has no layers to trace. Pass it to askance rank as it is, where "
            "--features, --encoder or a table's own columns stand in for traces."
        )
    settled = settle_task(task, info, read, task_by_labels(read))
    settings = replace(settings, task=settled.replacing)
    asking.check_suits(settled.task)
    understanding.add_source(read)
    understanding.add(settled.in_words)
    # A store refuses other inputs and models by itself, and its summary only describes it.
    with (
        run_folder(out, "trace", True, reads=[inputs, labels]) as run,
        open_engine(engine, address, device) as workers,
    ):
        runner = Runner(lazy_model, Workplace(run.folder, workers, progress))
        understanding.add(*runner.plan(read, settings))
        understanding.tell()
        outputs = runner.outputs_in(run.folder, read, settings)
        if recheck:
            run_rechecks(runner, outputs, run.folder, settings)
        content: TraceSummary = {
            "inputs": describe_traced(outputs),
            "model": outputs.stored.model_summary(),
            "settings": {"sample": sample, "seed": int(seed)},
            "understood": understanding.sentences,
            "notes": [*read.notes, *outputs.notes()],
        }
        summary = make_summary("trace", content)
        finish(run, summary, {})
    predictions = task_of(outputs).predictions(outputs, abstain=read.declares_unanswerable)
    assert predictions is not None
    return TraceStore(run.folder, read.ids, outputs.traces, predictions.values, summary)
