"""Every other table as people save it, and files that unpack to too much."""

import gzip
import zipfile

import numpy as np
import pyarrow
import pytest
from pyarrow import parquet

import askance
from askance import AskanceError
from askance.inputs import files
from askance.inputs.classes import read_classes
from askance.inputs.columns import Columns
from askance.inputs.judgements import read_judgements
from askance.inputs.vocabulary import read_token_ids
from askance.modalities.reading import read_inputs
from askance.tasks.classify.task import CLASSIFY

WAYS = {
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "capitals": lambda text: text[: (end := text.index("\n"))].upper() + text[end:],
    "empty rows": lambda text: text.replace("\n", "\n\n,\n"),
    "title": lambda text: "Round two, checked\n\n" + text,
    "spaces": lambda text: text.replace(",", " , "),
}
TABLES = {
    "labels": (
        "id,label\n1,dog\n0,cat\n",
        lambda path: read_inputs(["a", "b"], Columns(), labels=path).labels,
    ),
    "selected": (
        "id,label,inclusion_probability,stratum\n1,dog,0.5,1\n0,,0.25,2\n",
        lambda path: read_judgements(path, Columns(), CLASSIFY.read_target).by_id,
    ),
    "decisions": (
        "id,decision,label\n1,Correct,dog\n0,remove,\n",
        lambda path: read_judgements(path, Columns(), CLASSIFY.read_target).by_id,
    ),
    "classes": ("id,name\n0,cat\n1,dog\n", lambda path: read_classes(path).names),
    "predictions": (
        "id,label,cat,dog\na,cat,0.1,0.9\nb,cat,0.8,0.2\nc,dog,0.3,0.7\n",
        lambda path: askance.audit(predictions=path).scores.tolist(),
    ),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("table", TABLES)
def test_a_table_reads_alike_however_it_is_saved(tmp_path, table, way):
    text, read = TABLES[table]
    (clean := tmp_path / "clean.csv").write_text(text)
    (saved := tmp_path / "saved.CSV").write_bytes(WAYS[way](text).encode())
    assert len(read(clean)) > 1
    assert read(saved) == read(clean)


@pytest.mark.parametrize("text", ["\ufeffcat\r\ndog\r\n", "cat\rdog", "\ncat \n\ndog\n\n"])
def test_lists_of_one_a_line(tmp_path, text):
    (path := tmp_path / "list.txt").write_bytes(text.encode())
    assert list(read_classes(path).names) == list(read_token_ids(path)) == ["cat", "dog"]
    assert read_inputs(["a", "b"], Columns(), labels=path).labels == ["cat", "dog"]


def test_a_spreadsheets_decimal_comma_and_per_cent(tmp_path):
    (path := tmp_path / "s.csv").write_text("id;label;inclusion_probability\na;x;0,25\nb;x;25%\n")
    assert [
        j.origin[0] for j in read_judgements(path, Columns(), CLASSIFY.read_target).by_id.values()
    ] == [0.25] * 2


def test_small_files_that_unpack_to_huge_ones_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_HARMLESS_BYTES", 1 << 20)
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"text\n" + b"a" * 20_000_000))
    np.savez_compressed(tmp_path / "a.npz", inputs=np.zeros((2000, 2000)))
    parquet.write_table(pyarrow.table({"text": ["a" * 10_000] * 2000}), tmp_path / "a.parquet")
    for name in ("a.csv.gz", "a.npz", "a.parquet"):
        with pytest.raises(AskanceError, match="more than 200 times its size"):
            read_inputs(tmp_path / name, Columns())


def test_an_array_whose_header_claims_a_terabyte_is_refused(tmp_path):
    with (
        zipfile.ZipFile(tmp_path / "a.npz", "w") as archive,
        archive.open("inputs.npy", "w") as file,
    ):
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(AskanceError, match="not a whole, plain NumPy array"):
        read_inputs(tmp_path / "a.npz", Columns())


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_large_arrays_in_a_npz_are_streamed_intact(tmp_path, save):
    inputs = np.asfortranarray(np.arange(5_000_000, dtype=np.float32).reshape(-1, 50))
    save(tmp_path / "a.npz", inputs=inputs)
    np.testing.assert_array_equal(read_inputs(tmp_path / "a.npz", Columns()).items, inputs)
