"""Multi-label models, from a ranking to a corrected data set."""

import json

import datasets
import numpy as np
import pandas as pd
import pytest
import subjects
import transformers
from playwright.sync_api import expect
from reviewing import export, opened, press
from scipy.special import expit
from sklearn.metrics import f1_score
from tabular import by_id, notes
from torch import nn

import askance
from askance import AskanceError

NAMES, RANDOM = ["art", "law", "sea"], np.random.default_rng(0)
MARKS = RANDOM.random((300, 3)) < 0.35
LOGITS, OTHER = (3 * MARKS - 1.7 + RANDOM.normal(size=(300, 3)) for _ in range(2))
LISTS = [[name for name, mark in zip(NAMES, row, strict=True) if mark] for row in MARKS]
MODEL = askance.Model(nn.Identity(), task="multi-label", classes=NAMES)
WRONG = ((LOGITS > 0) != MARKS).any(axis=1)
SPELLINGS = {
    "names": LISTS,
    "numbers": [np.flatnonzero(row).tolist() for row in MARKS],
    "multi-hot": MARKS.astype(int).tolist(),
    "printed": list(map(str, LISTS)),
    "printed by NumPy": [str(row.astype(float)) for row in MARKS],
    "tuples": [str(tuple(names)) for names in LISTS],
    "marks in a text": [" ".join(map(str, row)) for row in MARKS.astype(int)],
    "spaces": [" ".join(names) or "[]" for names in LISTS],
    "bars": ["|".join(names) or "[]" for names in LISTS],
    "commas": [", ".join(names).upper() or "[]" for names in LISTS],
}


def test_risk_and_confidence_by_hand():
    ranking = askance.rank(
        predictions=[[0.9, 0.2, 0.6], [0.1, 0.1, 0.1]], task="multilabel", classes=NAMES
    )
    assert ranking.predictions == ['["art", "sea"]', "[]"]
    np.testing.assert_allclose(ranking.confidence, [0.6, 0.9])
    np.testing.assert_allclose(ranking.risk, [1 - 0.9 * 0.8 * 0.6, 1 - 0.9**3])


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_of_labels_gives_scikit_learns_figures(spelling):
    result = askance.rank(LOGITS, model=MODEL, labels=SPELLINGS[spelling]).summary["evaluation"]
    assert (result["count"], result["wrong"]) == (300, WRONG.sum())
    f1 = f1_score(MARKS, LOGITS > 0, average="samples", zero_division=1)
    assert result["f1"] == pytest.approx(100 * f1)


def test_labels_as_a_column_for_each_class_or_as_declared_numbers():
    texts = list(map(str, range(300)))
    model = askance.Model(
        lambda rows: LOGITS[list(map(int, rows))], task="multilabel", classes=NAMES
    )
    declared = datasets.Dataset.from_dict(
        {"text": texts, "labels": [[2 - n for n in row] for row in SPELLINGS["numbers"]]}
    ).cast_column("labels", datasets.Sequence(datasets.ClassLabel(names=NAMES[::-1])))
    for inputs in (declared, pd.DataFrame(MARKS.astype(int), columns=NAMES).assign(text=texts)):
        assert sum(askance.rank(inputs, model=model, recheck=False).wrong) == WRONG.sum()


def test_a_declared_model_agrees_with_its_pipeline_and_has_a_store_of_its_own(tmp_path):
    labels = dict(enumerate(NAMES))
    pair = subjects.tiny_bert(
        "SequenceClassification", id2label=labels, problem_type="multi_label_classification"
    )
    texts = [subjects.sentence(5, n) for n in range(6)]
    piped = transformers.pipeline("text-classification", pair[0], tokenizer=pair[1], top_k=None)
    expected = [sorted(e["label"] for e in row if e["score"] > 0.5) for row in piped(texts)]
    assert by_id(askance.rank(texts, model=pair, task="classify", out=tmp_path))[0] in NAMES
    assert list(map(json.loads, by_id(askance.rank(texts, model=pair, out=tmp_path)))) == expected


def test_a_log_is_known_by_its_lists_and_its_predictions_stand_and_experts_help():
    chances, marked = expit(LOGITS), expit(LOGITS) > 0.3
    predicted = [[n for n, mark in zip(NAMES, row, strict=True) if mark] for row in marked]
    log = pd.DataFrame(chances, columns=[f"prob_{n}" for n in NAMES]).assign(
        prediction=predicted, label=LISTS
    )
    expert = pd.DataFrame(OTHER[:, ::-1], columns=[f"logit_{n}" for n in NAMES[::-1]])
    ranking = askance.rank(predictions=[log, expert])
    assert list(map(json.loads, by_id(ranking))) == predicted
    signals = ranking.summary["evaluation"]["signals"]
    assert signals["experts"]["auroc"] > signals["confidence"]["auroc"] + 0.05
    bare = askance.rank(predictions=[log[["prediction", "label"]], expert])
    assert bare.summary["evaluation"]["signals"]["risk"]["auroc"] > 0.7


def test_unknown_labels_and_lists_for_a_classifier():
    ranking = askance.rank(LOGITS, model=MODEL, labels=[["zoo", *LISTS[0]], *LISTS[1:]])
    assert "1 inputs have a label that the model has no class for (zoo)" in notes(ranking)
    with pytest.raises(AskanceError, match="--task multilabel"):
        askance.rank(LOGITS, model=askance.Model(nn.Identity()), labels=LISTS)
    assert "as the labels are lists" in notes(
        askance.rank(LOGITS, model=nn.Identity(), labels=LISTS)
    )


