"""Ranking from logs, with no model."""

import json

import numpy as np
import pandas as pd
import pytest
import subjects
from scipy.special import softmax
from tabular import by_id, loans, notes, pipeline

import askance
from askance import AskanceError

NAMES, RANDOM = np.array(["cat", "dog", "fox"]), np.random.default_rng(0)
TRUTH = RANDOM.integers(3, size=200)
LOGITS, OTHER = (1.5 * np.eye(3)[TRUTH] + RANDOM.normal(size=(200, 3)) for _ in range(2))
PROBS, BEST = softmax(LOGITS, axis=1), LOGITS.argmax(axis=1)
TOP = np.argsort(-PROBS, axis=1)
SURE = {"prediction": NAMES[BEST], "confidence": PROBS.max(axis=1)}
LAYOUTS = {
    "prefixed": {f"prob_{n}": PROBS[:, i] for i, n in reversed(list(enumerate(NAMES)))},
    "plain": dict(zip(NAMES, PROBS.T, strict=True)),
    "plain beside a prediction": dict(zip(NAMES, PROBS.T, strict=True), prediction=NAMES[BEST]),
    "logits": {f"logit_{n}": LOGITS[:, i] for i, n in enumerate(NAMES)},
    "confidence": SURE,
    "percent": {"Predicted": NAMES[BEST], "Confidence": [f"{100 * p}%" for p in PROBS.max(axis=1)]},
    "top": {
        f"top{k + 1}_{part}": cells
        for k in range(2)
        for part, cells in (("class", NAMES[TOP[:, k]]), ("prob", PROBS[np.arange(200), TOP[:, k]]))
    },
}


def log(columns=SURE, **more):
    return pd.DataFrame({**columns, "label": NAMES[TRUTH], **more})


def check(ranking):
    assert by_id(ranking) == NAMES[BEST].tolist()
    np.testing.assert_allclose(by_id(ranking, "risk"), 1 - PROBS.max(axis=1), atol=1e-6)
    assert ranking.summary["evaluation"]["wrong"] == (BEST != TRUTH).sum()


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("form", ["csv", "parquet", "jsonl"])
def test_every_layout_in_every_format_gives_one_ranking(layout, form, tmp_path):
    frame, path = log(LAYOUTS[layout]), tmp_path / f"log.{form}"
    if form == "jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        getattr(frame, f"to_{form}")(path)
    check(askance.rank(predictions=path))


@pytest.mark.parametrize(
    "predictions",
    [
        PROBS,
        PROBS.tolist(),
        list(PROBS),
        {"logits": LOGITS},
        SURE,
        {"prediction": BEST, "confidence": PROBS.max(axis=1)},
        {"topk_class": TOP[:, :2], "topk_prob": np.sort(PROBS)[:, :0:-1]},
        [{"probs": dict(zip(NAMES, row, strict=True)), "user": "a"} for row in PROBS],
        pd.DataFrame({"probs": list(map(str, PROBS))}),
    ],
    ids=range(9),
)
def test_predictions_in_memory(predictions):
    check(askance.rank(predictions=predictions, labels=TRUTH, classes=NAMES))


@pytest.mark.parametrize("form", ["both", "one", "confidence"])
def test_a_logged_prediction_stands_though_it_is_the_less_likely_class(form):
    chances = np.array([0.1, 0.25, 0.35, 0.6, 0.95])
    frame = pd.DataFrame({"prediction": np.where(chances > 0.3, "fraud", "ok")})
    confidence = [0.9, 0.75, 0.35, 0.6, 0.95]
    more = {"prob_fraud": chances} | ({"prob_ok": 1 - chances} if form == "both" else {})
    ranking = askance.rank(
        predictions=frame.assign(**{"confidence": confidence} if form == "confidence" else more)
    )
    assert by_id(ranking) == ["ok", "ok", "fraud", "fraud", "fraud"]
    assert ranking.ids == ["2", "3", "1", "0", "4"]
    np.testing.assert_allclose(by_id(ranking, "confidence"), confidence)


def test_beside_a_prediction_other_numbers_are_inputs():
    ranking = askance.rank(predictions=log(p_value=PROBS[:, 0], class_size=TRUTH + 9, score=2.5))
    check(ranking)
    assert "inputs from p_value, class_size, score" in notes(ranking)


def test_experts_are_joined_by_id_and_by_class_name_and_help():
    ids, chances = [f"r{n}" for n in range(200)], softmax(OTHER, axis=1)
    second = pd.DataFrame({"id": ids, **{f"prob_{NAMES[n]}": chances[:, n] for n in (2, 0, 1)}})
    joined = askance.rank(predictions=[log(LAYOUTS["prefixed"], id=ids), second[::-1]])
    plain = askance.rank(predictions=np.stack([PROBS, chances]), labels=TRUTH)
    np.testing.assert_allclose(joined.risk, plain.risk)
    signals = joined.summary["evaluation"]["signals"]
    assert signals["experts"]["auroc"] > signals["confidence"]["auroc"] + 0.05


