"""Functions, scikit-learn estimators and ONNX files, held against the models' own outputs."""

import json
import pickle
import subprocess
import sys

import lightgbm
import numpy as np
import onnx
import pandas as pd
import pytest
import subjects
import torch
import xgboost
from skl2onnx import to_onnx
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    BaggingClassifier,
    IsolationForest,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import BayesianRidge, LinearRegression, LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC, LinearSVC, OneClassSVM
from tabular import by_id, loans, notes, pipeline

import askance
from askance import AskanceError
from askance.backends.lazy_model import LazyModel
from askance.core.models import ModelSettings
from askance.modalities.array import inputs_from_arrays

LOANS, POINTS = loans(), subjects.points(60)
FEATURES, CLASSES = LOANS.drop(columns="label"), POINTS[:, :3].argmax(axis=1)


def save_onnx(path, model, example, **options):
    path.write_bytes(to_onnx(model, example[:1], **options).SerializeToString())
    return path


@pytest.mark.parametrize(
    "last",
    [
        LogisticRegression(),
        LinearSVC(),
        RandomForestClassifier(10, random_state=0),
        FixedThresholdClassifier(LogisticRegression(), threshold=0.2),
        GridSearchCV(LogisticRegression(), {"C": [1, 2]}),
        lightgbm.LGBMClassifier(n_estimators=5, verbose=-1),
    ],
    ids=lambda last: type(last).__name__,
)
def test_a_pipelines_own_predictions_stand(last):
    model = pipeline(last)
    ranking = askance.rank(LOANS[LOANS.columns[::-1]], model=model)
    assert by_id(ranking) == model.predict(FEATURES).tolist()
    assert ranking.summary["evaluation"]["signals"]["risk"]["auroc"] > 0.6


@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
@pytest.mark.parametrize("form", ["frame", "csv", "parquet"])
def test_boosted_trees_get_their_categories(library, form, tmp_path):
    frame = FEATURES.drop(columns="since")
    frame["job"] = pd.Categorical(frame["job"], ["pilot", "clerk", "baker"])
    frame["owns"] = pd.Categorical(np.where(LOANS["Age"] > 50, 7, 20), [20, 7])
    model = make_pipeline(lightgbm.LGBMClassifier(n_estimators=9, verbose=-1))
    if library == "xgboost":
        model = xgboost.XGBClassifier(n_estimators=9, enable_categorical=True)
    model.fit(frame, (LOANS["label"] == "yes").astype(int))
    inputs = frame = frame[frame["job"] != "clerk"]
    if form != "frame":
        getattr(frame, f"to_{form}")(inputs := tmp_path / f"t.{form}")
    confidence = by_id(askance.rank(inputs, model=model), "confidence")
    np.testing.assert_allclose(confidence, model.predict_proba(frame).max(axis=1), atol=1e-6)


def test_an_estimator_names_the_columns_so_a_text_or_an_unnamed_label_is_no_obstacle():
    renamed = LOANS.rename(columns={"label": "outcome"}).assign(text="a remark")
    ranking = askance.rank(renamed, model=(model := pipeline()))
    assert by_id(ranking) == model.predict(FEATURES).tolist()
    assert "Ignored: outcome, text" in notes(ranking)
    with pytest.raises(AskanceError, match="has no input column job"):
        askance.rank(LOANS.drop(columns="job"), model=model)


def test_a_text_pipeline_in_all_three_jobs():
    texts = [subjects.sentence(6, n) for n in range(40)]
    labels = ["odd" if n % 2 else "even" for n in range(40)]
    model = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(texts, labels)
    assert by_id(askance.rank(texts, model=model)) == model.predict(texts).tolist()
    assert len(askance.audit(texts, labels=labels, model=model)) == 40
    failures = askance.fuzz(texts, model=model, radius=0.5, mutations="drop")
    originals = [texts[int(row)] for row in failures.originals]
    assert len(failures)
    assert (model.predict(failures.inputs) != model.predict(originals)).all()
    with pytest.raises(AskanceError, match="--reference needs traces"):
        askance.rank(texts, model=model, reference=texts)


