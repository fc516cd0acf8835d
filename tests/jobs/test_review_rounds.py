"""Whole rounds of review, two reviewers and two tabs, in Chromium."""

import json
import shutil

import numpy as np
import pytest
import reviewing
import subjects
from playwright.sync_api import expect
from reviewing import export, exported, opened, press
from torch import nn

import askance

pytestmark = pytest.mark.usefixtures("plain_pages")


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    """Its rows are in the order 0, 1, 2, 3, 11, 10…, and the first four are wrong."""
    folder = tmp_path_factory.mktemp("review")
    table = subjects.write_csv(folder / "data.csv", reviewing.texts())
    return table, reviewing.audit(table, folder / "audit")


@pytest.fixture
def colleague(browser):
    with browser.new_context() as context:
        yield context.new_page()


def import_file(page, path, message):
    page.set_input_files("#file", path)
    expect(page.locator("body")).to_contain_text(message)


def labels_in(table):
    return {row["text"].split()[-1]: row["label"] for row in subjects.read_csv(table)}


def test_audit_review_apply_and_audit_again(page, colleague, audited, tmp_path):
    table, audit = audited
    press(opened(page, audit), "a", "r", "g")
    first = export(page, tmp_path, "first.json")
    copy = askance.apply(table, decisions=first, out=tmp_path / "once").data
    again = reviewing.audit(copy, tmp_path / "again")
    expect(opened(page, again).locator("#progress")).to_have_text("2 decided, of 11")
    expect(page.locator("#passage")).to_have_text("text number 3")
    import_file(opened(colleague, again), first, "2 added, 0 conflicts, 1 known already")
    press(page, "a")
    result = askance.apply(copy, decisions=export(page, tmp_path), out=tmp_path / "twice")
    assert (result.to_dict()["id"], result.summary["confirmed"]) == (["2"], 2)
    assert list(labels_in(result.data).items())[:3] == [("0", "cat"), ("2", "cat"), ("3", "cat")]


def test_other_data_inherits_nothing_and_refuses_the_file(page, audited, tmp_path):
    press(opened(page, audited[1]), "a", "r")
    decisions = export(page, tmp_path)
    other = subjects.write_csv(
        tmp_path / "other.csv", reviewing.texts()[:2] + reviewing.texts(word="other")[2:]
    )
    opened(page, reviewing.audit(other, tmp_path / "other"))
    import_file(page, decisions, "not a review of these inputs")
    expect(page.locator("#progress")).to_have_text("0 decided, of 12")
    topics = [row | {"label": "xy"[n % 2]} for n, row in enumerate(reviewing.texts())]
    opened(page, reviewing.audit(subjects.write_csv(other, topics), tmp_path / "xy", ["x", "y"]))
    expect(page.locator("#progress")).to_have_text("0 decided, of 12")


def test_the_copy_that_was_kept_keeps_its_own_decision(page, tmp_path):
    rows = [{"text": "text 0", "label": "dog"}] * 2 + reviewing.texts()[4:]
    table = subjects.write_csv(tmp_path / "data.csv", rows)
    press(opened(page, reviewing.audit(table, tmp_path / "audit")), "r", "g")
    copy = askance.apply(table, decisions=export(page, tmp_path), out=tmp_path / "fixed").data
    opened(page, reviewing.audit(copy, tmp_path / "again"))
    assert exported(page, tmp_path) == {"0": "dog"}


