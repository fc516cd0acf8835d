"""Wrong labels in texts, tables, label sets and ratings; their count; and what to do about them.

Usage: python benchmarks/label_noise.py DATA_FOLDER WORK_FOLDER [news] [adult] [tags] [ratings]
    [rare] [count] [advice]
Rules were chosen by the verdicts on even rows, and on planted errors with other seeds.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from cleanlab import filter as cleanlab_filter
from cleanlab import multilabel_classification, rank, regression
from label_quality import by_row, show
from scipy.special import expit, softmax
from sklearn.datasets import load_digits
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from timing import report

import askance

ENCODER, SEED = "sentence-transformers/all-MiniLM-L6-v2", 7


def flipped(labels: np.ndarray, share: float) -> np.ndarray:
    generator, count = np.random.default_rng(SEED), labels.max() + 1
    others = (labels + generator.integers(1, count, len(labels))) % count
    return np.where(generator.permutation(len(labels)) < share * len(labels), others, labels)


def compare(title: str, wrong: Any, audit: askance.Audit, **others: np.ndarray) -> None:
    rows = np.arange(len(wrong))
    parts = {"all": rows, "tuning": rows[::2], "held out": rows[1::2]}
    show(title, np.asarray(wrong), parts, askance=by_row(audit, audit.scores), **others)
    print(f"  {sum(wrong):,} are wrong; askance counts {audit.scores.sum():,.0f}.", flush=True)


def chances(model: Any, features: Any, labels: np.ndarray) -> np.ndarray:
    return cross_val_predict(model, features, labels, method="predict_proba")


def tf_idf(texts: Any) -> Any:
    return TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2)).fit_transform(texts)


def news(data: Path, work: Path) -> None:
    """The target is 0.67. Then a person judges the first 200, by AG News's own labels."""
    table = pd.read_csv(data / "texts/noisy-ag-news.csv.gz")
    given, wrong = table[["text", "label"]], (table["label"] != table["true_label"]).to_numpy()
    audit = askance.audit(given, encoder=ENCODER, out=work / "news", overwrite=True)
    features = np.load(next((work / "news/traces").glob("encoder-*/scores.npy")))
    labels = pd.factorize(table["label"])[0]
    theirs = -rank.get_label_quality_scores(labels, chances(LogisticRegression(), features, labels))
    compare("NoisyAG-News", wrong, audit, cleanlab=theirs)
    judged = {name: table["true_label"][int(name)] for name in audit.ids[:200]}
    again = askance.audit(given, encoder=ENCODER, labelled=judged, out=work / "news")
    found = [wrong[list(map(int, ids))].sum() for ids in (again.ids[:300], audit.ids[200:500])]
    left = wrong.sum() - wrong[list(map(int, judged))].sum()
    print(f"  After 200 decisions {left} are left, and it counts {again.scores.sum():.0f}.")
    print(f"  The next 300 hold {found[0]}, against {found[1]} in the first order.")


def adult(data: Path, _: Path) -> None:
    table = pd.read_csv(data / "tables/adult.csv.gz")[1::2]
    labels = flipped(truth := pd.factorize(table.pop("income"))[0], 0.05)
    trees = chances(HistGradientBoostingClassifier(random_state=0), pd.get_dummies(table), labels)
    audit = askance.audit(table.reset_index(drop=True).assign(label=labels))
    theirs = -rank.get_label_quality_scores(labels, trees)
    compare("Adult, 5% flipped", labels != truth, audit, cleanlab=theirs)


def tags(data: Path, _: Path) -> None:
    """The target is 0.55. A tenth of the rows lose or gain a label, as often the one as not."""
    table = pd.read_json(data / "texts/nlupp-banking.jsonl.gz", lines=True)
    names, generator = sorted(set().union(*table["label"])), np.random.default_rng(SEED)
    marked = np.array([np.isin(names, labels) for labels in table["label"]])
    wrong = generator.permutation(len(table)) < len(table) / 10
    for row in np.flatnonzero(wrong):
        drops = marked[row].any() and generator.random() < 0.5
        marked[row, generator.choice(np.flatnonzero(marked[row] == drops))] ^= True
    audit = askance.audit(table.assign(label=[list(np.array(names)[row]) for row in marked]))
    said = chances(OneVsRestClassifier(LogisticRegression(C=30)), tf_idf(table["text"]), marked)
    lists = [np.flatnonzero(row).tolist() for row in marked]
    theirs = -multilabel_classification.get_label_quality_scores(lists, said)
    compare("NLU++, 10% changed", wrong, audit, cleanlab=theirs, gap=np.abs(marked - said).max(1))


