"""A small table of every type of column, and models fitted on it."""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def loans(count=300, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "Age": random.integers(18, 70, count),
            "net income": random.normal(50, 10, count).round(2),
            "job": random.choice(["baker", "clerk", "pilot"], count),
            "owns": random.random(count) < 0.5,
            "since": (np.datetime64("2020-01-01") + random.integers(0, 900, count)).astype(str),
        }
    )
    merit = (frame["Age"] - 44) / 10 + (frame["job"] == "pilot") + random.normal(0, 1, count)
    frame.loc[::17, "net income"] = np.nan
    return frame.assign(label=np.where(merit > 0.3, "yes", "no"))


def pipeline(last=None, target=None):
    train = loans(seed=1)
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), ["Age", "net income"]),
        (OneHotEncoder(), ["job"]),
    )
    steps = make_pipeline(columns, LogisticRegression() if last is None else last)
    return steps.fit(
        train.drop(columns="label"), train["label"] if target is None else target(train)
    )


def by_id(ranking, column="prediction"):
    table = ranking.to_dict()
    return [cell for _, cell in sorted(zip(map(int, table["id"]), table[column], strict=True))]


def notes(result):
    return " ".join([*result.summary["understood"], *result.summary["notes"]])
