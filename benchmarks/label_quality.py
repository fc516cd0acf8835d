"""Average precision for wrong labels, beside cleanlab and the simple rules.

Usage: python benchmarks/label_quality.py DATA_FOLDER [cifar] [imagenet] [imdb] [senses]
docs/results.md says what the folder holds.
"""

import csv
import gzip
import sys
from collections import Counter
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score

import askance
from askance.auditing.findings import RULES


def by_row(audit: askance.Audit, values: object) -> np.ndarray:
    return np.asarray(values)[np.argsort([int(name) for name in audit.ids])]


def show(title: str, wrong: np.ndarray, parts: dict[str, np.ndarray], **scores: np.ndarray) -> None:
    print(f"\n{title:28}", *(f"{name:>9}" for name in parts))
    for name, values in scores.items():
        figures = (average_precision_score(wrong[rows], values[rows]) for rows in parts.values())
        print(f"  {name:26}", *(f"{figure:9.4f}" for figure in figures))


def cifar(data: Path) -> None:
    from cleanlab.rank import get_label_quality_ensemble_scores as quality

    for name in ("cifar10n_aggregate", "cifar10_test"):
        saved = np.load(path := data / f"label-errors/{name}.npz")
        audits = {rule: askance.audit(predictions=path, rule=rule) for rule in RULES}
        labels, probs = saved["labels"].astype(int), list(saved["probs"])
        rows = np.arange(len(labels))
        theirs = {
            f"cleanlab_{way}": -quality(
                labels, probs, weight_ensemble_members_by=way, verbose=False
            )
            for way in ("uniform", "log_loss_search")
        }
        parts = {"all": rows, "tuning": rows[::2], "held out": rows[1::2]}
        ours = {rule: by_row(audit, audit.scores) for rule, audit in audits.items()}
        show(name, saved["is_error"], parts, **ours, **theirs)
        print(f"  {saved['is_error'].sum():,} are wrong.", audits["posterior"].summary["advice"])


def imagenet(data: Path) -> None:
    saved = np.load(path := data / "imagenet/val_top1_4models.npz")
    status = np.full(len(saved["labels"]), "", object)
    with (data / "imagenet/val_real_labels.csv").open() as file:
        for row in csv.DictReader(file):
            status[int(row["val_id"]) - 1] = row["status"]
    judged, third = ~np.isin(status, ["", "no_label"]), saved["val_id"] % 3
    plain, helped = (askance.audit(predictions=path, classes=c) for c in (None, "imagenet"))
    signs = np.where(saved["top1_class"] == saved["labels"], -1, 1)
    show(
        "ImageNet against ReaL",
        status == "wrong",
        {"all": judged, "tuning": judged & (third == 1), "held out": judged & (third == 2)},
        simple_rule=(saved["top1_prob"] * signs).mean(axis=0),
        askance=by_row(plain, plain.scores),
        askance_with_classes=by_row(helped, helped.scores),
    )
    statuses = ("wrong", "multi", "no_label", "correct")
    counts = Counter(zip(by_row(helped, helped.kinds), status, strict=True))
    print(f"\n{'kind':28}", *(f"{name:>9}" for name in statuses))
    for kind in helped.summary["kinds"]:
        print(f"  {kind:26}", *(f"{counts[kind, name]:9,}" for name in statuses))


def imdb(data: Path) -> None:
    from cleanlab.count import estimate_cv_predicted_probabilities
    from cleanlab.rank import get_label_quality_scores
    from sklearn.linear_model import LogisticRegression

    from askance.auditing.heads import text_features

    with gzip.open(data / "imdb/train.csv.gz", "rt", encoding="utf-8", newline="") as file:
        texts, labels = zip(
            *((r["text"], int(r["label"])) for r in csv.DictReader(file)), strict=True
        )
    flipped = np.random.default_rng(0).permutation(len(texts)) < 0.05 * len(texts)
    noisy = np.array(labels) ^ flipped
    audit, features = askance.audit(texts, labels=noisy), text_features(texts, 2)["tf-idf words"]()
    theirs = {}
    for strength in (1, 4, 16):
        head = LogisticRegression(C=strength, max_iter=200)
        probs = estimate_cv_predicted_probabilities(features, noisy, head, seed=0)
        theirs[f"cleanlab_C{strength}"] = -get_label_quality_scores(noisy, probs)
    parts = {"all": np.arange(len(texts))}
    show("IMDB, 5% flipped", flipped, parts, askance=by_row(audit, audit.scores), **theirs)


def senses(_: Path) -> None:
    """How often the first name of an ImageNet class is traced back to that class's own synset."""
    from askance.wordnet.senses import candidate_senses

    truth = askance.taxonomy("imagenet")
    print("\nRight sense, of ambiguous names   picked   WordNet's first")
    for title, half in (("tuning", slice(0, None, 2)), ("held out", slice(1, None, 2))):
        names, synsets = truth.names[half], truth.synsets[half]
        rows = zip(
            askance.taxonomy(names).synsets, map(candidate_senses, names), synsets, strict=True
        )
        hits = [
            (pick == right, options[0] == right) for pick, options, right in rows if options[1:]
        ]
        print(f"  {title:12} {len(hits):4} names", *(f"{s:14.1%}" for s in np.mean(hits, axis=0)))


if __name__ == "__main__":
    benchmarks = {"cifar": cifar, "imagenet": imagenet, "imdb": imdb, "senses": senses}
    for name in sys.argv[2:] or benchmarks:
        benchmarks[name](Path(sys.argv[1]))
