"""APFD on a text and an image classifier, beside DeepGini and all of dnn-tip's orders.

Usage: python benchmarks/classifiers.py DATA_FOLDER WORK_FOLDER [mnist] [imdb]
Traces are kept in WORK_FOLDER. dnn-tip gets the same traces as askance.
"""

import gzip
import io
import sys
from contextlib import redirect_stderr
from pathlib import Path

import numpy as np
from dnn_tip import neuron_coverage, surprise
from dnn_tip.prioritizers import cam
from fuzzing import digits
from scipy.special import softmax
from timing import report

import askance

SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
REVIEWS, DIGITS_KNOWN = 1500, 10_000


def mnist(data: Path, work: Path) -> None:
    labels = gzip.decompress((data / "mnist/t10k-labels-idx1-ubyte.gz").read_bytes())[8:]
    model, labels = data / "keras/mnist_lstm.h5", np.frombuffer(labels, np.uint8)
    inputs = askance.trace(digits(data, "t10k"), labels=labels, model=model, out=work / "digits")
    known = digits(data, "train")[:DIGITS_KNOWN]
    compare("MNIST", inputs, askance.trace(known, model=model, out=work / "known-digits"))


def imdb(data: Path, work: Path) -> None:
    options = {"model": SENTIMENT, "sample": REVIEWS, "window": 256, "precision": "bfloat16"}
    inputs = askance.trace(data / "imdb/test.csv.gz", recheck=True, out=work / "reviews", **options)
    compare(
        "IMDB", inputs, askance.trace(data / "imdb/train.csv.gz", out=work / "known", **options)
    )


def peer_orders(inputs: askance.TraceStore, reference: askance.TraceStore) -> dict[str, np.ndarray]:
    outputs, known_outputs = (np.load(s.path / "scores.npy") for s in (inputs, reference))
    own, classes = outputs.argmax(axis=1), known_outputs.argmax(axis=1)
    chances = (
        outputs.astype(float) if outputs.min() >= 0 else softmax(outputs.astype(float), axis=1)
    )
    traces, known = np.array(inputs.traces), np.array(reference.traces)
    by_class = surprise.MultiModalSA.build_by_class
    builders = {
        # The tests show that this equals dnn-tip's, which is far slower.
        "DSA": lambda: askance.DSA().fit(known, classes).score,
        "LSA": lambda: by_class(known, classes, lambda own, _: surprise.LSA(own)),
        "MDSA": lambda: by_class(known, classes, lambda own, _: surprise.MDSA(own)),
        "MLSA": lambda: by_class(known, classes, lambda own, _: surprise.MLSA(own)),
    }
    scores = {"DeepGini": 1 - (chances**2).sum(axis=1)}
    with redirect_stderr(io.StringIO()):  # its progress bars
        for name, build in builders.items():
            try:
                scores[name] = build()(traces, own)
            except ValueError as error:  # as when a class's covariance is singular
                print(f"dnn-tip's {name} fails on these traces, with {type(error).__name__}")
    orders = {name: np.argsort(-values, kind="stable") for name, values in scores.items()}
    low, high, spread = [known.min(0)], [known.max(0)], [known.std(0)]
    for criterion in (
        neuron_coverage.NAC(0.0),
        neuron_coverage.KMNC(low, high, 2),
        neuron_coverage.NBC(low, high, spread, 0),
        neuron_coverage.SNAC(high, spread, 0),
        neuron_coverage.TKNC(1),
    ):
        orders[type(criterion).__name__] = np.array(list(cam(*criterion([traces]))))
    return orders


def compare(title: str, inputs: askance.TraceStore, reference: askance.TraceStore) -> None:
    alone, ranking = askance.rank(inputs), askance.rank(inputs, reference=reference)
    verdicts = dict(zip(ranking.ids, ranking.wrong, strict=True))
    wrong = np.array([verdicts[name] for name in inputs.ids])
    peers = {n: askance.apfd(wrong, order) for n, order in peer_orders(inputs, reference).items()}
    ours, best = askance.apfd(ranking.wrong), max(peers.values())
    print(f"{title}: {wrong.sum()} of {len(wrong):,} wrong")
    print(f"  askance {ours:.4f}; with no reference {askance.apfd(alone.wrong):.4f}")
    print("  " + "; ".join(f"{name} {value:.4f}" for name, value in peers.items()))
    report(f"{title}: APFD less the best peer's", ours - best, "", "≥ 0", ours >= best)


if __name__ == "__main__":
    benchmarks = {"mnist": mnist, "imdb": imdb}
    for name in sys.argv[3:] or benchmarks:
        benchmarks[name](Path(sys.argv[1]), Path(sys.argv[2]))
