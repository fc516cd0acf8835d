"""A small BiDAF, trained on a task that it can learn: find the word after the one asked for."""

import importlib
import json
import sys

import numpy as np
import pytest
import subjects
import torch
from safetensors.torch import load_file

import askance

WORDS, MODULES = (
    subjects.WORDS[:12],
    ["network", "words", "model", "squad", "train", "tables", "figures", "study"],
)


def write_questions(path, count, seed):
    generator, articles = np.random.default_rng(seed), []
    for number in range(count):
        words = list(generator.permutation(WORDS)[: 5 + number % 3])
        place, context = generator.integers(len(words) - 1), " ".join(words)
        answer = {"text": words[place + 1], "answer_start": len(" ".join(words[: place + 1])) + 1}
        if seed and number % 10 == 0:  # so that there are mistakes to study
            answer["text"] = words[place]
        question = f"{['what', 'when'][number % 2]} {words[place]}"
        entry = {"id": str(number), "question": question, "answers": [answer]}
        articles.append({"title": number % 9, "paragraphs": [{"context": context, "qas": [entry]}]})
    path.write_text(json.dumps({"version": "1.1", "data": articles}))
    return path


@pytest.fixture(scope="module")
def example(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(request.config.rootpath / "examples/bidaf")
        yield importlib.import_module
    for name in MODULES:
        sys.modules.pop(name, None)


@pytest.fixture(scope="module")
def folder(example, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bidaf")
    vectors = np.random.default_rng(0).normal(size=(14, 16)).round(3)
    lines = [
        " ".join(map(str, [w, *v])) for w, v in zip([*WORDS, "what", "when"], vectors, strict=True)
    ]
    (folder / "glove.txt").write_text("\n".join(lines))
    write_questions(folder / "train.json", 1600, 0)
    write_questions(folder / "dev.json", 200, 1)
    train(example, folder, "model", 6)
    return folder


def train(example, folder, out, epochs):
    flags = [
        "--glove",
        folder / "glove.txt",
        "--hidden",
        16,
        "--epochs",
        epochs,
        "--out",
        folder / out,
    ]
    example("train").train(example("train").parse(list(map(str, [folder / "train.json", *flags]))))
    return load_file(folder / out / "weights.safetensors")


def test_it_learns_and_ranks_from_the_command_line(folder, run, request, monkeypatch):
    monkeypatch.setenv("BIDAF_MODEL", str(folder / "model"))
    model = f"{request.config.rootpath}/examples/bidaf/model.py:bidaf"
    flags = "--model", model, "--map-points", 0, "--out", folder / "run"
    assert run("rank", folder / "dev.json", *flags)[0] == 0
    assert json.loads((folder / "run/summary.json").read_text())["evaluation"]["exact_match"] > 60


def test_padding_changes_no_trace_and_the_sections_are_the_papers(example, folder):
    model, outputs = example("model").bidaf(folder / "model"), []
    options = {"model": model, "layer": "attention_flow", "pool": "context-mean"}
    together = askance.trace(folder / "dev.json", out=folder / "together", **options)
    model.module.attention_flow.register_forward_hook(lambda *seen: outputs.append(seen[2]))
    alone = askance.trace(folder / "dev.json", batch_size=1, out=folder / "alone", **options)
    np.testing.assert_allclose(alone.traces, together.traces, atol=1e-5)
    context, attended, product, _ = outputs[-1].chunk(4, -1)
    torch.testing.assert_close(product, context * attended)


def test_interrupted_training_ends_with_the_same_weights(example, folder, monkeypatch):
    whole, script = train(example, folder, "whole", 1), example("train")
    save = script.save_checkpoint
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(script, "SAVE_EVERY", 20)
        patch.setattr(script, "save_checkpoint", lambda *state: save(*state) or 1 / 0)
        train(example, folder, "resumed", 1)
    torch.testing.assert_close(train(example, folder, "resumed", 1), whole)


def test_the_study_writes_every_table_and_figure(example, folder, qa_folder):
    flags = ["--model", folder / "model", "--transformers", qa_folder, "--out", folder / "study"]
    files = [folder / "train.json", folder / "dev.json", "--sample", 60, "--map-points", 100]
    study = example("study")
    study.TRANSFORMER_LAYERS = ["-1"]
    study.study(study.parse(list(map(str, [*files, *flags]))))
    text = (folder / "study/tables.md").read_text(encoding="utf-8")
    assert all(name in text for name in ("RQ1", "RQ2", "RQ3", "LSA_4", "predicted-span"))
    assert len(list(folder.glob("study/*.png"))) == 3
