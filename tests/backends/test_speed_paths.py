"""Quicker products, batches without padding and `--precision auto` keep the results."""

import itertools
import json
from functools import partial

import numpy as np
import pytest
import subjects
import torch
import transformers

import askance
from askance.backends.pytorch import backend
from askance.backends.pytorch.feeding import attention, products
from askance.backends.pytorch.probing.recurrent import Probe
from askance.backends.running import alike_count
from askance.runs.store import StoreWriter
from askance.tracing import batch_run, precision

WITH_ONEDNN = pytest.mark.skipif(not products.has_product(torch.float32), reason="no oneDNN here")


@pytest.fixture
def multiplied(monkeypatch):
    """Let tiny layers through, and list the type of each product that oneDNN is given."""
    seen, multiply = [], products._multiply
    monkeypatch.setattr(products, "_LEAST_WEIGHTS", 1)
    monkeypatch.setattr(products, "_multiply", lambda *a: seen.append(a[0].dtype) or multiply(*a))
    return seen


def tiny_gpt2():
    torch.manual_seed(0)
    sizes = {"n_embd": 16, "n_layer": 1, "n_head": 2, "bos_token_id": 0, "eos_token_id": 0}
    return transformers.GPT2Model(transformers.GPT2Config(vocab_size=30, **sizes)).eval()


@WITH_ONEDNN
@pytest.mark.parametrize("most_copied", [0, 1 << 30])
def test_quick_products_are_the_same_and_follow_changed_weights(
    most_copied, multiplied, monkeypatch
):
    monkeypatch.setattr(products, "_MOST_COPIED", most_copied)
    module, ids = tiny_gpt2(), torch.arange(12).reshape(2, 6)
    with torch.no_grad():
        before = module(ids)[0]
        with products.quick_products(module):
            torch.testing.assert_close(module(ids)[0], before)
            module.h[0].mlp.c_fc.weight.mul_(30)
            after = module(ids)[0]
        assert len(multiplied) == 8
        torch.testing.assert_close(module(ids)[0], after)
    assert not torch.allclose(before, after, atol=1e-2)
    with products.quick_products(module):
        assert torch.autograd.grad(module(ids)[0][0, 0, 0], module.h[0].mlp.c_fc.weight)[0].any()


@WITH_ONEDNN
def test_a_live_model_gives_the_same_answers_and_is_handed_back(multiplied, tmp_path):
    rows, (module, tokenizer) = subjects.questions(30), subjects.tiny_bert("QuestionAnswering")
    attributes = [set(vars(layer)) for layer in module.modules()]
    quick = askance.trace(rows, model=(module, tokenizer), out=tmp_path / "quick")
    assert set(multiplied) == {torch.float32}
    assert [set(vars(layer)) for layer in module.modules()] == attributes
    multiplied.clear()
    with torch.backends.mkldnn.flags(enabled=False, allow_tf32=None):
        plain = askance.trace(rows, model=(module, tokenizer), out=tmp_path / "plain")
    askance.rank(subjects.points(9), model=subjects.perceptron())  # the user's own code
    assert not multiplied
    assert quick.predictions == plain.predictions
    assert quick.summary["model"]["sha256"] == plain.summary["model"]["sha256"]
    np.testing.assert_allclose(quick.traces, plain.traces, atol=1e-4)


@pytest.mark.parametrize(
    ("lengths", "count"),
    [([100] * 30, 10), ([100] * 5 + [94] * 9, 5), ([100, 50, 40, 30], 3), ([5000, 5000], 1)],
)
def test_a_batch_ends_where_padding_would_begin(lengths, count):
    assert alike_count(np.array(lengths)) == count


def test_windows_go_by_length_and_give_what_each_question_gets_alone(monkeypatch, tmp_path):
    monkeypatch.setattr("askance.backends.running._LEAST_TOKENS", 1)
    rows, (module, tokenizer) = subjects.questions(30), subjects.tiny_bert("QuestionAnswering")
    options = {"model": (module, tokenizer), "window": 20, "pool": "context-mean,predicted-span"}
    masks = []
    with module.register_forward_pre_hook(
        lambda _, __, keywords: masks.append(keywords["attention_mask"]), with_kwargs=True
    ):
        grouped = askance.trace(rows, out=tmp_path / "grouped", **options)
    masks = masks[1:]  # the first pass only finds the layer
    assert sum(map(len, masks)) > 1.5 * len(rows)
    assert sum(int(m.sum()) for m in masks) > 0.98 * sum(m.numel() for m in masks)
    monkeypatch.setattr("askance.backends.pytorch.traces.tracer.WindowEncoder", int)
    alone = askance.trace(rows, batch_size=1, out=tmp_path / "alone", **options)
    assert grouped.predictions == alone.predictions
    np.testing.assert_allclose(grouped.traces, alone.traces, atol=1e-4)


