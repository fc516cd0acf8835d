"""Train the subject models, and save them with their inputs and vocabularies.

Usage: python examples/recurrent/train.py DATA_FOLDER [mnist] [imdb] [lipophilicity]
docs/results.md says what the folder holds. A model that is already saved is skipped.
"""

import csv
import gzip
import json
import re
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from subjects import FOLDER, UNTRAINED
from torch import Tensor, nn
from torch.nn import functional


def fit(name: str, inputs: Tensor, targets: Tensor, loss: Callable, epochs: int, rate: float):
    torch.manual_seed(0)
    model, size = UNTRAINED[name](), 64
    for layer in model.modules():
        if isinstance(layer, nn.LSTM):  # start with open forget gates, as Keras does
            layer.bias_ih_l0.data[layer.hidden_size : 2 * layer.hidden_size] += 1
        elif isinstance(layer, nn.Embedding) and name == "imdb":
            nn.init.uniform_(layer.weight, -0.05, 0.05)
    optimiser = torch.optim.AdamW(model.parameters(), rate, weight_decay=0.05)
    steps = epochs * -(-len(inputs) // size)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, steps, pct_start=0.15)
    for _ in range(epochs):
        order = torch.randperm(len(inputs))
        if name == "imdb":  # reviews of like length, with most of their padding cut, train faster
            order = order[
                (inputs[order] > 0).sum(1).div(40, rounding_mode="floor").argsort(stable=True)
            ]
        batches = order.split(size)
        for number in torch.randperm(len(batches)):
            batch = inputs[batches[number]]
            if name == "imdb":
                batch = batch[:, -int((batch > 0).sum(1).max()) - 20 :]
            optimiser.zero_grad()
            loss(model(batch).squeeze(1), targets[batches[number]]).backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimiser.step()
            schedule.step()
    save_file(model.state_dict(), FOLDER / f"{name}.safetensors")
    return model.eval()


@torch.no_grad()
def predict(model: nn.Module, inputs: Tensor) -> Tensor:
    return torch.cat([model(batch) for batch in inputs.split(256)]).squeeze(1)


def left_padded(rows: list[list[int]], steps: int) -> Tensor:
    return torch.tensor([([0] * steps + row)[-steps:] for row in rows])


def write_texts(name: str, texts: list[str]) -> None:
    with (FOLDER / name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["text"], *zip(texts)])


def mnist(data: Path) -> None:
    parts = {}
    for part, prefix in (("train", "train"), ("test", "t10k")):
        images, labels = (
            np.frombuffer(
                gzip.decompress((data / f"mnist/{prefix}-{n}-ubyte.gz").read_bytes()), "u1"
            )
            for n in ("images-idx3", "labels-idx1")
        )
        pixels = images[16:].reshape(-1, 28, 28).astype(np.float32) / 255
        np.save(FOLDER / f"mnist-{part}.npy", pixels)
        np.save(FOLDER / f"mnist-{part}-labels.npy", labels[8:])
        parts[part] = torch.tensor(pixels), torch.tensor(labels[8:]).long()
    model = fit("mnist", *parts["train"], functional.cross_entropy, 3, 4e-3)
    right = predict(model, parts["test"][0]).argmax(1) == parts["test"][1]
    print(f"MNIST: test accuracy {right.float().mean():.2%}")


def imdb(data: Path) -> None:
    words, labels = {}, {}
    for part in ("train", "test"):
        with gzip.open(data / f"imdb/{part}.csv.gz", "rt", encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file))
        texts = [row["text"].replace("<br />", " ") for row in rows]
        write_texts(f"imdb-{part}.csv", texts)
        words[part] = [re.findall(r"[\w']+", text.lower()) for text in texts]
        labels[part] = torch.tensor([float(row["label"]) for row in rows])
    common = Counter(word for text in words["train"] for word in text).most_common(4998)
    ids = {"<unk>": 1} | {word: number for number, (word, _) in enumerate(common, 2)}
    (FOLDER / "imdb-vocabulary.json").write_text(json.dumps(ids))
    train, test = (left_padded([[ids.get(w, 1) for w in t] for t in words[p]], 500) for p in words)
    model = fit(
        "imdb", train, labels["train"], functional.binary_cross_entropy_with_logits, 3, 1e-2
    )
    print(
        f"IMDB: test accuracy {((predict(model, test) > 0) == labels['test']).float().mean():.2%}"
    )


def lipophilicity(data: Path) -> None:
    with (data / "lipophilicity/Lipophilicity.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if len(row["smiles"]) <= 80]
    rows = [rows[number] for number in np.random.default_rng(0).permutation(len(rows))]
    smiles, cut = [row["smiles"] for row in rows], len(rows) * 4 // 5
    ids = {letter: number for number, letter in enumerate(sorted(set("".join(smiles))), 1)}
    (FOLDER / "lipophilicity-vocabulary.json").write_text(json.dumps(ids))
    write_texts("lipophilicity-train.csv", smiles[:cut])
    write_texts("lipophilicity-test.csv", smiles[cut:])
    inputs = left_padded([[ids[letter] for letter in text] for text in smiles], 80)
    targets = torch.tensor([float(row["exp"]) for row in rows])
    model = fit("lipophilicity", inputs[:cut], targets[:cut], functional.mse_loss, 60, 1e-2)
    errors = predict(model, inputs[cut:]) - targets[cut:]
    print(
        f"Lipophilicity: test RMSE {errors.square().mean().sqrt():.3f}, "
        f"mean absolute error {errors.abs().mean():.3f}"
    )


if __name__ == "__main__":
    torch.set_flush_denormal(True)  # vanishing gradients are otherwise very slow
    FOLDER.mkdir(exist_ok=True)
    trainers = {"mnist": mnist, "imdb": imdb, "lipophilicity": lipophilicity}
    for name in sys.argv[2:] or trainers:
        if not (FOLDER / f"{name}.safetensors").exists():
            trainers[name](Path(sys.argv[1]))
