"""What a running Label Studio exported."""

import json

import numpy as np
import pytest
import subjects
from torch import nn

import askance


@pytest.fixture
def exports(data, plain_pages):
    return data / "label-studio"


def always(number, classes):
    scores = np.eye(len(classes), dtype=np.float32)[number]
    return askance.Model(
        nn.Identity(), encode=lambda t: np.tile(scores, (len(t), 1)), classes=classes
    )


def answers_in(squad):
    paragraphs = json.loads(squad.read_text())["data"][0]["paragraphs"]
    return [[(a["answer_start"], a["text"]) for a in p["qas"][0]["answers"]] for p in paragraphs]


@pytest.mark.parametrize(
    "name", ["export.json", "export-all.json", "export-min.json", "export.csv"]
)
def test_classes_in_every_format(exports, name, tmp_path):
    table, export = exports / "text/data.csv", exports / "text" / name
    fixed = askance.apply(table, decisions=export, out=tmp_path / "fixed")
    assert [list(row) for row in zip(*fixed.to_dict().values(), strict=True)] == [
        ["004", "relabelled", "pos", "neg"]
    ]
    assert fixed.summary["confirmed"] == 1
    assert {n: sorted(said) for n, said in fixed.summary["disagreements"].items()} == {
        "006": ["neg", "pos"]
    }
    model = always(0, ["neg", "pos", "mixed & <odd>"])
    askance.rank(table, model=model, labelled=export, out=tmp_path / "run")
    labels = subjects.read_csv(tmp_path / "run/labelled.csv")
    assert {r["id"]: r["label"] for r in labels if r["label"]} == {
        "004": "neg",
        "005": "mixed & <odd>",
    }


@pytest.mark.parametrize("name", ["export.json", "export-min.json", "export.csv"])
def test_spans_are_taken_from_the_passage(exports, name, qa_folder, tmp_path):
    squad, export = exports / "qa/data.json", exports / "qa" / name
    assert answers_in(askance.apply(squad, decisions=export, out=tmp_path / "fixed").data) == [
        [],
        [(33, "Paris")],
        [(11, "New York")],
        [(32, "Paris")],
        [(11, "New  York")],
        [(11, "New\xa0York")],
    ]
    assert askance.rank(squad, model=qa_folder, labelled=export).summary["labelled"]["count"] == 6


def test_a_span_across_a_line_break(exports, qa_folder, tmp_path):
    squad, export = exports / "qa-break/data.json", exports / "qa-break/export.json"
    copy = askance.apply(squad, decisions=export, out=tmp_path / "fixed").data
    assert answers_in(copy) == [[(11, "New\nYork")]]
    askance.rank(squad, model=qa_folder, labelled=export, out=tmp_path / "run")
    assert json.loads(subjects.read_csv(tmp_path / "run/labelled.csv")[0]["label"]) == ["New\nYork"]


def test_a_click_on_four_stars_is_four_stars(exports, tmp_path):
    table, tasks = (
        exports / "stars/data.csv",
        json.loads((exports / "stars/export.json").read_text()),
    )
    fixed = askance.apply(table, decisions=exports / "stars/export.json", out=tmp_path / "fixed")
    assert (fixed.to_dict()["after"], fixed.summary["confirmed"]) == (["0"], 1)
    (path := tmp_path / "four.json").write_text(json.dumps(tasks[1:]))
    labelled = askance.rank(table, model=always(3, list("12345")), labelled=path).summary[
        "labelled"
    ]
    assert (labelled["count"], labelled["wrong"]) == (1, 0)


def test_a_project_with_no_annotations_changes_nothing(exports, tmp_path):
    table = exports / "dollars/data.csv"
    fixed = askance.apply(table, decisions=exports / "dollars/export.json", out=tmp_path)
    assert fixed.data.read_bytes() == table.read_bytes()
