"""Pairs of texts, in every job."""

import numpy as np
import pytest
import subjects
import transformers
from playwright.sync_api import expect
from reviewing import export, opened, press
from tabular import by_id, notes

import askance

PAIRS = [(subjects.sentence(3 + n % 9, n), subjects.sentence(2 + n % 5, 99 - n)) for n in range(20)]
ROWS = [{"text": first, "text_pair": second} for first, second in PAIRS]


def overlap(pairs):
    shares = [len(set(a.split()) & set(b.split())) / len(set(b.split())) for a, b in pairs]
    return np.clip(shares, 0.05, 0.95)


def test_probabilities_are_the_pipelines_however_the_pairs_are_given(text_folder, tmp_path):
    piped = transformers.pipeline("text-classification", str(text_folder))
    expected = [piped(row)["score"] for row in ROWS]
    store = askance.trace(PAIRS, model=text_folder, out=tmp_path)
    for inputs, options in (
        (ROWS, {}),
        (store, {}),
        ([{"premise": a, "hypothesis": b} for a, b in PAIRS], {}),
        ([{"b": b, "a": a} for a, b in PAIRS], {"text": "a", "text_pair": "b"}),
    ):
        ranking = askance.rank(inputs, model=text_folder, reference=inputs, **options)
        np.testing.assert_allclose(by_id(ranking, "confidence"), expected, atol=1e-6)
    assert "were cut" in notes(askance.rank(PAIRS, model=text_folder, window=9))


def test_an_audit_learns_from_how_the_two_texts_relate():
    random, rows = np.random.default_rng(0), []
    for n in range(200):
        words = [f"w{word}" for word in random.choice(500, 10, replace=False)]
        second = words[:4] if n % 2 else words[6:]
        rows.append({"text": " ".join(words[:6]), "text_pair": " ".join(second), "label": n % 2})
    rows[8]["label"], rows[33]["label"] = 1, 0
    assert set(askance.audit(rows).ids[:2]) == {"8", "33"}


def test_fuzzing_changes_only_the_second_text_and_replays(tmp_path):
    pairs = [("the cat sat on it", "the cat sat down by me now")] * 1
    model = askance.Model(overlap)
    found = askance.fuzz(pairs, model=model, radius=0.5, mutations="drop", out=tmp_path)
    table = found.to_dict()
    assert (table["first_text"], table["original_text"]) == ([pairs[0][0]], [pairs[0][1]])
    assert overlap([(pairs[0][0], table["mutant"][0])]) > 0.5
    assert askance.replay(tmp_path, model=model).still_fails == [True]


def test_review_shows_both_texts_and_its_decisions_find_their_pair(page, tmp_path):
    rows = [{"text": "the same", "text_pair": f"the one {n}", "label": 0} for n in range(6)]
    ranking = askance.rank(rows, model=askance.Model(overlap), out=tmp_path)
    expect(opened(page, ranking).locator("#second")).to_have_text("the one 0")
    press(page, "1")
    fixed = askance.apply(
        subjects.write_csv(tmp_path.parent / "p.csv", rows[::-1]),
        decisions=export(page, tmp_path),
        out=tmp_path / "fixed",
    )
    assert [row["label"] for row in subjects.read_csv(fixed.data)] == list("000001")
    assert askance.export(ranking).tasks[0]["data"]["text_pair"] == "the one 0"


def test_a_second_text_needs_a_first():
    with pytest.raises(askance.AskanceError, match="first text"):
        askance.rank([{"a": "x", "b": "y"}], text_pair="b", model=askance.Model(overlap))
