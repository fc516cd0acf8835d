"""Stores resume, are reused when they fit, and never when they do not."""

import json
import subprocess
import sys

import numpy as np
import pytest
import subjects
import torch

import askance
from askance import AskanceError
from askance.atomic import holding

INPUTS = subjects.points(100)


def counting(model, stop_after=None):
    """The sizes of the batches that `model` is run on."""
    sizes = []

    def count(_, args):
        if len(sizes) == stop_after:
            sizes.append(0)
            raise KeyboardInterrupt
        sizes.append(len(args[0]))

    model.register_forward_pre_hook(count)
    return sizes


def test_ranking_again_never_reruns_the_model(tmp_path):
    sizes = counting(model := subjects.perceptron())
    options = {
        "model": model,
        "reference": subjects.points(80, 1),
        "out": tmp_path,
        "map_points": 0,
    }
    first = askance.rank(INPUTS, **options)
    sizes.clear()
    second = askance.rank(INPUTS, by="mlsa", labels=np.arange(100) % 3, **options)
    assert sizes == []
    assert second.ids != first.ids


def test_an_interrupted_run_resumes(tmp_path):
    sizes = counting(model := subjects.perceptron(), stop_after=5)
    with pytest.raises(KeyboardInterrupt):
        askance.trace(INPUTS, model=model, batch_size=10, out=tmp_path / "a")
    with pytest.raises(AskanceError, match="unfinished trace store, with 30 of 100"):
        askance.rank(tmp_path / "a")
    resumed = askance.trace(INPUTS, model=model, batch_size=10, out=tmp_path / "a")
    assert sizes.count(10) == 11  # the batch that was still being decoded runs again
    whole = askance.trace(INPUTS, model=model, batch_size=10, out=tmp_path / "b")
    np.testing.assert_array_equal(resumed.traces, whole.traces)


KILLED = """
import os, sys, askance, subjects
from askance.tracing import batch_run as tracing
tracing._SAVE_SECONDS = 0
model, calls = subjects.perceptron(), iter(range(99))
model.register_forward_hook(lambda *_: os.kill(os.getpid(), 9) if next(calls) == 8 else None)
askance.trace(subjects.points(100), model=model, batch_size=10, out=sys.argv[1])
"""


def test_a_killed_run_resumes(tmp_path, request):
    folder = request.config.rootpath / "tests"
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path], cwd=folder).returncode == -9
    sizes = counting(model := subjects.perceptron())
    store = askance.trace(INPUTS, model=model, batch_size=10, out=tmp_path)
    assert sizes.count(10) == 4
    np.testing.assert_allclose(store.traces, model[:2](torch.tensor(INPUTS)).detach(), atol=1e-6)


def scaled(factors):
    return askance.Model(subjects.perceptron(), encode=lambda rows: torch.tensor(rows) * factors[0])


def edited(inputs):
    inputs = inputs.copy()
    inputs[57, 2] += 1
    return inputs


@pytest.mark.parametrize(
    ("change", "what"),
    [
        ({"layer": "0"}, "layer"),
        ({"pool": "flatten"}, "pooling"),
        ({"inputs": edited(INPUTS)}, "inputs"),
        ({"model": scaled([2])}, "model"),
        ({"model": askance.Model(subjects.perceptron(1), encode=scaled([1]).encode)}, "model"),
        (
            {"model": askance.Model(scaled([1]).module, encode=scaled([1]).encode, decode=abs)},
            "model",
        ),
    ],
)
def test_a_store_is_not_reused_for_anything_else(tmp_path, change, what):
    options = {"inputs": INPUTS, "model": scaled([1]), "out": tmp_path}
    before = askance.trace(**options).traces.copy()
    with pytest.raises(AskanceError, match=f"differ from these in {what}"):
        askance.trace(**options | change)
    np.testing.assert_array_equal(askance.trace(**options).traces, before)


def test_a_run_folder_keeps_one_store_per_model(tmp_path):
    for seed in (0, 1, 0):
        options = {"out": tmp_path, "map_points": 0, "overwrite": True}
        ranking = askance.rank(INPUTS, model=subjects.perceptron(seed), **options)
        assert ranking.ids == askance.rank(INPUTS, model=subjects.perceptron(seed)).ids
    assert len(list(tmp_path.glob("traces/inputs-*"))) == 2


def test_stores_stand_in_for_inputs_and_reference(qa_folder, tmp_path):
    rows, training = subjects.questions(30), subjects.questions(50, seed=1)
    options = {"model": qa_folder, "layer": 0, "pool": "context-mean"}
    direct = askance.rank(rows, reference=training, **options)
    inputs = askance.trace(rows, recheck=True, out=tmp_path / "inputs", **options)
    reference = askance.trace(training, out=tmp_path / "reference", **options)
    for ranking in (
        askance.rank(inputs, reference=reference),
        askance.rank(rows, reference=reference, model=qa_folder),  # takes the store's layer
        askance.rank(inputs, reference=training, model=qa_folder),
    ):
        assert (ranking.ids, ranking.wrong) == (direct.ids, direct.wrong)
        np.testing.assert_allclose(ranking.scores["lsa"], direct.scores["lsa"])
    assert askance.rank(inputs, reference=reference, sample=9).summary["inputs"]["count"] == 9


