"""Labels find their classes however they are spelled, and what is no label is left out."""

import unicodedata

import datasets
import numpy as np
import pandas as pd
import pytest
import subjects
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

import askance
from askance import AskanceError
from askance.inputs.classes import read_classes

ANIMALS = ["cat", "dog", "eel", "fox"]


def perfect(count, classes):
    """Inputs that are their own logits, and each one's class."""
    truth = np.arange(count) % classes
    noise = np.random.default_rng(0).random((count, classes))
    return (6 * np.eye(classes)[truth] + noise).astype(np.float32), truth


def ranked(names, labels, **options):
    logits, _ = perfect(len(labels), len(names))
    model = askance.Model(nn.Identity(), classes=names)
    return askance.rank(logits, model=model, labels=labels, **options)


def notes(result):
    return " ".join(result.summary["notes"])


@given(st.permutations(ANIMALS))
def test_a_data_sets_own_class_order_is_matched_by_name(order):
    logits, truth = perfect(12, 4)
    numbers = [order.index(ANIMALS[number]) for number in truth]
    data = datasets.Dataset.from_dict({"x": logits.tolist(), "label": numbers})
    data = data.cast_column("label", datasets.ClassLabel(names=order))
    model = askance.Model(nn.Identity(), classes=[name.upper() for name in ANIMALS])
    assert askance.rank(data, model=model).wrong == [False] * 12


def test_swapped_columns_are_named():
    logits, truth = perfect(200, 4)
    options = {"logits": True, "labels": truth, "classes": ANIMALS}
    assert "swapped" not in notes(askance.audit(predictions=logits, **options))
    swapped = askance.audit(predictions=logits[:, [0, 3, 2, 1]], **options)
    assert "takes dog and fox for each other" in notes(swapped)


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (ANIMALS, [1, 2, 3, 4]),
        (["Books", "Books, used"], ["Books", "Books, used"]),
        (["Books, used", "Books"], ["Books, used", "Books"]),
        (["café", "tea"], [unicodedata.normalize("NFD", "café"), "tea"]),
        (["-ve", "+ve"], ["'-ve", "'+ve"]),
        (["'-ve", "'+ve"], ["'-ve", "'+ve"]),
        (["bad", "good"], [-1, 1]),
        (["bad", "good"], ["-1", "+1"]),
        (["known", "unknown"], ["known", "unknown"]),
        (["3", "2", "1"], [3, 2, 1]),
    ],
)
def test_spellings_of_labels(names, labels):
    labels = labels * 10
    assert ranked(names, labels).wrong == [False] * len(labels)
    logits, _ = perfect(len(labels), len(names))
    audit = askance.audit(predictions=logits, logits=True, labels=labels, classes=names)
    assert audit.kinds == ["fine"] * len(labels)


@pytest.mark.parametrize(
    ("name", "content", "names"),
    [
        ("c.txt", "dog\nlabel\ncat\n", ["dog", "label", "cat"]),
        ("c.csv", "dog\nlabel\ncat\n", ["dog", "label", "cat"]),
        ("c.csv", "id,category\n1,cat\n0,dog\n", ["dog", "cat"]),
        ("c.txt", "id,category\n0,dog\n1,cat\n", ["dog", "cat"]),
        ("c.csv", "label\ndog\ncat\n", ["dog", "cat"]),
    ],
)
def test_spellings_of_a_class_list(tmp_path, name, content, names):
    (path := tmp_path / name).write_text(content)
    assert read_classes(path).names == names


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("blank", [-1, -100, "?", "N/A", "unlabeled"])
def test_no_label_is_no_class(tmp_path, suffix, blank):
    logits, truth = perfect(60, 2)
    frame = pd.DataFrame(logits, columns=["a", "b"])
    frame["label"] = [blank if n < 7 else type(blank)(label) for n, label in enumerate(truth)]
    getattr(frame, f"to_{suffix}")(path := tmp_path / f"t.{suffix}")
    audit, ranking = askance.audit(path), askance.rank(path, model=nn.Identity())
    assert (len(audit), set(audit.given)) == (53, {"0", "1"})
    assert (ranking.wrong.count(None), ranking.wrong.count(False)) == (7, 53)
    assert all("Left out 7" in notes(result) for result in (audit, ranking))


def test_minus_one_can_be_made_a_class_as_the_note_says(tmp_path):
    names, labels = ["negative", "neutral", "positive"], [-1, 0, 1] * 5
    (path := tmp_path / "classes.txt").write_text("-1,negative\n0,neutral\n1,positive\n")
    assert ranked(names, labels, classes=path).wrong == [False] * 15


def test_a_label_outside_the_classes_counts_as_wrong():
    labels = ["cat", "dog"] * 9 + ["other", "other"]
    ranking = ranked(["cat", "dog"], labels)
    assert ranking.summary["evaluation"]["exact_match"] == 90
    assert "2 inputs have a label that the model has no class for (other)" in notes(ranking)
    rows = pd.DataFrame({"id": range(20), "label": labels})
    learning = ranked(["cat", "dog"], [None] * 20, labelled=rows)
    assert learning.summary["labelled"]["wrong"] == 2
    assert "no class for (other)" in notes(learning)