class Timed(torch.nn.Module):
    """It moves a pretended clock, by `cost` a row in bfloat16 and by 1 in float32."""

    def __init__(self, monkeypatch, cost, spoil=lambda scores: scores):
        super().__init__()
        self.inner, log = subjects.perceptron(), {"clock": 0.0, True: 0, False: 0}

        def pay(_, arguments, scores):
            is_low = torch.is_autocast_enabled("cpu")
            log["clock"] += len(scores) * (cost if is_low else 1)
            log[is_low] += len(scores)
            return spoil(scores) if is_low else scores

        self.register_forward_hook(pay)
        type(self).log = log
        clock = type(
            "Clock", (), dict.fromkeys(["perf_counter", "monotonic"], lambda: log["clock"])
        )
        monkeypatch.setattr(precision, "time", clock)
        monkeypatch.setattr(batch_run, "time", clock)
        monkeypatch.setattr(backend, "lower_precision", lambda *_: "bfloat16")

    def forward(self, rows):
        return self.inner(rows)


def test_auto_takes_a_faster_precision_and_reports_the_disagreement(monkeypatch, tmp_path):
    inputs, model = subjects.points(1000), Timed(monkeypatch, 0.25, lambda scores: 1.02 * scores)
    ranking = askance.rank(
        inputs, model=model, reference=subjects.points(300, 1), precision="auto", out=tmp_path
    )
    said = ranking.summary["model"]
    assert (said["precision"], said["precision_trial"]["speedup"]) == ("bfloat16", 4)
    assert said["precision_trial"]["sample"] == 40
    assert 0 < said["precision_trial"]["largest_confidence_change"] < 0.05
    assert Timed.log[False] < 50  # the reference follows the inputs
    assert Timed.log[True] < 1300 + 20  # and the sample is not run twice
    assert "--precision auto chose bfloat16" in (tmp_path / "report.html").read_text()
    asked = askance.rank(inputs, model=model, precision="bfloat16", by="confidence")
    assert askance.rank(inputs, model=model, precision="auto", by="confidence").ids == asked.ids


@pytest.mark.parametrize(
    ("cost", "spoil", "why"),
    [
        (0.95, lambda scores: scores, "would save too little"),
        (0.25, lambda scores: scores.roll(1, 1), "changed 20 of 20 predictions"),
        (0.25, lambda scores: scores * np.nan, "bfloat16 failed: The model's output holds NaN"),
    ],
)
def test_auto_keeps_float32_and_says_why(cost, spoil, why, monkeypatch):
    inputs, model = subjects.points(200), Timed(monkeypatch, cost, spoil)
    ranking = askance.rank(inputs, model=model, precision="auto")
    assert ranking.summary["model"]["precision"] == "float32"
    assert any(why in note for note in ranking.summary["notes"])
    assert ranking.ids == askance.rank(inputs, model=model).ids


@pytest.mark.parametrize(("scale", "chosen"), [(1.0, "bfloat16"), (1.5, "float32")])
def test_auto_holds_predicted_values_against_their_spread(scale, chosen, monkeypatch, tmp_path):
    model = askance.Model(Timed(monkeypatch, 0.25, lambda values: scale * values), task="regress")
    store = askance.trace(subjects.points(200), model=model, precision="auto", out=tmp_path)
    assert store.summary["model"]["precision"] == chosen


@pytest.mark.parametrize("job", [askance.trace, askance.rank])
def test_a_resumed_run_keeps_its_choice_though_the_timing_changes(job, monkeypatch, tmp_path):
    options = {"precision": "auto", "batch_size": 50, "out": tmp_path}
    add, calls = StoreWriter.add, itertools.count()

    def interrupted(*arguments):
        if next(calls) == 4:
            raise KeyboardInterrupt
        add(*arguments)

    monkeypatch.setattr(StoreWriter, "add", interrupted)
    with pytest.raises(KeyboardInterrupt):
        job(subjects.points(500), model=Timed(monkeypatch, 0.25), **options)
    job(subjects.points(500), model=Timed(monkeypatch, 9.0), **options)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["model"]["precision_trial"]["speedup"] == 4
    assert sum("--precision auto" in note for note in summary["notes"]) == 1
    assert Timed.log[False] == 0
    assert Timed.log[True] < 340


def test_auto_follows_a_store_and_lets_a_black_box_be(monkeypatch, tmp_path):
    inputs, model = subjects.points(200), Timed(monkeypatch, 0.25)
    reference = askance.trace(subjects.points(90, 1), model=model, out=tmp_path)
    expert = askance.Model(lambda rows: subjects.perceptron()(torch.tensor(rows)).detach())
    ranking = askance.rank(
        inputs, model=model, reference=reference, expert=expert, precision="auto"
    )
    assert (ranking.summary["model"]["precision"], Timed.log[True]) == ("float32", 0)
    assert any("no lower precision" in note for note in ranking.summary["notes"])


