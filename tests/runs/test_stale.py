"""A refitted estimator, or a changed formula, is never served an old result."""

import threading
from pathlib import Path

import numpy as np
import pytest
import subjects
import torch
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import nn

import askance
from askance import AskanceError
from askance.backends.pytorch.identity import fingerprint
from askance.jobs.rank import scoring
from askance.runs import cache
from askance.tracing import filling as tracing

pytestmark = pytest.mark.usefixtures("plain_pages")
POINTS = subjects.points(60)
LABELS = (POINTS[:, 0] > 0).astype(int)
ESTIMATORS = {
    "linear": LogisticRegression,
    "forest": lambda: RandomForestClassifier(5, random_state=0),
    "pipeline": lambda: make_pipeline(StandardScaler(), LogisticRegression()),
}
IN_A_NOTEBOOK = LogisticRegression()
BY_NAME = {"a": IN_A_NOTEBOOK}


class Wrapper:
    def __init__(self, estimator):
        self.estimator, self.calls, self.lock = estimator, 0, threading.Lock()

    def __call__(self, rows):
        self.calls += 1
        return self.estimator.predict_proba(rows)


class Holder(nn.Module):
    def __init__(self, predict):
        super().__init__()
        self.predict, self.head = predict, nn.Linear(2, 2, bias=False)
        nn.init.eye_(self.head.weight)

    def forward(self, rows):
        return self.head(torch.tensor(self.predict(rows.detach().numpy()), dtype=torch.float32))


def from_the_notebook(rows):
    return IN_A_NOTEBOOK.predict_proba(rows)


def predictions(model, out=None):
    ranking = askance.rank(POINTS, model=model, map_points=0, out=out)
    return dict(zip(ranking.ids, ranking.predictions, strict=True))


@pytest.mark.parametrize("kind", ESTIMATORS)
@pytest.mark.parametrize("hold", [Wrapper, lambda estimator: estimator.predict_proba])
def test_a_refitted_estimator_runs_again_and_an_unchanged_one_does_not(kind, hold, tmp_path):
    model = Holder(hold(estimator := ESTIMATORS[kind]().fit(POINTS, LABELS)))
    first = predictions(model, tmp_path)
    predictions(Holder(hold(ESTIMATORS[kind]().fit(POINTS, LABELS))), tmp_path)
    predictions(model, tmp_path)
    assert len(list(tmp_path.glob("traces/inputs-*"))) == 1
    estimator.fit(POINTS, 1 - LABELS)
    assert predictions(model, tmp_path) == predictions(model) != first


class ByClass(Holder):
    estimator = IN_A_NOTEBOOK

    def forward(self, rows):
        return self.head(torch.tensor(self.estimator.predict_proba(rows.numpy())).float())


@pytest.mark.parametrize(
    "model",
    [Holder(from_the_notebook), Holder(lambda x: BY_NAME["a"].predict_proba(x)), ByClass(None)],
)
def test_an_estimator_in_a_global_variable_or_a_class(model, tmp_path):
    seen = []
    for labels in (LABELS, 1 - LABELS):
        IN_A_NOTEBOOK.fit(POINTS, labels)
        seen.append(predictions(model, tmp_path))
    assert seen[0] != seen[1] == predictions(model)


def test_a_store_is_refused_after_a_refit_but_not_for_a_change_with_no_effect(tmp_path):
    model = Holder(Wrapper(estimator := LogisticRegression().fit(POINTS, LABELS)))
    np.save(file := tmp_path / "points.npy", POINTS)
    store = askance.trace(file, model=model, out=tmp_path / "store")
    estimator.fit_time_ = 0.3
    askance.trace(file, model=model, out=store)
    askance.rank(POINTS, model=model, reference=store)
    estimator.fit(POINTS, 1 - LABELS)
    with pytest.raises(AskanceError, match="differ from these in model"):
        askance.trace(POINTS, model=model, out=store)
    with pytest.raises(AskanceError, match="another model"):
        askance.rank(POINTS, model=model, reference=store)
    with pytest.raises(AskanceError, match="different models"):
        askance.rank(askance.trace(POINTS, model=model, out=tmp_path / "new"), reference=store)


def test_a_store_from_before_objects_were_hashed_is_tried_and_then_kept_or_not(
    tmp_path, monkeypatch
):
    model = Holder(Wrapper(estimator := LogisticRegression().fit(POINTS, LABELS)))
    with monkeypatch.context() as patch:
        patch.setattr(fingerprint, "held_digest", lambda _: None)
        first = predictions(model, tmp_path)
    assert predictions(model, tmp_path) == first
    assert len(list(tmp_path.glob("traces/inputs-*"))) == 1
    estimator.fit(POINTS, 1 - LABELS)
    assert predictions(model, tmp_path) == predictions(model) != first


def test_a_fuzz_run_is_not_resumed_for_a_refit_that_keeps_the_originals_classes(tmp_path):
    model = Holder(Wrapper(estimator := LogisticRegression().fit(POINTS, LABELS)))
    options = {"model": model, "radius": 3, "budget": 200}
    first = askance.fuzz(POINTS[:5], out=tmp_path, **options)
    estimator.coef_[0, 1:] += 0.3
    again, fresh = (askance.fuzz(POINTS[:5], out=out, **options) for out in (tmp_path, None))
    assert again.to_dict() == fresh.to_dict() != first.to_dict()


def test_a_changed_formula_is_computed_anew(tmp_path, monkeypatch):
    options = {"reference": subjects.points(50, 1), "scores": "mdsa", "map_points": 0}
    first = askance.rank(POINTS, out=tmp_path / "run", **options).scores["mdsa"]
    score = scoring._score
    monkeypatch.setattr(scoring, "_score", lambda *a: {"scores": 2 * score(*a)["scores"]})
    assert askance.rank(POINTS, out=tmp_path / "run", **options).scores["mdsa"][0] == first[0]
    (tmp_path / "formula.py").write_text("the source, as an upgrade leaves it")
    monkeypatch.setattr(cache, "_SOURCE", tmp_path)
    monkeypatch.setattr(cache, "method_version", cache.method_version.__wrapped__)
    doubled = askance.rank(POINTS, out=tmp_path / "run", **options).scores["mdsa"]
    np.testing.assert_allclose(doubled, 2 * first)


def test_a_new_way_of_tracing_gets_a_new_store_and_the_old_one_still_opens(tmp_path, monkeypatch):
    first = predictions(subjects.perceptron(), tmp_path)
    (old,) = Path(tmp_path).glob("traces/inputs-*")
    monkeypatch.setattr(tracing, "TRACING_VERSION", 2)
    assert predictions(subjects.perceptron(), tmp_path) == first
    assert len(list(tmp_path.glob("traces/inputs-*"))) == 2
    assert len(askance.rank(old)) == 60