def test_bare_predictions_are_ranked_by_their_experts_or_refused():
    first, second = log({"prediction": NAMES[BEST]}), NAMES[OTHER.argmax(axis=1)]
    with pytest.raises(AskanceError, match="no confidence"):
        askance.rank(predictions=first)
    ranking = askance.rank(predictions=[first, {"prediction": second}])
    disputed = np.flatnonzero(NAMES[BEST] != second)
    assert ranking.ids[: len(disputed)] == list(map(str, disputed))


def test_a_model_column_splits_experts_but_not_versions():
    long = pd.concat([log(id=range(200), model=name, text="hi") for name in ("new", "old")])
    assert [e["name"] for e in askance.rank(predictions=long).summary["experts"]] == ["old"]
    check(askance.rank(predictions=log(id=range(200), model=["v1", "v2"] * 100)))


def test_a_model_and_a_log_may_each_be_the_others_expert():
    frame, model = loans(), pipeline()
    logged = pd.DataFrame(model.predict_proba(frame), columns=["prob_no", "prob_yes"])
    rankings = [
        askance.rank(frame, model=model, predictions=logged),
        askance.rank(frame, predictions=logged, expert=model),
        askance.rank(frame, model=model, expert=model),
    ]
    for ranking in rankings:
        assert len(ranking.summary["experts"]) == 1
        np.testing.assert_allclose(ranking.risk, rankings[-1].risk)


def test_failed_requests_are_left_out_and_counted(tmp_path):
    frame = log()
    frame.loc[3, "prediction"], frame.loc[7, "confidence"] = None, np.nan
    frame.to_csv(path := tmp_path / "log.csv", index=False)
    ranking = askance.rank(path, predictions=path, sample=199)
    assert not {"3", "7"} & set(ranking.ids)
    assert "Left out 2 inputs whose row in log.csv has a blank: 3, 7" in notes(ranking)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (log({"text": "hi"}), "needs a prediction column"),
        (log(label=TRUTH), "No label is spelled as any prediction"),
        (log(confidence=LOGITS[:, 0]), "give probabilities from 0 to 1"),
        (log(confidence="high"), "'high' under confidence"),
        (log(id=1), "repeats the ids 1"),
        (log({f"prob_{n}": LOGITS[:, 0] for n in NAMES}), "--logits"),
        (
            log({"prediction": PROBS[:, 0] > 0.5, "confidence": PROBS[:, 0]}, label=None),
            "prob_True",
        ),
    ],
    ids=range(7),
)
def test_refusals(frame, message):
    with pytest.raises(AskanceError, match=message):
        askance.rank(predictions=frame)


def test_logs_in_another_order_or_of_other_rows_are_refused():
    with pytest.raises(AskanceError, match="another order"):
        askance.rank(predictions=[log(), log()[::-1]])
    with pytest.raises(AskanceError, match="has 199 rows"):
        askance.rank(predictions=[log(), log()[1:]])


