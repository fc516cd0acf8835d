"""Traces and predictions of users' own modules."""

import numpy as np
import pytest
import subjects
import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence

import askance
from askance import AskanceError


@pytest.fixture
def trace(tmp_path):
    numbers = iter(range(99))
    return lambda inputs, model, **options: askance.trace(
        inputs, model=model, out=tmp_path / str(next(numbers)), **options
    )


def test_the_default_trace_is_what_the_head_reads(trace):
    model, inputs = subjects.perceptron(), subjects.points(20)
    store = trace(inputs, model)
    np.testing.assert_allclose(store.traces, model[:2](torch.tensor(inputs)).detach(), atol=1e-6)
    assert store.predictions == [str(n) for n in model(torch.tensor(inputs)).argmax(1).tolist()]


def test_negative_values_survive_an_in_place_relu(trace):
    model, inputs = subjects.perceptron(), subjects.points(20)
    traces = trace(inputs, model, layer="0").traces
    assert traces.min() < 0
    np.testing.assert_allclose(traces, model[0](torch.tensor(inputs)).detach(), atol=1e-6)


@pytest.mark.parametrize("fails", [False, True])
def test_a_training_bfloat16_model_is_handed_back_as_it_came(trace, fails):
    model = nn.Sequential(nn.Linear(4, 8), nn.BatchNorm1d(8), nn.Dropout(), nn.Linear(8, 2))
    model.bfloat16()[0].eval()
    before = {name: value.clone() for name, value in model.state_dict().items()}
    if fails:
        with pytest.raises(AskanceError, match="The model failed with RuntimeError"):
            trace(np.ones((5, 3)), model)
    else:
        assert (trace(subjects.points(30), model).traces != 0).mean() > 0.9  # no dropout
    assert [part.training for part in model.modules()] == [True, False, True, True, True]
    assert not any(part._forward_hooks or part._forward_pre_hooks for part in model.modules())
    torch.testing.assert_close(model.state_dict(), before, rtol=0, atol=0)


class Recurrent(nn.Module):
    def __init__(self, batch_first, packs):
        super().__init__()
        self.lstm = nn.LSTM(2, 3, bidirectional=packs, batch_first=batch_first)
        self.head, self.packs = nn.Linear(3, 2), packs

    def forward(self, steps, lengths):
        steps = steps if self.lstm.batch_first else steps.transpose(0, 1)
        if self.packs:
            steps = pack_padded_sequence(steps, lengths, self.lstm.batch_first, False)
        return self.head(self.lstm(steps)[1][0][0])


@pytest.mark.parametrize("batch_first", [True, False])
@pytest.mark.parametrize("packs", [True, False])
def test_each_sequence_is_pooled_as_if_alone(trace, batch_first, packs):
    model, lengths = Recurrent(batch_first, packs), [1, 3, 2]
    inputs = np.random.default_rng(0).normal(size=(3, 3, 2)).astype(np.float32)
    pool = "context-mean,first_token,last-token"
    traces = trace({"inputs": inputs, "lengths": lengths}, model, layer="lstm", pool=pool).traces
    for row, length in enumerate(lengths):
        alone = model.lstm(torch.tensor(inputs[row, :length]))[0].detach()
        expected = torch.cat([alone.mean(0), alone[0], alone[-1]])
        np.testing.assert_allclose(traces[row], expected, atol=1e-6)


def test_a_feature_map_is_pooled_by_channel(trace):
    model = nn.Sequential(nn.Conv2d(1, 5, 3), nn.Flatten(), nn.Linear(20, 2))
    inputs = np.random.default_rng(0).normal(size=(6, 1, 4, 4))
    expected = model[0](torch.tensor(inputs).float()).mean((2, 3)).detach()
    for options in ({"layer": "0"}, {"pool": "channel-mean"}):
        np.testing.assert_allclose(trace(inputs, model, **options).traces, expected, atol=1e-6)


class Bag(nn.Module):
    def __init__(self):
        super().__init__()
        self.words, self.head = nn.Embedding(128, 4), nn.Linear(4, 2)

    def forward(self, ids):
        return {"anything": self.head(self.words(ids)[:, 0])}


def test_encode_and_decode_join_a_module_to_text(trace):
    def encode(texts):
        rows = [torch.tensor(list(text.encode())) for text in texts]
        return nn.utils.rnn.pad_sequence(rows, batch_first=True), [len(row) for row in rows]

    module = Bag()
    model = askance.Model(module, encode=encode, decode=lambda out: out["anything"], classes="ny")
    store = trace(["ab", "wxyz"], model, layer="words")
    np.testing.assert_allclose(store.traces[0], module.words.weight[97:99].mean(0).detach(), 1e-6)
    assert store.predictions[0] == "ny"[module.head(module.words.weight[97]).argmax()]


