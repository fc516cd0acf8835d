import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
import reviewing
import subjects
from PIL import Image
from torch import nn

import askance
from askance import AskanceError


def annotation(name, cancelled=False, **value):
    return {"was_cancelled": cancelled, "result": [{"from_name": name, "value": value}]}


def exported(folder, *annotations):
    tasks = json.loads((folder / "tasks.json").read_text())
    for number, (task, own) in enumerate(zip(tasks, annotations, strict=True)):
        task |= {"id": number, "annotations": own}
    (path := folder.parent / "answers.json").write_text(json.dumps(tasks))
    return path, [task["data"]["askance_id"] for task in tasks]


def test_images_go_out_by_url_and_come_back_as_moves(tmp_path):
    (folder := tmp_path / "photos/cat").mkdir(parents=True)
    for n in range(6):
        Image.new("RGB", (1, 1), (200, 30 * n, 0)).save(folder / f"my {n}.png")
    model = askance.Model(nn.Flatten(), classes=["cat", "dog", "<b>"])
    run = askance.rank(folder.parent, model=model, select=3, out=tmp_path / "run")
    with pytest.raises(AskanceError, match="pass --image-url"):
        askance.export(run)
    export = askance.export(run, image_url="http://localhost:8081", out=tmp_path / "tasks")
    assert export.tasks[0]["data"]["image"] == "http://localhost:8081/cat/my%205.png"
    config = ElementTree.parse(tmp_path / "tasks/config.xml")
    assert [choice.get("value") for choice in config.iter("Choice")] == ["cat", "dog", "<b>"]
    assert config.find("Choices").get("toName") == config.find("Image").get("name")
    cat, dog = (annotation("label", choices=[name]) for name in ("cat", "dog"))
    cancelled = annotation("label", cancelled=True, choices=["dog"])
    answers, ids = exported(export.out, [dog, dog], [cancelled], [cat, dog])
    fixed = askance.apply(folder.parent, decisions=answers, out=tmp_path / "fixed")
    assert (ids, fixed.to_dict()["id"]) == (run.selected["id"], ids[:1])
    assert subjects.read_csv(fixed.out / "disagreements.csv") == [
        {"id": ids[2], "labels": "cat / dog"}
    ]
    assert "Skipped 1 cancelled" in fixed.summary["notes"][0]


def test_marked_answers_serve_as_labels_and_keep_their_draw(tmp_path):
    rows = [{"context": f"a{n} b{n / 2}", "question": "?"} for n in range(1, 41)]
    options = {"model": subjects.word_picker(), "map_points": 0}
    run = askance.rank(rows, select=4, for_="accuracy", out=tmp_path / "run", **options)
    export = askance.export(run, out=tmp_path / "tasks")
    right = [[annotation("answer", text=t["data"]["context"].split()[0])] for t in export.tasks]
    answers, _ = exported(export.out, *right[:3], [annotation("no_answer", choices=["none"])])
    estimate = askance.rank(rows, labelled=answers, **options).summary["labelled"]["estimate"]
    assert (estimate["labels"], estimate["accuracy"]) == (4, 0.75)


def test_an_audit_exports_its_suspects(tmp_path):
    probs, labels, _ = subjects.noisy_predictions()
    audit = askance.audit(predictions=probs, labels=labels, out=tmp_path)
    tasks = askance.export(tmp_path).to_dict()
    assert tasks["askance_id"] == list(np.array(audit.ids)[np.array(audit.kinds) != "fine"])
    assert len(askance.export(tmp_path, top=7).tasks) == 7


def test_a_marked_answer_keeps_its_place(tmp_path):
    rows = [{"id": "q", "context": "a9 b1 b1", "question": "?", "answers": ["zz"]}]
    squad = subjects.write_squad(tmp_path / "squad.json", rows)
    audit = askance.audit(squad, model=subjects.word_picker(), out=tmp_path / "audit")
    export = askance.export(audit, out=tmp_path / "tasks")
    answers, _ = exported(export.out, [annotation("answer", text="b1", start=6, end=8)])
    copy = askance.apply(squad, decisions=answers, out=tmp_path / "fixed").data
    assert '{"answer_start": 6, "text": "b1"}' in copy.read_text()


@pytest.mark.parametrize("names", [list("12345"), ["$", "$$", "under $10", "$a.b", "a $ b"]])
def test_a_click_comes_back_as_the_class_that_was_shown(tmp_path, names):
    rows = [{"text": f"text {n}", "label": n % 5} for n in range(10)]
    table = subjects.write_csv(tmp_path / "data.csv", rows)
    audit = reviewing.audit(table, tmp_path / "audit", names)
    export = askance.export(audit, top=5, out=tmp_path / "tasks")
    choices, task = (
        list(ElementTree.fromstring(export.config).iter("Choice")),
        export.tasks[0]["data"],
    )
    values, aliases = ([choice.get(key) for choice in choices] for key in ("value", "alias"))
    # Label Studio fills in the task's fields, and finds a choice by its value or its alias.
    shown = [re.sub(r"\$([\w\[\].{}]+)", lambda field: task[field[1]], v) for v in values]
    assert (shown, set(aliases) & set(values)) == (names, set())
    answers, ids = exported(export.out, *([annotation("label", choices=[a])] for a in aliases))
    fixed = subjects.read_csv(askance.apply(table, decisions=answers, out=tmp_path / "fixed").data)
    assert [fixed[int(name)]["label"] for name in ids] == list("01234")
    model = askance.Model(nn.Identity(), encode=lambda t: np.ones((len(t), 5)), classes=names)
    askance.rank([row["text"] for row in rows], model=model, labelled=answers, out=tmp_path / "run")
    assert [row["class_name"] for row in subjects.read_csv(tmp_path / "run/labelled.csv")] == names


def test_a_span_is_found_again_after_a_spreadsheet_has_changed_the_line_breaks(tmp_path):
    row = {
        "id": "q",
        "context": "Paris.\r\n\r\nIn New\r\nYork.",
        "question": "?",
        "answers": ["In"],
    }
    span = {"start": 13, "end": 22, "text": "New\\nYork"}
    flat = {"id": 7, "askance_id": "q", "answer": json.dumps([span]), "question": "?"}
    export = subjects.write_csv(
        tmp_path / "e.csv", [flat | {"context": row["context"].replace("\r", "")}]
    )
    squad = subjects.write_squad(tmp_path / "squad.json", [row])
    copy = askance.apply(squad, decisions=export, out=tmp_path / "fixed").data
    assert '{"answer_start": 13, "text": "New\\r\\nYork"}' in copy.read_text()
