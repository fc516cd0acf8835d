"""Grading, ranking and auditing the saved answers of large language models. Nothing is downloaded.

Usage: python benchmarks/generated_logs.py DATA_FOLDER
Weights and rules were chosen on the even questions; the odd ones are held out.
"""

import gzip
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

import askance
from askance.core.text_metrics import answer_words, judge_answer

Rows = list[dict[str, Any]]
BASELINES = ("semantic_entropy", "dissimilarity", "degree")
# Each set's expert, the best published baseline in an earlier trial, and that trial's expert AUROC.
SETS = {
    "triviaqa.llama": ("triviaqa.mistral", 0.810, 0.904),
    "triviaqa.mistral": ("triviaqa.llama", 0.817, 0.871),
    "nq-open.llama": ("nq-open.mistral", 0.719, 0.780),
    "nq-open.mistral": ("nq-open.llama", 0.710, 0.761),
}


def load(data: Path, name: str) -> Rows:
    with gzip.open(data / f"generations/{name}.jsonl.gz") as file:
        return list(map(json.loads, file))


def holds_half(row: dict[str, Any]) -> bool:
    """The rule by which methods are compared: the prediction has half of some answer's words."""
    said, answers = set(answer_words(row["prediction"])), map(answer_words, row["answers"])
    return any(words and 2 * len(words & said) >= len(words) for words in map(set, answers))


def in_order(rows: Rows, result: Any, values: Sequence[Any]) -> np.ndarray:
    by_id = dict(zip(result.ids, values, strict=True))
    return np.array([by_id[str(row["id"])] for row in rows])


def aurocs(rows: Rows, ranking: askance.Ranking) -> np.ndarray:
    """Return the AUROC of all questions, of the odd ones, and of those that are not declined."""
    wrong, risk = np.array([not holds_half(r) for r in rows]), in_order(rows, ranking, ranking.risk)
    parts = slice(None), slice(1, None, 2), ~in_order(rows, ranking, ranking.declined or [])
    return np.array([roc_auc_score(wrong[part], risk[part]) for part in parts])


def show(what: str, figures: np.ndarray, target: float | None = None) -> None:
    verdict = (
        ""
        if target is None
        else f"target {target:.3f} {('MISSED', 'met')[int(figures[0] >= target)]}"
    )
    print(f"  {what:28}", *(f"{figure:.3f}  " for figure in figures), verdict, flush=True)


def grading(data: Path) -> None:
    rows = load(data, "evouna-nq")
    people = np.array([row["judged_right"] for row in rows])
    is_odd = np.array([int(row["id"].split("-")[0]) % 2 == 1 for row in rows])
    ranking = askance.rank(predictions=rows)
    verdicts = {
        "askance": in_order(rows, ranking, [wrong is False for wrong in ranking.wrong]),
        "half the words": np.array(list(map(holds_half, rows))),
        "exact match": np.array([judge_answer(r["prediction"], r["answers"])[0] for r in rows]),
    }
    print("Agreement with people: all, odd questions")
    for name, right in verdicts.items():
        agree = right == people
        show(
            name, np.array([agree.mean(), agree[is_odd].mean()]), 0.9 if name == "askance" else None
        )


def ranking(data: Path) -> None:
    gains = []
    for name, (other, best, with_expert) in SETS.items():
        rows = load(data, name)
        print(f"{name}: AUROC of all, of the odd questions, of those not declined")
        plain = {by: aurocs(rows, askance.rank(predictions=rows, by=by)) for by in BASELINES}
        for by, figures in plain.items():
            show(by, figures)
        show("doubt", doubt := aurocs(rows, askance.rank(predictions=rows)), best)
        for count in (1, 3, 5):
            show(
                f"doubt, {count} samples",
                aurocs(rows, askance.rank(predictions=rows, generations=count)),
            )
        show(
            "experts",
            aurocs(rows, askance.rank(predictions=[rows, load(data, other)])),
            with_expert,
        )
        gains.append(doubt - np.max(list(plain.values()), axis=0))
    print("Over the four sets")
    show("gain on the best baseline", np.mean(gains, axis=0), 0.015)


def auditing(data: Path) -> None:
    """Give a twentieth of the questions another question's answers, and look for them."""
    for name in ("triviaqa", "nq-open"):
        logs, generator = (
            [load(data, f"{name}.{m}") for m in ("llama", "mistral")],
            np.random.default_rng(0),
        )
        planted = generator.random(len(logs[0])) < 0.05
        rows = [
            {"id": row["id"], "question": row["question"], "answers": source["answers"]}
            for row, is_planted in zip(logs[0], planted, strict=True)
            for source in [logs[0][generator.integers(len(planted))] if is_planted else row]
        ]
        audit = askance.audit(rows, predictions=logs)
        misses = sum(
            np.array([not holds_half(said | row) for said, row in zip(log, rows, strict=True)], int)
            for log in logs
        )
        flagged = in_order(rows, audit, audit.kinds) != "fine"
        scores = in_order(rows, audit, audit.scores)
        print(
            f"{name}: {planted.sum()} planted. Average precision "
            f"{average_precision_score(planted, scores):.3f}, against "
            f"{average_precision_score(planted, misses):.3f} for counting the experts that miss. "
            f"{flagged.sum()} are flagged, of which {(flagged & planted).sum()} were planted."
        )


if __name__ == "__main__":
    for part in (grading, ranking, auditing):
        part(Path(sys.argv[1]))
