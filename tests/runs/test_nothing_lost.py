import subprocess
import sys

import numpy as np
import pytest
import subjects

import askance
from askance import AskanceError

INPUTS = subjects.points(60)
GROWING_DISK = """
import subprocess, sys, subjects, askance
options = {"model": subjects.perceptron(), "reference": subjects.points(900, 1), "map_points": 0}
inputs = subjects.points(900)
for kilobytes in (int(4 * 1.25**step) for step in range(40)):
    subprocess.run(["mount", "-o", f"remount,size={kilobytes}k", sys.argv[1]], check=True)
    try:
        ranking = askance.rank(inputs, out=sys.argv[1] + "/run", **options)
        break
    except askance.AskanceError as error:
        print(error)
assert ranking.to_dict() == askance.rank(inputs, **options).to_dict()
assert len(subjects.read_csv(ranking.out / "ranking.csv")) == 900
"""


def rank(out, seed=0, **options):
    return askance.rank(INPUTS, model=subjects.perceptron(seed), out=out, map_points=0, **options)


@pytest.mark.slow
def test_random_kills(request):
    subprocess.run(
        [sys.executable, request.config.rootpath / "benchmarks/kills.py", "3"], check=True
    )


def test_a_full_disk_stops_the_job_with_a_remedy_and_room_lets_it_finish(tmp_path):
    mount = f"mount -t tmpfs tmpfs '{tmp_path}'"
    errors = subjects.in_namespace("--mount", mount, "-c", GROWING_DISK, tmp_path).splitlines()
    assert len({error.split()[0] for error in errors}) > 5
    assert all("No space left" in error and "make room" in error for error in errors)


def test_a_second_job_is_turned_away_and_the_first_goes_on(tmp_path):
    model, refusals = subjects.perceptron(), []

    def intrude(*_):
        command = [sys.executable, "-m", "askance", "taxonomy", "imagenet", "--out", tmp_path]
        if not refusals:
            refusals.append(subprocess.run(command, capture_output=True, text=True))

    model.register_forward_hook(intrude)
    assert askance.rank(INPUTS, model=model, out=tmp_path, map_points=0).ids == rank(None).ids
    assert (refusals[0].returncode, "Another askance job" in refusals[0].stderr) == (2, True)


def test_an_earlier_result_is_never_overwritten_unasked(tmp_path):
    first = (rank(tmp_path).out / "ranking.csv").read_bytes()
    rank(tmp_path)
    assert not (tmp_path / "earlier").exists()
    with pytest.raises(AskanceError, match="holds a result for another model"):
        rank(tmp_path, seed=1)
    with pytest.raises(AskanceError, match="holds a result for other inputs"):
        rank(tmp_path, sample=9)
    rank(tmp_path, reference=subjects.points(99, 1))
    assert (tmp_path / "earlier/1/ranking.csv").read_bytes() == first
    assert askance.report([tmp_path / "earlier/1", tmp_path]).summary["comparisons"]
    rank(tmp_path, seed=1, overwrite=True)
    assert not (tmp_path / "earlier/2").exists()
    assert not (tmp_path / "nearest.csv").exists()


def test_a_failed_report_leaves_the_last_result_whole(tmp_path, monkeypatch):
    before = {path: path.read_bytes() for path in rank(tmp_path).out.glob("[!.]*.*")}
    monkeypatch.setattr("askance.pages.report.write_pages", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        rank(tmp_path, labels=np.zeros(60), overwrite=True)
    assert {path: path.read_bytes() for path in tmp_path.glob("[!.]*.*")} == before
