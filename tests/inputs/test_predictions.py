"""Saved predictions, in every layout."""

import numpy as np
import pyarrow
import pyarrow.parquet
import pytest

import askance
from askance import AskanceError

PROBS = np.array([[0.7, 0.2, 0.1], [0.1, 0.1, 0.8], [0.3, 0.6, 0.1]])
NAMES, LABELS, IDS = ["ant", "bee", "cow"], ["ant", "bee", "bee"], ["x", "y", "007"]
TABLE = "id,label,ant,bee,cow\nx,ant,0.7,0.2,0.1\ny,bee,0.1,0.1,0.8\n007,bee,0.3,0.6,0.1\n"
EXPECTED = askance.audit(predictions=PROBS, labels=LABELS, classes=NAMES)


@pytest.fixture
def file(tmp_path):
    def write(name, content):
        (tmp_path / name).write_text(content, encoding="utf-8", newline="")
        return tmp_path / name

    return write


def assert_same(audit, ids=IDS):
    assert audit.ids == [ids[int(row)] for row in EXPECTED.ids]
    assert (audit.given, audit.suggested) == (EXPECTED.given, EXPECTED.suggested)
    np.testing.assert_allclose(audit.scores, EXPECTED.scores, atol=1e-4)


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        TABLE.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        "\ufeffPredictions, May\n\n" + TABLE.replace("id,label", " ID ,Label") + ",,,,\n\n",
        TABLE.replace("ant,bee,cow", "prob_ant,prob_bee,prob_cow").replace(",", "\t"),
        TABLE.replace("x,ant", "x,0").replace(",bee,0", ",1,0"),
        TABLE.replace("y,bee", "y, BEE "),
        "".join(f"{n or ''},{line},note\n" for n, line in enumerate(TABLE.splitlines())),
    ],
    ids=["plain", "european", "titled", "prefixed", "numbers", "shouting", "index"],
)
def test_every_spelling_of_a_table_reads_alike(file, content):
    assert_same(askance.audit(predictions=file("p.csv", content)))


def test_arrays_and_parquet_read_alike(tmp_path, file):
    np.save(tmp_path / "logits.npy", np.log(PROBS))
    np.savez(
        tmp_path / "all.npz", logits=np.log(PROBS)[None], labels=[0, 1, 1], class_names=NAMES, x=1
    )
    table = pyarrow.table({"id": IDS, "label": LABELS, "probs": PROBS.tolist()})
    pyarrow.parquet.write_table(table, tmp_path / "p.parquet")
    assert_same(askance.audit(predictions=tmp_path / "all.npz"), "012")
    assert_same(askance.audit(predictions=tmp_path / "p.parquet", classes=NAMES))
    options = {"predictions": tmp_path / "logits.npy", "logits": True, "classes": NAMES}
    assert_same(askance.audit(labels=file("l.txt", "ant\nbee\nbee\n"), **options), "012")
    assert_same(
        askance.audit(labels=file("l.csv", "id,label\n2,bee\n0,ant\n1,bee"), **options), "012"
    )
    assert_same(askance.audit(labels=file("l.csv", TABLE), **options))


def test_rows_and_columns_are_joined_by_name(file):
    shuffled = "id,cow,ant,bee\n007,0.1,0.3,0.6\nx,0.1,0.7,0.2\ny,0.8,0.1,0.1\n"
    audit = askance.audit(predictions=[file("a.csv", TABLE), file("b.csv", shuffled)])
    first, second = audit.summary["experts"]
    assert first["reliability"] == second["reliability"]
    assert first["weight"] == pytest.approx(second["weight"])


def test_top_answers_of_several_experts_in_one_table(file):
    content = (
        "model,id,label,top1_class,top1_prob,top2_class,top2_prob\n"
        "m,x,ant,ant,0.7,bee,0.2\nm,y,bee,cow,0.8,bee,0.1\n"
        "n,y,bee,cow,0.6,ant,0.3\nn,x,ant,ant,0.9,cow,0.1\n"
    )
    audit = askance.audit(predictions=file("p.csv", content), rule="pooled")
    assert [expert["name"] for expert in audit.summary["experts"]] == ["m", "n"]
    assert (audit.ids, audit.suggested) == (["y", "x"], ["cow", "ant"])
    np.testing.assert_allclose(2 * audit.scores - 1, [0.65, -0.65], atol=1e-6)


