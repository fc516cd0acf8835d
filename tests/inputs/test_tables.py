import csv
import gzip
import io
import json
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
import subjects
from hypothesis import given, settings
from hypothesis import strategies as st

from askance import AskanceError
from askance.inputs import files
from askance.inputs.columns import Columns
from askance.inputs.tabular.csv_files import CsvFile
from askance.inputs.tabular.tables import csv_table
from askance.modalities.reading import read_inputs

ROWS = [
    {"id": "a", "context": 'Zoë said, "hi";\nthen left.', "question": "Who?", "answers": ["Zoë"]},
    {"id": "007", "context": "It is 1,000 m.", "question": "How far?", "answers": ["1,000", "m"]},
]


def read(path, content=None, labels=None, **columns):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_inputs(path, Columns(**columns), labels=labels)


def as_csv(**dialect):
    text = io.StringIO()
    cells = [[*list(row.values())[:3], json.dumps(row["answers"])] for row in ROWS]
    csv.writer(text, **dialect).writerows([list(ROWS[0]), *cells])
    return text.getvalue()


def assert_rows(inputs):
    assert inputs.ids == ["a", "007"]
    assert inputs.items == [(row["context"], row["question"]) for row in ROWS]
    assert inputs.answers == [row["answers"] for row in ROWS]


LINES = "\n".join(json.dumps(row) for row in ROWS)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.csv", as_csv()),
        ("semicolons.CSV", as_csv(delimiter=";")),
        ("tabs.tsv", as_csv(delimiter="\t", lineterminator="\n")),
        ("old-mac.csv", as_csv(lineterminator="\r", quoting=csv.QUOTE_ALL)),
        ("marked.csv", "\ufeff" + as_csv()),
        ("titled.csv", "Questions, March\n\n" + as_csv() + ",,,\n\n"),
        ("shouting.csv", as_csv().replace("id,context", " ID , Context", 1)),
        ("packed.csv.gz", gzip.compress(as_csv().encode(), mtime=0)),
        ("lines.jsonl", "\n" + LINES + "\r\n\r\n"),
        ("lines.json", LINES),
        ("list.json", json.dumps(ROWS, indent=1)),
        ("wrapped.json", json.dumps({"data": ROWS})),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_every_spelling_of_a_table_reads_alike(tmp_path, name, content):
    assert_rows(read(tmp_path / name, content))


def test_parquet_and_squad_read_alike(tmp_path):
    rows = [{**row, "answers": {"text": row["answers"], "answer_start": [0]}} for row in ROWS]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "rows.parquet")
    assert_rows(read(tmp_path / "rows.parquet"))
    squad = subjects.write_squad(tmp_path / "squad.json", ROWS)
    assert_rows(read(squad))
    assert_rows(read(tmp_path / "squad.json.gz", gzip.compress(squad.read_bytes())))


@pytest.mark.parametrize(
    ("cell", "answers"),
    [
        ("Paris", ["Paris"]),
        ("[1]", ["[1]"]),
        ("['a', \"b's\"]", ["a", "b's"]),
        ("[{'text': 'a', 'answer_start': 3}]", ["a"]),
        ("{'text': array(['a', 'b'], dtype=object), 'at': array([1])}", ["a", "b"]),
        ("[]", []),
        ("", None),
    ],
)
def test_spellings_of_answers(cell, answers):
    rows = [
        {"context": "c", "question": "q", "answers": cell},
        {"context": "c", "question": "q", "answers": "a"},
    ]
    assert read_inputs(rows, Columns()).answers[0] == answers


def test_empty_answers_are_unanswerable_only_in_squad_2(tmp_path):
    rows = [ROWS[0], {**ROWS[1], "answers": []}]
    first, second = (
        read(subjects.write_squad(tmp_path / "s.json", rows, v)) for v in (1.1, "v2.0")
    )
    assert (first.answers[1], first.declares_unanswerable) == (None, False)
    assert (second.answers[1], second.declares_unanswerable) == ([], True)
    assert read(subjects.write_squad(tmp_path / "s.json", rows[1:], "v2.0")).answers is None