def test_two_reviewers_conflicts_are_kept_until_settled(page, colleague, audited, tmp_path):
    table, audit = audited
    press(opened(colleague, audit), "g", "r", *"a" * 10)
    theirs = export(colleague, tmp_path, "theirs.json")
    press(opened(page, audit), "a", "a")
    import_file(page, theirs, "10 added, 2 conflicts")
    page.reload()
    expect(page.locator("#progress")).to_have_text("12 decided, of 12; 2 conflicts to settle")
    unsettled = askance.apply(table, decisions=export(page, tmp_path), out=tmp_path / "open")
    assert unsettled.summary["disagreements"] == {"0": ["cat", "dog"], "1": ["dog", "remove"]}
    assert unsettled.to_dict()["id"] == ["2", "3"]
    press(page, "u")
    assert exported(page, tmp_path) == {"0": "cat", "1": "dog"}
    import_file(page, theirs, "10 added, 2 conflicts")
    page.get_by_text("Settle the conflicts").click()
    expect(page.locator("#conflict")).to_contain_text("✓ dog (from theirs.json)")
    press(page, "m", "t")
    settled = askance.apply(table, decisions=export(page, tmp_path), out=tmp_path / "settled")
    assert settled.to_dict()["after"] == ["cat", "", "fox", "cat"]
    assert settled.summary["disagreements"] == {}


def test_your_own_older_export_replaces_nothing(page, audited, tmp_path):
    press(opened(page, audited[1]), "a", "a")
    older = export(page, tmp_path)
    press(page, "k", "r")
    import_file(page, older, "0 added, 1 conflict, 1 known already")
    assert exported(page, tmp_path) == {"0": "cat", "1": "remove"}


def test_unknown_ids_and_classes_are_named_and_left_out(page, audited, tmp_path):
    press(opened(page, audited[1]), "a", "a", "a")
    content = json.loads((path := export(page, tmp_path)).read_text())
    content["decisions"][0]["id"], content["decisions"][1]["label"] = "r99", "<b>zebra"
    path.write_text(json.dumps(content))
    press(page, "u", "u", "u")
    import_file(page, path, "1 added, 0 conflicts. Left out 1 with an unknown id: r99.")
    expect(page.locator("#message")).to_contain_text("the unknown class “<b>zebra”: 1.")
    expect(page.locator("#progress")).to_have_text("1 decided, of 12")
    path.write_text(json.dumps(content)[:50])
    import_file(page, path, "it is not a whole decisions.json")


def test_a_sample_is_selected_labelled_in_two_browsers_and_ranked_again(page, colleague, tmp_path):
    model, inputs, _ = subjects.overconfident(200)
    options = {"model": model, "map_points": 0, "out": tmp_path / "run"}
    ranking = askance.rank(inputs, select=30, for_="accuracy", **options)
    press(opened(colleague, ranking), *"a" * 10)
    import_file(opened(page, ranking), export(colleague, tmp_path), "10 added, 0 conflicts")
    expect(page.locator("#progress")).to_have_text("10 decided, of 200")
    expect(page.locator("#sample")).to_have_text("10 of 30 selected inputs are labelled.")
    page.reload()
    press(page, *"a" * 20)
    expect(page.locator("#sample")).to_contain_text("The sample is finished")
    summary = askance.rank(inputs, labelled=export(page, tmp_path), **options).summary
    assert (summary["labelled"]["estimate"]["labels"], summary["labelled"]["wrong"]) == (30, 0)


def test_undo_survives_a_reload_and_spares_another_tabs_decision(page, audited, tmp_path):
    press(opened(page, audited[1]), "a", "a")
    other = opened(page.context.new_page(), audited[1])
    press(other, "k", "r")
    expect(page.locator("#rows li").nth(1)).to_contain_text("removed")
    page.reload()
    press(page, "u")
    expect(page.locator("#message")).to_contain_text("another tab has decided since: 1")
    press(page, "u")
    assert exported(page, tmp_path) == {"1": "remove"}


def test_no_stray_key_loses_a_decision(page, audited, tmp_path):
    press(opened(page, audited[1]), "a", "k", "s", "j")  # a skip of a decided row, then on to id 2
    for _ in range(5):
        page.keyboard.down("g")
    page.keyboard.up("g")
    assert exported(page, tmp_path) == {"0": "cat", "2": "cat"}
    page.select_option("#kind", "wrong_label")
    press(page, "j", "a", "a", "r", "r")  # over the decided id 2, and past the filter's last row
    expect(page.locator("#end")).to_contain_text("0 undecided rows")
    assert exported(page, tmp_path) == {"0": "cat", "1": "dog", "2": "cat", "3": "cat"}


