import gzip
import json

import datasets
import numpy as np
import pandas as pd
import pytest
import subjects
from PIL import Image

import askance
from askance import AskanceError

DECISIONS = [
    {"id": "a", "decision": "correct", "label": "NEG"},
    {"id": "b", "decision": "remove"},
    {"id": "c", "decision": "skip", "label": "neg"},
]
TABLE = {"id": list("abc"), "text": ["x", "y", "z"], "label": ["pos", "neg", "pos"], "n": [1, 2, 3]}
CORRECTED = {"id": list("ac"), "text": ["x", "z"], "label": ["neg", "pos"], "n": [1, 3]}


def corrected(path, decisions=DECISIONS, **options):
    before = path.read_bytes() if path.is_file() else None
    copy = askance.apply(path, decisions=decisions, out=path.parent / "out", **options).data
    assert before is None or path.read_bytes() == before
    return copy


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "t.csv",
            '\ufeffSet\r\n\r\nID;Text;Label\r\na;=1;pos\r\nb;y;neg\r\n\r\nc;"two\nlines";pos\r\n',
            '\ufeffSet\r\n\r\nID;Text;Label\r\na;=1;neg\r\n\r\nc;"two\nlines";pos\r\n',
        ),
        (
            "t.tsv.gz",
            "id\ttext\tlabel\na\té\tpos\nb\ty\tneg\nc\tz\tpos",
            "id\ttext\tlabel\na\té\tneg\nc\tz\tpos",
        ),
        (
            "t.jsonl",
            '{"id":"a","label":"pos"}\n{"id":"b","label":"neg"}\n\n{"id":"c",  "label":"pos"}\n',
            '{"id": "a", "label": "neg"}\n\n{"id":"c",  "label":"pos"}\n',
        ),
        (
            "t.json",
            '[{"id": "a", "label": "pos"}, {"id": "b", "label": "neg"}, {"id": "c"}]',
            '[{"id": "a", "label": "neg"}, {"id": "c"}]',
        ),
    ],
)
def test_a_text_file_changes_only_where_decided(tmp_path, name, before, after):
    pack, unpack = (gzip.compress, gzip.decompress) if name.endswith(".gz") else (bytes, bytes)
    (path := tmp_path / name).write_bytes(pack(before.encode()))
    assert unpack(corrected(path).read_bytes()).decode() == after
    changes = subjects.read_csv(tmp_path / "out/changes.csv")
    assert [list(row.values()) for row in changes] == [
        ["a", "relabelled", "pos", "neg"],
        ["b", "removed", "neg", ""],
    ]


def test_parquet_frames_and_data_sets_keep_their_types(tmp_path):
    types = {"label": "category", "n": "int8"}
    (frame := pd.DataFrame(TABLE).astype(types)).to_parquet(path := tmp_path / "t.parquet")
    for copy in (pd.read_parquet(corrected(path)), askance.apply(frame, decisions=DECISIONS).data):
        assert (copy.to_dict("list"), copy.dtypes.tolist()) == (CORRECTED, frame.dtypes.tolist())
    assert frame.to_dict("list") == TABLE
    data_set = datasets.Dataset.from_dict(TABLE).class_encode_column("label")
    copy = askance.apply(data_set, decisions=DECISIONS).data
    assert (copy.to_dict(), copy.features) == (CORRECTED | {"label": [0, 1]}, data_set.features)


def test_arrays_lose_a_removed_row_everywhere(tmp_path):
    probs = np.arange(18.0).reshape(3, 3, 2)
    arrays = {"labels": np.uint8([0, 1, 0]), "probs": probs, "model_names": list("xyz")}
    np.savez(path := tmp_path / "t.npz", **arrays)
    decisions = [{"id": 0, "label": "dog"}, {"id": 1, "decision": "remove"}]
    copy = np.load(corrected(path, decisions, classes=["cat", "dog"]))
    assert (copy["labels"].tolist(), copy["labels"].dtype) == ([1, 0], np.uint8)
    assert (copy["probs"].tolist(), len(copy["model_names"])) == (probs[:, ::2].tolist(), 3)
    with pytest.raises(AskanceError, match="name the classes in order with --classes"):
        askance.apply(arrays["labels"], decisions=decisions)


