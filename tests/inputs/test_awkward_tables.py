"""Tables as other programs write them."""

import gzip
import json

import datasets
import numpy as np
import pandas as pd
import pytest
import subjects
from hypothesis import given
from hypothesis import strategies as st

import askance
from askance import AskanceError
from askance.inputs.columns import Columns
from askance.modalities.reading import read_inputs


def read(path, content=None, labels=None, **columns):
    if content is not None:
        path.write_text(content, encoding="utf-8")
    return read_inputs(path, Columns(**columns), labels=labels)


def test_quotes_in_a_tsv_swallow_no_rows(tmp_path):
    texts = [f"text {n}" for n in range(40)]
    texts[5], texts[12] = '"Unclosed, it began', 'a screen of 12"'
    inputs = read(tmp_path / "t.tsv", "text\tlabel\n" + "".join(f"{t}\tx\n" for t in texts))
    assert inputs.items == texts


@given(st.lists(st.text('ab" ,', min_size=1, max_size=6).map("x{}".format), min_size=1, max_size=8))
def test_a_tsv_that_was_written_without_quoting_keeps_every_row(tmp_path_factory, texts):
    texts = ['"' + texts[0].replace('"', ""), *texts[1:]]
    content = "label\ttext\n" + "".join(f"a\t{text}\n" for text in texts)
    assert read(tmp_path_factory.mktemp("tsv") / "t.tsv", content).items == texts


def test_a_tsv_that_pandas_quoted_is_unquoted(tmp_path):
    texts = ['"Hi," she said', "two\nlines", "a\ttab", "plain"]
    pd.DataFrame({"text": texts, "label": "a"}).to_csv(path := tmp_path / "t.tsv", sep="\t")
    assert read(path).items == texts


def test_rows_that_a_csvs_quotes_swallow_are_noted(tmp_path):
    inputs = read(tmp_path / "t.csv", 'text,label\n"one,a\ntwo,b\nthree",a\nfour,b\n')
    assert len(inputs) == 2
    assert "lines 2 to 4, are one row" in inputs.notes[0]


@pytest.mark.parametrize(
    ("name", "content", "header", "first"),
    [
        (
            "sms.tsv",
            "ham\tGo until the point, crazy, and only then return\nspam\tFree entry, now\n",
            "label,text",
            "Go until the point, crazy, and only then return",
        ),
        (
            "news.csv",
            '"3","Bears claw back","Sellers, at last, see green"\n"4","Chips","They are small"\n',
            "label,title,text",
            "Sellers, at last, see green",
        ),
        ("series.tsv", "1\t0.5\t0.25\t-1\n2\t0.1\t0.2\t0.3\n", "label", [0.5, 0.25, -1]),
    ],
)
def test_a_file_with_no_header_is_told_so_and_then_read(tmp_path, name, content, header, first):
    with pytest.raises(AskanceError, match=r"no header.*--header"):
        read(tmp_path / name, content)
    inputs = read(tmp_path / name, header=header)
    assert (len(inputs), len(inputs.labels)) == (2, 2)
    np.testing.assert_array_equal(inputs.items[0], first)


def test_a_header_must_name_every_column(tmp_path):
    with pytest.raises(AskanceError, match=r"names 2 columns, but .* has 3"):
        read(tmp_path / "t.csv", "a,b,c\nd,e,f\n", header="label,text")


@pytest.mark.parametrize("cell", ["['Ann' 'Bob']", "['Ann'\n 'Bob']", """["Ann" 'Bob']"""])
def test_answers_that_numpy_printed_stay_apart(cell):
    rows = [{"context": "Ann met Bob", "question": "Who?", "answers": cell}]
    assert read_inputs(rows, Columns()).answers == [["Ann", "Bob"]]