def test_labels_that_are_mostly_unknown_mean_that_the_classes_do_not_match():
    ranking = ranked(["cat", "dog"], ["cat", "hund", "katze"] * 4)
    assert set(ranking.wrong) == {None}
    assert "hund, katze are not among the 2 classes" in notes(ranking)


def test_a_refusal_does_not_advise_the_classes_that_were_given():
    logits, _ = perfect(8, 2)
    options = {"predictions": logits, "logits": True, "labels": ["hund", "katze"] * 4}
    with pytest.raises(AskanceError, match="--classes"):
        askance.audit(**options)
    with pytest.raises(AskanceError, match="not among") as refusal:
        askance.audit(**options, classes=["cat", "dog"])
    assert "--classes" not in str(refusal.value)
    assert len(askance.audit(**options, classes=["hund", "katze"])) == 8


@pytest.mark.parametrize("name", ["a\x0bb", "\x1b[31mred"])
def test_control_characters_in_a_class_reach_no_terminal(run, tmp_path, name):
    probs, labels, _ = subjects.noisy_predictions(200)
    np.savez(tmp_path / "p.npz", probs=probs, labels=labels, class_names=[name, *"bcdefghij"])
    status, *printed = run("audit", "--predictions", tmp_path / "p.npz", "--out", tmp_path / "a")
    assert status == 0
    assert not {"\x0b", "\x1b"} & set("".join(printed))
    status, _, message = run("export", tmp_path / "a", "--out", tmp_path / "e")
    assert status == 2
    assert "control character" in message
    assert not {"\x0b", "\x1b"} & set(message)


@pytest.mark.parametrize(
    ("labels", "names", "written"),
    [("1 2 3", ["cat", "dog", "fox"], "2 2 3"), ("-1 1 -1", ["cat", "dog"], "1 1 -1")],
)
def test_a_correction_is_numbered_as_the_data_is(labels, names, written):
    data = pd.DataFrame({"text": ["a", "b", "c"], "label": list(map(int, labels.split()))})
    copy = askance.apply(data, decisions={"0": "dog"}, classes=names).data
    assert copy["label"].tolist() == list(map(int, written.split()))


@pytest.mark.parametrize("names", [None, ["cat", "dog"]])
@pytest.mark.parametrize("codes", [(1, 2), (-1, 1)])
def test_labelled_numbers_are_matched_as_labels_are_also_a_round_later(
    names, codes, tmp_path, plain_pages
):
    logits, truth = perfect(20, 2)
    model, given = askance.Model(nn.Identity(), classes=names), np.take(codes, truth)
    first = askance.rank(logits, model=model, labelled=dict(enumerate(given)), out=tmp_path)
    again = askance.rank(logits, model=model, labelled=tmp_path / "labelled.csv")
    for result in (first, again):
        assert (result.summary["labelled"]["count"], result.summary["labelled"]["wrong"]) == (20, 0)


def test_labelled_class_labels_are_matched_by_name():
    logits, truth = perfect(12, 4)
    labelled = datasets.Dataset.from_dict({"id": range(12), "label": 3 - truth})
    labelled = labelled.cast_column("label", datasets.ClassLabel(names=ANIMALS[::-1]))
    model = askance.Model(nn.Identity(), classes=ANIMALS)
    assert askance.rank(logits, model=model, labelled=labelled).summary["labelled"]["wrong"] == 0


def test_one_stray_label_does_not_shift_the_others():
    logits, truth = perfect(60, 3)
    labels = [*truth[truth > 0][:-1], 3]
    result = askance.rank(logits[truth > 0], model=nn.Identity(), labels=labels)
    assert result.summary["evaluation"] is None
    assert "counting from 0, 98%" in notes(result)


def test_a_series_is_joined_by_its_ids_and_tensors_are_labels():
    logits, truth = perfect(12, 4)
    shuffled = pd.Series(truth).rename_axis("id").sample(frac=1, random_state=0)
    for labels in (shuffled, list(torch.tensor(truth))):
        assert not any(askance.rank(logits, model=nn.Identity(), labels=labels).wrong)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.txt", "{0: 'cat',\n 1: 'dog'}"),
        ("c.txt", "['cat', 'dog']"),
        ("c.txt", "0 cat\n1 dog"),
        ("c.csv", "dog,1\ncat,0"),
        ("c.json", '{"classes": ["cat", "dog"]}'),
        ("c.json", '{"label2id": {"dog": 1, "cat": 0}}'),
    ],
)
def test_class_lists_as_programs_save_them(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert read_classes(tmp_path / name).names == ["cat", "dog"]


def test_class_lists_in_memory_and_half_numbered_ones(tmp_path):
    frame = pd.DataFrame({"id": [1, 0], "name": ["dog", "cat"]})
    for classes in (frame, datasets.ClassLabel(names=["cat", "dog"])):
        assert read_classes(classes).names == ["cat", "dog"]
    (tmp_path / "c.txt").write_text("-1,negative\nneutral\npositive")
    with pytest.raises(AskanceError, match="numbers only some"):
        read_classes(tmp_path / "c.txt")


def test_probability_columns_named_with_a_suffix_go_by_name():
    truth = np.arange(30) % 2
    saved = pd.DataFrame({"dog_prob": 0.1 + 0.8 * truth, "cat_prob": 0.9 - 0.8 * truth})
    result = askance.audit(predictions=saved, labels=truth, classes=["cat", "dog"])
    assert set(result.kinds) == {"fine"}
