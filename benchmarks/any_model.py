"""Black boxes and logs: do they agree, and does the ranking beat confidence?

Usage: python benchmarks/any_model.py DATA [adult] [cifar] [tags] [values]
"""

import sys
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from skl2onnx import to_onnx
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestRegressor,
)
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer, OneHotEncoder
from timing import report

import askance


def aurocs(ranking: askance.Ranking) -> dict[str, float]:
    signals = ranking.summary["evaluation"]["signals"]
    return {name: each["auroc"] for name, each in signals.items()}


def show(what: str, ranking: askance.Ranking) -> None:
    figures = ", ".join(
        f"{n} {a:.3f}" for n, a in aurocs(ranking).items() if n not in ("risk", "random")
    )
    print(f"{what}, by {ranking.summary['settings']['by']}: {figures}")


def against_confidence(what: str, ranking: askance.Ranking, least_gain: float) -> None:
    risk, confidence = (aurocs(ranking)[name] for name in ("risk", "confidence"))
    target = f"{'>' if least_gain > 0 else '≥'} {confidence:.3f}"
    report(f"{what}: AUROC", risk, "", target, risk - confidence >= least_gain)


def adult(data: Path) -> None:
    """Boosted trees on the even rows, tested on the odd ones."""
    table = pd.read_csv(data / "tables" / "adult.csv.gz")
    train, test = table[::2], table[1::2]
    features = train.drop(columns="income")
    words = list(features.select_dtypes(exclude="number"))
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    model = make_pipeline(
        make_column_transformer((encoder, words), remainder="passthrough"),
        GradientBoostingClassifier(max_depth=4, random_state=0),
    ).fit(features, train["income"])
    with TemporaryDirectory() as name:
        inputs, reference, log, onnx = (
            Path(name, n) for n in ("test.csv", "train.csv", "log.csv", "m.onnx")
        )
        test.to_csv(inputs, index=False)
        train.to_csv(reference, index=False)
        chances = dict(
            zip([f"prob_{c}" for c in model.classes_], model.predict_proba(test).T, strict=True)
        )
        test.assign(prediction=model.predict(test), **chances).to_csv(log, index=False)
        example = features[:1].astype({n: "float32" for n in features if n not in words})
        onnx.write_bytes(to_onnx(model, example).SerializeToString())
        forms = {
            "a pipeline": {"inputs": inputs, "model": model},
            "a function": {
                "inputs": inputs,
                "model": askance.Model(model.predict_proba, classes=model.classes_),
            },
            "ONNX": {"inputs": inputs, "model": onnx},
            "a log": {"predictions": log},
        }
        for form, given in forms.items():
            ranking = askance.rank(**given, label="income")
            in_order = np.array(ranking.predictions)[np.argsort(list(map(int, ranking.ids)))]
            other = int((in_order != model.predict(test)).sum())
            report(f"Adult as {form}: other predictions", other, "", "0", other == 0)
            against_confidence(f"Adult as {form}", ranking, -1e-9)
            ranking = askance.rank(**given, label="income", reference=reference)
            against_confidence(f"Adult as {form}, with a reference", ranking, -1e-9)


def cifar(data: Path) -> None:
    saved = np.load(data / "label-errors" / "cifar10_test.npz")
    for own, name in enumerate(saved["model_names"]):
        models = np.roll(saved["probs"], -own, axis=0)
        ranking = askance.rank(predictions=models, labels=saved["labels"])
        against_confidence(f"CIFAR-10, {name}, 3 experts", ranking, 1e-9)


def tags(data: Path) -> None:
    """Two TF-IDF taggers on the even rows of NLU++, tested on the odd ones."""
    table = pd.read_json(data / "texts" / "nlupp-banking.jsonl.gz", lines=True)
    train, test, marks = table[::2], table[1::2], MultiLabelBinarizer().fit(table["label"])
    model, expert = (
        askance.Model(
            make_pipeline(words, OneVsRestClassifier(LogisticRegression(C=100))).fit(
                train["text"], marks.transform(train["label"])
            ),
            classes=marks.classes_,
        )
        for words in (TfidfVectorizer(), TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5)))
    )
    show("NLU++ with one expert", askance.rank(test, model=model, expert=expert))


def values(data: Path) -> None:
    """The oil's temperature from the loads, on the even weeks, tested on the odd ones."""
    table = pd.read_csv(data / "tables" / "ETTh1.csv.gz").drop(columns="date")
    is_test = table.index // (7 * 24) % 2 == 1
    train, test = table[~is_test], table[is_test]
    forest, boosted = (
        model.fit(train.drop(columns="OT"), train["OT"])
        for model in (
            RandomForestRegressor(50, random_state=0),
            HistGradientBoostingRegressor(random_state=0),
        )
    )
    options = {"label": "OT", "tolerance": 8, "reference": train}
    show("ETTh1, a forest", askance.rank(test, model=forest, **options))
    show("ETTh1, boosted trees", askance.rank(test, model=boosted, **options))
    show(
        "ETTh1, boosted trees and a forest",
        askance.rank(test, model=boosted, expert=forest, **options),
    )


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Label not")
    parts = {part.__name__: part for part in (adult, cifar, tags, values)}
    for wanted in sys.argv[2:] or parts:
        parts[wanted](Path(sys.argv[1]))
