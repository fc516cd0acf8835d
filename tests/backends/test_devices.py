import numpy as np
import pytest
import subjects
import torch

import askance
from askance import AskanceError

NO_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=NO_GPU)]


def cramped(module, most):
    def check(_, arguments, keywords):
        if len([*arguments, *keywords.values()][0]) > most:
            raise torch.OutOfMemoryError("CUDA out of memory")

    module.register_forward_pre_hook(check, with_kwargs=True)
    return module


@pytest.mark.parametrize("device", DEVICES)
def test_a_batch_shrinks_until_it_fits(device, tmp_path):
    rows, (module, tokenizer) = subjects.questions(40), subjects.tiny_bert("QuestionAnswering")
    roomy = askance.trace(rows, model=(module, tokenizer), window=24, out=tmp_path / "a")
    model = cramped(module, 3), tokenizer
    tight = askance.trace(rows, model=model, window=24, device=device, out=tmp_path / "b")
    assert tight.predictions == roomy.predictions
    np.testing.assert_allclose(tight.traces, roomy.traces, atol=1e-4)
    assert module.device.type == "cpu"


@NO_GPU
def test_recurrent_signals_on_a_gpu_are_the_cpus():
    inputs, model, used = subjects.sequences(40), subjects.Reader(), set()
    expected = askance.cover(inputs, model=model).coverage
    model.register_forward_hook(lambda _, __, output: used.add(output.device.type))
    on_gpu = askance.cover(inputs, model=model, device="cuda").coverage
    assert on_gpu == pytest.approx(expected, abs=0.01)
    assert len(askance.fuzz(inputs, model=model, device="cuda")) > 0
    assert (used, model.head.weight.device.type) == ({"cuda"}, "cpu")


@pytest.mark.parametrize("job", [askance.cover, askance.fuzz, askance.rank])
def test_the_model_is_sent_to_the_device_and_back(job, monkeypatch):
    """With no GPU, "cpu:1" stands for another device: tensors land on "cpu", but the name shows."""
    model, moves, move = subjects.Reader(), [], torch.nn.Module.to

    def record(module, *arguments, **keywords):
        moves.append(str([*arguments, *keywords.values()][0]))
        return move(module, *arguments, **keywords)

    monkeypatch.setattr(torch.nn.Module, "to", record)
    job(subjects.sequences(8), model=model, device="cpu:1")
    assert (moves[0], moves[-1]) == ("cpu:1", "cpu")


def test_no_room_for_one_input_and_no_such_device():
    inputs = subjects.points(9)
    with pytest.raises(AskanceError, match="Memory ran out on a single input"):
        askance.rank(inputs, model=cramped(subjects.perceptron(), 0))
    with pytest.raises(AskanceError, match="--device cuda:99 cannot be used"):
        askance.rank(inputs, model=subjects.perceptron(), device="cuda:99")


def test_less_precision_is_close_leaves_the_weights_and_has_its_own_store(tmp_path):
    options = {"inputs": subjects.points(200), "model": subjects.perceptron()}
    options["model"].append(torch.nn.Identity())[0] = torch.nn.Sequential(
        torch.nn.Linear(4, 64), torch.nn.Linear(64, 6)
    )
    full = askance.trace(out=tmp_path / "full", **options)
    half = askance.trace(precision="bfloat16", out=tmp_path / "half", **options)
    assert 1e-4 < np.abs(half.traces - full.traces).max() < 0.05
    assert {p.dtype for p in options["model"].parameters()} == {torch.float32}
    with pytest.raises(AskanceError, match="differ from these in precision"):
        askance.trace(out=tmp_path / "half", **options)
    with pytest.raises(AskanceError, match="traced with --precision"):
        askance.rank(half, reference=full)


@pytest.mark.parametrize(
    "message",
    [
        "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`",
        "DefaultCPUAllocator: not enough memory: you tried to allocate 9437184 bytes.",
    ],
)
def test_other_words_for_no_memory_halve_the_batch_too(message):
    def check(_, arguments):
        if len(arguments[0]) > 4:
            raise RuntimeError(message)

    expected = askance.rank(inputs := subjects.points(40), model=subjects.perceptron())
    (model := subjects.perceptron()).register_forward_pre_hook(check)
    assert askance.rank(inputs, model=model).ids == expected.ids


def precisions():
    cudnn = torch.backends.cudnn
    holders = torch.backends, cudnn, cudnn.rnn, cudnn.conv, torch.backends.cuda.matmul
    return [holder.fp32_precision for holder in holders]


@pytest.mark.parametrize("job", [askance.cover, askance.fuzz])
@pytest.mark.parametrize("setting", ["none", "tf32"])
def test_tf32_is_off_while_gates_are_observed(job, setting, monkeypatch):
    monkeypatch.setattr(torch.backends, "fp32_precision", setting)
    before, seen, model = precisions(), set(), subjects.Reader()
    assert "tf32" in before  # cuDNN's default
    model.register_forward_hook(lambda *_: seen.update(precisions()))
    job(subjects.sequences(8), model=model)
    assert (seen, precisions()) == ({"ieee"}, before)
