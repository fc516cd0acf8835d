"""A decision belongs to a row's content."""

import hashlib
import json
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import reviewing
import subjects
from PIL import Image
from torch import nn

import askance
from askance import AskanceError

DECIDED = {"0": "cat", "1": "remove", "2": "fox", "5": "fox"}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch, plain_pages):
    monkeypatch.chdir(tmp_path)


def decide(result, decided=DECIDED, name="decisions.json"):
    return reviewing.decisions_file(result, Path(name), decided)


def reviewed(rows=None, decided=DECIDED, **options):
    table = subjects.write_csv(Path("data.csv"), rows or reviewing.texts())
    return table, decide(reviewing.audit(table, "audit", **options), decided)


def changes(data, decisions, out="fixed", **options):
    table = askance.apply(data, decisions=decisions, out=out, overwrite=True, **options).to_dict()
    return dict(zip(table["id"], table["after"], strict=True))


def test_fingerprints_are_the_documented_hashes():
    def short(content):
        return hashlib.sha256(content).hexdigest()[:16]

    def fingerprints(inputs, model):
        picked = askance.rank(inputs, model=model, select=9).selected
        return [mark for _, mark in sorted(zip(picked["id"], picked["fingerprint"], strict=True))]

    lengths = askance.Model(nn.Identity(), encode=lambda texts: np.ones((len(texts), 2)))
    cafe = short("café au lait".encode())
    assert fingerprints(["cafe\u0301 au\r\nlait ", "tea", "café  au lait"], lengths) == [
        f"text:{cafe}:1/2",
        f"text:{short(b'tea')}",
        f"text:{cafe}:2/2",
    ]
    one_and_two = short(bytes.fromhex("0000803f00000040"))
    assert fingerprints(np.array([[1.0, 2]]), nn.Identity()) == [f"array2:{one_and_two}"]
    question = [{"context": "a1 b2", "question": "?"}]
    assert fingerprints(question, subjects.word_picker()) == ["qa:" + short(b"a1 b2\0?")]


def test_a_corrected_copy_is_unchanged_and_other_data_is_refused():
    table, decisions = reviewed()
    assert changes(table, decisions) == {"0": "cat", "1": "", "2": "fox"}
    assert changes("fixed/data.csv", decisions, "again") == {}
    assert Path("again/data.csv").read_bytes() == Path("fixed/data.csv").read_bytes()
    for column in ("text", "review"):  # even if apply is not told which column has the texts
        rows = [{column: r["text"], "label": r["label"]} for r in reviewing.texts(word="other")]
        with pytest.raises(AskanceError, match="is about other data"):
            changes(subjects.write_csv(Path("other.csv"), rows), decisions)


def test_decisions_follow_their_rows_into_another_order_format_and_column():
    _, decisions = reviewed()
    rows = [{"by": "ann", "Review": r["text"], "label": r["label"]} for r in reviewing.texts()]
    (frame := pd.DataFrame(rows[::-1])).to_parquet("data.parquet")
    frame.to_json("data.jsonl", orient="records", lines=True)
    for data in (frame, "data.parquet", "data.jsonl"):
        assert changes(data, decisions) == {"11": "cat", "10": "", "9": "fox"}


def test_a_row_whose_text_was_edited_is_named_and_left_alone():
    _, decisions = reviewed()
    (rows := reviewing.texts())[0]["text"] = "rewritten"
    result = askance.apply(pd.DataFrame(rows), decisions=decisions)
    assert result.to_dict()["id"] == ["1", "2"]
    assert result.summary["notes"][0].endswith("as they were judged: the ids 0.")


@pytest.mark.parametrize("seed", range(15))
def test_with_many_copies_of_a_text_only_the_judged_rows_change_and_only_once(seed):
    """The column `row` is the truth that the rows are checked by; askance ignores it."""
    generator = random.Random(seed)
    rows = [
        {"text": f"text {generator.randrange(6)}", "label": generator.choice("ab"), "row": n}
        | ({"id": f"r{n}"} if seed % 3 == 0 else {})
        for n in range(20)
    ]
    table = subjects.write_csv(Path("data.csv"), rows)
    audit = reviewing.audit(table, "audit", ["a", "b"], sample=generator.choice([None, 12]))
    decided = {name: generator.choice(["a", "b", "remove"]) for name in audit.ids[:10]}
    expected = {
        row["row"]: decided.get(row.get("id", str(row["row"])), row["label"]) for row in rows
    }
    decisions = decide(audit, decided)
    for out in ("once", "twice"):
        table = askance.apply(table, decisions=decisions, out=out).data
        labels = {int(row["row"]): row["label"] for row in subjects.read_csv(table)}
        assert labels == {row: label for row, label in expected.items() if label != "remove"}


