"""Ranking a small generator's answers to SQuAD dev, alone and with an extractive reader.

Usage: python benchmarks/generated_local.py DATA_FOLDER flan|smol WORK_FOLDER
It resumes. The model runs once, and fewer samples are the first of those that it drew, which are
what a run with fewer would draw. Weights were fitted on the even questions, and on 1,000 others.
"""

import gzip
import json
import sys
from pathlib import Path

import numpy as np
from generated_logs import Rows, aurocs, holds_half, show

import askance
from askance.runs.store import open_store

READER, DEFAULT_SAMPLES = "deepset/tinyroberta-squad2", 4
# The model, its questions, its samples and its reference's size.
RUNS = {
    "flan": ("google/flan-t5-small", 1000, 10, 2000),
    "smol": ("HuggingFaceTB/SmolLM2-135M-Instruct", 300, 5, 0),
}


def squad(path: Path, count: int) -> Rows:
    articles = json.loads(gzip.decompress(path.read_bytes()))["data"]
    rows = [
        entry | {"context": paragraph["context"], "answers": [a["text"] for a in entry["answers"]]}
        for article in articles
        for paragraph in article["paragraphs"]
        for entry in paragraph["qas"]
    ]
    return [rows[row] for row in np.random.default_rng(0).permutation(len(rows))[:count]]


def main(data: Path, run: str, work: Path) -> None:
    model, count, samples, usual = RUNS[run]
    questions = squad(data / "squad/dev-v1.1.json.gz", count)
    store = askance.trace(
        questions, model=model, generations=samples, out=work / run, progress=True
    )
    reader = askance.trace(questions, model=READER, out=work / f"{run}-reader", progress=True)
    rows = [
        question
        | {"prediction": said["answer"], "samples": said["samples"], "logprobs": said["logprobs"]}
        for question, said in zip(questions, open_store(store.path).arrays["records"], strict=True)
    ]

    def measured(**options: object) -> np.ndarray:
        return aurocs(rows, askance.rank(predictions=rows, **options))

    print(f"{model} is right on {np.mean(list(map(holds_half, rows))):.1%} of {count:,}.")
    print("AUROC of all, of the odd questions, of those not declined")
    show("confidence", confidence := measured(by="confidence"))
    for by in ("token_loss", "token_entropy"):
        show(by, aurocs(rows, askance.rank(store, by=by)))
    for by in ("semantic_entropy", "dissimilarity", "degree", "cocoa"):
        show(f"{by}, 5 samples", baseline := measured(by=by, generations=5))
    for size in (n for n in (0, 1, 2, 3, 4, 5, 10) if n <= samples):
        target = baseline[0] if size == DEFAULT_SAMPLES and run == "flan" else None
        show(f"doubt, {size} samples", measured(generations=size), target)
    target = 0.94 if run == "flan" else confidence[0] + 0.1
    show("reader, 0 samples", measured(expert=reader, generations=0), target)
    show("reader, 5 samples", measured(expert=reader, generations=5))
    if usual:
        train = squad(data / "squad/train-v1.1.json.gz", usual)
        reference = askance.trace(
            train, model=model, generations=0, out=work / "train", progress=True
        )
        for by in ("lsa", "mdsa", "knn", "surprise"):
            show(by, aurocs(rows, askance.rank(store, reference=reference, by=by)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
