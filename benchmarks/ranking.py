"""How well SQuAD dev is ranked, alone, with experts and with labels; and the accuracy estimate.

Usage: python benchmarks/ranking.py DATA_FOLDER WORK_FOLDER [EXPERT_STORE...]
The defaults were chosen on the even-numbered articles, counting from 0; the odd ones are held out.
Traces are kept in WORK_FOLDER. Stores of further experts, such as BiDAF's, may be listed.
"""

import gzip
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score
from timing import report

import askance
from askance.core.measures import calibration_error
from askance.labelling.estimation import Stratum, estimate_accuracy, jeffreys_interval
from askance.labelling.selection import draw_for_accuracy

MODEL, EXPERT = "distilbert/distilbert-base-cased-distilled-squad", "deepset/tinyroberta-squad2"
LABELS, LABELLINGS, DRAWS = 500, 5, 1000


class Dev:
    def __init__(self, path: Path) -> None:
        articles = json.loads(gzip.decompress(path.read_bytes()))["data"]
        found = [(n, q) for n, a in enumerate(articles) for p in a["paragraphs"] for q in p["qas"]]
        self.answers = {q["id"]: [answer["text"] for answer in q["answers"]] for _, q in found}
        self.ids, self.held_out = (
            np.array(list(self.answers)),
            np.array([n % 2 == 1 for n, _ in found]),
        )

    def ranked(self, store: Any, **options: Any) -> tuple[np.ndarray, np.ndarray]:
        """Risk and error, in the file's order."""
        ranking = askance.rank(store, **options)
        order = np.argsort(ranking.ids)[np.argsort(np.argsort(self.ids))]
        return ranking.risk[order], np.array(ranking.wrong)[order]

    def show(self, title: str, store: Any, **options: Any) -> tuple[np.ndarray, np.ndarray]:
        risk, wrong = self.ranked(store, **options)
        parts = slice(None), ~self.held_out, self.held_out
        aurocs = "".join(f"{roc_auc_score(wrong[part], risk[part]):9.3f}" for part in parts)
        error = calibration_error(risk[self.held_out], wrong[self.held_out])
        print(f"{title:44}{aurocs}{error:9.3f}{top_exact_match(risk, wrong):9.0f}")
        return risk, wrong


def top_exact_match(risk: np.ndarray, wrong: np.ndarray) -> float:
    return 100 - wrong[np.argsort(-risk)[:100]].sum()


def without_labels(dev: Dev, own: Any, expert: Any, others: list[str]) -> tuple[np.ndarray, ...]:
    print(f"{'':44}      all   tuning held out  its ECE  top-100 EM")
    dev.show("confidence", own, by="confidence")
    dev.show("doubt, no recheck", own, recheck=False)
    risk, wrong = dev.show("doubt", own)
    dev.show("with the expert", own, expert=expert)
    for other in others:
        dev.show(f"with {other}", own, expert=other)
        dev.show("with both", own, expert=[expert, other])
    dev.show("the expert's own confidence", expert, by="confidence")
    dev.show("its doubt, no recheck", expert)
    dev.show("with the weaker DistilBERT as its expert", expert, expert=own)
    auroc = roc_auc_score(wrong[dev.held_out], risk[dev.held_out])
    below = 100 * (1 - wrong.mean()) - top_exact_match(risk, wrong)
    print(f"Exact match {100 * (1 - wrong.mean()):.2f}")
    report("Alone, held out: AUROC", auroc, "", "≥ 0.84", auroc >= 0.84)
    report("Alone: exact match of the top 100 below random", below, "", "≥ 55", below >= 55)
    return risk, wrong


def with_labels(dev: Dev, own: Any, expert: Any) -> None:
    """Labels come from the even articles, and the result is judged on the odd ones."""
    open_ids, risk = dev.ids[~dev.held_out], dev.ranked(own, expert=expert)[0][~dev.held_out]
    generators = map(np.random.default_rng, range(LABELLINGS))
    picks = {
        "random": [generator.choice(open_ids, LABELS, replace=False) for generator in generators],
        "riskiest": [open_ids[np.argsort(-risk)[:LABELS]]],
    }
    for name, labellings in picks.items():
        figures = []
        for ids in labellings:
            labelled = {str(picked): dev.answers[picked] for picked in ids}
            risk, wrong = (
                a[dev.held_out] for a in dev.ranked(own, expert=expert, labelled=labelled)
            )
            figures.append((roc_auc_score(wrong, risk), calibration_error(risk, wrong)))
        auroc, error = np.mean(figures, axis=0)
        report(f"Expert, {LABELS} {name} labels: AUROC", auroc, "", "≥ 0.90", auroc >= 0.9)
        report(f"Expert, {LABELS} {name} labels: ECE", error, "", "≤ 0.03", error <= 0.03)


def accuracy_estimates(title: str, risk: np.ndarray, wrong: np.ndarray) -> None:
    generator, truth, ours, plain = np.random.default_rng(0), 1 - wrong.mean(), [], []
    for _ in range(DRAWS):
        draw = draw_for_accuracy(risk, np.arange(len(risk)), 300, generator)
        parts = [draw.strata == stratum for stratum in np.unique(draw.strata)]
        strata = [
            Stratum(np.sum(1 / draw.probabilities[p]), p.sum(), wrong[draw.rows[p]].sum())
            for p in parts
        ]
        ours.append(estimate_accuracy([strata])["interval"])
        plain.append(jeffreys_interval(1 - generator.choice(wrong, 400, replace=False).mean(), 400))
    low, high = np.transpose(ours)
    ratio, held = (
        np.mean(high - low) / np.diff(plain).mean(),
        np.mean((low <= truth) & (truth <= high)),
    )
    report(f"{title}: width with 300 labels, against 400 random", ratio, "×", "≤ 1", ratio <= 1)
    report(f"{title}: intervals that hold the truth", 100 * held, "%", "≥ 93", held >= 0.93)


def main(data: Path, work: Path, others: list[str]) -> None:
    dev = Dev(path := data / "squad/dev-v1.1.json.gz")
    options = {"precision": "bfloat16", "progress": True}
    own = askance.trace(path, model=MODEL, recheck=True, out=work / "distil", **options)
    expert = askance.trace(path, model=EXPERT, out=work / "tiny", **options)
    accuracy_estimates("Alone", *without_labels(dev, own, expert, others))
    accuracy_estimates("Expert", *dev.ranked(own, expert=expert))
    with_labels(dev, own, expert)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