def test_a_squad_answer_gets_its_place_in_the_passage(tmp_path):
    rows = [
        {"id": n, "context": "Parisian Paris", "question": "?", "answers": ["x"]} for n in "abc"
    ]
    decisions = [{"id": "a", "label": "Paris"}, DECISIONS[1], {"id": "c", "label": []}]
    copy = corrected(subjects.write_squad(tmp_path / "t.json", rows), decisions)
    a, b, c = (article["paragraphs"][0]["qas"] for article in json.loads(copy.read_text())["data"])
    assert a[0]["answers"] == [{"answer_start": 9, "text": "Paris"}]
    assert (b, c[0]["answers"], c[0]["is_impossible"]) == ([], [], True)
    with pytest.raises(AskanceError, match="'Rome' for the id a is not in its passage"):
        askance.apply(tmp_path / "t.json", decisions={"a": "Rome"}, out=tmp_path / "other")


def test_an_image_moves_to_its_new_folder_beside_a_namesake(tmp_path):
    names = ["cat/1.png", "cat/2.png", "dog/1.png"]
    for shade, name in enumerate(names):
        (path := tmp_path / "photos" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (2, 2), shade).save(path)

    def shades(root):
        files = root.rglob("*.png")
        return {p.relative_to(root).as_posix(): Image.open(p).getpixel((0, 0)) for p in files}

    decisions = [{"id": "cat/1.png", "label": "dog"}, {"id": "cat/2.png", "decision": "remove"}]
    assert shades(corrected(tmp_path / "photos", decisions)) == {"dog/1.png": 2, "dog/1-2.png": 0}
    assert shades(tmp_path / "photos") == dict(zip(names, range(3), strict=True))
    with pytest.raises(AskanceError, match="cannot name a folder"):
        corrected(tmp_path / "photos", {"cat/1.png": "../elsewhere"})


@pytest.mark.parametrize(
    ("decisions", "out", "message"),
    [
        (DECISIONS, ".", "the original is never touched"),
        ({"z": "neg"}, "out", "ids z, which the data has not"),
        ([{"id": "c", "label": "neg", "given": "other"}], "out", "when it was judged"),
        ([{"id": "c", "label": "neg", "decision": "maybe"}], "out", "'maybe' is unknown"),
    ],
)
def test_decisions_that_do_not_fit_are_refused(tmp_path, decisions, out, message):
    pd.DataFrame(TABLE).to_csv(path := tmp_path / "t.csv", index=False)
    with pytest.raises(AskanceError, match=message):
        askance.apply(path, decisions=decisions, out=tmp_path / out)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    "kind", ["bool", "int8", "Int64", "float32", pd.CategoricalDtype([2, 1, 0], True)]
)
def test_a_frames_label_type_is_kept(kind):
    before, after = (pd.DataFrame({"label": labels}).astype(kind) for labels in ([0, 0], [1, 0]))
    pd.testing.assert_frame_equal(askance.apply(before, decisions=pd.Series([1])).data, after)


def test_names_become_synset_ids_and_a_strange_label_is_pointed_out():
    fixed = askance.apply(np.array(["n01443537"] * 2), decisions={0: "goldfish", 1: "tench"})
    assert (fixed.data.tolist(), fixed.summary["confirmed"]) == (["n01443537", "n01440764"], 1)
    typo = askance.apply(np.array(["cat", "dog"]), decisions={0: "dgo"})
    assert "dgo are new to the data" in typo.summary["notes"][0]
    unnamed = askance.apply(pd.DataFrame({"stars": [1, 2]}), decisions={0: 2})
    assert "pass --label" in unnamed.summary["notes"][0]
    assert len(askance.apply(np.arange(3), decisions=[{"id": 0, "decision": "remove"}]).data) == 2