def test_the_form_stays_while_another_tab_decides_and_escape_closes_it(page, audited, tmp_path):
    press(opened(page, audited[1]), "c", "f", "o")
    press(opened(page.context.new_page(), audited[1]), "r")
    expect(page.locator("#decision")).to_have_text("removed")
    expect(page.locator("#label")).to_be_visible()
    press(page, "x", "Enter")
    expect(page.locator("#rows li").first).to_contain_text("conflict: removed or ✓ fox")
    press(page, "c", "Escape")
    expect(page.locator("#label")).to_be_hidden()
    press(page, "t")
    assert exported(page, tmp_path) == {"0": "fox"}


@pytest.mark.parametrize(
    ("names", "labels", "saved"),
    [
        (list("12345"), list("12345"), "4"),
        (list("12345"), list("01234"), "3"),
        ([f"{n} stars" for n in range(1, 6)], list("01234"), "3"),
        ([str(n) for n in range(1, 11)], [str(n) for n in range(1, 11)], "4"),
    ],
)
def test_a_digit_picks_the_class_of_that_name(page, tmp_path, names, labels, saved):
    rows = [{"text": f"text {n}", "label": label} for n, label in enumerate(labels)]
    table = subjects.write_csv(tmp_path / "data.csv", rows[1:] + rows[:1])
    audit = reviewing.audit(table, tmp_path / "audit", names)
    press(opened(page, audit), "4")
    expect(page.locator("#rows li").first).to_contain_text(f"✓ {names[3]}")
    assert exported(page, tmp_path) == {audit.ids[0]: saved}
    # A model that always predicts the fourth class is right on that row, with or without labels.
    scores = np.eye(len(names), dtype=np.float32)[3]
    model = askance.Model(
        nn.Identity(), encode=lambda t: np.tile(scores, (len(t), 1)), classes=names
    )
    for inputs in (table, [row["text"] for row in subjects.read_csv(table)]):
        out = tmp_path / "rank"
        shutil.rmtree(out, ignore_errors=True)
        for labelled in (tmp_path / "peek.json", out / "labelled.csv"):
            ranking = askance.rank(inputs, model=model, labelled=labelled, out=out)
            assert ranking.summary["labelled"]["wrong"] == 0


@pytest.mark.parametrize("are_named_only", [False, True])
def test_typing_among_imagenets_classes_lists_matches(page, tmp_path, are_named_only):
    classes = askance.taxonomy("imagenet").names if are_named_only else "imagenet"
    probs = np.full((3, 1000), 1e-3)
    audit = askance.audit(predictions=probs, labels=[0, 1, 2], classes=classes, out=tmp_path)
    press(opened(page, audit), "c", *"cat", "Enter")
    matches = page.locator("#matches b").all_inner_texts()
    assert matches.index("tabby") < matches.index("catamaran")
    expect(page.locator("#progress")).to_contain_text("0 decided")
    page.fill("#label", "puma")
    expect(page.locator("#matches b")).to_have_text(["cougar"])
    page.fill("#label", "crane")
    press(page, "Enter")
    expect(page.locator("#matches li")).to_contain_text(["wading bird", "lifts and moves heavy"])
    press(page, "ArrowDown", "Enter")
    assert list(exported(page, tmp_path).values()) == ["517"]


@pytest.mark.parametrize(
    ("start", "end", "answer"), [(3, 11, "luther taught"), (0, 2, "a"), (16, 18, "北京")]
)
def test_a_selection_is_widened_to_whole_words(page, qa_folder, tmp_path, start, end, answer):
    context = "a luther taught 北京市"
    ranking = askance.rank([{"context": context, "question": "?"}], model=qa_folder, out=tmp_path)
    opened(page, ranking).evaluate(
        """([start, end]) => {
            passage.replaceChildren(passage.textContent);
            getSelection().setBaseAndExtent(passage.firstChild, start, passage.firstChild, end);
        }""",
        [start, end],
    )
    press(page, "c")
    (record,) = json.loads(export(page, tmp_path).read_text())["decisions"]
    assert (record["label"], record["answer_start"]) == ([answer], context.index(answer))
