"""`--precision auto`: running a sample in float32 and in less precision, and choosing."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import partial
from typing import NamedTuple

import numpy as np

from askance.arrays import Array, joined, sample_rows
from askance.backends.lazy_model import LazyModel
from askance.core.inputs import Inputs
from askance.core.manifests import Manifest
from askance.core.models import FULL, Form, ModelSettings
from askance.core.outputs import Outputs
from askance.core.summaries.common import PrecisionTrial
from askance.engines.engine import Engine, Work
from askance.errors import AskanceError
from askance.tasks.catalogue import task_of
from askance.tracing.working import Finished, working

_SAMPLE_SHARE, _LEAST_SAMPLE, _MOST_SAMPLE = 0.04, 20, 256
# A smaller gain may be noise, and is not worth a changed prediction.
_LEAST_SPEEDUP, _LEAST_SECONDS_SAVED = 1.15, 1.0
# Near ties flip under any rounding, so a sample may have this share of changes, and one more.
_CHANGED_SHARE = 0.05
# A predicted value has changed if it moves by this share of the values' spread.
_MOVED_SHARE = 0.05


@dataclass(frozen=True)
class Choice:
    """The precision to run in.

    Attributes:
        in_words: Why, as a note for the report.
        finished: The sample's batches in that precision, which need not run again.
    """

    precision: str
    trial: PrecisionTrial | None = None
    in_words: str | None = None
    finished: list[tuple[Array, Finished]] = field(default_factory=list)


class _Pass(NamedTuple):
    seconds: float
    finished: list[tuple[Array, Finished]]


class _Race(NamedTuple):
    """The same batches in float32 and in `precision`, or the error that the second pass gave."""

    precision: str
    full: _Pass
    lower: _Pass | str


def choose_precision(
    model: LazyModel, inputs: Inputs, settings: ModelSettings, manifest: Manifest, engine: Engine
) -> Choice:
    """Take a lower precision if it is faster on a sample, and changes few predictions there."""
    size = int(np.clip(_SAMPLE_SHARE * len(inputs), _LEAST_SAMPLE, _MOST_SAMPLE))
    rows = sample_rows(len(inputs), size, 0)
    ((_, race),) = engine.run(partial(_racing, model, inputs, settings), [rows])
    if race is None:
        return Choice(FULL, None, "--precision auto found no lower precision for it here.")
    tried, full, lower = race
    if isinstance(lower, str):
        said = f"--precision auto kept float32, as {tried} failed: {lower}"
        return Choice(FULL, {"tried": tried, "sample": len(rows)}, said, full.finished)
    changed, shift = _disagreement(*(_outputs(each, inputs, manifest) for each in (full, lower)))
    speedup = full.seconds / lower.seconds
    trial: PrecisionTrial = {
        "tried": tried,
        "sample": len(rows),
        "speedup": round(speedup, 2),
        "changed": changed,
        "largest_confidence_change": shift,
    }
    saved = (full.seconds - lower.seconds) * len(inputs) / len(rows)
    if changed > min(1 + _CHANGED_SHARE * len(rows), len(rows) / 2):
        verdict = f"kept float32, as {tried} changes too much"
    elif speedup < _LEAST_SPEEDUP or saved < _LEAST_SECONDS_SAVED:
        verdict = f"kept float32, as {tried} would save too little"
    else:
        return Choice(tried, trial, _in_words(f"chose {tried}", trial), lower.finished)
    return Choice(FULL, trial, _in_words(verdict, trial), full.finished)


def saving_in_words(
    model: LazyModel, inputs: Inputs, settings: ModelSettings, rows: Array, seconds: float
) -> str | None:
    """Say what `auto` would save of a float32 run's `seconds`, by timing `rows`; None if little."""
    race = _race(model, inputs, settings, rows)
    if race is None or isinstance(race.lower, str):
        return None
    if (speedup := race.full.seconds / race.lower.seconds) < _LEAST_SPEEDUP:
        return None
    saved, whole = (timedelta(seconds=round(seconds * share)) for share in (1 - 1 / speedup, 1))
    return (
        f"--precision auto would save about {saved} of this run's {whole}: {race.precision} is "
        f"{speedup:.1f}× as fast here. To use it, start again with another --out."
    )


def _in_words(verdict: str, trial: PrecisionTrial) -> str:
    shift = trial["largest_confidence_change"]
    what = "outputs" if shift is None else f"predictions; no confidence moved by over {shift:.3f}"
    return (
        f"--precision auto {verdict}. On a sample, {trial['tried']} ran {trial['speedup']:.1f}× as "
        f"fast as float32, and changed {trial['changed']:,} of {trial['sample']:,} {what}."
    )


@contextmanager
def _racing(model: LazyModel, inputs: Inputs, settings: ModelSettings) -> Iterator[Work]:
    yield partial(map, partial(_race, model, inputs, settings))


def _race(model: LazyModel, inputs: Inputs, settings: ModelSettings, rows: Array) -> _Race | None:
    if (precision := model.backend.lower_precision(inputs, settings)) is None:
        return None
    batches = [batch.rows for batch in model.backend.batches(inputs, rows, settings)]

    def timed(precision: str) -> _Pass:
        with working(model, inputs, replace(settings, precision=precision)) as work:
            list(work([batches[-1][-1:]]))  # the first call converts the weights
            started = time.perf_counter()
            finished = list(zip(batches, work(batches), strict=True))
            return _Pass(time.perf_counter() - started, finished)

    full = timed(FULL)
    try:
        return _Race(precision, full, timed(precision))
    except AskanceError as error:
        return _Race(precision, full, str(error))


def _outputs(sample: _Pass, inputs: Inputs, manifest: Manifest) -> Outputs:
    rows = np.concatenate([rows for rows, _ in sample.finished])
    arrays = joined([finished.arrays for _, finished in sample.finished])
    return Outputs(inputs.take(rows), arrays, manifest)


def _disagreement(full: Outputs, lower: Outputs) -> tuple[int, float | None]:
    """Count the predictions that differ, and find the largest change in a confidence."""
    task = task_of(full)
    if task.form is Form.VALUES:
        values, rounded = (each.arrays["scores"].astype(float) for each in (full, lower))
        spread = np.sqrt(values.var(axis=0).sum()) or np.linalg.norm(values[0])
        return int((np.linalg.norm(rounded - values, axis=1) > _MOVED_SHARE * spread).sum()), None
    before, after = task.predictions(full), task.predictions(lower)
    assert before is not None and after is not None
    changed = sum(old != new for old, new in zip(before.values, after.values, strict=True))
    if before.confidence is None or after.confidence is None:
        return changed, None
    shifts = np.nan_to_num(np.abs(after.confidence - before.confidence))
    return changed, float(np.ceil(1000 * shifts.max()) / 1000)
