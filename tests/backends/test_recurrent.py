"""Rebuilt gates and states, against the textbook equations and the modules themselves."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence

import askance
from askance import AskanceError
from askance.backends.pytorch.probing.recurrent import Probe
from askance.backends.pytorch.probing.subject import ProbedSubject
from askance.core.inputs import Inputs


def watch(module, layer, *arguments):
    probe = Probe(module, layer)
    with torch.no_grad(), probe.watching():
        output = module(*arguments)
    return probe.passes(), output


def test_lstm_gates_by_the_textbook():
    torch.manual_seed(0)
    lstm, inputs = nn.LSTM(2, 3, batch_first=True).requires_grad_(False), torch.randn(1, 4, 2)
    (seen,), _ = watch(lstm, None, inputs)
    h = c = torch.zeros(3)
    for step, x in enumerate(inputs[0]):
        total = lstm.weight_ih_l0 @ x + lstm.weight_hh_l0 @ h + lstm.bias_ih_l0 + lstm.bias_hh_l0
        i, f, _, o = total.sigmoid().chunk(4)
        c = f * c + i * total[6:9].tanh()
        h = o * c.tanh()
        for name, expected in zip("ifoch", (i, f, o, c, h), strict=True):
            torch.testing.assert_close(seen.signal(name)[0, step], expected)


@pytest.mark.filterwarnings("ignore:LSTM with projections")
@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("batch_first", [False, True])
@pytest.mark.parametrize(
    ("kind", "settings"),
    [(nn.LSTM, {}), (nn.LSTM, {"proj_size": 2}), (nn.GRU, {}), (nn.RNN, {"bias": False})],
)
def test_every_layer_and_direction_ends_in_the_modules_own_state(
    kind, settings, batch_first, packed
):
    torch.manual_seed(0)
    module = kind(3, 5, 3, bidirectional=True, batch_first=batch_first, **settings)
    inputs, lengths = torch.randn(4, 4, 3), torch.tensor([1, 4, 2, 3] if packed else [4] * 4)
    state = torch.randn(6, 4, settings.get("proj_size", 5))
    state = (state, torch.randn(6, 4, 5)) if kind is nn.LSTM else state
    fed = pack_padded_sequence(inputs, lengths, batch_first, False) if packed else inputs
    for number in range(6):
        layer = f"model:{number // 2}" + ":reverse" * (number % 2)
        (seen,), (_, watched) = watch(module, layer, fed, state)
        torch.testing.assert_close(watched, final := module(fed, state)[1])
        assert seen.error() < 1e-5
        for name, states in zip("hc", final if kind is nn.LSTM else [final], strict=False):
            last = seen.signal(name)[torch.arange(4), 0 * lengths if number % 2 else lengths - 1]
            torch.testing.assert_close(last, states[number])


class Looped(nn.Module):
    def __init__(self, cell):
        super().__init__()
        self.cell = cell

    def forward(self, inputs):
        state = None
        for step in inputs.unbind(1):
            state = self.cell(step, state)
        return state[0] if isinstance(state, tuple) else state


class Packed(nn.Module):
    def __init__(self, layer):
        super().__init__()
        self.layer = layer

    def forward(self, inputs, lengths):
        state = self.layer(pack_padded_sequence(inputs, lengths, True, False))[1]
        return (state[0] if isinstance(state, tuple) else state)[-1]


def observe(module, inputs, lengths=None, layer=None, state="h"):
    like = Inputs("array", "test", ["0"], inputs[:1])
    return (
        ProbedSubject(askance.Model(module), like, layer, state, "f")
        .run(inputs, lengths)
        .observation
    )


@pytest.mark.parametrize(("layer", "cell"), [(nn.LSTM, nn.LSTMCell), (nn.GRU, nn.GRUCell)])
def test_a_cell_in_a_loop_equals_the_layer(layer, cell):
    whole, single = layer(2, 3), cell(2, 3)
    single.load_state_dict({name[:-3]: value for name, value in whole.state_dict().items()})
    inputs = np.random.default_rng(0).normal(size=(3, 5, 2))
    looped = observe(Looped(single), inputs, state="c")
    for name, values in vars(observe(Packed(whole), inputs, np.full(3, 5), state="c")).items():
        np.testing.assert_allclose(getattr(looped, name), values, atol=1e-5)


@pytest.mark.parametrize("layer", ["layer", "layer:reverse"])
def test_unsorted_packed_sequences_equal_each_run_alone(layer):
    module = Packed(nn.LSTM(2, 3, bidirectional=True))
    inputs, lengths = np.random.default_rng(0).normal(size=(2, 3, 2)), np.array([1, 3])
    together = observe(module, inputs, lengths, layer)
    assert np.isnan(together.change[0, 1:]).all()
    for row, length in enumerate(lengths):
        alone = observe(module, inputs[row : row + 1, :length], lengths[row : row + 1], layer)
        for name, values in vars(alone.over(3)).items():
            np.testing.assert_allclose(getattr(together, name)[row], values[0], atol=1e-6)


def test_a_layer_that_breaks_the_equations_is_refused():
    class Doubled(nn.GRUCell):
        def forward(self, inputs, state):
            return 2 * super().forward(inputs, state)

    with pytest.raises(AskanceError, match="does not follow the equations"):
        observe(Looped(Doubled(2, 3)), np.ones((1, 2, 2)))


@pytest.mark.parametrize(
    ("layer", "message"),
    [("lstm", "it has layer"), ("layer:2", "has 1 layers"), ("layer:reverse", "not bidirectional")],
)
def test_bad_layers(layer, message):
    with pytest.raises(AskanceError, match=message):
        observe(Packed(nn.GRU(2, 3)), np.ones((1, 2, 2)), np.array([2]), layer)


def test_a_model_that_sorts_its_batch_gives_each_input_its_own_signals():
    class Sorting(Packed):
        def forward(self, inputs, lengths):
            lengths, order = lengths.sort(descending=True)
            packed = pack_padded_sequence(inputs[order], lengths, True)
            return self.layer(hx=None, input=packed)[1][0][order.argsort()]

    layer, inputs = nn.GRU(2, 3), np.random.default_rng(0).normal(size=(4, 3, 2))
    plain, by_length = (
        observe(kind(layer), inputs, np.array([1, 3, 2, 3])) for kind in (Packed, Sorting)
    )
    np.testing.assert_allclose(by_length.change, plain.change, atol=1e-6)


class OwnForward(nn.LSTM):
    def forward(self, inputs):
        return super().forward(inputs)


def test_a_stack_runs_each_layer_once_and_is_handed_back_as_it_came(monkeypatch):
    stack, own, calls = nn.LSTM(2, 3, 2), OwnForward(2, 3, 2), []
    own.load_state_dict(stack.state_dict())
    inputs = torch.randn(4, 5, 2, requires_grad=True)
    expected = torch.autograd.grad(stack(inputs)[0].sum(), inputs)
    (again,), _ = watch(own, None, inputs)
    kernel = torch._VF.lstm
    monkeypatch.setattr(torch._VF, "lstm", lambda *a: calls.append(a[4]) or kernel(*a), False)
    with (probe := Probe(stack, None)).watching():
        torch.testing.assert_close(torch.autograd.grad(stack(inputs)[0].sum(), inputs), expected)
    torch.testing.assert_close(probe.passes()[0].signal("f"), again.signal("f"))
    assert calls == [1, 1] and "forward" not in vars(stack)
    assert all(weight.requires_grad for weight in stack.parameters())
