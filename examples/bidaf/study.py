"""Repeat Kim and Yoo's study of surprise adequacy for question answering (2020).

python examples/bidaf/study.py train-v1.1.json.gz dev-v1.1.json.gz

Every table goes to OUT/tables.md, and the figures beside it. Run it again to resume.
"""

import argparse
from pathlib import Path
from typing import Any

import figures
import numpy as np
import tables
from model import DEFAULT_FOLDER, bidaf

import askance

SECTIONS = 4
# The paper's thresholds, and the part of the trace that each score reads.
LSAS = {
    "LSA_A": (1e-4, None),
    "LSA_1": (1e-2, 0),
    "LSA_2": (1e-2, 1),
    "LSA_3": (1e-4, 2),
    "LSA_4": (1e-4, 3),
}
POOLINGS = (
    "context-mean",
    "first-token",
    "predicted-start",
    "predicted-end",
    "predicted-span",
    "predicted-contrast",
)
BIDAF_LAYERS = ("attention_flow", "modelling.1", "end_modelling")
TRANSFORMERS = ("distilbert/distilbert-base-cased-distilled-squad", "deepset/tinyroberta-squad2")
TRANSFORMER_LAYERS = ("2", "-1")  # the third block of six, and the last


def papers_scores(
    train: np.ndarray, dev: np.ndarray
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray], dict[str, int]]:
    """The six scores; the LSAs again with askance's own kernel; and the columns that each kept."""
    scores, others = {"MDSA": askance.MDSA().fit(train).score(dev) ** 2}, {}
    columns = {"MDSA": train.shape[1]}
    for name, (threshold, section) in LSAS.items():
        known, new = (
            t if section is None else np.hsplit(t, SECTIONS)[section] for t in (train, dev)
        )
        variances = known.var(axis=0, dtype=np.float64)
        kept = variances[variances >= threshold]
        columns[name] = len(kept)
        if len(kept):
            # The paper's kernel is round, but of no stated width. This is Scott's rule.
            width = float(np.sqrt(kept.mean()) * len(known) ** (-1 / (len(kept) + 4)))
            for found, bandwidth in ((scores, width), (others, None)):
                scorer = askance.LSA(bandwidth=bandwidth, min_variance=threshold)
                found[name] = scorer.fit(known).score(new)
    return scores, others, columns


def evaluation_of(store: askance.TraceStore, scores: dict[str, np.ndarray]) -> dict[str, Any]:
    return askance.rank(store, scores=scores).summary["evaluation"]


def by_pooling(
    name: str, model: Any, layer: str, options: argparse.Namespace, **settings: Any
) -> dict[str, Any]:
    """One pass gives every pooling, side by side in one trace."""
    folder = options.out / "poolings" / f"{name.replace('/', '-')}@{layer}"
    settings |= {"model": model, "layer": layer, "pool": ",".join(POOLINGS), "progress": True}
    dev = askance.trace(options.dev, sample=options.sample, out=folder / "dev", **settings)
    train = askance.trace(options.train, sample=options.sample, out=folder / "train", **settings)
    # The last pooling joins two vectors, so it is twice as wide.
    edges = np.arange(1, len(POOLINGS)) * (dev.traces.shape[1] // (len(POOLINGS) + 1))
    parts = zip(POOLINGS, np.hsplit(train.traces, edges), np.hsplit(dev.traces, edges), strict=True)
    scores = {
        f"{pooling} {scorer.__name__}": scorer().fit(known).score(new)
        for pooling, known, new in parts
        for scorer in (askance.LSA, askance.MDSA, askance.KNN)
    }
    return evaluation_of(dev, scores)


def study(options: argparse.Namespace) -> None:
    model = bidaf(options.model)
    settings = {"model": model, "layer": "attention_flow", "pool": "context-mean", "progress": True}
    dev = askance.trace(options.dev, out=options.out / "dev", **settings)
    train = askance.trace(options.train, out=options.out / "train", **settings)
    scores, others, columns = papers_scores(train.traces, dev.traces)
    result = evaluation_of(dev, scores)
    sections = [
        tables.accuracy(evaluation_of(train, {}), result),
        figures.maps(options.out, train, dev, options.train, options.dev, options.map_points),
        tables.separation(result, columns, evaluation_of(dev, others)),
        *(tables.orders(result, measure) for measure in ("exact_match", "f1")),
        tables.top_against_random(result),
    ]
    figures.box_plots(options.out, result)
    figures.order_curves(options.out, result)
    poolings = {("BiDAF", n): by_pooling("BiDAF", model, n, options) for n in BIDAF_LAYERS}
    for name in options.transformers:
        for layer in TRANSFORMER_LAYERS:
            poolings[name, layer] = by_pooling(
                name, name, layer, options, precision=options.precision
            )
    text = "\n\n".join([*sections, tables.poolings(poolings, POOLINGS)]) + "\n"
    (options.out / "tables.md").write_text(text, encoding="utf-8")
    print(text)


def parse(arguments: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help="SQuAD's training file")
    parser.add_argument("dev", type=Path, help="SQuAD's dev file")
    parser.add_argument("--model", type=Path, default=DEFAULT_FOLDER, help="train.py's --out")
    parser.add_argument("--out", type=Path, default=Path("bidaf-study"))
    parser.add_argument("--transformers", nargs="*", default=TRANSFORMERS, metavar="MODEL")
    parser.add_argument("--sample", type=int, default=1500, help="of each file, for the poolings")
    parser.add_argument("--precision", help="of the transformers, such as bfloat16")
    parser.add_argument("--map-points", type=int, default=11_000, help="the most in one t-SNE")
    return parser.parse_args(arguments)


if __name__ == "__main__":
    study(parse())
