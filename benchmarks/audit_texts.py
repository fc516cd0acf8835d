"""An audit of texts with no model, beside TF-IDF, five logistic regressions and cleanlab.

Usage: python benchmarks/audit_texts.py DATA_FOLDER
The heads were tuned on SQuAD's questions, NoisyAG-News's even rows, IMDB's test set and Banking77's
even classes, with other flips.
"""

import gzip
import json
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores
from label_noise import chances, flipped, tf_idf
from label_quality import by_row
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from timing import best_times, report

import askance

FLIPPED = 0.05


def audited(texts: list[str], labels: np.ndarray) -> np.ndarray:
    """Return each row's score. Duplicates, neighbours and the pages are part of the time."""
    with TemporaryDirectory() as out:
        audit = askance.audit(texts, labels=labels, out=out)
    return by_row(audit, audit.scores)


def banking(data: Path) -> None:
    table = pd.read_csv(data / "texts/banking77-test.csv.gz")
    texts, truth, scores = list(table["text"]), pd.factorize(table["category"])[0], {}
    labels = flipped(truth, FLIPPED)

    def ours() -> None:
        scores["askance"] = audited(texts, labels)

    def theirs(strength: int = 1) -> None:
        probs = chances(LogisticRegression(C=strength, max_iter=200), tf_idf(texts), labels)
        find_label_issues(labels, probs, n_jobs=1)
        scores[f"cleanlab, C={strength}"] = -get_label_quality_scores(labels, probs)

    times = best_times(3, ours=ours, theirs=theirs)
    theirs(16)
    print(f"Banking77: askance {times['ours']:.2f} s, the peer {times['theirs']:.2f} s")
    ratio = times["ours"] / times["theirs"]
    report("Time against the peer at its default penalty", ratio, "×", "≤ 0.5", ratio <= 0.5)
    for title, rows in (("all", truth >= 0), ("held-out classes", truth % 2 == 1)):
        wrong = (labels != truth)[rows]
        found = {name: average_precision_score(wrong, each[rows]) for name, each in scores.items()}
        own = found.pop("askance")
        best = max(found.values())
        report(f"Average precision, {title}", own, "", f"≥ {best:.3f}", own >= best)


def questions(data: Path, classes: int, count: int) -> tuple[list[str], np.ndarray]:
    """SQuAD's questions, each labelled with one of some groups of articles."""
    articles = json.loads(gzip.decompress((data / "squad/train-v1.1.json.gz").read_bytes()))["data"]
    rows = [
        (asked["question"], number % classes)
        for number, article in enumerate(articles)
        for paragraph in article["paragraphs"]
        for asked in paragraph["qas"]
    ]
    texts, labels = zip(
        *(rows[row] for row in np.random.default_rng(0).permutation(len(rows))[:count]), strict=True
    )
    return list(texts), flipped(np.array(labels), FLIPPED)


def growth(data: Path) -> None:
    sizes = {"few": (5, 5000), "many": (200, 5000), "long": (5, 50_000)}
    times = best_times(2, **{n: partial(audited, *questions(data, *s)) for n, s in sizes.items()})
    for name, (classes, count) in sizes.items():
        print(f"{count:,} questions in {classes} classes: {times[name]:.1f} s")
    ratio = times["many"] / times["few"]
    report("200 classes: time against 5", ratio, "×", "≤ 5", ratio <= 5)


if __name__ == "__main__":
    banking(Path(sys.argv[1]))
    growth(Path(sys.argv[1]))
