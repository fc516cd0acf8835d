"""review.html, in Chromium."""

import json

import numpy as np
import pytest
import subjects
from playwright.sync_api import expect
from reviewing import export, opened, press

import askance

SCRIPT = "</script><img src=x onerror=alert(1)>"
NAMES = [f"topic {letter}" for letter in "abcdefghij"]


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    folder, (probs, labels, _) = tmp_path_factory.mktemp("review"), subjects.noisy_predictions()
    rows = [
        {"id": f"r{n}", "text": f"{SCRIPT} text{n}.", "label": NAMES[label]}
        for n, label in enumerate(labels)
    ]
    table = subjects.write_csv(folder / "data.csv", rows)
    return table, askance.audit(table, predictions=probs, classes=NAMES, out=folder / "run")


def test_decisions_by_keyboard_survive_a_reload_and_correct_the_data(page, audited, tmp_path):
    table, audit = audited
    assert opened(page, audit).inner_text("#passage") == f"{SCRIPT} text{audit.ids[0][1:]}."
    other = next(name for name in NAMES if name != audit.given[2])
    press(page, "a", "g", "c")
    page.keyboard.type(other.upper())
    press(page, "Enter", "s", "r", "a", "u")
    page.reload()
    expect(page.locator("#progress")).to_have_text("5 decided, of 600")
    expect(page.locator("#place")).to_have_text("6 of 600")
    fixed = askance.apply(table, decisions=export(page, tmp_path), out=tmp_path / "fixed")
    labels = {row["id"]: row["label"] for row in subjects.read_csv(fixed.data)}
    expected = [audit.suggested[0], audit.given[1], other, audit.given[3], None, audit.given[5]]
    assert [labels.get(name) for name in audit.ids[:6]] == expected
    assert page.evaluate("document.documentElement.scrollWidth") == 420


def test_decisions_move_to_another_browser_but_not_to_other_data(page, audited, tmp_path):
    press(opened(page, audited[1]), "a", "3")
    path = export(page, tmp_path)
    page.evaluate("localStorage.clear()")
    page.reload()
    expect(page.locator("#progress")).to_contain_text("0 decided")
    page.set_input_files("#file", path)
    expect(page.locator("#rows li").nth(1)).to_contain_text("✓ topic d")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"subject": "other"}))
    page.set_input_files("#file", path)
    expect(page.locator("#warning")).to_contain_text("not a review of these inputs")


def test_filter_search_and_sort(page, audited):
    audit, place = audited[1], opened(page, audited[1]).locator("#place")
    page.select_option("#kind", "wrong_label")
    expect(place).to_have_text(f"1 of {audit.kinds.count('wrong_label')}")
    page.select_option("#kind", "")
    page.select_option("#sort", "id")
    press(page, *"jjjjjjjjjjjk")
    expect(page.locator("#about")).to_contain_text("id r10")
    press(page, "/")
    page.keyboard.type("TEXT59")
    expect(place).to_have_text("1 of 11")
    press(page, "Enter", "s")
    page.select_option("#status", "undecided")
    expect(place).to_have_text("1 of 10")


def test_an_answer_is_corrected_by_selecting_it(page, tmp_path):
    rows = [{"id": str(n), "context": f"😀1 b{n} c2", "question": "?"} for n in range(3, 43)]
    options = {"model": subjects.word_picker(), "map_points": 0}
    ranking = askance.rank(rows, select=4, for_="accuracy", out=tmp_path, **options)
    assert opened(page, ranking).inner_text("#passage mark") == f"b{ranking.selected['id'][0]}"
    page.evaluate("const t = passage.lastChild; getSelection().setBaseAndExtent(t, 0, t, 3)")
    press(page, "c", "a", "a", "a")
    path = export(page, tmp_path)
    first = json.loads(path.read_text())["decisions"][0]
    start = rows[int(first["id"]) - 3]["context"].index("c2")
    assert (first["label"], first["answer_start"]) == (["c2"], start)
    labelled = askance.rank(rows, labelled=path, **options).summary["labelled"]
    assert labelled["estimate"]["accuracy"] == 0.75


def test_fifty_thousand_rows_put_only_one_page_in_the_document(page, tmp_path):
    probs, labels, _ = subjects.noisy_predictions(50_010)
    audit = askance.audit(predictions=probs, labels=labels, out=tmp_path)
    expect(opened(page, audit).locator("#progress")).to_contain_text("first 50,000 of 50,010")
    page.select_option("#sort", "lowest")
    press(page, "PageDown")
    expect(page.locator("#place")).to_have_text("21 of 50,000")
    assert page.locator("*").count() < 250
    assert float(page.inner_text("#rows li span")) == pytest.approx(np.min(audit.scores), abs=1e-3)
