"""What counts as a failure, what it leans on, and what shows that it is mended."""

from pathlib import Path

import numpy as np
import pytest
import subjects
import torch
from scipy.special import expit

import askance

pytestmark = pytest.mark.usefixtures("plain_pages")
SERIES = np.random.default_rng(0).normal(size=(60, 12, 3)).astype(np.float32)
SEARCH = {"kind": "series", "radius": 0.3}


class LastOfSecond(torch.nn.Module):
    """Reads only the second sensor's last step."""

    def __init__(self, slope=5.0):
        super().__init__()
        self.slope = torch.nn.Parameter(torch.tensor(slope))

    def forward(self, series):
        return torch.stack([0 * series[:, -1, 1], self.slope * series[:, -1, 1]], 1)


def as_function(noise=0.0, slope=5):
    generator = np.random.default_rng(0)
    return askance.Model(
        lambda x: expit(slope * x[:, -1, 1] + noise * generator.normal(size=len(x))),
        task="classify",
    )


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("model", [LastOfSecond(), as_function()])
def test_the_fragile_sensor_steps_and_radii_are_found(model):
    summary = askance.fuzz(SERIES, model=model, out="run", **SEARCH).summary
    assert summary["fragile"] == [
        {"by": "steps", "part": "10 to 11", "share": pytest.approx(1)},
        {"by": "sensor", "part": "1", "share": pytest.approx(1)},
    ]
    assert summary["evaluations"] <= summary["settings"]["budget"]
    radii = np.array(
        [r["breaks_at"] or "nan" for r in subjects.read_csv(Path("run/radii.csv"))], float
    )
    exact = np.abs(SERIES[:, -1, 1])
    assert not np.isnan(radii[exact < 0.25]).any() and not (radii < exact).any()


def test_a_mutant_that_mends_a_prediction_fails_no_gate_then_or_later():
    said = (SERIES[:, -1, 1] > 0) * 1
    right, wrong = (
        askance.fuzz(
            SERIES,
            labels=labels,
            model=LastOfSecond(),
            max_failures=0,
            out="run",
            baseline=True,
            **SEARCH,
        )
        for labels in (said, 1 - said)
    )
    assert (set(right.to_dict()["effect"]), right.passed) == ({"breaks"}, False)
    assert (set(wrong.to_dict()["effect"]), wrong.passed) == ({"mends"}, True)
    assert (wrong.summary["originals_broken"], wrong.summary["mended"]) == (0, len(right))
    by_chance = [run.summary["baseline"]["originals_broken"] for run in (right, wrong)]
    assert by_chance[0] > by_chance[1] == 0
    assert askance.replay("run", model=LastOfSecond()).passed


@pytest.mark.parametrize("noise", [0.5, 5])
def test_a_random_models_noise_is_no_failure(noise):
    run = askance.fuzz(SERIES, model=as_function(noise), kind="series", radius=1e-6)
    assert (len(run), run.summary["is_random"]) == (0, True)
    assert any("from run to run" in note for note in run.summary["notes"])


def test_a_random_model_still_has_real_failures():
    assert len(askance.fuzz(SERIES, model=as_function(0.1), **SEARCH)) >= 8


def test_a_gate_fails_if_no_mutant_could_be_run():
    run = askance.fuzz(
        SERIES, model=LastOfSecond(), mutator=lambda x, _: x, max_failures=9, **SEARCH
    )
    assert not run.passed


@pytest.mark.parametrize("slope", [0, -5])
def test_a_model_that_has_forgotten_the_originals_does_not_pass(slope):
    askance.fuzz(SERIES, model=LastOfSecond(), out="run", **SEARCH)
    replayed = askance.replay("run", model=as_function(slope=slope), max_failures=99)
    assert not replayed.passed and replayed.summary["is_constant"] == (slope == 0)
    assert askance.replay("run", model=as_function(), max_failures=99).passed


def test_a_fresh_search_sees_through_a_model_that_memorised_its_failures():
    run = askance.fuzz(SERIES, model=as_function(), out="run", **SEARCH)
    known = {row.tobytes() for row in run.inputs}
    patched = askance.Model(
        lambda x: expit(5 * x[:, -1, 1] * [-1 if row.tobytes() in known else 1 for row in x]),
        task="classify",
    )
    assert askance.replay("run", model=patched).passed
    again = askance.replay("run", model=patched, afresh=-SERIES)
    assert not again.passed and again.summary["afresh"]["broken"] >= len(run) - 2


def test_the_search_breaks_all_that_a_linear_model_allows_on_a_small_budget():
    torch.manual_seed(0)
    model, points = torch.nn.Linear(30, 6), np.random.default_rng(0).normal(size=(60, 30))
    weights, logits = (
        model.weight.detach().numpy(),
        model(torch.tensor(points).float()).detach().numpy(),
    )
    own = logits.argmax(axis=1)
    reach = 0.05 * np.abs(weights - weights[own, None]).sum(axis=2)
    breakable = ((logits - logits.max(axis=1, keepdims=True) + reach).max(axis=1) > 0.001).sum()
    run = askance.fuzz(points.astype("f"), model=model, kind="series", radius=0.05, budget=1000)
    assert 10 < len(run) == breakable