def test_users_name_their_columns(tmp_path):
    content = "Key,Review,Stars,text\nk1,fine,4,x\nk2,poor,,y\n"
    inputs = read(tmp_path / "t.csv", content, id="key", text="REVIEW", label="Stars")
    assert (inputs.ids, inputs.items, inputs.labels) == (
        ["k1", "k2"],
        ["fine", "poor"],
        ["4", None],
    )


def test_labels_from_their_own_file_are_joined_by_id(tmp_path):
    (labels := tmp_path / "labels.csv").write_text("label;id\ncat;c\ndog;a\n")
    inputs = read(tmp_path / "t.csv", "id,text\na,1\nb,2\nc,3\n", labels=labels)
    assert inputs.labels == ["dog", None, "cat"]
    with pytest.raises(AskanceError, match="labels the ids c, which are not among"):
        read(tmp_path / "t.csv", "id,text\na,1\n", labels=labels)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "", "holds no rows"),
        ("t.csv", "id;review\n1;fine\n", "has the columns id, review.*--text"),
        ("t.csv", "id,text\n1,a\n1,b\n", "repeats the ids 1"),
        ("t.csv", "id,text\n1,a\n,b\n", "line 3, has no id"),
        ("t.csv", "id,text\n1,a\n2,b,c\n", "line 3, has 3 cells under 2"),
        ("t.csv", 'id,text\n1,"a\n2,b\n', "line 2, is not valid CSV"),
        ("t.csv", "text,Text\na,b\n", "two columns named text"),
        ("t.csv", "text\nok\ncafé\n".encode("cp1252"), "line 3, is not UTF-8"),
        ("t.csv.gz", gzip.compress(b"text\n" * 99, mtime=0)[:-9], "cannot be read"),
        ("t.jsonl", '{"text": "a"}\n{"text": \n', "line 2, is not valid JSON"),
        ("t.jsonl", '{"text": "a"}\n{"text": null}\n', "line 2, has no text"),
        ("t.json", "[" * 100_000, "nested too deeply"),
        ("t.json", '{"data": [{"paragraphs": [{"qas": []}]}]}', 'article 1,.*"context"'),
        ("t.parquet", "text", "not readable Parquet"),
        ("t.xlsx", "text", "Save it as CSV"),
        ("t.docx", "text", "no format that askance reads"),
    ],
    ids=range(16),
)
def test_bad_files_get_a_cause(tmp_path, name, content, message):
    with pytest.raises(AskanceError, match=message):
        read(tmp_path / name, content)


def test_a_named_column_must_exist(tmp_path):
    with pytest.raises(AskanceError, match="no column 'gold' for --label; its columns are text"):
        read(tmp_path / "t.csv", "text\na\n", label="gold")


def test_a_small_file_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_TEXT_BYTES", 10_000)
    with pytest.raises(AskanceError, match="more than 10,000 bytes"):
        read(tmp_path / "t.csv.gz", gzip.compress(b"text\n" * 9000))


CELL = st.text(st.sampled_from('ab0 ,;"\n\r\té'), max_size=5)


@given(st.lists(st.lists(CELL, max_size=3), max_size=6), st.sampled_from(",;\t"), st.booleans())
@settings(max_examples=300)
def test_any_csv_has_the_cells_that_pythons_own_reader_finds(rows, separator, quote_all):
    text, quoting = io.StringIO(), csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([["x", "y", "z"], *rows])
    table = csv_table(CsvFile(Path("any.csv"), text.getvalue(), lambda names: "x" in names))
    filled = [[*row, None, None][:3] for row in rows if "".join(row).strip()]
    assert [[cells.get(key) for key in "xyz"] for _, cells in table.rows()] == filled