def test_a_references_columns_go_by_name():
    frame, reference = (pd.DataFrame(subjects.points(60, n), columns=[*"abcd"]) for n in (0, 1))
    reference["a"] *= 9
    expected, turned = (
        askance.rank(frame, reference=each) for each in (reference, reference[[*"dcab"]])
    )
    np.testing.assert_array_equal(turned.risk, expected.risk)
    with pytest.raises(AskanceError, match=r"Only one of .* has the columns d, e"):
        askance.rank(frame, reference=reference.rename(columns={"d": "e"}))


@pytest.mark.parametrize("index_name", [None, "customer"])
def test_an_index_is_no_feature_and_numbers_under_any_name_are(tmp_path, index_name):
    frame = pd.DataFrame({"group": [1.0, 2, 3], "title": [4, 5, 6], "x": 7.0}, index=[9, 2, 5])
    frame.rename_axis(index_name).to_parquet(tmp_path / "t.parquet")
    frame.to_csv(tmp_path / "t.csv")
    for source in (tmp_path / "t.parquet", tmp_path / "t.csv", frame.rename_axis(index_name)):
        np.testing.assert_array_equal(read_inputs(source, Columns()).items, frame.to_numpy())


@pytest.mark.parametrize("number_type", [np.uint64, np.longdouble, np.float16, object])
def test_a_frame_of_any_number_type_is_read(number_type):
    frame = pd.DataFrame({"a": [np.float32(1), np.float32(2)], "b": [3, 4]}).astype(number_type)
    np.testing.assert_array_equal(read_inputs(frame, Columns()).items, [[1, 3], [2, 4]])


def test_ignored_columns_are_no_features(tmp_path):
    content = "when,a,b,label\nMonday,1,2,x\nFriday,3,4,y\n"
    assert read(tmp_path / "t.csv", content).layout.titles == ["when", "a", "b"]
    np.testing.assert_array_equal(read(tmp_path / "t.csv", ignore="When").items, [[1, 2], [3, 4]])
    with pytest.raises(AskanceError, match="no column 'then' for --ignore"):
        read(tmp_path / "t.csv", ignore="then")


def test_a_comma_in_a_number_is_read_only_where_it_is_plain(tmp_path):
    assert read(tmp_path / "t.csv", "a;b\n0,5;1\n1,25;2\n").items.tolist() == [[0.5, 1], [1.25, 2]]
    with pytest.raises(AskanceError, match="thousands or decimals"):
        read(tmp_path / "t.csv", "a;b\n1,500;1\n2,250;2\n")


def test_each_blank_group_is_a_group_of_its_own(tmp_path):
    inputs = read(tmp_path / "t.csv", "text,site\na,x\nb,\nc,\nd,x\ne,\n", group="site")
    assert len(set(inputs.groups)) == 4
    assert inputs.groups[0] == inputs.groups[3]


def test_a_mistyped_column_is_refused_beside_labels_too(tmp_path):
    with pytest.raises(AskanceError, match="no column 'reveiw' for --text"):
        read(tmp_path / "t.csv", "text,review\na,b\n", labels=["x"], text="reveiw")


def test_ids_that_a_spreadsheet_shortened_are_matched_where_that_is_plain(tmp_path):
    (labels := tmp_path / "labels.csv").write_text("id,label\n12,b\n7,a\n")
    assert read(tmp_path / "t.csv", "id,text\n0007,x\n0012,y\n", labels).labels == ["a", "b"]
    with pytest.raises(AskanceError, match="labels the ids 7"):
        read(tmp_path / "t.csv", "id,text\n0007,x\n0012,y\n007,z\n", labels)


def test_a_folder_of_shards_is_one_table(tmp_path):
    frame = pd.DataFrame({"text": [*"abcd"], "label": [*"xxyy"]})
    (tmp_path / "plain").mkdir()
    for number in (0, 1):
        part = frame[2 * number : 2 * number + 2]
        part.to_parquet(tmp_path / f"plain/train-0000{number}-of-00002.parquet")
    frame.to_parquet(tmp_path / "parted", partition_cols=["label"])
    for folder in ("plain", "parted"):
        inputs = read(tmp_path / folder)
        assert (inputs.items, inputs.labels) == ([*"abcd"], [*"xxyy"])
    decisions = [{"id": "2", "decision": "correct", "label": "x"}]
    copy = askance.apply(tmp_path / "plain", decisions=decisions, out=tmp_path / "out").data
    assert read(copy).labels == [*"xxxy"]


