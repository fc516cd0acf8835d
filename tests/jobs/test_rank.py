import json

import numpy as np
import pytest
import subjects
import torch
from torch import nn

import askance
from askance import AskanceError

INPUTS, REFERENCE = subjects.points(120), subjects.points(300, seed=1)


def in_file_order(ranking, values):
    return np.asarray(values)[np.argsort([int(name) for name in ranking.ids])]


def test_the_run_folder(qa_folder, tmp_path):
    rows, training = subjects.questions(40), subjects.questions(60, seed=1)
    training[33] |= {"context": rows[4]["context"], "question": rows[4]["question"]}
    ranking = askance.rank(rows, model=qa_folder, reference=training, out=tmp_path)
    table = subjects.read_csv(tmp_path / "ranking.csv")
    assert list(table[0]) == ["id", "risk", "prediction", "confidence", "lsa", "mdsa", "knn"]
    assert [row["id"] for row in table] == ranking.ids
    assert [float(row["risk"]) for row in table] == sorted(ranking.risk, reverse=True)
    nearest = next(row for row in subjects.read_csv(tmp_path / "nearest.csv") if row["id"] == "q4")
    assert (nearest["reference_id"], round(float(nearest["distance"]), 4)) == ("q33", 0)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary == ranking.summary
    assert len(summary["model"]["sha256"]) == len(summary["inputs"]["sha256"]) == 64
    assert summary["versions"]["torch"] == torch.__version__
    assert (summary["reference"]["count"], summary["evaluation"]["groups"]) == (60, 7)


def test_answers_never_change_the_ranking(qa_folder):
    rows, options = subjects.questions(30), {"reference": subjects.questions(40, seed=1)}
    rows[3]["answers"] = []
    judged = askance.rank(rows, model=qa_folder, **options)
    blind = askance.rank([row | {"answers": None} for row in rows], model=qa_folder, **options)
    assert (blind.ids, blind.risk.tolist()) == (judged.ids, judged.risk.tolist())
    assert blind.summary["evaluation"] is None


def test_scores_are_the_scorers_own_per_class_whole_and_by_section():
    model = subjects.perceptron()
    with torch.no_grad():
        (traces, own), (known, others) = (
            (model[0](torch.tensor(rows)), model(torch.tensor(rows)).argmax(1))
            for rows in (INPUTS, REFERENCE)
        )
    options = {"model": model, "reference": REFERENCE, "layer": "0"}
    ranking = askance.rank(INPUTS, scores="knn", by="DSA_2", sections=2, **options)
    assert list(ranking.scores) == ["knn", "knn_1", "knn_2", "dsa", "dsa_1", "dsa_2"]
    expected = askance.DSA().fit(known[:, 3:], others).score(traces[:, 3:], own)
    np.testing.assert_allclose(in_file_order(ranking, ranking.risk), expected, 1e-4)
    expected = askance.KNN().fit(known, others).score(traces, own)
    np.testing.assert_allclose(in_file_order(ranking, ranking.scores["knn"]), expected, 1e-4)
    scores = {"ten": askance.KNN(), "two": askance.KNN(k=2)}
    whole = askance.rank(INPUTS, scores=scores, per_class=False, **options)
    for name, scorer in scores.items():
        expected = scorer.fit(known).score(traces)
        np.testing.assert_allclose(in_file_order(whole, whole.scores[name]), expected, 1e-4)


def test_by_confidence_is_the_plain_baseline():
    ranking = askance.rank(INPUTS, model=subjects.perceptron(), by="confidence")
    np.testing.assert_allclose(ranking.risk, 1 - np.sort(ranking.confidence))


def test_an_expert_exposes_a_confident_mistake():
    rows = [
        {"id": "sure and wrong", "context": "x5 y0", "question": "?"},
        {"id": "unsure", "context": "x0 y1 z3 w0", "question": "?"},
    ]
    expert = subjects.word_picker()
    # It follows the model, except that it rules out any word worth 5.
    expert.decode = lambda logits: [side.masked_fill(side == 5, -9) for side in logits]
    assert askance.rank(rows, model=subjects.word_picker()).ids[0] == "unsure"
    ranking = askance.rank(rows, model=subjects.word_picker(), expert=expert)
    assert ranking.summary["settings"]["by"] == "experts"
    assert (ranking.ids[0], ranking.predictions[0]) == ("sure and wrong", "x5")


