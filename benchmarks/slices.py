"""Finding planted slices in Adult, beside sliceline; false finds; and the time for a large table.

Usage: python benchmarks/slices.py DATA_FOLDER [SEED]
Nothing was tuned on these slices. Every figure comes from `askance.rank` on a log.
"""

import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sliceline.slicefinder import Slicefinder
from timing import report

import askance

ROWS, PLANTED, NULL_RUNS, OVERLAP = 5000, 50, 200, 0.7
USUAL_ERROR, SLICE_ERRORS = 0.1, (0.3, 0.5)
WEIGHTINGS = (0.6, 0.8, 0.9, 0.95, 0.98, 0.99, 0.995)


def condition(table: pd.DataFrame, generator: np.random.Generator) -> np.ndarray:
    column = table[generator.choice(list(table))]
    value = column.iloc[generator.integers(len(column))]
    if column.dtype.kind not in "if":
        return (column == value).to_numpy()
    return (column > value if generator.random() < 0.5 else column <= value).to_numpy()


def planted(table: pd.DataFrame, count: int, generator: np.random.Generator) -> np.ndarray:
    """Mark 2% to 10% of the rows by `count` conditions, each of which leaves some rows out."""
    while True:
        parts = [condition(table, generator) for _ in range(count)]
        marked = np.all(parts, axis=0)
        is_needed = count == 1 or all(marked.sum() < OVERLAP * part.sum() for part in parts)
        if 0.02 <= marked.mean() <= 0.1 and is_needed:
            return marked


def as_log(table: pd.DataFrame, wrong: np.ndarray) -> pd.DataFrame:
    """Add predictions and a confidence that tell nothing, and labels that make these wrong."""
    generator = np.random.default_rng(0)
    said, sure = generator.integers(2, size=len(table)), generator.uniform(0.5, 1, len(table))
    return table.assign(prediction=said, confidence=sure, label=said ^ wrong)


def by_askance(table: pd.DataFrame, wrong: np.ndarray) -> list[np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        askance.rank(predictions=as_log(table, wrong), out=f"{folder}/run", map_points=0)
        members = pd.read_csv(f"{folder}/run/slice_members.csv")
    return [np.isin(np.arange(len(table)), ids) for _, ids in members.groupby("slice")["id"]]


def by_sliceline(table: pd.DataFrame, wrong: np.ndarray) -> Iterator[list[np.ndarray]]:
    """Yield the slices of each weighting, with numbers in up to five bins of equal counts."""
    binned = table.apply(
        lambda c: pd.qcut(c, 5, labels=False, duplicates="drop") if c.dtype.kind in "if" else c
    )
    binned = binned.apply(lambda column: pd.factorize(column, use_na_sentinel=False)[0])
    for alpha in WEIGHTINGS:
        finder = Slicefinder(alpha=alpha, k=3, max_l=2, min_sup=ROWS // 100, verbose=False)
        finder.fit(binned, wrong.astype(float))
        yield list(finder.transform(binned).T.astype(bool)) if finder.top_slices_.size else []


def is_found(slices: list[np.ndarray], marked: np.ndarray) -> bool:
    return any((s & marked).sum() >= OVERLAP * (s | marked).sum() for s in slices[:3])


def main(data: Path, seed: int) -> None:
    generator, results = np.random.default_rng(seed), []
    adult = pd.read_csv(data / "tables/adult.csv.gz").drop(columns="income")
    for number in range(PLANTED):
        table = adult.sample(ROWS, random_state=generator).reset_index(drop=True)
        marked = planted(table, 1 + number % 2, generator)
        chances = np.where(marked, generator.uniform(*SLICE_ERRORS), USUAL_ERROR)
        wrong = generator.random(ROWS) < chances
        found = [by_askance(table, wrong), *by_sliceline(table, wrong)]
        results.append([is_found(slices, marked) for slices in found])
    ours, *theirs = np.mean(results, axis=0)
    report("planted slices among the first three", ours, "", "≥ 0.8", ours >= 0.8)
    best = f"  against sliceline, at its best alpha {WEIGHTINGS[np.argmax(theirs)]}"
    report(best, ours, "", f"≥ {max(theirs):.2f}", ours >= max(theirs))

    logs = (as_log(table, generator.random(ROWS) < USUAL_ERROR) for _ in range(NULL_RUNS))
    false = np.mean([bool(askance.rank(predictions=g).summary["slices"]["found"]) for g in logs])
    report("runs with a slice, where errors are at random", false, "", "≤ 0.08", false <= 0.08)

    parts = [adult.sample(100_000, replace=True, random_state=n) for n in range(3)]
    wide = pd.concat(
        [part.reset_index(drop=True).add_suffix(f" {n}") for n, part in enumerate(parts)], axis=1
    ).iloc[:, :30]
    marks = np.any([planted(wide, 2, generator) for _ in range(4)], axis=0)
    log = as_log(wide, generator.random(len(wide)) < np.where(marks, 0.4, USUAL_ERROR))
    started = time.perf_counter()
    count = len(askance.rank(predictions=log).summary["slices"]["found"])
    seconds = time.perf_counter() - started
    report(f"all of rank on 100,000 × 30, with {count} slices", seconds, "s", "< 10", seconds < 10)


if __name__ == "__main__":
    warnings.filterwarnings("ignore")
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0)
