"""Fuzzing the published MNIST LSTM: speed beside the bare forward pass, and `auto` beside PGD.

Usage: python benchmarks/fuzzing.py DATA_FOLDER [speed] [search]
"""

import gzip
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from timing import best_times, report

import askance

ORIGINALS, RADIUS, BUDGET, SEEDS = 200, 0.05, 10_000, range(5)


def digits(data: Path, part: str) -> np.ndarray:
    raw = gzip.decompress((data / f"mnist/{part}-images-idx3-ubyte.gz").read_bytes())
    return np.frombuffer(raw, np.uint8)[16:].reshape(-1, 28, 28) / np.float32(255)


class Digits(torch.nn.Module):
    """The same shape on PyTorch's fused kernel. A stack hides its lower layer from hooks."""

    def __init__(self, stacked: bool) -> None:
        super().__init__()
        sizes = [(28, 128, 2)] if stacked else [(28, 128), (128, 128)]
        self.layers = torch.nn.ModuleList(torch.nn.LSTM(*size, batch_first=True) for size in sizes)
        self.head = torch.nn.Linear(128, 10)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        for layer in self.layers:
            rows = layer(rows)[0]
        return self.head(rows[:, -1])


def speed(data: Path) -> None:
    torch.manual_seed(0)
    speed_of("Keras file", askance.load_model(data / "keras/mnist_lstm.h5"), digits(data, "t10k"))
    speed_of("two nn.LSTMs", Digits(False).eval(), digits(data, "t10k"))
    speed_of("stacked nn.LSTM", Digits(True).eval(), digits(data, "t10k"))


def speed_of(title: str, model: torch.nn.Module, images: np.ndarray) -> None:
    @torch.inference_mode()
    def forward() -> None:
        for batch in torch.tensor(images).split(256):
            model(batch)

    def fuzz() -> None:
        askance.fuzz(images[:ORIGINALS], model=model, strategy="random", budget=len(images))

    times = best_times(5, forward=forward, fuzz=fuzz)
    print(
        *(
            f"{name}: {len(images) / time:,.0f} evaluations a second;"
            for name, time in times.items()
        )
    )
    share = times["forward"] / times["fuzz"]
    report(
        f"Random fuzzing, {title}: speed against forward",
        share,
        "×",
        "≥ 0.5",
        share >= 0.5,
    )


def plain_pgd(model: torch.nn.Module, images: np.ndarray) -> int:
    """Originals broken at any of 24 steps of radius / 4 on the margin: 49 evaluations each."""
    originals = inputs = torch.tensor(images)
    broken, own = torch.zeros(len(images), dtype=torch.bool), None
    for step in range(25):
        logits = model(inputs := inputs.detach().requires_grad_()).clamp(min=1e-37).log()
        own = logits.argmax(1, True) if own is None else own
        margins = logits.scatter(1, own, -np.inf).amax(1) - logits.gather(1, own)[:, 0]
        broken |= margins > 0
        if step < 24:
            moved = inputs + RADIUS / 4 * torch.autograd.grad(margins.sum(), inputs)[0].sign()
            inputs = (originals + (moved - originals).clamp(-RADIUS, RADIUS)).clamp(0, 1)
    return int(broken.sum())


def search(data: Path) -> None:
    model, images = askance.load_model(data / "keras/mnist_lstm.h5"), digits(data, "t10k")
    rows = []
    with TemporaryDirectory() as calibration:
        askance.cover(
            images[:1], model=model, reference=digits(data, "train")[:5000], out=calibration
        )
        print("seed  broken: auto, PGD, random  mean coverage: auto, random")
        for seed in SEEDS:
            originals = images[np.random.default_rng(seed).permutation(len(images))[:ORIGINALS]]
            options = {"radius": RADIUS, "budget": BUDGET, "thresholds": calibration, "seed": seed}
            auto, plain = (
                askance.fuzz(originals, model=model, strategy=s, **options)
                for s in ("auto", "random")
            )
            covered = [np.mean(list(run.coverage.values())) for run in (auto, plain)]
            rows.append([len(auto), plain_pgd(model, originals), len(plain), *covered])
            print(f"{seed:4}", "{:14} {:4} {:7} {:20.1%} {:7.1%}".format(*rows[-1]))
    auto, pgd, _, covered, by_chance = np.mean(rows, axis=0)
    report("auto: originals broken against plain PGD", auto / pgd, "×", "≥ 1", auto >= pgd)
    report(
        "auto: mean coverage against random", covered / by_chance, "×", "> 1", covered > by_chance
    )


if __name__ == "__main__":
    benchmarks = {"speed": speed, "search": search}
    for name in sys.argv[2:] or benchmarks:
        benchmarks[name](Path(sys.argv[1]))
