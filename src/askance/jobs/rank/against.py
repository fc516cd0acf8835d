"""Holding a ranking against an earlier one: its calibration, and whether the inputs have moved."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import numpy as np
from scipy.special import logit

from askance.arrays import Array, sample_rows
from askance.core.summaries.rank import Drift, RankSummary
from askance.digests import digest_of
from askance.errors import AskanceError, listing
from askance.facets.facet import Facet, Numbers
from askance.jobs.rank.signals import Signals
from askance.jobs.shared.finishing import folder_of
from askance.labelling.calibration import Calibration
from askance.labelling.sample import Sample
from askance.modalities.catalogue import modality_of
from askance.ranking.shifts import find_shifts
from askance.ranking.sides import Side
from askance.ranking.signals.catalogue import CALIBRATED, LEARNED, NOTHING, SIGNALS
from askance.ranking.signals.signal import Measurement
from askance.runs.folder import read_summary
from askance.runs.usual import Usual, load_usual
from askance.tasks.catalogue import task_named
from askance.tasks.facets import prediction_facets
from askance.tasks.task import Task

_MOST_ROWS, _TRACE_NUMBERS, _WIDEST_TRACE, _MOST_LABELS = 5000, 3_000_000, 4096, 100_000
# With fewer inputs on either side, only a gross change could show.
LEAST_ROWS = 20
# A signal that is scaled by its own run's spread needs this many inputs to mean the same.
_LEAST_FOR_RELATIVE = 100


@dataclass(frozen=True)
class Earlier:
    """The run that `--against` names."""

    folder: Path
    summary: RankSummary
    usual: Usual

    @classmethod
    def read(cls, against: Any, out: Any) -> "Earlier":
        summary = read_summary(folder := folder_of(against))
        if summary["job"] != "rank":
            raise AskanceError(
                f"{folder} holds a run of askance {summary['job']}; --against takes one of rank."
            )
        if out is not None and Path(out).resolve() == folder.resolve():
            raise AskanceError(f"--against and --out are both {folder}; choose a new --out.")
        return cls(folder, cast(RankSummary, summary), load_usual(folder))

    def rule(self, name: str, given: Any) -> Any:
        """Return a keyword that says what is wrong: as given, or else as that run had it."""
        used = {**(self.summary["evaluation"] or {}), **self.summary["settings"]}.get(name)
        if given is not None and name != "tolerance" and self.usual.samples and given != used:
            raise AskanceError(
                f"{self.folder} called other things wrong, so its labels do not carry over; give "
                f"both runs the same --{name.replace('_', '-')}."
            )
        return used if given is None else given

    def precision(self) -> str | None:
        """Return the precision that this run's model had, unless it was a log."""
        model = self.summary["model"]
        return model.get("precision") if model and self.usual.model is not None else None

    def task_for_log(self) -> str | None:
        """Return this run's task, if only labels could tell its logs from a classifier's."""
        task = self.usual.task
        return task if task and task_named(task).has_several_labels else None

    def check(self, task: Task, model: str | None) -> str:
        """Refuse a run of another task or model, and say what is taken from this one."""
        if self.usual.task not in (None, task.stored_name):
            raise AskanceError(
                f"{self.folder} is a run of the task {self.usual.task}, and this one is of "
                f"{task.name}; pass --task {self.usual.task} if that is meant, or another run."
            )
        if None not in (model, self.usual.model) and model != self.usual.model:
            name = (self.summary["model"] or {"name": ""})["name"]
            raise AskanceError(
                f"{self.folder} is a run of another model ({name}, as it was then), so its labels "
                "and usual outputs say nothing of this one. Rank its inputs with this model, and "
                "pass that run; to compare two models, use askance report."
            )
        count = self.summary["inputs"]["count"]
        said = f"The {count:,} inputs of {self.folder} are taken as the usual ones"
        if None in (model, self.usual.model):
            said += ", and its model as this one, which cannot be checked"
        if sample := next(iter(self.usual.samples.values()), None):
            return f"{said}. Its {len(sample.wrong):,} labels give the calibration."
        return (
            f"{said}. It has no labels that stand for all its inputs, so it gives no calibration."
        )


