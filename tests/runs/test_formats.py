"""What an earlier askance stored still opens. Never regenerate a format's folder; add another."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import subjects

import askance
from askance.pages.report import write_pages

STORED = Path(__file__).with_name("format_1")
ARRAYS = dict(np.load(STORED / "arrays.npz"))


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))


@pytest.mark.parametrize("name", ["LSA", "MDSA", "DSA", "MLSA", "KNN"])
def test_scorers(name):
    fresh = getattr(askance, name)().fit(ARRAYS["known"], np.arange(40) % 2)
    asked = ARRAYS["inputs"], np.arange(12) % 2
    stored = askance.load_scorer(f"{name.lower()}.npz")
    np.testing.assert_allclose(stored.score(*asked), fresh.score(*asked), 1e-4)


def test_a_store_is_still_known_as_its_models():
    options = {"model": subjects.fixed_perceptron(), "scores": "knn"}
    stored, fresh = (
        askance.rank(ARRAYS["inputs"], reference=given, **options)
        for given in ("classifier-store", ARRAYS["known"])
    )
    np.testing.assert_allclose(stored.scores["knn"], fresh.scores["knn"], atol=1e-5)


def test_a_store_of_answers_with_its_rechecks():
    ranking = askance.rank("qa-store")
    answers = dict(zip(ranking.ids, ranking.predictions, strict=True))
    assert answers == {"q1": "B3", "q2": "B3", "q5": "a5.", "q6": "a6."}
    assert (sum(ranking.wrong), ranking.summary["settings"]["recheck"]) == (2, True)


@pytest.mark.parametrize(
    ("job", "table", "column", "fault", "fine"),
    [
        ("rank", "evaluation.csv", "wrong", "1", "0"),
        ("audit", "findings.csv", "kind", "wrong_label", "fine"),
        ("fuzz", "failures.csv", "original", None, "no original"),
        ("cover", "conditions.csv", "hits", "0", "7"),
    ],
)
def test_run_folders_render_and_show_one_planted_fix(job, table, column, fault, fine):
    write_pages(Path(job))
    assert f"askance {job}" in Path(job, "report.html").read_text(encoding="utf-8")
    rows = subjects.read_csv(path := Path(shutil.copytree(job, "later"), table))
    next(row for row in rows if fault in (None, row[column]))[column] = fine
    subjects.write_csv(path, rows)
    assert askance.report([job, "later"], out="both").to_dict()["change"] == ["fixed"]
    assert askance.report(["later", job]).to_dict()["change"] == ["broke"]


def test_failures_thresholds_and_selections():
    assert set(askance.replay("fuzz", model=subjects.fixed_perceptron()).still_fails) == {True}
    again = askance.cover(ARRAYS["steps"], model=subjects.Reader(), thresholds="cover")
    hits = [int(row["hits"]) for row in subjects.read_csv(Path("cover/conditions.csv"))]
    assert again.to_dict()["hits"] == hits
    selected = [row["id"] for row in subjects.read_csv(Path("rank/selected.csv"))]
    assert askance.export("rank").to_dict()["askance_id"] == selected


def test_decisions():
    assert askance.apply(np.zeros(12, int), decisions="decisions.json").data.sum() == 4
    options = {"model": subjects.fixed_perceptron(), "labelled": "decisions.json"}
    assert askance.rank(ARRAYS["inputs"], **options).summary["labelled"]["estimate"]["labels"] == 4


def test_a_listing_of_format_2_still_tells_own_files_from_edited_ones(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED.with_name("format_2"), tmp_path / "second"))
    Path("fixed/changes.csv").write_text("edited")
    askance.apply("data.csv", decisions={0: "fox"}, out="fixed", overwrite=True)
    assert [path.name for path in Path("fixed/earlier/1").iterdir()] == ["changes.csv"]


def test_stored_fingerprints_still_find_their_rows(tmp_path):
    folder = STORED.with_name("format_2")
    table = subjects.write_csv(
        tmp_path / "turned.csv", subjects.read_csv(folder / "data.csv")[::-1]
    )
    fixed = askance.apply(table, decisions=folder / "decisions.json", out=tmp_path / "fixed")
    assert fixed.to_dict()["id"] == ["10", "11"]