@pytest.mark.parametrize(
    ("cost", "count", "times"), [(0.25, 400, 1), (1.0, 400, 0), (0.25, 100, 0)]
)
def test_a_long_float32_run_says_once_what_auto_would_save(cost, count, times, monkeypatch, capsys):
    options = {"model": Timed(monkeypatch, cost), "reference": subjects.points(count, 1)}
    advised = askance.rank(subjects.points(count), batch_size=5, progress=True, **options)
    said = capsys.readouterr().err
    assert said.count("--precision auto would save about") == times
    assert said.count("bfloat16 is 4.0× as fast here") == times
    assert advised.ids == askance.rank(subjects.points(count), batch_size=5, **options).ids


@WITH_ONEDNN
@pytest.mark.parametrize("kind", [torch.nn.LSTM, torch.nn.GRU])
def test_gates_are_the_same_through_quick_products(kind, request):
    torch.manual_seed(0)
    layer, inputs = kind(5, 7, 2, batch_first=True).eval(), torch.randn(6, 9, 5)

    @torch.no_grad()
    def gate():
        with (probe := Probe(layer, None)).watching():
            layer(inputs)
        return probe.passes()[0].signal("f")

    plain, multiplied = gate(), request.getfixturevalue("multiplied")
    torch.testing.assert_close(gate(), plain)
    assert len(multiplied) == 2


@pytest.mark.parametrize("options", [{}, {"scale": 1.0}, {"is_causal": True}])
@pytest.mark.parametrize("mask", ["none", "bool", "float"])
def test_plain_attention_is_pytorchs(options, mask):
    torch.manual_seed(0)
    parts, seen = (
        torch.randn(3, 2, 4, 6, 8),
        torch.arange(6) < torch.tensor([6, 4]).view(2, 1, 1, 1),
    )
    masks = {"none": None, "bool": seen, "float": torch.randn(6, 6) + seen.log()}
    attend = partial(torch.nn.functional.scaled_dot_product_attention, *parts, **options)
    given = None if "is_causal" in options else masks[mask]
    with attention._PlainAttention():
        plain = attend(attn_mask=given)
        assert attend(attn_mask=None if given is None else seen & False).isfinite().all()
    torch.testing.assert_close(plain, attend(attn_mask=given))


@pytest.mark.skipif(not products.has_product(torch.bfloat16), reason="no bfloat16 in oneDNN here")
@pytest.mark.parametrize(("has_amx", "name"), [(0, "bfloat16"), (1, "bfloat16"), (0, "float32")])
def test_attention_is_plain_only_in_bfloat16_without_amx(has_amx, name, monkeypatch, tmp_path):
    calls, attend = [], attention._attend
    monkeypatch.setattr(attention, "_has_amx", lambda: has_amx)
    monkeypatch.setattr(attention, "_attend", lambda *a, **k: calls.append(1) or attend(*a, **k))
    options = {"inputs": subjects.questions(9), "model": subjects.tiny_bert("QuestionAnswering")}
    store = askance.trace(precision=name, pool="context-mean", out=tmp_path / "a", **options)
    assert bool(calls) == (name == "bfloat16" and not has_amx)
    full = askance.trace(pool="context-mean", out=tmp_path / "b", **options)
    np.testing.assert_allclose(store.traces, full.traces, atol=0.05)


def test_plain_attention_is_not_spoiled_by_an_offset_of_all_keys():
    torch.manual_seed(0)
    query, key, value = (
        torch.randn(3, 2, 4, 40, 64) + torch.tensor([0.0, 20, 0]).view(3, 1, 1, 1, 1)
    ).bfloat16()
    exact = torch.nn.functional.scaled_dot_product_attention(
        query.float(), key.float(), value.float()
    )
    assert (attention._attend(query, key, value) - exact).norm() < 0.01 * exact.norm()


def test_a_users_wrapper_keeps_its_library_layers_as_they_are(multiplied):
    class Wrapper(torch.nn.Sequential):
        pass

    with torch.no_grad(), products.quick_products(wrapped := Wrapper(tiny_gpt2())):
        wrapped(torch.arange(6)[None])
    assert not multiplied


def test_auto_reports_its_trial_whatever_ran_in_the_folder_before(monkeypatch, tmp_path):
    options = {"inputs": subjects.points(200), "model": Timed(monkeypatch, 0.25), "out": tmp_path}
    for name in ("bfloat16", "auto", "float32", "auto"):
        said = askance.rank(precision=name, **options).summary["model"]
        if name == "auto":
            assert (said["precision"], said["precision_trial"]["speedup"]) == ("bfloat16", 4)


def test_auto_keeps_to_the_usual_runs_precision_and_tells_an_encoders(monkeypatch, tmp_path):
    options = {"inputs": subjects.points(200), "model": Timed(monkeypatch, 0.25)}
    usual = askance.rank(out=tmp_path, **options)
    today = askance.rank(against=usual, precision="auto", **options).summary
    assert (today["model"]["precision"], Timed.log[True]) == ("float32", 0)
    assert any("auto keeps to float32" in line for line in today["understood"])
    log = {"prediction": ["a", "b"] * 100, "confidence": [0.9] * 200}
    logged = askance.rank(
        options["inputs"], predictions=log, encoder=options["model"], precision="auto"
    )
    assert sum("auto chose bfloat16" in note for note in logged.summary["notes"]) == 1