@pytest.mark.parametrize("inputs", [{}, {"text": "t"}, {"job": "j", "age": 0}], ids=str)
def test_the_whole_loop_on_a_log(inputs, tmp_path, run, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cells = {
        n: [f"{c}{r % 7}" if n == "job" else f"{c}{r}" for r in range(200)]
        for n, c in inputs.items()
    }
    log(**cells).drop(columns="label").to_csv("log.csv", index=False)
    ranking = ("rank", "--predictions", "log.csv", "--out", "run")
    assert run(*ranking, "--select", 80, "--for", "accuracy")[0] == 0
    selected = pd.read_csv("run/selected.csv")
    selected.assign(label=NAMES[TRUTH[selected["id"]]]).to_csv("done.csv", index=False)
    status, output, errors = run(*ranking, "--labelled", "done.csv", "--select", 5)
    assert (status, "as learned from your labels" in output) == (0, True), errors
    summary = json.loads((tmp_path / "run/summary.json").read_text())
    low, high = summary["labelled"]["estimate"]["interval"]
    assert low < np.mean(BEST == TRUTH) < high
    assert run("export", "run")[0] == 0
    data = pd.read_csv("log.csv")
    if inputs:  # decisions then find their rows by content
        data[::-1].to_csv("log.csv", index=False)
    assert run("apply", "log.csv", "--decisions", "done.csv", "--out", "fixed")[0] == 0
    labels = pd.read_csv("fixed/log.csv")["label"].to_numpy()[:: -1 if inputs else 1]
    assert labels[selected["id"]].tolist() == NAMES[TRUTH[selected["id"]]].tolist()


@pytest.mark.parametrize("stand_in", ["features", "encoder", "columns"])
def test_stand_ins_give_surprise_neighbours_and_a_map(stand_in, tmp_path, plain_pages):
    inputs, reference = subjects.points(200), subjects.points(300, 1)
    inputs[17] = [30, -30, 30, -30]
    options = {
        "features": {"features": inputs},
        "encoder": {"inputs": inputs, "encoder": askance.Model(lambda rows: 2 * rows)},
        "columns": {"inputs": inputs},
    }[stand_in]
    ranking = askance.rank(
        predictions=log(), reference=reference, by="mdsa", map_points=30, out=tmp_path, **options
    )
    assert ranking.ids[0] == "17"
    assert len(subjects.read_csv(tmp_path / "nearest.csv")) == 600
    assert json.loads((tmp_path / "details.json").read_text())["map"]["inputs"]


def test_features_need_a_reference_of_the_same_features():
    with pytest.raises(AskanceError, match="the same 3 features"):
        askance.rank(predictions=log(), features=LOGITS, reference=subjects.points(9))


def test_the_labels_of_a_reference_vote_on_bare_predictions():
    frame = loans()
    logged = frame.assign(prediction=np.where(np.arange(300) % 5, frame["label"], "yes"))
    signals = askance.rank(predictions=logged, reference=loans(900, 1)).summary["evaluation"][
        "signals"
    ]
    assert signals["risk"]["auroc"] > 0.75 > signals["surprise"]["auroc"]


@pytest.mark.parametrize(
    "columns",
    [
        {"predict": BEST, **{f"p{n}": PROBS[:, n] for n in range(3)}},
        {"prediction_label": NAMES[BEST], "prediction_score": PROBS.max(axis=1)},
        {"predictions": PROBS.tolist()},
        {"prediction": BEST, "probability": PROBS.tolist()},
        {"probs": [json.dumps(dict(zip(NAMES, row, strict=True))) for row in PROBS]},
        {f"prob_{name}": 100 * PROBS[:, n] for n, name in enumerate(NAMES)},
        LAYOUTS["plain beside a prediction"] | {"latency": np.arange(200)},
        SURE | {"prob_default_before": PROBS[:, 0]},
        SURE | {"model": ["v1"] * 100 + ["v2"] * 100, "text": [None, *map(str, range(199))]},
    ],
    ids=range(9),
)
def test_logs_as_other_programs_write_them(columns):
    check(askance.rank(predictions=log(columns), classes=NAMES))
    check(askance.rank(predictions=columns | {"label": TRUTH, "id": range(200)}, classes=NAMES))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"label": n, "score": 0.9} for n in ("NEG", "POS")], "prediction and confidence"),
        ([{"prediction": 0, "confidence": 0.02}] * 9, "the probability of"),
        ([{"probs": [], "id": 1}], "lacks a prediction"),
        ([{"prediction": "a", "y_prob": n / 3} for n in range(3)], "rename them so: y_prob"),
    ],
)
def test_misleading_logs_are_refused(rows, message):
    with pytest.raises(AskanceError, match=message):
        askance.rank(predictions=rows)


def test_a_later_round_may_name_the_classes(tmp_path, plain_pages):
    options = {"predictions": pd.DataFrame({"prob_fraud": [0.1, 0.8]}), "out": tmp_path}
    assert askance.rank(**options).predictions == ["fraud", "not fraud"]
    assert askance.rank(**options, classes=["ok", "fraud"]).predictions == ["fraud", "ok"]


def test_applying_labels_to_a_log_of_one_column_keeps_its_predictions(tmp_path):
    (tmp_path / "in").mkdir()
    (path := tmp_path / "in/log.csv").write_text("prediction\n1.5\n2.5\n")
    fixed = askance.apply(path, decisions={"1": 3.5}, out=tmp_path / "fixed")
    assert fixed.data.read_text() == "prediction,label\n1.5,\n2.5,3.5\n"


def test_a_question_beside_probabilities_is_an_input_and_truths_match_0_and_1():
    check(askance.rank(predictions=log(LAYOUTS["prefixed"], question="Why?")))
    rows = {"prediction": [True, False], "confidence": [0.6, 0.7], "label": [1, 1]}
    assert askance.rank(predictions=rows).wrong == [False, True]


def wrong_ids(**options):
    ranking = askance.rank(**options)
    return {name for name, is_wrong in zip(ranking.ids, ranking.wrong, strict=True) if is_wrong}


def test_a_stumps_two_fractions_are_probabilities_unless_the_labels_are_spelled_so():
    rows = {"prediction": [0.2, None, 0.6, 0.6], "label": [0, 1, 0, 1]}
    assert wrong_ids(predictions=rows) == {"2"}
    rows = {"prediction": [0.5, 1.0, 0.5], "confidence": [0.9, 0.8, 0.7], "label": [0.5, 0.5, 1.0]}
    assert wrong_ids(predictions=rows, task="classify") == {"1", "2"}


@pytest.mark.parametrize("typed", ["no,yes", "No, Yes,", "no,yes" + " " * 300])
def test_classes_can_be_typed_with_commas(typed):
    rows = {"prediction": [0.2, 0.6, 0.7], "label": ["no", "no", "yes"]}
    assert wrong_ids(predictions=rows, classes=typed) == {"1"}


@pytest.mark.parametrize("typed", ["names", "old,new.txt", "./old,new/names"])
def test_a_missing_file_of_classes_is_not_taken_for_their_names(typed):
    with pytest.raises(AskanceError, match="is not a file"):
        askance.rank(predictions={"prediction": [0.2, 0.6, 0.7]}, classes=typed)
