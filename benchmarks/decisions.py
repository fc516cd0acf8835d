"""The threshold, drift and expected accuracy, on a table, a text classifier and SQuAD.

Usage: python benchmarks/decisions.py DATA_FOLDER WORK_FOLDER [table] [text] [squad]
Each draw or day is a set of rows of one ranking, and goes to the functions that `rank` calls.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
from mapie.risk_control import BinaryClassificationController
from pools import SUBJECTS, Pool, Subject
from timing import report

from askance.labelling import threshold
from askance.labelling.calibration import expected_accuracy, thresholded_accuracy
from askance.labelling.sample import Sample
from askance.labelling.selection import draw_for_accuracy
from askance.ranking.shifts import find_shifts

DRAWS, LABELS, DAY, USUAL = 500, 600, 500, 1500
ORDINARY_DAYS, SHIFTED_DAYS = 1000, 100


def by_mapie(pool: Pool, rows: np.ndarray, limit: float) -> np.ndarray:
    """Learn then Test on confidence: the precision of "this one is right" is at least 1 − limit."""
    controller = BinaryClassificationController(
        lambda sure: np.column_stack([1 - sure, sure]), "precision", 1 - limit, 0.9
    )
    controller.calibrate(pool.confidence[rows], ~pool.wrong[rows])
    least = controller.best_predict_param
    return pool.confidence >= (np.inf if least is None else least)


def thresholds(name: str, pool: Pool) -> None:
    generator, count, limit = np.random.default_rng(0), len(pool.wrong), pool.wrong.mean() / 2
    accepted: dict[str, list[np.ndarray]] = {"MAPIE": [], "plain": [], "stratified": []}
    for _ in range(DRAWS):
        rows = generator.integers(count, size=LABELS)
        drawn = draw_for_accuracy(pool.risk, np.arange(count), LABELS, generator)
        samples = {
            "plain": Sample(pool.risk[rows], pool.wrong[rows], np.ones(LABELS)),
            "stratified": Sample(
                pool.risk[drawn.rows], pool.wrong[drawn.rows], 1 / drawn.probabilities
            ),
        }
        accepted["MAPIE"].append(by_mapie(pool, rows, limit))
        for kind, sample in samples.items():
            accepted[kind].append(threshold.accept(threshold.cuts_of(sample), pool.risk, limit))
    theirs = np.mean(accepted.pop("MAPIE"))
    for kind, marks in accepted.items():
        broken = np.mean([(each & pool.wrong).sum() > limit * each.sum() for each in marks])
        report(f"{name}, {kind}, at {limit:.1%}: broken", broken, "", "≤ 0.12", broken <= 0.12)
        ours = np.mean(marks)
        report("  share accepted, against MAPIE's", ours, "", f"≥ {theirs:.3f}", ours >= theirs)


def a_day(kind: str, subject: Subject, rest: np.ndarray, generator: np.random.Generator) -> Pool:
    if kind == "off-topic":
        strays = generator.choice(len(subject.off_topic.wrong), DAY // 5, replace=False)
        return subject.ordinary.take(rest[: DAY - DAY // 5]) + subject.off_topic.take(strays)
    if kind == "doubled":
        inside, count = subject.doubled[rest], round(2 * subject.doubled.mean() * DAY)
        return subject.ordinary.take(np.append(rest[inside][:count], rest[~inside][: DAY - count]))
    return (subject.rescaled if kind == "rescaled" else subject.ordinary).take(rest[:DAY])


def days(name: str, subject: Subject) -> None:
    """Each day has its own 1,500 usual inputs, which are labelled."""
    generator = np.random.default_rng(0)
    for kind in ["ordinary", "off-topic", "doubled", *(["rescaled"] if subject.rescaled else [])]:
        results = []
        for seed in range(ORDINARY_DAYS if kind == "ordinary" else SHIFTED_DAYS):
            order = generator.permutation(len(subject.ordinary.wrong))
            usual, day = (
                subject.ordinary.take(order[:USUAL]),
                a_day(kind, subject, order[USUAL:], generator),
            )
            alarm, truth = bool(find_shifts(usual.side, day.side, seed).moved), 1 - day.wrong.mean()
            ours = expected_accuracy(usual.sample(), day.risk, alarm)
            theirs = thresholded_accuracy(usual.sample(by_confidence=True), -day.confidence)
            results.append([alarm, 100 * abs(ours - truth), 100 * abs(theirs - truth)])
        alarms, ours, theirs = np.mean(results, axis=0)
        if kind == "ordinary":
            report(f"{name}: alarms on ordinary days", alarms, "", "≤ 0.065", alarms <= 0.065)
            report(
                f"  expected accuracy's mean error (ATC {theirs:.2f})",
                ours,
                "pts",
                "≤ 2",
                ours <= 2,
            )
        else:
            report(f"{name}: {kind} days caught", alarms, "", "≥ 0.9", alarms >= 0.9)
            report(
                "  expected accuracy's mean error, against ATC's",
                ours,
                "pts",
                f"≤ {theirs:.2f}",
                ours <= theirs,
            )


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="mapie")
    for name in sys.argv[3:] or SUBJECTS:
        subject = SUBJECTS[name](Path(sys.argv[1]), Path(sys.argv[2]))
        thresholds(name, subject.ordinary)
        days(name, subject)
