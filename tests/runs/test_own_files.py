"""A run touches only the files that it listed as its own, and never one of its inputs."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import subjects
from PIL import Image

import askance
from askance import AskanceError
from askance.runs import publishing

POINTS, STEPS = subjects.points(30), subjects.sequences(8)
TABLE = [{"text": "x", "label": "a"}, {"text": "y", "label": "b"}]


def rank(out, **options):
    return askance.rank(POINTS, model=subjects.perceptron(), map_points=0, out=out, **options)


def audit(out, **options):
    probs, labels, _ = subjects.noisy_predictions(40)
    return askance.audit(**{"predictions": probs, "labels": labels, "out": out} | options)


JOBS = {
    "rank": lambda out, **o: rank(out, select=2, labelled={0: 1}, labels=np.zeros(30), **o),
    "audit": audit,
    "taxonomy": lambda out, **o: askance.taxonomy(["cat", "dog"], out=out, **o),
    "cover": lambda out, **o: askance.cover(STEPS, model=subjects.Reader(), out=out, **o),
    "fuzz": lambda out, **o: askance.fuzz(POINTS[:4], model=subjects.perceptron(), out=out, **o),
    "trace": lambda out, **_: askance.trace(POINTS, model=subjects.perceptron(), out=out),
    "apply": lambda out, **o: askance.apply("train.csv", decisions={0: "b"}, out=out, **o),
    "export": lambda out, **o: askance.export(audit("audit"), top=2, out=out, **o),
    "report": lambda out, **o: askance.report(audit("audit"), out=out, **o),
}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch, plain_pages):
    monkeypatch.chdir(tmp_path)
    subjects.write_csv(Path("train.csv"), TABLE)


def put(path, text="mine"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    return Path(path)


def tree(folder):
    return {p: p.read_bytes() for p in Path(folder).rglob("*") if p.is_file()}


def photos():
    Path("photos/cat").mkdir(parents=True)
    for n in range(2):
        Image.new("L", (1, 1), n).save(f"photos/cat/{n}.png")
    return "photos"


@pytest.mark.parametrize("job", JOBS)
def test_a_users_file_under_any_name_that_a_job_writes_is_left_alone(job):
    JOBS[job]("first")
    names = [path.name for path in Path("first").iterdir() if path.is_file()]
    for name in set(names) - {".askance-lock"}:
        mine = put(f"{name}-folder/{name}")
        with pytest.raises(AskanceError, match=f"{name}|choose a new folder"):
            JOBS[job](mine.parent, overwrite=True)
        assert mine.read_text() == "mine"
        assert not (mine.parent / "earlier").exists()


def test_a_refusal_comes_before_the_model_runs_and_leaves_no_trace():
    put("tests/conftest.py")
    (model := subjects.perceptron()).register_forward_hook(lambda *_: pytest.fail("it ran"))
    with pytest.raises(AskanceError, match=r"conftest\.py is in the way"):
        askance.fuzz(POINTS, model=model, out="tests")
    assert [path.name for path in Path("tests").iterdir()] == ["conftest.py"]


def test_other_files_share_the_folder():
    names = ["notes.txt", "nearest.csv", "selected.csv", ".lock", ".draft/a", "earlier/1/a"]
    mine = [put(f"run/{name}") for name in [*names, "traces/a.npy", ".summary.json.partial"]]
    for options in ({}, {"by": "confidence"}, {"overwrite": True}):
        rank("run", **options)
    assert {path.read_text() for path in mine} == {"mine"}


def test_a_users_tree_with_the_copys_name_is_refused():
    wedding = put("Pictures/photos/wedding/a.jpg")
    with pytest.raises(AskanceError, match="photos is in the way"):
        askance.apply(photos(), decisions={"cat/0.png": "dog"}, out="Pictures", overwrite=True)
    assert tree("Pictures") == {wedding: b"mine"}


@pytest.mark.parametrize("overwrite", [False, True])
def test_what_a_user_adds_to_a_copy_stays_and_what_they_edit_is_kept(overwrite):
    askance.apply(photos(), decisions={"cat/0.png": "dog"}, out="fixed")
    added, edited = put("fixed/photos/dog/new.png"), put("fixed/photos/cat/1.png", "retouched")
    askance.apply("photos", decisions={"cat/0.png": "fox"}, out="fixed", overwrite=overwrite)
    assert (added.read_text(), edited.read_bytes()[1:4]) == ("mine", b"PNG")
    assert Path("fixed/earlier/1/photos/cat/1.png").read_text() == "retouched"
    assert [p.parent.name for p in Path("fixed/photos").rglob("0.png")] == ["fox"]


def test_a_copy_that_was_moved_away_and_linked_is_not_followed():
    askance.apply(photos(), decisions={"cat/0.png": "dog"}, out="fixed")
    Path("fixed/photos").symlink_to(Path("fixed/photos").rename("archive").absolute())
    archived = tree("archive")
    with pytest.raises(AskanceError, match="is in the way"):
        askance.apply("photos", decisions={"cat/0.png": "fox"}, out="fixed", overwrite=True)
    assert tree("archive") == archived


@pytest.mark.parametrize("overwrite", [False, True])
def test_copies_of_two_files_both_stay(overwrite):
    first = JOBS["apply"]("fixed").data.read_bytes()
    for _ in range(2):
        shutil.copy("train.csv", "test.csv")
        askance.apply("test.csv", decisions={1: "a"}, out="fixed", overwrite=overwrite)
    assert Path("fixed/train.csv").read_bytes() == first != Path("fixed/test.csv").read_bytes()
    namesake = put("other/train.csv", Path("train.csv").read_text())
    with pytest.raises(AskanceError, match=r"is the copy of another train\.csv"):
        askance.apply(namesake, decisions={1: "a"}, out="fixed")


@pytest.mark.parametrize(
    "listing", ['{"format_version": 2, "fi', "", "7", "[1]", '["../train.csv"]', '{"files": 1}']
)
def test_a_damaged_listing_stops_the_job_and_changes_nothing(listing, run):
    askance.taxonomy(["cat", "dog"], out="run")
    put("run/.files.json", listing)
    before = tree(".")
    status, _, message = run("taxonomy", "imagenet", "--out", "run", "--overwrite")
    assert (status, ".files.json" in message, tree(".")) == (2, True, before)


def test_an_input_is_never_replaced():
    audit("run")
    before = tree("run")
    with pytest.raises(AskanceError, match=r"classes\.csv is an input of this run"):
        audit("run", classes="run/classes.csv", overwrite=True)
    assert tree("run") == before
    JOBS["fuzz"]("fuzzed", radius=9)
    with pytest.raises(AskanceError, match=r"failures\.npz is an input"):
        model = subjects.perceptron()
        askance.fuzz("fuzzed/failures.npz", model=model, out="fuzzed", overwrite=True)


def test_edited_senses_and_thresholds_are_read_back_in_place():
    askance.taxonomy(["crane", "bird"], out="run")
    edited = put("run/senses.csv", "name,synset\ncrane,n03126707\nbird,\n")
    again = askance.taxonomy(edited, out="run", overwrite=True)
    assert (again.synsets[0], edited.read_text()[:12]) == ("n03126707", "name,synset\n")
    first = JOBS["cover"]("cover")
    assert JOBS["cover"]("cover", thresholds="cover").coverage == first.coverage


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_kill_at_any_step_of_publishing_loses_no_label(overwrite, monkeypatch):
    class Killed(BaseException):
        pass

    def die_at(step, patch):
        steps = iter(range(999))

        def mortal(function):
            def call(*arguments, **keywords):
                if next(steps) == step:
                    raise Killed
                return function(*arguments, **keywords)

            return call

        publish = publishing._publish

        def publish_mortally(*arguments):
            for name in ("rename", "replace", "unlink"):
                patch.setattr(Path, name, mortal(getattr(Path, name)))
            publish(*arguments)

        patch.setattr(publishing, "_publish", publish_mortally)

    def next_round(out):
        return rank(out, labelled=f"{out}/selected.csv", select=3, overwrite=overwrite)

    rank("start", select=3)
    for number in range(2):
        rows = subjects.read_csv(path := Path("start/selected.csv"))
        subjects.write_csv(path, [row | {"label": 1} for row in rows])
        if number == 0:
            next_round("start")
    for step in range(99):
        out = shutil.copytree("start", f"run{step}")
        with monkeypatch.context() as patch:
            die_at(step, patch)
            try:
                next_round(out)
                break
            except Killed:
                pass
        assert next_round(out).summary["labelled"]["count"] == 6
        assert json.loads(Path(out, "summary.json").read_text())["labelled"]["count"] == 6
    assert step > 10