def test_mrqas_own_files_are_read(tmp_path):
    entry = {"qid": "q1", "id": "theirs", "question": "Who?", "answers": ["Ann", "ann"]}
    lines = [{"header": {"dataset": "NewsQA"}}, {"context": "Ann left.", "qas": [entry]}]
    (path := tmp_path / "NewsQA.jsonl.gz").write_bytes(
        gzip.compress("\n".join(map(json.dumps, lines)).encode())
    )
    inputs = read(path)
    assert (inputs.ids, inputs.items) == (["q1"], [("Ann left.", "Who?")])
    assert inputs.answers == [["Ann", "ann"]]


def test_labels_and_qid_are_usual_names(tmp_path):
    inputs = read(tmp_path / "t.csv", "qid,text,labels\nq7,a,x\nq3,b,y\n")
    assert (inputs.ids, inputs.labels) == (["q7", "q3"], ["x", "y"])
    assert read(tmp_path / "t.csv", "qid,text\nq7,a\nq7,b\n").ids == ["0", "1"]


@pytest.mark.parametrize("cell", [["cat"], "['cat']", '["cat"]', np.array(["cat"])])
def test_a_list_of_one_is_that_label(cell):
    assert read_inputs([{"text": "a", "label": cell}], Columns()).labels == ["cat"]


@pytest.mark.parametrize("job", [askance.audit, askance.rank])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"label": ["cat", "dog"]}, "multi-label"),
        ({"label": "[0, 3]"}, "multi-label"),
    ],
)
def test_lists_of_labels_for_a_classifier_are_refused_by_name(text_folder, job, row, message):
    with pytest.raises(AskanceError, match=message):
        job([{"text": "a", **row}] * 9, model=text_folder)


def test_one_data_set_gives_one_result_in_every_format(tmp_path, text_folder):
    texts = [f'{subjects.sentence(2 + n % 7, n)}, "w{n}"\tw1\nw2' for n in range(30)]
    frame = pd.DataFrame({"id": [f"{n:03}" for n in range(30)], "text": texts})
    frame["label"] = [["bad", "good"][n % 3 == 0] for n in range(30)]
    frame.to_csv(tmp_path / "t.csv", index=False)
    frame.to_csv(tmp_path / "t.tsv", sep="\t")
    frame.to_json(tmp_path / "t.jsonl", orient="records", lines=True)
    frame.to_parquet(tmp_path / "t.parquet")
    data_set = datasets.Dataset.from_pandas(frame)
    numbered = data_set.cast_column("label", datasets.ClassLabel(names=["good", "bad"]))
    numbered.to_parquet(tmp_path / "numbered.parquet")
    sources = [*sorted(tmp_path.iterdir()), data_set, numbered]
    ranked, audited = (job(frame, model=text_folder) for job in (askance.rank, askance.audit))
    assert {True, False} == set(ranked.wrong)
    for source in sources:
        ranking = askance.rank(source, model=text_folder)
        assert (ranking.to_dict(), ranking.wrong) == (ranked.to_dict(), ranked.wrong), source
        assert askance.audit(source, model=text_folder).to_dict() == audited.to_dict(), source


def test_shards_are_in_the_order_of_their_numbers(tmp_path):
    for number in range(12):
        pd.DataFrame({"text": [f"t{number}"]}).to_parquet(tmp_path / f"part.{number}.parquet")
    assert read_inputs(tmp_path, Columns()).items == [f"t{number}" for number in range(12)]


def test_stray_quotes_on_neighbouring_rows_are_noted(tmp_path):
    (tmp_path / "t.csv").write_text('label,text\na,"so\nb,a 12"\na,fine\n')
    assert "lines 2 to 3" in read_inputs(tmp_path / "t.csv", Columns()).notes[0]
