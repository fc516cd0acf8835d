"""Inputs that repeat, within a set and in another split."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import subjects
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import askance
from askance import AskanceError
from askance.duplicates.texts import common_words, near_texts

TEXT = "My new card has still not arrived after two weeks"
OTHERS = [
    " ".join(f"w{w}" for w in np.random.default_rng(n).integers(500, size=9)) for n in range(50)
]


def found(inputs, count=None, **keywords):
    count = count or len(inputs)
    said, labels = np.full((count, 2), 0.5), np.arange(count) % 2
    askance.audit(inputs, predictions=said, labels=labels, out="run", overwrite=True, **keywords)
    rows = subjects.read_csv(Path("run/duplicates.csv"))
    return [(r["id"], r["other"], r["where"], r["similarity"] == "1.0") for r in rows]


@given(*[st.lists(st.sampled_from("abc"), max_size=12)] * 2)
def test_common_words_are_the_longest_common_subsequence(first, second):
    table = np.zeros((len(first) + 1, len(second) + 1), int)
    for a, b in np.ndindex(len(first), len(second)):
        table[a + 1, b + 1] = max(
            table[a, b + 1], table[a + 1, b], table[a, b] + (first[a] == second[b])
        )
    assert common_words(first, second) == table[-1, -1]


@pytest.mark.parametrize(
    ("first", "second", "is_near"),
    [
        (TEXT, TEXT.upper() + "!", True),
        (TEXT, TEXT.replace("still ", ""), True),
        (TEXT, f"{TEXT}. Sent from my phone", True),
        ("我的新卡两周后还没有到", "我的新卡两周后还没到", True),
        (TEXT, TEXT.replace("card", "book"), False),
        (TEXT, " ".join(reversed(TEXT.split())), False),
        ("not good", "good", False),
        ("CC(=O)OC1=CC=CC=C1C(=O)O", "CC(=O)OC1=CC=CC=C1C(=O)ON", False),
        ("!!", "??", False),
    ],
)
def test_near_texts(first, second, is_near):
    pairs = near_texts([(text,) for text in [first, *OTHERS, second]])
    assert list(zip(pairs.first, pairs.second, strict=True)) == [(0, 51)] * is_near


def test_a_thousand_copies_make_a_thousand_rows_and_fail_the_gate(plain_pages):
    assert found([TEXT] * 1000) == [(str(n), "0", "inputs", True) for n in range(1, 1000)]
    gates = [
        askance.audit([TEXT, TEXT, *OTHERS], labels=[0, 1] * 26, max_duplicates=most).passed
        for most in (0.01, 0.02)
    ]
    assert gates == [False, True]
    assert not askance.audit(predictions=np.eye(2), labels=[0, 1], max_duplicates=1).passed


def test_leakage_is_listed_and_shown(page):
    reference = [*OTHERS[25:], f"<b>{TEXT}", OTHERS[1].upper()]
    assert found([TEXT, TEXT, *OTHERS[:25]], reference=reference) == [
        ("3", "26", "reference", True),
        *[(name, "25", "reference", False) for name in "01"],
        ("1", "0", "inputs", True),
    ]
    page.goto(Path("run/report.html").absolute().as_uri())
    page.click("text=Show the next 2")
    assert "3 inputs are in the other data set too" in page.inner_text(
        "body"
    ) and "<b>My" in page.inner_text("body")
    with pytest.raises(AskanceError, match="another split"):
        found(OTHERS, reference=np.ones((3, 2)))


def test_pairs_need_both_texts_alike(plain_pages):
    seconds = [OTHERS[0], OTHERS[1], OTHERS[0] + " too", OTHERS[0]]
    rows = pd.DataFrame({"text": [TEXT * 9] * 3 + [OTHERS[9]], "text_pair": seconds})
    assert found(rows) == [("2", "0", "inputs", False)]


def test_resized_and_recompressed_pictures(plain_pages):
    Path("photos").mkdir()
    for number, pixels in enumerate(np.random.default_rng(0).integers(256, size=(12, 6, 6, 3))):
        picture = Image.fromarray(pixels.astype(np.uint8)).resize((120, 90))
        picture.save(f"photos/{number:02}.png")
    picture.resize((60, 45)).save("photos/small.jpg", quality=50)
    assert found("photos", 13) == [("small.jpg", "11.png", "inputs", False)]


def test_rows_that_differ_by_rounding_case_or_the_order_of_columns(plain_pages):
    generator = np.random.default_rng(0)
    table = pd.DataFrame(generator.normal(size=(500, 3)), columns=list("xyz"))
    table = table.assign(
        age=generator.integers(90, size=500), town=generator.choice(["a", "b"], 500)
    )
    copies = (
        table[:3]
        .round(3)
        .assign(town=table.town[:3].str.upper(), age=table.age[:3] + np.arange(3) // 2)
    )
    assert found(table, reference=copies.iloc[:, ::-1]) in (
        [(name, name, "reference", False) for name in order] for order in ("01", "10")
    )
    assert len(found(table.assign(split="test"), reference=table[:5].assign(split="train"))) == 5
    assert found(["c1ccccc1", "C1CCCCC1"]) == found(generator.normal(size=(3000, 2))) == []


def test_a_ranking_warns_of_leakage():
    reference = subjects.points(100)
    inputs = np.concatenate([reference[:3] + 1e-5, subjects.points(20, 1)])
    notes = askance.rank(inputs, reference=reference).summary["notes"]
    assert any(note.startswith("3 of 23 inputs are in the reference") for note in notes)
