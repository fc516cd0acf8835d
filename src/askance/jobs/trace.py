"""`askance trace`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from askance.arrays import Array
from askance.engines.engine import open_engine
from askance.errors import check_count
from askance.inputs.columns import Columns
from askance.jobs.shared.describing import describe_data, describe_model
from askance.jobs.shared.finishing import Result, finish
from askance.jobs.shared.predicting import read_predictions
from askance.runs.folder import make_summary, run_folder
from askance.tracing.filling import Runner, TraceSettings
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
    summary: dict[str, Any]

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"<TraceStore {self.path}: {len(self.ids):,} × {self.traces.shape[1]:,}>"

    def to_dict(self) -> dict[str, Sequence[Any]]:
        return {"id": self.ids, "prediction": self.predictions}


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
    seed: int = 0,
    progress: bool = False,
) -> TraceStore:
    """Run `model` over `inputs`, and keep its traces and predictions in the folder `out`.

    The keywords are the flags of `askance trace`. Called again, it resumes.
    """
    check_count("--sample", sample)
    check_count("--seed", seed, 0)
    columns = Columns(id, text, label, question, context, answers, group)
    settings = TraceSettings(layer, pool, window, overlap, batch_size, device, precision, progress)
    read = inputs_of(
        open_source(inputs, columns, "inputs", labels=labels, sample=sample, seed=seed)
    )
    # A store refuses other inputs and models by itself, and its summary only describes it.
    with (
        run_folder(out, "trace", True, reads=[inputs, labels]) as run,
        open_engine(engine, address, device) as workers,
    ):
        runner, settings = Runner(model), replace(settings, engine=workers)
        traced = runner.trace_into(run.folder, read, settings)
        if recheck:
            run_rechecks(runner, traced, run.folder, settings)
        content = {
            "inputs": describe_data(traced),
            "model": describe_model(traced),
            "settings": {"sample": sample, "seed": seed},
            "notes": list(read.notes),
        }
        summary = make_summary("trace", content)
        finish(run, summary, {})
    predictions = read_predictions(traced, read.declares_unanswerable, None)
    assert predictions is not None
    return TraceStore(run.folder, read.ids, traced.traces, predictions.values, summary)
