"""Measuring every signal of one ranking. No signal sees a target."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from askance.arrays import Array, Arrays
from askance.core.classes import Classes
from askance.core.inputs import Inputs, Target
from askance.core.predictions import Predictions, Verdicts
from askance.errors import AskanceError, listing
from askance.jobs.rank.options import RankOptions
from askance.jobs.rank.scoring import Scoring, checked_scores
from askance.jobs.rank.surprise import Side, Surprise, measure_surprise
from askance.ranking.doubt import USUAL_LOG_ODDS
from askance.ranking.evidence import Evidence, Neighbours, Views
from askance.ranking.signals.catalogue import CALIBRATED, LEARNED, SIGNALS, measure_all
from askance.ranking.signals.signal import Measurement
from askance.ranking.surprises import Scorers, blend, is_scorer
from askance.tasks.catalogue import task_of
from askance.tasks.task import Task
from askance.tracing.gathering import AllOutputs


@dataclass(kw_only=True)
class Signals:
    """What a ranking knows of its inputs.

    Attributes:
        measured: Each signal and each surprise score, by name.
        log_odds: The best guess of error without labels.
        features: All that labels may weigh.
    """

    outputs: AllOutputs
    task: Task
    abstain: bool
    predictions: Predictions | None
    reference_predictions: Predictions | None
    experts: list[Predictions]
    rechecks: list[Predictions]
    surprise: Surprise
    measured: dict[str, Measurement]
    log_odds: Array
    features: Arrays
    notes: list[str]

    @property
    def inputs(self) -> Inputs:
        return self.outputs.main.inputs

    @property
    def declined(self) -> Array:
        """The rows that the model declined to answer, which are not worth a person's look."""
        marks = None if self.predictions is None else self.predictions.declined
        return np.flatnonzero([] if marks is None else marks)

    def judge(self, targets: Mapping[int, Target]) -> Verdicts | str | None:
        """Return verdicts; or why these targets are of no use; or None if there are none."""
        if not targets:
            return None
        if self.predictions is None:
            return "There are no predictions to hold the labels against; add them to the .npz."
        verdicts = self.task.judge(self.predictions, targets)
        if isinstance(verdicts, str):
            return verdicts
        self.notes += [note for note in verdicts.notes if note not in self.notes]
        return verdicts if len(verdicts.rows) else None

    def available(self, by: str | None) -> str:
        """Return the signal to rank by. With too few labels, "learned" gives way to the default."""
        for name in [LEARNED, CALIBRATED, *SIGNALS] if by is None or by == LEARNED else [by]:
            if name in self.measured:
                return name
        if by is not None and self.measured:
            raise AskanceError(f"--by {by} cannot be measured on these inputs; leave --by out.")
        titles = [] if self.inputs.layout is None else self.inputs.layout.titles
        likely = [title for title in titles if re.search("prob|score|conf", title, re.I)]
        hint = f" Taken for inputs, unless you rename them so: {listing(likely)}."
        raise AskanceError(
            "The predictions come with no confidence, so nothing tells the risky ones. Give the "
            "model's probabilities (in a log, under confidence or as prob_cat), a second model as "
            "an expert, or a labelled --reference. If they are numbers, pass --task regress."
            + (hint if likely else "")
        )


def gather_signals(
    outputs: AllOutputs,
    scorers: Scorers,
    scoring: Scoring,
    options: RankOptions,
    classes: Classes | None,
) -> Signals:
    main, reference, task = outputs.main, outputs.reference, task_of(outputs.main)
    abstain = main.inputs.may_abstain(options.unanswerable)
    predictions = task.predictions(main, abstain=abstain, classes=classes)
    if predictions is not None:
        predictions = task.tolerating(predictions, options.tolerance)
        if options.grading is not None:
            predictions = replace(predictions, grading=options.grading)
    surprise, reference_predictions = Surprise(), None
    if reference is not None:
        reference_predictions = task_of(reference).predictions(
            reference, abstain=abstain, classes=None if predictions is None else predictions.classes
        )
        sides = Side(main, predictions), Side(reference, reference_predictions)
        surprise = measure_surprise(*sides, scorers, scoring, options)
    for name, values in scorers.items():
        if not is_scorer(values):
            surprise.scores[name] = checked_scores(name, values, len(main.inputs))

    experts, rechecks = (
        [found for store in stores if (found := task_of(store).predictions(store, abstain=abstain))]
        for stores in (outputs.experts, outputs.rechecks)
    )
    unlabelled, doubt = replace(main, inputs=main.inputs.without_targets()), None
    if predictions is not None:
        views = Views(main, predictions, rechecks, experts, surprise.distrust)
        if reference is not None and (near := surprise.neighbourhood) is not None:
            known = Neighbours(near.rows, len(reference.inputs), task.targets(reference.inputs))
            views = replace(views, neighbours=known)
        doubt = task.doubt(views)
    whole_trace = {name: surprise.scores[name] for name in scorers}
    measured = measure_all(Evidence(unlabelled, predictions, doubt, experts, whole_trace))

    features = {name: v for each in measured.values() for name, v in each.features.items()}
    if doubt is not None:
        features |= {name: witness.against for name, witness in doubt.witnesses.items()}
    features |= {name: blend([values]) for name, values in surprise.scores.items()}
    log_odds = np.full(len(main.inputs), USUAL_LOG_ODDS)
    if doubt is not None:
        log_odds = doubt.with_experts
    elif "surprise" in measured:
        log_odds += measured["surprise"].values
    elif measured and np.ptp(next(iter(measured.values())).values):
        log_odds += blend([next(iter(measured.values())).values])
    return Signals(
        outputs=outputs,
        task=task,
        abstain=abstain,
        predictions=predictions,
        reference_predictions=reference_predictions,
        experts=experts,
        rechecks=rechecks,
        surprise=surprise,
        measured=measured | {name: Measurement(v) for name, v in surprise.scores.items()},
        log_odds=log_odds,
        features=features,
        notes=[
            *surprise.notes,
            *(note for each in (predictions, *experts) if each for note in each.notes),
        ],
    )