def test_an_experts_classes_are_matched_by_name(tmp_path):
    own = askance.Model(nn.Identity(), classes=["cat", "dog"])
    same_view = askance.Model(nn.Identity(), decode=lambda x: x.flip(1), classes=["DOG", "CAT"])
    inputs = [[0.9, 0.1], [0.3, 0.7]]
    store = askance.trace(inputs, model=same_view, out=tmp_path)
    for expert in (same_view, [store]):
        risk = askance.rank(inputs, model=own, expert=expert).risk
        np.testing.assert_allclose(risk, [0.3, 0.1], atol=0.005)
    with pytest.raises(AskanceError, match="is of other inputs"):
        askance.rank(inputs[::-1], model=own, expert=store)
    with pytest.raises(AskanceError, match="has 3 classes and the model has 2"):
        askance.rank(inputs, model=own, expert=nn.Linear(2, 3))


@pytest.mark.parametrize("labels", [["CAT", "cat", None], [0, 0, np.nan], [False, False, None]])
def test_labels_are_names_or_numbers(labels):
    model = askance.Model(nn.Identity(), classes=["cat", "dog"])
    ranking = askance.rank([[0.9, 0.1], [0.2, 0.8], [0.3, 0.7]], model=model, labels=labels)
    assert ranking.wrong == [None, True, False]


def test_foreign_labels_are_reported_and_can_be_named(tmp_path):
    options = {"model": nn.Identity(), "labels": ["pos", "pos"]}
    ranking = askance.rank([[0.9, 0.1], [0.2, 0.8]], **options)
    assert ranking.summary["evaluation"] is None
    assert "The labels pos are not among" in ranking.summary["notes"][0]
    (tmp_path / "classes.txt").write_text("neg\npos\n")
    ranking = askance.rank([[0.9, 0.1], [0.2, 0.8]], classes=tmp_path / "classes.txt", **options)
    assert (ranking.predictions, ranking.wrong) == (["pos", "neg"], [False, True])


def test_a_class_absent_from_the_reference_falls_back_with_a_note():
    options = {"model": nn.Identity(), "reference": np.abs(REFERENCE) * [1, 1, 1, -1]}
    ranking = askance.rank(INPUTS, **options)
    assert "No reference input is predicted as 3" in ranking.summary["notes"][0]
    with pytest.raises(AskanceError, match="Class 3 has 0 reference traces"):
        askance.rank(INPUTS, per_class=True, **options)


def test_saved_traces_need_no_model():
    traces, known = (
        np.column_stack([x[:, 0], 2.5 * x[:, 0], x[:, 1]]) for x in (INPUTS, REFERENCE)
    )
    traces[17, 1] += 0.5
    ranking = askance.rank(traces, reference=known)
    assert (ranking.ids[0], ranking.predictions) == ("17", None)
    classed = askance.rank(
        {"traces": traces, "predictions": traces[:, 2] > 0, "labels": traces[:, 2] > 1},
        reference={"traces": known, "predictions": known[:, 2] > 0},
        by="dsa",
    )
    assert classed.summary["evaluation"]["signals"]["dsa"]["auroc"] > 0.6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "lsa"}, "pass --reference"),
        ({"scores": "lsa"}, "pass --reference"),
        ({"by": "experts"}, "pass --expert"),
        ({"by": "luck"}, "'luck' is unknown"),
        ({"sample": 0}, "--sample is 0"),
        ({"wrong_below_f1": 50}, "a share above 0"),
        ({"reference": ["a", "b"]}, "the reference holds texts"),
        ({"reference": REFERENCE, "scores": "lsa,xsa"}, "'xsa' is unknown"),
        ({"reference": REFERENCE, "sections": 4}, "6 columns do not cut into 4"),
        ({"model": None}, "Pass --model"),
        ({"model": None, "reference": REFERENCE[:, :3]}, "4 columns.*have 3"),
    ],
)
def test_bad_options_get_a_remedy(options, message):
    with pytest.raises(AskanceError, match=message):
        askance.rank(INPUTS, **{"model": subjects.perceptron()} | options)


@pytest.mark.slow
def test_distilbert_on_squad(data):
    name = "distilbert/distilbert-base-cased-distilled-squad"
    try:
        model = askance.load_model(name)
    except AskanceError:
        pytest.skip(f"{name} cannot be downloaded")
    ranking = askance.rank(data / "squad/dev-v1.1.json.gz", model=model, sample=150)
    evaluation = ranking.summary["evaluation"]
    assert evaluation["exact_match"] > 72
    assert evaluation["f1"] > 80
    assert evaluation["signals"]["risk"]["auroc"] > 0.72


def test_a_models_own_classes_in_another_order_are_matched_by_name():
    model = askance.Model(nn.Identity(), classes={0: "neg", 1: "pos"})
    ranking = askance.rank(
        [[0.9, 0.1], [0.2, 0.8]], model=model, classes=["pos", "neg"], labels=[1, 0]
    )
    assert (ranking.predictions, ranking.wrong) == (["pos", "neg"], [False, False])
