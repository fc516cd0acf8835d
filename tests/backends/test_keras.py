"""Loaded Keras files against Keras itself."""

import os

import numpy as np
import pytest
import subjects
import torch

import askance
from askance import AskanceError

os.environ["KERAS_BACKEND"] = "torch"
import keras
from keras import layers


def branching():
    first = keras.Input((6, 3))
    steps = layers.GRU(3, return_sequences=True)(first)
    pooled = layers.GlobalMaxPooling1D()(layers.Add()([first, steps]))
    return keras.Model(
        first, layers.Dense(2)(layers.Concatenate()([layers.LSTM(2)(steps), pooled]))
    )


def stack(*parts, shape=(6, 3)):
    return keras.Sequential([keras.Input(shape), *parts])


MODELS = {
    "stacked": lambda: stack(
        layers.LSTM(4, return_sequences=True, recurrent_activation="hard_sigmoid", name="z"),
        layers.LayerNormalization(),
        layers.LSTM(3, go_backwards=True, use_bias=False, return_sequences=True),
        layers.SimpleRNN(3),
        layers.BatchNormalization(),
        layers.Dense(3, "softmax"),
    ),
    "masked": lambda: stack(
        layers.Embedding(4, 3, mask_zero=True),
        layers.Bidirectional(layers.GRU(2, return_sequences=True)),
        layers.Bidirectional(layers.LSTM(2), merge_mode="sum"),
        layers.Dropout(0.5),
        shape=(6,),
    ),
    "convolved": lambda: stack(
        layers.Conv1D(3, 2, padding="causal", activation="relu"),
        layers.Conv1D(3, 4, strides=1, padding="same"),
        layers.MaxPooling1D(2),
        layers.GRU(2, reset_after=False),
        layers.RepeatVector(2),
        layers.TimeDistributed(layers.Dense(2)),
        layers.Flatten(),
    ),
    "masking": lambda: stack(
        layers.Masking(), layers.LSTM(2, return_sequences=True), layers.GlobalAveragePooling1D()
    ),
    "branching": branching,
}


@pytest.mark.filterwarnings("ignore:Layer .* was passed an input with a mask")
@pytest.mark.parametrize("suffix", [".keras", ".h5"])
@pytest.mark.parametrize("name", MODELS)
def test_outputs_equal_keras(tmp_path, name, suffix):
    model, generator = MODELS[name](), np.random.default_rng(0)
    model.set_weights(
        [generator.uniform(-0.8, 0.8, w.shape) + ("variance" in w.path) for w in model.weights]
    )
    model.save(path := tmp_path / f"model{suffix}")
    inputs = generator.integers(1, 4, (5, *model.input_shape[1:])).astype(np.float32)
    inputs[0, :2] = inputs[1, 4:] = 0
    module = askance.load_model(path)
    assert not module.training
    torch.testing.assert_close(module(torch.tensor(inputs)), model(inputs), atol=1e-5, rtol=1e-4)
    assert askance.cover(inputs, model=path).summary["coverage"]["tests"] == 5


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        (lambda: layers.Cropping1D(name="trim"), "a Cropping1D layer, trim"),
        (lambda: layers.GRU(2, return_sequences=True, activation="mish"), "the activation mish"),
    ],
)
def test_what_is_unsupported_is_named(tmp_path, layer, message):
    stack(layer()).save(tmp_path / "model.keras")
    with pytest.raises(AskanceError, match=message):
        askance.load_model(tmp_path / "model.keras")


def test_weights_alone_are_not_a_model(tmp_path):
    stack(layers.LSTM(2)).save_weights(tmp_path / "only.weights.h5")
    with pytest.raises(AskanceError, match=r"write it with model\.save"):
        askance.load_model(tmp_path / "only.weights.h5")


def test_the_published_mnist_model_keeps_its_accuracy(data):
    images, labels = subjects.mnist(data)
    ranking = askance.rank(images, model=data / "keras/mnist_lstm.h5", labels=labels)
    assert ranking.summary["evaluation"]["exact_match"] == pytest.approx(98.71)


def test_steps_that_keras_masks_are_never_mutated(tmp_path):
    stack(layers.Masking(), layers.LSTM(4), layers.Dense(1)).save(tmp_path / "model.keras")
    inputs = subjects.sequences(12)
    inputs[:, 4:] = inputs[0, :2] = 0
    result = askance.fuzz(inputs, model=tmp_path / "model.keras", kind="series", tolerance=1e-4)
    assert len(result) == 12
    assert not result.inputs[:, 4:].any()
    assert not result.inputs[result.originals.index("0"), :2].any()


@pytest.mark.parametrize(
    ("loss", "task"),
    [
        *((loss, "regress") for loss in ("mape", "msle", "log_cosh", "poisson", "huber")),
        (keras.losses.MeanAbsolutePercentageError(), "regress"),
        *((loss, "classify") for loss in ("squared_hinge", "categorical_hinge", "kl_divergence")),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_the_loss_declares_the_task(tmp_path, loss, task):
    (model := stack(layers.LSTM(2), layers.Dense(3))).compile(loss=loss)
    model.save(path := tmp_path / "model.keras")
    summary = askance.trace(subjects.sequences(4), model=path, out=tmp_path / "store").summary
    assert summary["model"]["task"] == task
    assert "as its loss declares" in " ".join(summary["understood"])


def test_a_multi_label_model_is_known_by_its_loss(tmp_path):
    (model := stack(layers.LSTM(2), layers.Dense(3, "sigmoid"))).compile(loss="binary_crossentropy")
    model.save(path := tmp_path / "model.keras")
    assert askance.rank(subjects.sequences(4), model=path).summary["model"]["task"] == "multilabel"
    assert len(askance.rank(subjects.sequences(4), model=path, task="classify")) == 4


@pytest.mark.filterwarnings("ignore:.*do not support quantization")
def test_quantised_weights_are_refused(tmp_path):
    (model := stack(layers.Flatten(), layers.Dense(3))).quantize("int8")
    model.save(path := tmp_path / "model.keras")
    with pytest.raises(AskanceError, match="quanti"):
        askance.load_model(path)


@pytest.mark.parametrize("policy", ["bfloat16", "mixed_bfloat16"])
def test_a_gru_in_bfloat16_runs(tmp_path, policy):
    gru = layers.GRU(4, dtype=policy, recurrent_initializer="glorot_uniform")
    model, inputs = stack(gru, layers.Dense(2)), subjects.sequences(9)
    model.save(path := tmp_path / "model.keras")
    outputs = askance.load_model(path)(torch.tensor(inputs))
    torch.testing.assert_close(outputs, model(inputs), atol=0.03, rtol=0)
    for module in (path, askance.load_model(path).bfloat16()):
        assert askance.cover(inputs, model=module).summary["coverage"]["tests"] == 9
    assert len(askance.rank(inputs, model=path, precision="bfloat16")) == 9