@pytest.mark.parametrize(
    "make",
    [
        lambda: OneVsRestClassifier(LogisticRegression()),
        lambda: MultiOutputClassifier(LogisticRegression()),
        lambda: RandomForestClassifier(9, random_state=0),
    ],
)
def test_multi_label_estimators(make):
    model = make().fit(POINTS, marks := (POINTS[:, :3] > np.median(POINTS)).astype(int))
    ranking = askance.rank(POINTS, model=model, labels=marks)
    predicted = [list(map(str, np.flatnonzero(row))) for row in model.predict(POINTS)]
    assert list(map(json.loads, by_id(ranking))) == predicted
    assert sum(ranking.wrong) == (model.predict(POINTS) != marks).any(axis=1).sum()


@pytest.mark.parametrize(
    ("last", "by"),
    [
        (LinearRegression(), "extremity"),
        (BayesianRidge(), "doubt"),
        (RandomForestRegressor(9), "doubt"),
    ],
)
def test_a_regressors_own_spread_is_its_doubt(last, by):
    model = pipeline(last, lambda train: train["Age"] * 1.5)
    ranking = askance.rank(FEATURES, model=model)
    np.testing.assert_allclose(np.array(by_id(ranking), float), model.predict(FEATURES))
    assert ranking.summary["settings"]["by"] == by


def test_a_refit_is_run_again_and_the_same_fit_is_not(tmp_path, plain_pages):
    model = LogisticRegression().fit(POINTS, CLASSES)

    def store():
        ranking = askance.rank(POINTS, model=model, out=tmp_path)
        assert by_id(ranking) == list(map(str, model.predict(POINTS)))
        folder = tmp_path / ranking.summary["inputs"]["store"]
        return folder, (folder / "scores.npy").stat().st_mtime_ns

    assert (first := store()) == store()
    model.fit(POINTS, (CLASSES + 1) % 3)
    assert store()[0] != first[0]


SIGN = [1]


def signed(points):
    return SIGN[0] * points


@pytest.mark.parametrize("wrap", ["function", "pipeline"])
def test_what_cannot_be_hashed_is_never_reused(wrap, tmp_path, plain_pages):
    SIGN[0] = 1
    model = make_pipeline(FunctionTransformer(signed), LogisticRegression()).fit(POINTS, CLASSES)
    given = askance.Model(model.predict_proba) if wrap == "function" else model
    for SIGN[0] in (1, -1):
        ranking = askance.rank(POINTS, model=given, out=tmp_path / "run")
        assert by_id(ranking) == list(map(str, model.predict(POINTS)))
        found = askance.fuzz(POINTS, model=given, radius=0.5, out=tmp_path / "fuzz")
        assert found.to_dict()["after"] == list(map(str, model.predict(found.inputs)))
    assert len(list((tmp_path / "run" / "traces").glob("inputs-*"))) == 1


RETURNS = {
    "list": lambda p: p.tolist(),
    "logits": lambda p: torch.tensor(p, requires_grad=True).log(),
    "second class": lambda p: p[:, 1],
    "frame": lambda p: pd.DataFrame({"yes": p[:, 1], "no": p[:, 0]}),
    "dicts": lambda p: [{"yes": b, "no": a} for a, b in p],
    "pipeline": lambda p: [{"label": ["no", "yes"][r.argmax()], "score": r.max()} for r in p],
}


@pytest.mark.parametrize("returned", RETURNS)
def test_a_function_may_return_its_scores_in_many_forms(returned):
    model = pipeline()
    function = askance.Model(
        lambda rows: RETURNS[returned](model.predict_proba(rows)), classes=["no", "yes"]
    )
    ranking, expected = (askance.rank(LOANS, model=each) for each in (function, model))
    assert by_id(ranking) == by_id(expected)
    np.testing.assert_allclose(ranking.risk, expected.risk)


def test_a_function_of_bare_classes_needs_other_evidence():
    model = pipeline()
    with pytest.raises(AskanceError, match="list every class"):
        askance.rank(LOANS, model=askance.Model(model.predict))
    bare = askance.Model(model.predict, classes=["no", "yes"])
    with pytest.raises(AskanceError, match="no confidence"):
        askance.rank(LOANS, model=bare)
    ranking = askance.rank(LOANS, model=bare, expert=model)
    assert ranking.confidence is None
    assert ranking.summary["evaluation"]["signals"]["risk"]["auroc"] > 0.65


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (len, r"askance\.Model\(function"),
        (LogisticRegression(), "not fitted"),
        (askance.Model(lambda x: x[:1]), "one row of scores"),
        (askance.Model(lambda x: x * np.nan), "NaN or infinity for the id 0"),
        (askance.Model(lambda x: x["a"]), "failed with IndexError"),
        (askance.Model(abs, task="qa"), "cannot answer questions"),
    ],
)
def test_refusals(model, message):
    with pytest.raises(AskanceError, match=message):
        askance.rank(POINTS, model=model)