def test_stores_that_do_not_match_are_refused(tmp_path):
    model, other = subjects.perceptron(), subjects.perceptron(1)
    inputs = askance.trace(INPUTS, model=model, out=tmp_path / "inputs")
    by_other = askance.trace(INPUTS, model=other, out=tmp_path / "other")
    elsewhere = askance.trace(INPUTS, model=model, layer="0", out=tmp_path / "layer")
    for options, message in [
        ({"reference": by_other}, "different models"),
        ({"reference": elsewhere}, "--layer 0, but this run uses 2:input"),
        ({"model": other}, "another model"),
        ({"layer": "0"}, "--layer 2:input, but this run uses 0"),
    ]:
        with pytest.raises(AskanceError, match=message):
            askance.rank(inputs, **options)


def test_a_store_outlives_its_array_file(tmp_path):
    np.save(file := tmp_path / "inputs.npy", INPUTS)
    store = askance.trace(file, model=subjects.perceptron(), sample=40, out=tmp_path / "store")
    assert askance.rank(store, expert=subjects.perceptron(1)).summary["settings"]["by"] == "experts"
    np.save(file, INPUTS + 1)
    assert sorted(askance.rank(store).ids) == sorted(store.ids)
    with pytest.raises(AskanceError, match="no longer there as it was"):
        askance.rank(store, expert=subjects.perceptron(1))


def test_damaged_and_newer_stores_are_refused(tmp_path):
    askance.trace(INPUTS, model=subjects.perceptron(), out=tmp_path)
    (tmp_path / "traces.npy").write_bytes((tmp_path / "traces.npy").read_bytes()[:500])
    with pytest.raises(AskanceError, match="is damaged"):
        askance.trace(INPUTS, model=subjects.perceptron(), out=tmp_path)
    (tmp_path / "store.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(AskanceError, match=r"format 99.*upgrade askance"):
        askance.rank(tmp_path)


def test_the_users_own_arrays_are_not_overwritten(tmp_path):
    np.save(tmp_path / "traces.npy", INPUTS)
    with pytest.raises(AskanceError, match="is no trace store"):
        askance.trace(INPUTS, model=subjects.perceptron(), out=tmp_path)
    np.testing.assert_array_equal(np.load(tmp_path / "traces.npy"), INPUTS)


def test_two_jobs_do_not_share_a_folder(tmp_path):
    with holding(tmp_path), pytest.raises(AskanceError, match="Another askance job"):
        askance.trace(INPUTS, model=subjects.perceptron(), out=tmp_path)


def test_a_file_that_is_no_scorer_is_refused(tmp_path):
    askance.KNN().fit(INPUTS).save(tmp_path / "cut")
    (tmp_path / "cut").write_bytes((tmp_path / "cut").read_bytes()[:300])
    np.savez(tmp_path / "pickled.npz", header=np.array({}))
    for name in ("cut", "pickled.npz", "absent"):
        with pytest.raises(AskanceError, match="not a whole askance scorer"):
            askance.load_scorer(tmp_path / name)


class Tempered(torch.nn.Module):
    def __init__(self, **settings):
        super().__init__()
        self.inner, self.calls = subjects.perceptron(), 0
        vars(self).update({"heat": 1, "bend": torch.relu, "shift": torch.zeros(4)} | settings)

    def forward(self, rows):
        self.calls += 1
        return self.inner(self.bend(rows - self.shift)) / self.heat


@pytest.mark.parametrize("change", [{"heat": 5}, {"bend": torch.tanh}, {"shift": torch.ones(4)}])
def test_plain_attributes_are_part_of_a_model_but_its_counters_are_not(tmp_path, change):
    askance.trace(INPUTS, model=(model := Tempered()), out=tmp_path)
    calls = model.calls
    askance.trace(INPUTS, model=model, out=tmp_path)
    assert model.calls == calls > 0
    with pytest.raises(AskanceError, match="differ from these in model"):
        askance.trace(INPUTS, model=Tempered(**change), out=tmp_path)


def test_a_reference_that_was_encoded_otherwise_is_refused(tmp_path):
    store = askance.trace(INPUTS, model=scaled([255]), out=tmp_path)
    with pytest.raises(AskanceError, match="another model"):
        askance.rank(INPUTS, model=scaled([1]), reference=store)


def test_one_job_does_not_overwrite_anothers_folder(tmp_path):
    askance.taxonomy(["cat", "dog"], out=tmp_path)
    with pytest.raises(AskanceError, match="holds a run of askance taxonomy"):
        askance.rank(INPUTS, model=subjects.perceptron(), out=tmp_path)


SCALE = 1


def test_a_change_that_only_the_encoded_inputs_show(tmp_path, monkeypatch):
    model = askance.Model(subjects.perceptron(), encode=lambda rows: torch.tensor(rows) * SCALE)
    askance.trace(INPUTS, model=model, out=tmp_path)
    monkeypatch.setitem(globals(), "SCALE", 2)
    with pytest.raises(AskanceError, match="differ from these in encoding"):
        askance.trace(INPUTS, model=model, out=tmp_path)
