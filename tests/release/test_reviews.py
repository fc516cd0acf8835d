"""Decisions, browser storage and folders that release 4515d7f left keep working on their data."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import reviewing
import subjects
from PIL import Image
from playwright.sync_api import expect
from release import scenarios

import askance
from askance import AskanceError


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch, plain_pages):
    monkeypatch.chdir(shutil.copytree(scenarios.STORED / "reviews", tmp_path / "reviews"))
    shutil.copy(scenarios.STORED / "own.py", ".")


def rank(data="data.csv", **options):
    return askance.rank(data, model="own.py:build", map_points=0, **options)


@pytest.mark.parametrize("decisions", ["audit.json", "sampled-audit.json"])
def test_decisions_work_on_their_own_data_and_on_no_other(decisions):
    fixed = askance.apply("data.csv", decisions=decisions, out="once")
    assert fixed.to_dict()["change"] == ["relabelled", "removed"]
    other = subjects.write_csv(Path("other.csv"), reviewing.texts(word="other"))
    for data in (fixed.data, other):
        with pytest.raises(AskanceError, match="goes by row numbers"):
            askance.apply(data, decisions=decisions, out="twice")


def test_the_remedy_for_a_subject_that_cannot_be_worked_out():
    rows = [row | {"text": row["text"].upper()} for row in reviewing.texts()]
    with pytest.raises(AskanceError, match='delete the line "subject"'):
        askance.apply(
            raw := subjects.write_csv(Path("raw.csv"), rows), decisions="audit.json", out="a"
        )
    lines = Path("audit.json").read_text().splitlines()
    Path("audit.json").write_text("\n".join(line for line in lines if '"subject"' not in line))
    assert askance.apply(raw, decisions="audit.json", out="a").summary["relabelled"] == 1


def test_decisions_on_a_file_of_labels_are_not_applied_twice():
    labels = np.array([row["label"] for row in reviewing.texts()])
    fixed = askance.apply(labels, decisions="audit.json").data
    assert fixed[:3].tolist() == ["cat", "cat", "dog"]
    with pytest.raises(AskanceError, match="goes by row numbers"):
        askance.apply(fixed, decisions="audit.json")


def test_a_filled_in_selection_goes_by_its_texts():
    moved = subjects.write_csv(Path("moved.csv"), reviewing.texts()[2:])
    rank(moved, labelled="selected.csv", out="new")
    assert [row["id"] for row in subjects.read_csv(Path("new/labelled.csv"))] == ["8", "9", "5"]
    with pytest.raises(AskanceError, match="is about other data"):
        rank(subjects.write_csv(moved, reviewing.texts(word="other")), labelled="selected.csv")


def test_a_run_folder_takes_another_round_and_keeps_its_labels():
    filled = Path("run/selected.csv").read_bytes()  # which that release left out of its listing
    ranking = rank(labelled={0: "bad"}, select=2, out="run", overwrite=True)
    assert ranking.summary["labelled"]["count"] == 4
    assert Path("run/earlier/1/selected.csv").read_bytes() == filled


def test_a_copy_that_was_listed_only_by_its_name_is_never_deleted():
    Path("photos/cat").mkdir(parents=True)
    Image.new("L", (1, 1)).save("photos/cat/0.bmp")
    Path("fixed/photos/mine.txt").write_text("mine")
    askance.apply("photos", decisions={"cat/0.bmp": "fox"}, out="fixed", overwrite=True)
    assert Path("fixed/earlier/1/photos/mine.txt").read_text() == "mine"
    assert [path.parent.name for path in Path("fixed/photos").rglob("*.*")] == ["fox"]


def test_browser_storage_is_taken_up_and_carried_to_a_corrected_copy(page):
    reviewing.opened(page, reviewing.audit(Path("data.csv"), Path("audit").absolute()))
    stored = json.loads(Path("storage.json").read_text())
    page.evaluate("stored => Object.assign(localStorage, stored) && 0", stored)
    page.reload()
    assert reviewing.exported(page, Path()) == {"0": "cat", "1": "remove", "2": "cat"}
    copy = askance.apply("data.csv", decisions="peek.json", out="once").data
    reviewing.opened(page, reviewing.audit(copy, Path("again").absolute()))
    assert reviewing.exported(page, Path()) == {"0": "cat", "1": "cat"}


def test_an_export_is_imported(page):
    reviewing.opened(page, reviewing.audit(Path("data.csv"), Path("audit").absolute()))
    page.set_input_files("#file", "audit.json")
    expect(page.locator("#message")).to_contain_text("3 added, 0 conflicts")