def test_a_picture_is_found_after_it_has_moved():
    for n in range(6):
        Path(f"photos/{'ab'[n % 2]}").mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (1, 1), (n, 9, 0)).save(f"photos/{'ab'[n % 2]}/{n // 2}.png")
    audit = askance.audit("photos", predictions=np.full((6, 2), 0.5), classes=list("ab"), out="run")
    decisions = decide(audit, {"a/0.png": "b", "b/0.png": "a", "a/1.png": "remove"})
    assert len(changes("photos", decisions)) == 3
    assert changes("fixed/photos", decisions, "again") == {}
    Path("photos/b/0.png").write_bytes(Path("photos/a/0.png").read_bytes())
    audit = askance.audit("photos", predictions=np.eye(3)[[0] * 6], classes=list("abc"), out="twin")
    assert changes("photos", decisions := decide(audit, {"a/0.png": "c"})) == {"a/0.png": "c"}
    assert changes("fixed/photos", decisions, "again") == {}


def test_arrays_with_their_labels():
    arrays = {"inputs": subjects.points(30), "labels": np.arange(30) % 2}
    decisions = decide(askance.audit(arrays, out="run"), {"0": "remove", "2": "1"})
    fixed = askance.apply(arrays, decisions=decisions).data
    assert fixed["labels"][:3].tolist() == [1, 1, 1]
    assert askance.apply(fixed, decisions=decisions).to_dict()["id"] == []
    with pytest.raises(AskanceError, match="is about other data"):
        askance.apply(arrays | {"inputs": subjects.points(30, 1)}, decisions=decisions)


def test_a_file_of_labels_alone_goes_by_position_only_while_the_rows_stand_still():
    probs, labels, _ = subjects.noisy_predictions(200)
    audit = askance.audit(predictions=probs, labels=labels, out="run")
    first, second = decide(audit, {"7": "1"}, "a.json"), decide(audit, {"3": "remove"}, "b.json")
    relabelled = askance.apply(labels, decisions=first).data
    assert askance.apply(relabelled, decisions=first).to_dict()["id"] == []
    shorter = askance.apply(relabelled, decisions=second).data
    with pytest.raises(AskanceError, match="200 rows were judged, and the data has 199"):
        askance.apply(shorter, decisions=second)
    (other := np.roll(labels, 1))[7] = labels[7]
    with pytest.raises(AskanceError, match="has other labels than the data that was judged"):
        askance.apply(other, decisions=first)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("cat\n\ndog\ndog\ncat", "cat\n\ncat\ndog\ncat"),
        ("cat\r\n\r\ndog\r\ndog\r\n\r\n", "cat\r\n\r\ncat\r\ndog\r\n\r\n"),
        ("cat\n\ndog\n\ndog\n\ncat\n", "cat\n\ndog\n\ncat\n\ncat\n"),
    ],
)
def test_a_blank_line_is_a_row_with_no_label_unless_all_lines_are_spaced(before, after):
    Path("labels.txt").write_bytes(before.encode())
    result = askance.apply("labels.txt", decisions={2: "cat"}, out="fixed")
    assert result.data.read_bytes() == after.encode()
    assert "Blank lines were taken as" in result.summary["notes"][0]


@pytest.mark.parametrize(("count", "line"), [(4, 4), (5, 3), (6, 2)])
def test_blank_lines_are_read_as_the_audit_read_them(count, line):
    lines = (
        ["", "cat", "", "dog", "dog", "cat"] if count < 6 else ["", "cat", "dog", "", "dog", "cat"]
    )
    Path("labels.txt").write_text("\n".join(lines))
    options = {"predictions": np.full((count, 2), 0.5), "classes": ["cat", "dog"]}
    audit = askance.audit(labels="labels.txt", out="run", **options)
    copy = askance.apply("labels.txt", decisions=decide(audit, {"2": "cat"}), out="fixed").data
    assert copy.read_text().split("\n") == [*lines[:line], "cat", *lines[line + 1 :]]


def test_ids_written_as_floats_are_joined_by_id_everywhere():
    order, labels = np.random.default_rng(0).permutation(30), np.arange(30) % 4
    table = subjects.write_csv(Path("l.csv"), [{"id": float(n), "label": n % 4} for n in order])
    logits = np.eye(4, dtype=np.float32)[labels] * 3
    for given in ({"labels": table}, {"labelled": table}):
        summary = askance.rank(logits, model=nn.Identity(), **given).summary
        assert (summary["evaluation"] or summary["labelled"])["wrong"] == 0
    assert set(askance.audit(predictions=logits, logits=True, labels=table).kinds) == {"fine"}
    saved = pd.DataFrame(np.eye(4)[labels[order]], columns=list("0123"))
    saved.assign(id=order.astype(float)).to_csv("saved.csv", index=False)
    assert set(askance.audit(logits, predictions="saved.csv", labels=labels).kinds) == {"fine"}
    assert askance.apply(np.zeros(30, int), decisions=table).data.tolist() == labels.tolist()
    assert changes(table, {3: 0}) == {"3.0": "0"}


def test_every_conflict_is_listed_and_the_later_file_holds():
    table, first = reviewed(decided={str(n): "remove" if n % 2 else "fox" for n in range(12)})
    audit = reviewing.audit(table, "audit")
    later = {str(n): "fox" if n % 2 else "remove" for n in range(10)} | {"10": "FOX"}
    result = askance.apply(table, decisions=[first, decide(audit, later, "b.json")], out="fixed")
    listed = subjects.read_csv(Path("fixed/conflicts.csv"))
    assert listed == result.summary["conflicts"]
    assert sorted(int(row["id"]) for row in listed) == list(range(10))
    assert list(listed[0].values()) == ["0", "fox", "decisions.json", "remove", "b.json"]
    kept = [row["text"].split()[-1] for row in subjects.read_csv(result.data)]
    assert kept == ["1", "3", "5", "7", "9", "10"]