def ratings(data: Path, _: Path) -> None:
    """The target is 0.35."""
    table = pd.read_csv(data / "texts/politeness-stack.csv.gz")
    audit, labels = askance.audit(table[["text", "label"]], task="regress"), table["label"]
    said = cross_val_predict(Ridge(3), tf_idf(table["text"]), labels)
    theirs = -regression.rank.get_label_quality_scores(labels, said)
    residual = np.abs(labels - said).to_numpy()
    compare("Politeness", table["is_error"] == 1, audit, cleanlab=theirs, residual=residual)


def rare(_: Path, __: Path) -> None:
    for middle, spread in ((-4.6, 1.2), (-6.0, 2.3)):
        generator = np.random.default_rng(SEED)
        positive = expit(generator.normal(middle, spread, 5000))
        labels, said = (generator.random(5000) < positive) * 1, np.c_[1 - positive, positive]
        ours = 5000 - askance.audit(predictions=said, labels=labels).kinds.count("fine")
        theirs = cleanlab_filter.find_label_issues(labels, said, n_jobs=1).sum()
        report(
            f"flagged, of right labels with {labels.sum()} positives",
            ours,
            "",
            f"< {theirs}",
            ours < theirs,
        )


def _experts(data: Path) -> Iterator[tuple[str, np.ndarray, Any]]:
    """Yield each name, the true labels, and what gives an audit's keywords for noisy ones."""
    generator = np.random.default_rng(SEED)
    for name, count, signal in (("weak", 2, 1.2), ("weak", 10, 1.6), ("strong", 10, 3.5)):
        truth = generator.integers(count, size=5000)
        logits = signal * (signal * np.eye(count)[truth] + generator.normal(size=(5000, count)))
        right = np.mean(logits.argmax(axis=1) == truth)
        title = f"{name}, {count} classes, {right:.0%} right"
        yield title, truth, lambda _, logits=logits: {"predictions": softmax(logits, axis=1)}
    digits, truth = load_digits(return_X_y=True)
    yield "digits, no model", truth, lambda _: {"inputs": digits}
    few = digits[:, 24:32] / 16
    yield (
        "digits, a head on 8 pixels",
        truth,
        lambda noisy: {"predictions": chances(LogisticRegression(C=10, max_iter=500), few, noisy)},
    )
    reviews = pd.read_csv(data / "imdb/test.csv.gz").sample(3000, random_state=SEED)
    yield "IMDB, no model", reviews["label"].to_numpy(), lambda _: {"inputs": list(reviews["text"])}


def count(data: Path, _: Path) -> None:
    for title, truth, keywords in _experts(data):
        for share in (0.05, 0.1, 0.2):
            noisy = flipped(truth, share)
            advice = askance.audit(labels=noisy, **keywords(noisy)).summary["advice"]
            ratio = advice["wrong_labels"] / (noisy != truth).sum()
            report(
                f"count, {share:.0%} planted; {title}", ratio, "×", "0.7–1.3", abs(ratio - 1) <= 0.3
            )


def advice(data: Path, _: Path) -> None:
    """Retrain on 1,500 rows after each way to act on their audit, and test on the rest."""
    table = pd.read_csv(data / "texts/noisy-ag-news.csv.gz").sample(frac=1, random_state=SEED)
    texts, of_texts = list(table["text"]), pd.factorize(table["true_label"])[0]
    people = pd.factorize(table["true_label"])[1].get_indexer(table["label"])
    digits, of_digits = load_digits(return_X_y=True)
    order = np.random.default_rng(SEED).permutation(len(digits))
    digits, of_digits = digits[order] / 16, of_digits[order]
    print(f"\n{'test accuracy':28} as given  relabel     drop   review  advice")
    for title, inputs, features, truth, noisy, size in (
        ("news, 14% flipped", texts, tf_idf(texts), of_texts, flipped(of_texts, 0.14), 1500),
        ("news, people's mistakes", texts, tf_idf(texts), of_texts, people, 1500),
        ("digits, 14% flipped", digits, digits, of_digits, flipped(of_digits, 0.14), 900),
    ):
        audit = askance.audit(inputs[:size], labels=noisy[:size])
        suspect, given = by_row(audit, audit.scores) >= 0.5, noisy[:size]
        advised = audit.summary["advice"]
        reviewed = by_row(audit, np.arange(size)) < advised["review"]
        every = np.ones(size, bool)
        figures = [
            LogisticRegression(C=10, max_iter=500)
            .fit(features[:size][kept], labels[kept])
            .score(features[size:], truth[size:])
            for labels, kept in (
                (given, every),
                (np.where(suspect, by_row(audit, audit.suggested).astype(int), given), every),
                (given, ~suspect),
                (np.where(reviewed, truth[:size], given), every),
            )
        ]
        print(f"  {title:26}", *(f"{f:8.1%}" for f in figures), "", advised["without_review"])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (news, adult, tags, ratings, rare, count, advice)}
    for name in sys.argv[3:] or parts:
        parts[name](Path(sys.argv[1]), Path(sys.argv[2]))