def test_the_advice_on_a_pickle_and_on_a_predicting_function_works(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.pkl").write_bytes(pickle.dumps(LogisticRegression().fit(POINTS, CLASSES)))
    for name, content in (("m.pkl", ""), ("model.py:predict", "def predict(x): return x")):
        (tmp_path / "model.py").write_text(content := f"import askance, joblib\n{content}\n")
        with pytest.raises(AskanceError, match="def build") as refusal:
            askance.rank(POINTS, model=name)
        advised = str(refusal.value).partition("def build")[2].partition(")")[2].split(")")[0]
        (tmp_path / "model.py").write_text(f"{content}def build(){advised})")
        assert len(askance.rank(POINTS, model="model.py:build")) == 60


def test_a_worker_refuses_a_builder_that_fits_another_model(tmp_path):
    (tmp_path / "m.py").write_text(
        "import subjects\nfrom sklearn.ensemble import ExtraTreesClassifier as Trees\n"
        "def build(): return Trees(3).fit(subjects.points(30, 1), [0, 1, 2] * 10)"
    )
    model, inputs = LazyModel(f"{tmp_path}/m.py:build"), inputs_from_arrays({"inputs": POINTS}, "p")
    model.hashes(inputs, ModelSettings())
    with pytest.raises(AskanceError, match="worker's copy"):
        pickle.loads(pickle.dumps(model)).running(inputs, ModelSettings())


@pytest.mark.parametrize("zipmap", [True, False])
def test_a_converted_pipeline_agrees_with_its_source(tmp_path, zipmap):
    model = pipeline()
    example = FEATURES.astype({"Age": "float32", "net income": "float32"}).drop(columns="owns")
    path = save_onnx(tmp_path / "m.onnx", model, example, options={"zipmap": zipmap})
    ranking = askance.rank(LOANS, model=path)
    assert by_id(ranking) == model.predict(FEATURES).tolist()
    assert len(askance.audit(LOANS, model=path)) == len(LOANS)
    assert len(askance.fuzz(LOANS[:30], model=path))


def test_an_onnx_regressor_and_classes_that_are_other_numbers(tmp_path):
    for model in (LinearRegression(), LogisticRegression()):
        path = save_onnx(tmp_path / "m.onnx", model.fit(POINTS, 10 + CLASSES), POINTS)
        predicted = np.array(by_id(askance.rank(POINTS, model=path)), float)
        np.testing.assert_allclose(predicted, model.predict(POINTS), atol=1e-4)
    with pytest.raises(AskanceError, match=r"takes inputs of shape \(4,\)"):
        askance.rank(POINTS[:, :3], model=path)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("rows", [1, 7])
def test_an_exported_module_with_a_fixed_batch_size(tmp_path, rows):
    module = subjects.perceptron()
    torch.onnx.export(module, (torch.zeros(rows, 4),), path := tmp_path / "m.onnx", dynamo=False)
    ranked = [askance.rank(POINTS, model=each) for each in (path, module)]
    np.testing.assert_allclose(*(by_id(each, "confidence") for each in ranked), atol=1e-5)


def test_an_onnx_file_of_token_ids_takes_the_tokenizer_beside_it(tmp_path):
    tokenizer = subjects.tiny_tokenizer()
    table = np.random.default_rng(0).normal(size=(len(tokenizer), 2)).astype(np.float32)
    model = onnx.parser.parse_model(
        """<ir_version: 8, opset_import: ["" : 17]>
        sums (int64[N, S] input_ids, int64[N, S] attention_mask) => (float[N, 2] logits) {
            vectors = Gather(table, input_ids)
            mask = Cast<to = 1>(attention_mask)
            logits = Einsum<equation = "nsc,ns->nc">(vectors, mask)
        }"""
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(table, "table"))
    onnx.save(model, path := tmp_path / "m.onnx")
    texts = [subjects.sentence(2 + n, n) for n in range(9)]
    with pytest.raises(AskanceError, match=r"tokenizer\.json"):
        askance.rank(texts, model=path)
    tokenizer.save_pretrained(tmp_path)
    (tmp_path / "config.json").write_text('{"id2label": {"0": "bad", "1": "good"}}')
    sums = [table[ids].sum(axis=0) for ids in tokenizer(texts)["input_ids"]]
    assert by_id(askance.rank(texts, model=path)) == [["bad", "good"][s.argmax()] for s in sums]


def test_a_broken_onnx_file_and_tracing_are_refused(tmp_path):
    (tmp_path / "m.onnx").write_text("version https://git-lfs")
    with pytest.raises(AskanceError, match="does not load"):
        askance.rank(POINTS, model=tmp_path / "m.onnx")
    with pytest.raises(AskanceError, match="no layers to trace"):
        askance.trace(LOANS, model=pipeline(), out=tmp_path / "t")


def test_logs_tables_functions_and_estimators_import_no_torch(tmp_path):
    script = f"""
import sys, askance, tabular
frame, model = tabular.loans(60), tabular.pipeline()
askance.rank(frame, model=model, expert=askance.Model(model.predict_proba), reference=frame)
askance.rank(predictions=frame.assign(prediction="no", confidence=0.7), out={str(tmp_path)!r})
askance.audit(frame), askance.fuzz(frame, model=model)
print({{"torch", "transformers"}} & set(sys.modules))
"""
    tests = subjects.__file__.removesuffix("subjects.py")
    done = subprocess.run([sys.executable, "-c", script], cwd=tests, capture_output=True, text=True)
    assert done.stdout.strip() == "set()", done.stderr


@pytest.mark.parametrize(
    ("model", "target", "options"),
    [
        (SVC(), CLASSES > 0, {}),
        (KMeans(3, random_state=0), None, {}),
        (OneClassSVM(nu=0.3), None, {}),
        (GaussianNB(), np.array(["lo", "hi", "mid"])[CLASSES], {"zipmap": False}),
        (
            BaggingClassifier(LogisticRegression(), 3, random_state=0),
            CLASSES + 1,
            {"zipmap": False},
        ),
        (LogisticRegression(), CLASSES, {"zipmap": "columns"}),
    ],
    ids=range(6),
)
def test_converted_estimators_keep_their_classes_and_the_sense_of_their_scores(
    tmp_path, model, target, options
):
    model.fit(POINTS, target.astype(int) if getattr(target, "dtype", None) == "bool" else target)
    ranking = askance.rank(
        POINTS, model=save_onnx(tmp_path / "m.onnx", model, POINTS, options=options or None)
    )
    assert by_id(ranking) == list(map(str, model.predict(POINTS)))
    assert np.median(ranking.confidence) > 1 / 3 + 0.05


class Renaming(TransformerMixin, BaseEstimator):
    def fit(self, frame, target=None):
        return self

    def transform(self, frame):
        return frame[["Age"]]


@pytest.mark.parametrize(
    ("model", "fed"),
    [
        (make_pipeline(Renaming(), LogisticRegression()), lambda frame: frame),
        (make_pipeline("passthrough", LogisticRegression()), lambda frame: frame[["owns", "Age"]]),
        (
            make_pipeline(DictVectorizer(sparse=False), LinearSVC()),
            lambda frame: frame.to_dict("records"),
        ),
        (IsolationForest(random_state=0), lambda frame: frame[["Age"]]),
    ],
    ids=range(4),
)
def test_pipelines_that_name_no_columns_and_detectors(model, fed):
    frame = FEATURES[["Age", "owns", "job"]]
    model.fit(fed(frame), LOANS["label"])
    assert by_id(askance.rank(frame, model=model)) == list(map(str, model.predict(fed(frame))))


def test_guesses_about_a_model_are_said():
    frame = pd.DataFrame(POINTS, columns=list("abcd"))
    said = notes(askance.rank(frame, model=LogisticRegression().fit(POINTS, CLASSES)))
    assert "so it got a, b, c, d in that order" in said
    said = notes(askance.rank(frame, model=askance.Model(lambda rows: 200 + rows["a"])))
    assert "declares no task, and was taken for a regressor" in said
    with pytest.raises(AskanceError, match="'ovr'"):
        askance.rank(POINTS, model=SVC(decision_function_shape="ovo").fit(POINTS, CLASSES))


def test_a_pipeline_over_a_text_column_is_fuzzed_as_text():
    frame = pd.DataFrame({"text": [subjects.sentence(6, n) for n in range(40)]})
    model = make_pipeline(
        make_column_transformer((TfidfVectorizer(), "text")), LogisticRegression()
    )
    assert len(
        askance.fuzz(frame, model=model.fit(frame, np.arange(40) % 2), radius=0.5, mutations="drop")
    )