@dataclass(frozen=True)
class Today:
    """This ranking, in the terms in which it is compared with another."""

    signals: Signals
    seed: int

    @cached_property
    def families(self) -> dict[str, list[Facet]]:
        """The facets of all the inputs, by their family of tests."""
        signals, inputs = self.signals, self.signals.inputs
        confidence = None if signals.predictions is None else signals.predictions.confidence
        sureness: list[Facet] = [] if confidence is None else [Numbers("confidence", confidence)]
        if confidence is None and (doubt := signals.measured.get("doubt")) is not None:
            sureness = [Numbers("doubt", doubt.values)]
        return {
            "confidence": sureness,
            "predictions": prediction_facets(signals.task, signals.predictions),
            "inputs": [] if inputs.items is None else modality_of(inputs).facets(inputs),
        }

    @property
    def traces(self) -> Array | None:
        """The traces, unless they are only a table's columns over again."""
        main = self.signals.outputs.main
        is_copy = not main.has_own_traces and main.inputs.layout is not None
        return main.traces if main.has_traces and not is_copy else None

    @property
    def traced(self) -> str:
        if self.traces is None:
            return ""
        manifest = self.signals.outputs.main.manifest
        how = "" if manifest is None else f"{manifest.layer} {manifest.pooling}"
        return f"{self.traces.shape[1]} {how}"

    @cached_property
    def rows(self) -> Array:
        """The sample that is kept and tested."""
        width = 1 if self.traces is None else min(self.traces.shape[1], _WIDEST_TRACE)
        return sample_rows(
            len(self.signals.inputs), min(_MOST_ROWS, _TRACE_NUMBERS // width), self.seed
        )

    def side(self, with_traces: bool = True) -> Side:
        rows, inputs, traces = self.rows, self.signals.inputs, None
        if with_traces and self.traces is not None:
            step = math.ceil(self.traces.shape[1] / _WIDEST_TRACE)
            traces = np.asarray(self.traces[:, ::step][rows], np.float32)
        families = {name: [f.take(rows) for f in facets] for name, facets in self.families.items()}
        return Side(len(rows), families, traces, modality_of(inputs).lasting_groups(inputs, rows))

    def recipe(self, signal: str) -> str:
        """Hash what went into a signal besides the model. The baselines have nothing more."""
        signals, outputs = self.signals, self.signals.outputs
        if signal == "confidence":
            return ""
        manifest, predictions = outputs.main.manifest, signals.predictions
        is_measured = signal not in ("experts", "doubt") or signals.surprise.distrust is not None
        uses_reference = outputs.reference is not None and (
            is_measured or signals.task.takes_tolerance
        )
        return digest_of(
            [
                len(signals.rechecks),
                uses_reference and outputs.reference and outputs.reference.inputs.digest,
                list(signals.surprise.scores) if signal == "surprise" else None,
                [
                    e.folder and e.stored.identity["model"]
                    for e in outputs.experts
                    if signal == "experts"
                ],
                manifest and manifest.identity.get("sampling", {}).get("generations"),
                predictions and predictions.tolerance_in_words(),
            ]
        )

    @property
    def classes(self) -> list[str] | None:
        """The classes, if the model scores them all, and they are not just those that occur."""
        predictions, arrays = self.signals.predictions, self.signals.outputs.main.arrays
        if predictions is None or predictions.classes is None or arrays.keys() & {"bare", "listed"}:
            return None
        return list(predictions.classes.titles)

    def usual(self, model: str | None, samples: dict[str, Sample]) -> Usual:
        manifest = self.signals.outputs.main.manifest
        kept = sample_rows(
            max((len(s.wrong) for s in samples.values()), default=0), _MOST_LABELS, 0
        )
        return Usual(
            task=None if manifest is None else manifest.task,
            model=model,
            classes=self.classes,
            side=self.side(),
            traced=self.traced,
            samples={name: Sample(*(part[kept] for part in s)) for name, s in samples.items()},
            recipes={name: self.recipe(name) for name in samples},
        )


def label_free(signals: Signals, by: str | None) -> list[str]:
    """Return the signals that no label has shaped: the one asked for, and then the best first."""
    names = dict.fromkeys([by or "", *SIGNALS])
    return [n for n in names if n in signals.measured and n not in (LEARNED, CALIBRATED)]


def carry_calibration(earlier: Earlier, today: Today, by: str | None) -> str | None:
    """Add the signal "calibrated", and return the signal that it rests on, if there is one."""
    signals, usual = today.signals, earlier.usual
    _check_classes(earlier, today.classes)
    offered = [name for name in label_free(signals, by) if name != NOTHING] or [NOTHING]
    is_few = len(signals.inputs) < _LEAST_FOR_RELATIVE
    alike = [
        name
        for name in offered
        if name in usual.samples
        and name in signals.measured
        and usual.recipes[name] == today.recipe(name)
        if not (is_few and name in SIGNALS and SIGNALS[name].is_relative)
    ]
    if usual.samples and alike[:1] != offered[:1] != [NOTHING]:
        used = f"{alike[0]} carries the calibration" if alike else "no calibration is carried"
        signals.notes.append(
            f"The signal {offered[0]} cannot be compared with that of {earlier.folder}, so {used}. "
            "Give both runs the same experts, reference, rechecks and tolerance"
            + (f", and {_LEAST_FOR_RELATIVE} inputs or more." if is_few else ".")
        )
    if not alike:
        return None
    values = signals.measured[alike[0]].values
    chances = Calibration.of(usual.samples[alike[0]]).chances(values)
    signals.measured = {CALIBRATED: Measurement(values, chances), **signals.measured}
    signals.log_odds = logit(chances)
    return alike[0]


def _check_classes(earlier: Earlier, classes: list[str] | None) -> None:
    before = earlier.usual.classes
    if before and classes and {n.casefold() for n in before} != {n.casefold() for n in classes}:
        raise AskanceError(
            f"{earlier.folder} has the classes {listing(before)}, and this run {listing(classes)}. "
            "Pass a run of the same model as --against, with the same --classes."
        )


def measure_drift(earlier: Earlier, today: Today) -> tuple[Drift, list[Array]]:
    """Return the verdict, and for each thing that moved the rows that show it."""
    usual, notes = earlier.usual, today.signals.notes
    are_alike = usual.traced == today.traced
    if not are_alike and usual.traced and today.traced:
        notes.append(f"{earlier.folder} has other traces than this run, so those are not compared.")
    side = today.side(are_alike)
    shifts = find_shifts(usual.side, side, today.seed)
    if shifts.untested:
        notes.append(
            "Not tested for drift, as they are times, ids or verdicts, or only one run has them in "
            f"this form: {listing(shifts.untested)}."
        )
    if (least := min(side.count, usual.side.count)) < LEAST_ROWS:
        notes.append(f"With only {least} inputs in one run, all but gross drift goes unseen.")
    drift: Drift = {
        "auroc": shifts.of_traces.get("auroc"),
        "share_far": shifts.of_traces.get("share_far"),
        "detected": bool(shifts.moved),
        "against": str(earlier.folder),
        "tested": shifts.tested if least >= LEAST_ROWS or shifts.moved else [],
        "moved": [shift for shift, _ in shifts.moved],
    }
    return drift, [today.rows[rows] for _, rows in shifts.moved]