@pytest.mark.parametrize(
    ("ending", "decode"),
    [(nn.Softmax(1), None), (nn.LogSoftmax(1), None), (nn.Identity(), lambda out: out.argmax(1))],
)
def test_logits_probabilities_and_chosen_classes_give_one_confidence(ending, decode):
    inputs, plain = subjects.points(30), subjects.perceptron()
    ranking = askance.rank(inputs, model=askance.Model(nn.Sequential(plain, ending), decode=decode))
    expected = plain(torch.tensor(inputs)).softmax(1).max(1).values.detach().numpy()
    np.testing.assert_allclose(ranking.confidence, np.sort(expected), atol=1e-6)


@pytest.mark.parametrize("ending", [nn.Identity(), nn.Sigmoid()])
def test_one_output_is_a_binary_classifier(ending):
    model = nn.Sequential(nn.Linear(1, 1, bias=False), ending)
    nn.init.ones_(model[0].weight)
    ranking = askance.rank(np.log([[9.0], [1 / 3]]), model=model)
    assert (ranking.ids, ranking.predictions) == (["1", "0"], ["0", "1"])
    np.testing.assert_allclose(ranking.confidence, [0.75, 0.9], 1e-6)


def test_saturated_predictions_are_still_ordered():
    assert askance.rank([[90.0, 0], [50, 0], [70, 0]], model=nn.Identity()).ids == ["1", "2", "0"]


def test_a_regression_model_is_ranked_by_surprise():
    model, inputs = askance.Model(subjects.perceptron(), task="regress"), subjects.points(40)
    inputs[9] *= 40
    ranking = askance.rank(inputs, model=model, reference=subjects.points(200, seed=1))
    assert (ranking.ids[0], ranking.confidence) == ("9", None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"layer": "fc"}, "no layer 'fc'; try one of 0, 1, 2"),
        ({"layer": 7}, "its 3 blocks count from 0"),
        ({"layer": "0", "pool": "first-token"}, "does not suit '0'.*flatten"),
        ({"pool": "predicted-span"}, "needs a QA model"),
        ({"pool": "max"}, "choose from context-mean"),
    ],
)
def test_bad_layers_and_poolings(trace, options, message):
    with pytest.raises(AskanceError, match=message):
        trace(subjects.points(5), subjects.perceptron(), **options)


def test_a_nan_from_the_model_names_the_row(trace):
    model = askance.Model(subjects.perceptron(), encode=lambda rows: torch.tensor(rows).log())
    with pytest.raises(AskanceError, match="NaN or infinity for row 2"):
        trace(np.array([[1.0] * 4, [2.0] * 4, [-1.0] * 4]), model)


def test_a_model_file_may_import_its_neighbours(tmp_path):
    (tmp_path / "neighbouring_sizes.py").write_text("WIDTH = 7")
    (tmp_path / "m.py").write_text(
        "import torch, neighbouring_sizes as s\ndef build(): return torch.nn.Linear(4, s.WIDTH)\n"
        "def nothing(): pass"
    )
    module = askance.load_model(f"{tmp_path}/m.py:build")
    assert (module.out_features, module.training) == (7, False)
    for name, message in {
        "m.py:absent": "no function 'absent'",
        "m.py:nothing": "is a NoneType",
        "m.py": "Name the function",
        "other.py:build": "does not exist",
    }.items():
        with pytest.raises(AskanceError, match=message):
            askance.load_model(f"{tmp_path}/{name}")


def test_three_steps_are_not_taken_for_three_inputs(trace):
    flip = type("Flip", (nn.Module,), {"forward": lambda _, steps: steps.transpose(0, 1)})
    model = nn.Sequential(flip(), nn.Linear(2, 5), flip(), nn.Flatten(), nn.Linear(15, 2))
    inputs = torch.randn(3, 3, 2)
    expected = model[1](inputs).mean(1).detach()
    np.testing.assert_allclose(trace(inputs, model, layer="1").traces, expected, atol=1e-6)


def test_a_layer_after_a_one_dimensional_convolution_is_pooled_by_channel(trace):
    model = nn.Sequential(nn.Conv1d(2, 6, 3), nn.ReLU(), nn.Flatten(), nn.Linear(48, 2))
    assert trace(np.ones((4, 2, 10)), model, layer="1").traces.shape == (4, 6)


def test_two_tensors_from_encode_are_two_arguments():
    module = nn.Bilinear(4, 4, 3)
    model = askance.Model(module, encode=lambda rows: (torch.tensor(rows), torch.tensor(rows) / 3))
    inputs = torch.tensor(subjects.points(9))
    expected = module(inputs, inputs / 3).softmax(1).amax(1).sort().values.detach()
    np.testing.assert_allclose(askance.rank(inputs, model=model).confidence, expected, 1e-5)


def test_a_binary_decode_keeps_the_confidence():
    model = askance.Model(nn.Identity(), decode=lambda out: out > 0)
    np.testing.assert_allclose(
        askance.rank(np.log([[9], [1 / 3]]), model=model).confidence, [0.75, 0.9]
    )