def test_predictions_join_a_table_of_texts_and_a_sample_keeps_them_in_step(file):
    texts = file("t.csv", "id,text,label\n007,c,bee\ny,b,bee\nx,a,\n")
    audit = askance.audit(texts, predictions=file("p.csv", TABLE))
    assert (audit.ids, audit.suggested) == (["y", "007"], ["cow", "bee"])
    assert audit.summary["notes"][0] == "Left out 1 with no label: x."
    for seed in range(3):
        part = askance.audit(predictions=file("p.csv", TABLE), sample=1, seed=seed)
        assert part.suggested == [NAMES[PROBS[IDS.index(part.ids[0])].argmax()]]


def test_two_classes_of_one_name_are_keyed_by_id():
    classes = ["n02012849", "n03126707", "heron"]
    audit = askance.audit(
        predictions=PROBS, labels=["n02012849", "heron", "n02012849"], classes=classes
    )
    assert (audit.given[0], audit.suggested[0]) == ("crane (n02012849)", "crane (n03126707)")
    with pytest.raises(AskanceError, match="“crane” could be class 0 or class 1"):
        askance.audit(predictions=PROBS, labels=["crane", "heron", "heron"], classes=classes)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (TABLE.replace("y,", "z,"), "lacks the ids y, and has the unknown ids z"),
        (TABLE.replace("y,", "x,"), "repeats the ids x"),
        (TABLE.replace("cow", "yak"), "columns of b.csv yak are not among"),
        (TABLE.replace("0.8", "high"), "row 2, has 'high' under cow"),
        (TABLE.replace("0.8", ""), "row 2, has '' under cow"),
        (TABLE.replace("0.8", "0.8,1"), "line 3, has 6 cells under 5 column names"),
        (TABLE.replace("0.8", "1.8"), r"b.csv, row 1 \(counting from 0\), sums to 2"),
        ("0.5,0.5\n0.5,0.5\n", "has no header"),
        ("id,ant,bee\nx,1,0\n", "2 columns of predictions for 3 classes"),
    ],
    ids=range(9),
)
def test_bad_tables_get_a_cause(file, second, message):
    with pytest.raises(AskanceError, match=message):
        askance.audit(predictions=[file("a.csv", TABLE), file("b.csv", second)])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"predictions": [[2.0, 1.0]], "labels": [0]}, "row 0.*sums to 3.*pass --logits"),
        ({"predictions": [[1.5, -0.5]], "labels": [0]}, "least value of -0.5"),
        ({"predictions": {"logits": [[0, 1], [0, np.nan]]}, "labels": [0, 0]}, "row 1.*NaN"),
        ({"predictions": PROBS, "labels": [0, 1, 3]}, "labels 3 are not among the 3 classes"),
        ({"predictions": PROBS, "labels": ["ant", "yak", "ant"], "classes": NAMES}, "labels yak"),
        ({"predictions": PROBS, "labels": [0, 1]}, "holds 3 inputs"),
        ({"predictions": [PROBS, PROBS[:2]], "labels": [0, 1, 2]}, "2 rows, but there are 3"),
        ({"predictions": PROBS}, "has no labels"),
        (
            {"predictions": {"probs": PROBS, "labels": [0, 1, 2]}, "labels": [1, 2, 0]},
            "another order",
        ),
        ({"predictions": {"top1_prob": [[1]]}}, "holds no predictions"),
        ({"predictions": PROBS, "labels": [0, 1, 2], "top_k": 3}, "holds all 3 classes"),
        ({}, "Give a labelled table"),
    ],
)
def test_bad_arrays_get_a_cause(options, message):
    with pytest.raises(AskanceError, match=message):
        askance.audit(**options)


def test_bookkeeping_columns_and_float_labels(file):
    content = (
        "id,fold,label,ant,bee,cow\nx,1,0.0,.7,.2,.1\n  \ny,2,1.0,.1,.1,.8\n007,0,1,.3,.6,.1\n"
    )
    assert_same(askance.audit(predictions=file("p.csv", content)))
    with pytest.raises(AskanceError, match="the columns age, ant, bee, cow do not sum to 1"):
        askance.audit(predictions=file("p.csv", content.replace("fold", "age")))
    with pytest.raises(AskanceError, match="No table has a column 'glod' for --label"):
        askance.audit(predictions=file("p.csv", content), label="glod")


@pytest.mark.parametrize("content", ["class_id,name\n3,cow\n1,ant\n2,bee\n", "1,ant\n2,bee\n3,cow"])
def test_classes_may_count_from_one(file, content):
    assert_same(
        askance.audit(predictions=PROBS, labels=[1, 2, 2], classes=file("c.csv", content)), "012"
    )


def test_one_probability_a_row_is_the_second_of_two_classes():
    audit = askance.audit(predictions=np.array([0.9, 0.2]), labels=[0, 0])
    assert (audit.ids, audit.suggested) == (["0", "1"], ["1", "0"])
