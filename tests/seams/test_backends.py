"""What every backend promises. A new one adds a model of points to `MODELS`."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest
import subjects
from seams.toys import Weights
from skl2onnx import to_onnx
from sklearn.linear_model import LogisticRegression

import askance
from askance.arrays import joined
from askance.backends.catalogue import BACKENDS
from askance.backends.lazy_model import LazyModel
from askance.backends.subjects import FeedingRequest, Setup, Watch
from askance.core.models import ModelSettings
from askance.modalities.array import inputs_from_arrays
from askance.tasks.catalogue import task_named


def fitted(seed):
    return LogisticRegression().fit(subjects.points(30, seed), [0, 1, 2] * 10)


def converted(seed):
    path = Path(f"{seed}.onnx")
    path.write_bytes(to_onnx(fitted(seed), subjects.points(1)).SerializeToString())
    return path


# Each takes a seed, and returns a classifier of 4 numbers into 3 classes.
MODELS = {
    "linear": lambda seed: Weights(np.random.default_rng(seed).normal(size=(4, 3))),
    "pytorch": subjects.perceptron,
    "estimator": fitted,
    "function": lambda seed: askance.Model(fitted(seed).predict_proba),
    "onnx": converted,
}
INPUTS, ROWS = inputs_from_arrays({"inputs": subjects.points(23)}, "points"), np.arange(23)
PLAIN = ModelSettings()


@pytest.fixture(params=MODELS)
def make(request):
    return MODELS[request.param]


def outputs(model, settings=PLAIN, rows=ROWS):
    batches = [batch.rows for batch in model.backend.batches(INPUTS, rows, settings)]
    with model.running(INPUTS, settings) as running:
        arrays = joined(list(running.run(INPUTS, batches)))
    return {name: values[np.concatenate(batches).argsort()] for name, values in arrays.items()}


def test_every_backend_is_here_and_gets_its_own_models():
    # A server only writes answers, so tests/generation/test_server.py holds it to its promises.
    assert {*MODELS, "server"} == set(BACKENDS)
    for name, make in MODELS.items():
        assert type(LazyModel(make(0)).backend) is BACKENDS[name]


def test_batches_hold_each_row_once_and_obey_the_batch_size(make):
    batches = LazyModel(make(0)).backend.batches(INPUTS, ROWS[3:], ModelSettings(batch_size=6))
    assert sorted(np.concatenate([batch.rows for batch in batches])) == list(ROWS[3:])
    assert all(0 < len(batch.rows) <= 6 and batch.work > 0 for batch in batches)


def test_outputs_depend_on_neither_the_batch_nor_the_other_rows(make):
    model = LazyModel(make(0))
    whole, some = outputs(model), outputs(model, ModelSettings(batch_size=1), ROWS[::2])
    assert whole["scores"].shape == (23, 3)
    assert ("traces" in whole) == model.describe(INPUTS, PLAIN).has_layers
    if "traces" in whole:
        assert (whole["traces"].ndim, whole["traces"].dtype) == (2, np.float32)
    for name, values in whole.items():
        np.testing.assert_allclose(some[name], values[::2], atol=1e-5)


def test_there_are_no_traces_unless_they_are_wanted(make):
    assert set(outputs(LazyModel(make(0)), PLAIN.without_traces())) - {"chosen"} == {"scores"}


def test_the_hash_follows_the_weights_and_not_the_runs(make):
    source = make(0)
    first = LazyModel(source).hashes(INPUTS, PLAIN)
    outputs(LazyModel(source))
    for same in (source, copy.deepcopy(source), make(0)):
        assert LazyModel(same).hashes(INPUTS, PLAIN) == first
    assert LazyModel(make(1)).hashes(INPUTS, PLAIN) != first or not first.is_whole


def test_an_encoder_is_another_task_and_another_model(make):
    model, encoder = LazyModel(make(0)), LazyModel(make(0), as_encoder=True)
    assert [m.describe(INPUTS, PLAIN).task for m in (model, encoder)] == ["classify", "embed"]
    assert model.hashes(INPUTS, PLAIN) != encoder.hashes(INPUTS, PLAIN)


def test_a_worker_gets_the_same_outputs(make):
    here = outputs(model := LazyModel(make(0)))
    np.testing.assert_array_equal(
        outputs(pickle.loads(pickle.dumps(model)))["scores"], here["scores"]
    )


def test_a_subject_gives_the_outputs_that_a_ranking_sees(make):
    model = LazyModel(make(0))
    feeding = model.backend.feeding(INPUTS, FeedingRequest())
    setup = Setup(INPUTS, task_named("classify"), feeding, abstain=False)
    with model.subject(pickle.loads(pickle.dumps(setup)), INPUTS, Watch()) as subject:
        seen = subject.run(INPUTS.items, None)
    np.testing.assert_allclose(seen.outputs, outputs(model)["scores"], atol=1e-5)


def test_the_task_that_is_asked_for_replaces_the_models_own(make):
    model, asked = LazyModel(make(0)), ModelSettings(task="regress")
    assert model.describe(INPUTS, asked).task == "regress"
    assert model.hashes(INPUTS, asked) != model.hashes(INPUTS, PLAIN)
    np.testing.assert_array_equal(outputs(model, asked)["scores"], outputs(model)["scores"])
