"""Stores that release 4515d7f made of each kind of model are still known as that model's."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from release import scenarios

import askance
from askance.tracing.filling import Runner

SAME_BYTECODE = pytest.mark.skipif(
    sys.version_info[:2] != (3, 11), reason="a user's code is hashed as Python 3.11's bytecode"
)
MODELS = [
    ("keras", "steps.npy", "lstm.keras"),
    ("hugging-face", "dev.json", "qa"),
    pytest.param("own", "texts.csv", "own.py:build", marks=SAME_BYTECODE),
]


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch, plain_pages):
    monkeypatch.chdir(tmp_path)
    scenarios.write_inputs()


def identities(run):
    manifests = Path(run).glob("traces/**/store.json")
    return {p.relative_to(run): json.loads(p.read_bytes())["identity"] for p in manifests}


@pytest.mark.parametrize(("name", "inputs", "model"), MODELS)
def test_a_fresh_run_has_the_released_hashes_folder_names_and_traces(name, inputs, model):
    askance.rank(inputs, model=model, map_points=0, out="fresh")
    assert identities("fresh") == identities(f"{name}-run") != {}
    fresh, stored = (next(Path(r).glob("traces/*/traces.npy")) for r in ("fresh", f"{name}-run"))
    np.testing.assert_allclose(np.load(fresh), np.load(stored), atol=1e-4)


@pytest.mark.parametrize(("name", "inputs", "model"), MODELS)
def test_a_released_run_folder_is_used_again_without_running_the_model(
    name, inputs, model, monkeypatch
):
    released = Path(f"{name}-run/ranking.csv").read_bytes()
    monkeypatch.delattr(Runner, "_run")
    ranking = askance.rank(inputs, model=model, map_points=0, select=2, out=f"{name}-run")
    assert Path(f"{name}-run/earlier/1/ranking.csv").read_bytes() == released
    assert ranking.ids == [line.split(",")[0] for line in released.decode().splitlines()[1:]]
