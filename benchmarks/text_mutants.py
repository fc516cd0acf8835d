"""How many of a sentiment model's failures keep their meaning, by a judge that the search lacks.

Usage: python benchmarks/text_mutants.py DATA_FOLDER [train]
The kinds of change were chosen on the training reviews. It prints each failure, for reading.
"""

import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from timing import report
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import askance

MODEL, JUDGE = (
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
    "facebook/bart-large-mnli",
)


@torch.inference_mode()
def entail_each_other(originals: list[str], mutants: list[str]) -> np.ndarray:
    judge = AutoModelForSequenceClassification.from_pretrained(JUDGE).eval()
    pairs = AutoTokenizer.from_pretrained(JUDGE)(
        originals + mutants, mutants + originals, padding=True, return_tensors="pt"
    )
    chances = judge(**pairs).logits.softmax(1)[:, judge.config.label2id["entailment"]]
    return (chances.reshape(2, -1).amin(0) > 0.9).numpy()


def main(data: Path, part: str) -> None:
    reviews = pd.read_csv(data / f"imdb/{part}.csv.gz")["text"].sample(frac=1, random_state=0)
    firsts = (re.split(r"(?<=[.!?])\s|<br", review)[0] for review in reviews)
    texts = list(dict.fromkeys(text for text in firsts if 7 <= len(text.split()) <= 20))[:100]
    run = askance.fuzz(texts, model=MODEL)
    table = run.to_pandas()
    table["kept"] = entail_each_other(list(table["original_text"]), list(table["mutant"]))
    alone = entail_each_other(*[list(table["original_text"])] * 2)
    for row in table.itertuples():
        print(f"{row.mutation:12}{row.kept!s:6}{row.original_text}\n{'':18}{row.mutant}")
    print(pd.DataFrame(run.summary["mutations"]).T)
    print(f"The judge fails {sum(~alone)} of these originals against themselves.")
    report("originals broken, of 100", len(table), "", "≥ 15", len(table) >= 15)
    groups = [("all", table), *((k, g) for k, g in table.groupby("mutation") if len(g) >= 10)]
    for kind, group in groups:
        share = group["kept"].mean()
        report(f"keep their meaning: {kind}, of {len(group)}", share, "", "≥ 0.85", share >= 0.85)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2] if sys.argv[2:] else "test")
