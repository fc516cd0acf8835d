"""Small models and inputs for the tests."""

import csv
import gzip
import json
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from torch import nn

import askance

WORDS = [f"w{number}" for number in range(200)]


@cache
def tiny_tokenizer():
    names = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "what", "who", "when", "?", *WORDS]
    return transformers.BertTokenizer(vocab={name: n for n, name in enumerate(names)})


def tiny_bert(head, seed=0, num_hidden_layers=2, **settings):
    tokenizer = tiny_tokenizer()
    config = transformers.BertConfig(
        vocab_size=len(tokenizer),
        hidden_size=16,
        num_hidden_layers=num_hidden_layers,
        num_attention_heads=2,
        intermediate_size=32,
        initializer_range=0.3,
        **settings,
    )
    torch.manual_seed(seed)
    return getattr(transformers, f"BertFor{head}")(config).eval(), tokenizer


def save(folder, module, processor):
    module.save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder


def sentence(words, seed):
    return " ".join(np.random.default_rng(seed).choice(WORDS, words))


def questions(count, seed=0):
    rows = []
    for number in range(count):
        context = sentence(8 + number % 30, [seed, number])
        rows.append(
            {
                "id": f"q{number}",
                "title": f"article {number % 7}",
                "context": context,
                "question": f"{['what', 'who', 'when'][number % 3]} {WORDS[number % 200]} ?",
                "answers": [context.split()[2]],
            }
        )
    return rows


def write_squad(path, rows, version="1.1"):
    articles = [
        {
            "title": row.get("title", "only"),
            "paragraphs": [
                {
                    "context": row["context"],
                    "qas": [
                        {
                            "id": row["id"],
                            "question": row["question"],
                            "answers": [{"text": text} for text in row["answers"]],
                        }
                    ],
                }
            ],
        }
        for row in rows
    ]
    path.write_text(json.dumps({"version": version, "data": articles}))
    return path


def perceptron(seed=0):
    torch.manual_seed(seed)
    return nn.Sequential(nn.Linear(4, 6), nn.ReLU(inplace=True), nn.Linear(6, 3))


def points(count, seed=0):
    return np.random.default_rng(seed).normal(size=(count, 4)).astype(np.float32) * 3


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


class WordPicker(nn.Module):
    """A QA model whose logits can be read off the context: a word `x3` starts and ends at 3."""

    def __init__(self):
        super().__init__()
        self.head = nn.Linear(1, 2)
        nn.init.ones_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def forward(self, values):
        return self.head(values[..., None]).unbind(-1)


def word_picker(abstain=-50.0):
    def encode(batch):
        rows, offsets = [], []
        for context, _ in batch:
            words, position = context.split(" "), 0
            rows.append(torch.tensor([abstain] + [float(word[1:]) for word in words]))
            offsets.append([None])
            for word in words:
                offsets[-1].append((position, position + len(word)))
                position += len(word) + 1
        padded = nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=99.0)
        return askance.Batch(padded, lengths=[len(row) for row in rows], offsets=offsets)

    return askance.Model(WordPicker(), task="qa", encode=encode)


def noisy_predictions(count=600):
    """Three fair experts over ten classes; labels with a twentieth wrong; and the truth."""
    generator, truth = np.random.default_rng(0), np.arange(count) % 10
    scores = np.exp(generator.normal(size=(3, count, 10)) + 3.5 * np.eye(10)[truth])
    shifts = generator.integers(1, 10, count) * (generator.random(count) < 0.05)
    return scores / scores.sum(axis=2, keepdims=True), (truth + shifts) % 10, truth


class Reader(nn.Module):
    """An LSTM over sequences of three features, or of token ids, that reads the last real step."""

    def __init__(self, outputs=3, units=8, tokens=None, seed=0):
        super().__init__()
        torch.manual_seed(seed)
        self.embed = nn.Identity() if tokens is None else nn.Embedding(tokens, 3)
        self.lstm, self.head = nn.LSTM(3, units, batch_first=True), nn.Linear(units, outputs, False)
        self.lstm.weight_ih_l0.data *= 8

    def forward(self, inputs, lengths=None):
        steps = self.lstm(self.embed(inputs if inputs.ndim == 2 else inputs - 0.5))[0]
        return 10 * self.head(
            steps[torch.arange(len(steps)), -1 if lengths is None else lengths - 1]
        )


def sequences(count, seed=0):
    return np.random.default_rng(seed).random((count, 6, 3), np.float32)


def mnist(data):
    images, labels = (
        np.frombuffer(gzip.decompress((data / f"mnist/t10k-{name}-ubyte.gz").read_bytes()), "u1")
        for name in ("images-idx3", "labels-idx1")
    )
    return images[16:].reshape(-1, 28, 28) / np.float32(255), labels[8:]


def overconfident(count, seed=0):
    """A model, inputs that are its logits, and labels drawn from a third of those logits."""
    generator = np.random.default_rng(seed)
    logits = generator.normal(size=(count, 4)) * generator.uniform(0.5, 5, (count, 1))
    labels = (logits + generator.gumbel(size=logits.shape)).argmax(axis=1)
    return nn.Identity(), 3 * logits.astype(np.float32), labels


def write_csv(path, rows, **dialect):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def in_namespace(kind, prepare, *arguments):
    """Python in a private namespace, after the shell command `prepare`; or a skip."""
    start = ["unshare", "--map-root-user", kind, "sh", "-c", f'{prepare} && exec "$@"', "sh"]
    if not shutil.which("unshare") or subprocess.run([*start, "true"]).returncode:
        pytest.skip(f"no namespace can be made with unshare {kind} and {prepare.split()[0]}")
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent)}
    command = [*start, sys.executable, *map(str, arguments)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-6000:]
    return done.stdout


def fixed_perceptron():
    """Its weights depend on no random generator."""
    model = perceptron()
    for weights in model.parameters():
        steps = torch.arange(weights.numel()).reshape(weights.shape)
        weights.data = (steps * 7 % 11 - 5) / 8
    return model