def test_two_rounds_of_review_apply_together_to_the_original():
    table, first = reviewed()
    copy = askance.apply(table, decisions=first, out="once").data
    second = decide(reviewing.audit(copy, "again"), {"0": "fox", "2": "cat"}, "second.json")
    assert changes(table, [first, second]) == {"0": "fox", "1": "", "2": "fox", "3": "cat"}


@pytest.mark.parametrize(
    ("said", "answers"),
    [
        ({"decision": "accept", "label": ["Broncos"]}, ["Denver", "Broncos", "the team"]),
        ({"decision": "accept", "label": ["team."]}, ["Denver", "Broncos", "the team"]),
        ({"label": "Broncos"}, ["Denver", "Broncos", "the team"]),
        ({"decision": "correct", "label": ["Broncos"]}, ["Broncos"]),
        ({"decision": "accept", "label": ["won"]}, ["won"]),
    ],
)
def test_accepting_one_of_the_given_answers_deletes_no_other(said, answers):
    row = {"id": "q", "context": "Denver Broncos, the team. won", "question": "?"}
    squad = subjects.write_squad(
        Path("d.json"), [row | {"answers": ["Denver", "Broncos", "the team"]}]
    )
    copy = askance.apply(squad, decisions=[{"id": "q", **said}], out="fixed").data
    (entry,) = json.loads(copy.read_text())["data"][0]["paragraphs"][0]["qas"]
    assert [answer["text"] for answer in entry["answers"]] == answers


def test_a_leaked_row_is_removed_only_from_the_data_that_was_judged():
    table, decisions = reviewed(decided={"1": "remove"})
    test_set = [reviewing.texts()[1], *reviewing.texts(word="other")]
    with pytest.raises(AskanceError, match="has only 8% of the inputs"):
        changes(subjects.write_csv(Path("test.csv"), test_set), decisions)
    assert changes(table, decisions) == {"1": ""}
    assert changes("fixed/data.csv", decisions, "again") == {}


def test_one_word_texts_and_a_csvs_numbers_are_compared_too():
    def table(name, word):
        return subjects.write_csv(Path(name), [{"w": f"{word}{n}", "label": 0} for n in range(9)])

    model = askance.Model(nn.Identity(), encode=lambda texts: np.ones((len(texts), 2)))
    picked = askance.rank(table("a.csv", "C"), text="w", model=model, select=2).selected
    assert len(changes("a.csv", picked | {"label": [1, 1]})) == 2
    with pytest.raises(AskanceError, match="is about other data"):
        changes(table("b.csv", "N"), picked | {"label": [1, 1]})
    frames = [pd.DataFrame(subjects.points(30, n)).assign(label=[0, 1] * 15) for n in (0, 1)]
    decisions = decide(askance.audit(frames[0], out="run"), {"0": "1"})
    frames[0][::-1].to_csv("same.csv", index=False)
    assert changes("same.csv", decisions) == {"29": "1"}
    frames[1].to_csv("other.csv", index=False)
    with pytest.raises(AskanceError, match="is about other data"):
        changes("other.csv", decisions)


def test_remarks_in_a_labels_file_are_not_taken_for_other_inputs():
    rows = reviewing.texts()
    inputs = subjects.write_csv(Path("x.csv"), [{"text": row["text"]} for row in rows])
    remarked = [{"label": r["label"], "source": f"Batch {n} upload"} for n, r in enumerate(rows)]
    labels = subjects.write_csv(Path("y.csv"), remarked)
    decisions = decide(reviewing.audit(inputs, "audit", labels=labels))
    assert changes(labels, decisions) == {"0": "cat", "1": "", "2": "fox"}


def test_copies_that_were_sorted_anew_are_noted_and_a_lone_survivor_is_relabelled():
    rows = [{"text": "text 0", "label": label} for label in ("cat", "dog")] + reviewing.texts()[4:]
    _, decisions = reviewed(rows, {"0": "dog"})
    turned = askance.apply(pd.DataFrame(rows[::-1]), decisions=decisions)
    assert "8 have copies that still have the label" in turned.summary["notes"][0]
    single = askance.apply(pd.DataFrame(rows).drop_duplicates("text"), decisions=decisions)
    assert single.to_dict()["after"] == ["dog"]


def test_a_later_files_unsettled_conflict_is_not_applied():
    disputed = {"id": 0, "label": "dog", "rivals": [{"decision": "remove"}]}
    files = [[{"id": 0, "decision": "remove"}], [disputed]]
    result = askance.apply(np.array(["cat", "dog"]), decisions=files)
    assert result.data.tolist() == ["cat", "dog"]
    assert "which are left unlabelled: 0 (dog / remove)" in result.summary["notes"][0]
