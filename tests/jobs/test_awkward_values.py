"""Values that are unusual and right."""

import json

import numpy as np
import pytest
import subjects
from hypothesis import given
from hypothesis import strategies as st

import askance
from askance.core.text_metrics import judge_answer
from askance.core.words import join_words, split_words
from askance.modalities.text import halves


def test_numpy_scalars_as_options(tmp_path):
    inputs, model, seed = subjects.sequences(30), subjects.Reader(), np.int64(3)
    shared = {"model": model, "seed": seed, "sample": np.int32(20)}
    askance.rank(inputs, select=np.int64(3), recheck=np.False_, out=tmp_path / "a", **shared)
    askance.fuzz(inputs, radius=np.float32(0.25), budget=np.int64(99), out=tmp_path / "b", **shared)
    askance.cover(inputs, sequence_window=(seed, seed), out=tmp_path / "c", **shared)
    labels = np.arange(30) % 3
    askance.audit(inputs, labels=labels, max_suspect=np.float32(1), out=tmp_path / "d", **shared)
    for name in "abcd":
        assert json.loads((tmp_path / name / "summary.json").read_text())["settings"]["seed"] == 3


def test_texts_that_share_no_word():
    texts = [chr(0x4E00 + number) for number in range(1001)]
    assert len(askance.audit(texts, labels=np.arange(1001) % 2)) == 1001


def test_ids_of_twenty_digits_in_fuzzing(tmp_path):
    rows = [
        {"id": str(10**19 * 9 + n), "x": row.tolist()} for n, row in enumerate(subjects.points(9))
    ]
    result = askance.fuzz(rows, model=subjects.perceptron(), radius=9, out=tmp_path)
    assert result.originals
    assert set(result.originals) <= {row["id"] for row in rows}


@pytest.mark.parametrize(
    ("predicted", "given", "f1"),
    [
        ("北京市", "北京", 0.8),
        ("東京タワー", "タワー", 0.75),
        ("1949年", "1949", 2 / 3),
        ("上海", "北京", 0),
    ],
)
def test_scripts_with_no_spaces_overlap_by_character(predicted, given, f1):
    assert judge_answer(predicted, [given]) == (False, pytest.approx(f1))


def test_such_a_text_has_two_halves():
    assert halves("我爱北京天安") == ("我爱北", "京天安")


@given(st.text("ab 北京ก้。1", max_size=12))
def test_words_join_to_the_text_that_they_came_from(text):
    assert join_words(split_words(text)) == " ".join(text.split())
