"""A table, a text classifier and SQuAD, each ranked once, from which days and labels are drawn."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from generated_local import squad
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import askance
from askance.facets.facet import Facet
from askance.labelling.sample import Sample
from askance.ranking.sides import Side
from askance.runs.usual import load_usual

# A run keeps every one of this many inputs, even with SQuAD's wide traces.
_RUN_ROWS = 1900


@dataclass(frozen=True)
class Pool:
    """Inputs as drift sees them, with their risks and verdicts."""

    side: Side
    risk: np.ndarray
    confidence: np.ndarray
    wrong: np.ndarray

    def take(self, rows: np.ndarray) -> "Pool":
        arrays = (each[rows] for each in (self.risk, self.confidence, self.wrong))
        return Pool(self.side.take(rows), *arrays)

    def __add__(self, other: "Pool") -> "Pool":
        ours, theirs = self.side, other.side
        families = {
            name: [a.followed_by(b) for a, b in zip(facets, theirs.families[name], strict=True)]
            for name, facets in ours.families.items()
        }
        traces = None if ours.traces is None else np.concatenate([ours.traces, theirs.traces])
        groups = ours.groups and [*ours.groups, *theirs.groups]
        arrays = (
            np.append(getattr(self, n), getattr(other, n)) for n in ("risk", "confidence", "wrong")
        )
        return Pool(Side(ours.count + theirs.count, families, traces, groups), *arrays)

    def facet(self, title: str) -> Facet:
        return next(f for each in self.side.families.values() for f in each if f.title == title)

    def sample(self, by_confidence: bool = False) -> Sample:
        risk = -self.confidence if by_confidence else self.risk
        return Sample(risk, self.wrong, np.ones(len(risk)))


@dataclass(frozen=True)
class Subject:
    """`doubled` marks the ordinary inputs of one class. `rescaled` is them all in other units."""

    ordinary: Pool
    off_topic: Pool
    doubled: np.ndarray
    rescaled: Pool | None = None


def ranked(rows: Any, model: Callable[[], Any], folder: Path, **options: Any) -> Pool:
    pools = []
    for start in range(0, len(rows), _RUN_ROWS):
        if not ((out := folder / str(start)) / "summary.json").exists():
            askance.rank(
                rows[start : start + _RUN_ROWS], model=model(), out=out, map_points=0, **options
            )
        usual = load_usual(out)
        best, plain = next(iter(usual.samples.values())), usual.samples["confidence"]
        pools.append(Pool(usual.side, best.risk, -plain.risk, best.wrong))
    return sum(pools[1:], pools[0])


def all_wrong(pool: Pool) -> Pool:
    return replace(pool, wrong=np.ones(len(pool.wrong), bool))


def adult_and_model(data: Path) -> tuple[pd.DataFrame, Callable[[], Any]]:
    """Return the odd rows of Adult, and what fits boosted trees to the even ones."""
    table = pd.read_csv(data / "tables/adult.csv.gz").rename(columns={"income": "label"})
    features = table[::2].drop(columns="label")
    words = (
        OneHotEncoder(handle_unknown="ignore", sparse_output=False),
        list(features.select_dtypes(exclude="number")),
    )
    model = make_pipeline(
        make_column_transformer(words, remainder="passthrough"),
        HistGradientBoostingClassifier(random_state=0),
    )
    return table[1::2].reset_index(drop=True), lambda: model.fit(features, table["label"][::2])


def table(data: Path, work: Path) -> Subject:
    """Off-topic rows have each column shuffled by itself. The hours become minutes."""
    rows, model = adult_and_model(data)
    rows, generator = rows[:7600], np.random.default_rng(0)
    shuffled = rows[:_RUN_ROWS].apply(lambda column: generator.permutation(column.to_numpy()))
    hours = next(name for name in rows if name.startswith("hours"))
    return Subject(
        ranked(rows, model, work / "table"),
        ranked(shuffled, model, work / "table-off"),
        (rows["label"] == rows["label"].max()).to_numpy(),
        ranked(rows.assign(**{hours: 60 * rows[hours]}), model, work / "table-units"),
    )


def text(data: Path, work: Path) -> Subject:
    """TF-IDF on AG News. Off-topic texts are requests from Stack Exchange, which fit no class."""
    news = pd.read_csv(data / "texts/noisy-ag-news.csv.gz").sample(frac=1, random_state=0)
    news = (
        news[["text", "true_label"]].rename(columns={"true_label": "label"}).reset_index(drop=True)
    )
    train, rows = news[:1500], news[1500:].reset_index(drop=True)
    other = pd.read_csv(data / "texts/politeness-stack.csv.gz")[["text"]][:1000]

    def model() -> Any:
        fresh = make_pipeline(TfidfVectorizer(sublinear_tf=True), LogisticRegression(C=10))
        return fresh.fit(train["text"], train["label"])

    return Subject(
        ranked(rows, model, work / "text"),
        all_wrong(ranked(other.assign(label=rows["label"]), model, work / "text-off")),
        (rows["label"] == rows["label"].min()).to_numpy(),
    )


def questions(data: Path, work: Path) -> Subject:
    """DistilBERT. An off-topic question has another's passage, and the doubled class is "who"."""
    everything, name = (
        squad(data / "squad/dev-v1.1.json.gz", 4201),
        "distilbert/distilbert-base-cased-distilled-squad",
    )
    rows, spare = everything[:3800], everything[3800:]
    astray = [row | {"context": other["context"]} for row, other in pairwise(spare)]
    ordinary = ranked(rows, lambda: name, work / "squad")
    return Subject(
        ordinary,
        ranked(astray, lambda: name, work / "squad-off"),
        np.array(ordinary.facet("the question word").values) == "who",
    )


SUBJECTS = {"table": table, "text": text, "squad": questions}
