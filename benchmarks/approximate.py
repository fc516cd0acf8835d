"""The approximate mode beside the exact kernel, on real traces.

Usage: python benchmarks/approximate.py REFERENCE_STORE INPUTS_STORE
DSA needs classes, so it runs only on a classifier's stores.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr
from timing import best_times, report

import askance


def compare(scorer: askance.LSA | askance.KNN | askance.DSA, *inputs: np.ndarray) -> None:
    scores, name = {}, type(scorer).__name__

    def score(approximate: bool) -> None:
        scores[approximate] = scorer.score(*inputs, approximate=approximate)

    first = best_times(1, rough=partial(score, True))["rough"]  # this call builds the cells
    times = best_times(3, exact=partial(score, False), rough=partial(score, True))
    gain, spearman = times["exact"] / times["rough"], spearmanr(scores[False], scores[True])[0]
    own = scorer.approximation_["spearman"]
    print(
        f"{name}: exact {times['exact']:.2f} s, approximate {times['rough']:.2f} s and at first "
        f"{first:.2f} s; it reports Spearman {own:.4f}"
    )
    report(f"{name}: speed against the exact kernel", gain, "×", "≥ 8", gain >= 8)
    report(f"{name}: Spearman with the exact scores", spearman, "", "≥ 0.99", spearman >= 0.99)


def main(*stores: Path) -> None:
    known, traces = (np.load(store / "traces.npy") for store in stores)
    compare(askance.LSA().fit(known), traces)
    compare(askance.KNN().fit(known), traces)
    if (stores[0] / "scores.npy").exists():
        classes, own = (np.load(store / "scores.npy").argmax(axis=1) for store in stores)
        compare(askance.DSA().fit(known, classes), traces, own)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