def test_labels_are_learned_from_and_survive_a_round(tmp_path, plain_pages):
    selected = askance.rank(LOGITS, model=MODEL, select=90, for_="accuracy").selected
    rows = list(map(int, selected["id"]))
    selected["label"] = [SPELLINGS["commas"][row] for row in rows]
    first = askance.rank(LOGITS, model=MODEL, labelled=selected, out=tmp_path)
    again = askance.rank(LOGITS, model=MODEL, labelled=[selected, tmp_path / "labelled.csv"])
    assert first.summary["labelled"]["wrong"] == WRONG[rows].sum()
    assert first.summary["labelled"] == again.summary["labelled"]
    assert first.summary["settings"]["by"] == "learned"


@pytest.mark.parametrize(
    ("spelling", "expected"),
    [
        ("names", [["art", "sea"], []]),
        ("numbers", [[0, 2], []]),
        ("multi-hot", [[1, 0, 1], [0, 0, 0]]),
        ("bars", ["art|sea", "[]"]),
    ],
)
def test_corrections_are_written_as_the_data_lists_its_labels(spelling, expected):
    data = pd.DataFrame({"text": "a", "label": SPELLINGS[spelling]})
    rows = [LISTS.index(["law"]), LISTS.index(["art", "law"]), LISTS.index(["sea"])]
    decided = dict(zip(rows, [["sea", "art"], [], "sea"], strict=True))
    fixed = askance.apply(data, decisions=decided, classes=NAMES)
    assert [fixed.data["label"][row] for row in rows[:2]] == expected
    assert (fixed.summary["relabelled"], fixed.summary["confirmed"]) == (2, 1)


def test_review_by_keyboard_corrects_a_file_and_teaches_a_ranking(page, tmp_path):
    rows = [
        {
            "text": f"t{n}",
            "label": '["law"]',
            "prob_art": 0.6 + n / 20,
            "prob_law": 0.1,
            "prob_sea": 0.2,
        }
        for n in range(4)
    ]
    (tmp_path / "in").mkdir()
    log = subjects.write_csv(tmp_path / "in" / "log.csv", rows)
    ranking = askance.rank(predictions=log, task="multilabel", out=tmp_path / "run")
    expect(opened(page, ranking).locator("#suggested")).to_have_text("Predicted: art")
    press(page, "a", "n", "c")
    page.keyboard.type("sea")
    press(page, "Enter", "Enter", "0")
    page.click("#picked + input")
    page.keyboard.type("law")
    press(page, "Enter", "Enter")
    decisions = export(page, tmp_path)
    fixed = askance.apply(log, decisions=decisions, out=tmp_path / "fixed")
    labels = [json.loads(row["label"]) for row in subjects.read_csv(fixed.data)]
    assert labels == [["art"], [], ["art", "sea"], ["law"]]
    taught = askance.rank(predictions=log, task="multilabel", labelled=decisions)
    assert (taught.summary["labelled"]["count"], taught.summary["labelled"]["wrong"]) == (4, 3)
    page.evaluate("localStorage.clear()")
    page.reload()
    page.set_input_files("#file", decisions)
    expect(page.locator("#rows li").nth(2)).to_contain_text("✓ art · sea")


def test_label_studio_takes_several_choices_and_gives_them_back(tmp_path, plain_pages):
    exported = askance.export(askance.rank(LOGITS, model=MODEL, select=3, out=tmp_path))
    assert 'choice="multiple"' in exported.config
    said = [("labels", ["sea", "art"]), ("labels", ["law"]), ("no_answer", ["None of these"])]
    tasks = [
        task | {"annotations": [{"result": [{"from_name": name, "value": {"choices": choices}}]}]}
        for task, (name, choices) in zip(exported.tasks, said, strict=True)
    ]
    (done := tmp_path / "done.json").write_text(json.dumps(tasks))
    askance.rank(LOGITS, model=MODEL, labelled=done, out=tmp_path)
    labels = [row["label"] for row in subjects.read_csv(tmp_path / "labelled.csv")]
    assert labels == ['["art", "sea"]', '["law"]', "[]"]


def test_fuzzing_fails_on_any_label_that_comes_or_goes():
    points = LOGITS[:40].astype(np.float32)
    found = askance.fuzz(points, model=MODEL, kind="series", radius=0.3)
    assert set(map(int, found.originals)) == set(np.flatnonzero(np.abs(points).min(axis=1) < 0.299))


def test_a_log_of_spaced_labels_and_a_row_of_marks_with_a_gap():
    frame = pd.DataFrame(
        {"prediction": ["art sea", "art", "sea"], "label": ["sea art", "art", "art"]}
    )
    ranking = askance.rank(predictions=frame.assign(confidence=[0.1, 0.2, 0.3]), task="multilabel")
    assert ranking.wrong == [False, False, True]
    ranking = askance.rank(LOGITS[:2], model=MODEL, labels=np.array([[1, np.nan, 1], [0, 1, 1]]))
    assert ranking.summary["evaluation"]["count"] == 1
