"""Fuzzing the published MNIST LSTM: speed beside the bare forward pass, and `auto` beside peers.

Usage: python benchmarks/fuzzing.py DATA_FOLDER [speed] [search]
`search` needs the digits model of examples/recurrent/train.py. It was tuned on training digits.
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
# The steps at which APGD looks back, and over how many.
CHECKPOINTS = {5: 5, 10: 5, 14: 4, 17: 3, 19: 2, 21: 2, 23: 2}


def digits(data: Path, part: str) -> np.ndarray:
    raw = gzip.decompress((data / f"mnist/{part}-images-idx3-ubyte.gz").read_bytes())
    return np.frombuffer(raw, np.uint8)[16:].reshape(-1, 28, 28) / np.float32(255)


class Digits(torch.nn.Module):
    """The same shape on PyTorch's fused kernel."""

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
        "≥ 0.6",
        share >= 0.6,
    )


def margins_of(model: torch.nn.Module, inputs: torch.Tensor, own: torch.Tensor) -> torch.Tensor:
    logits = model(inputs)
    if logits.min() >= 0:  # the Keras file ends in a softmax
        logits = logits.clamp(min=1e-37).log()
    return logits.scatter(1, own, -np.inf).amax(1) - logits.gather(1, own)[:, 0]


def peer(model: torch.nn.Module, images: np.ndarray, is_adaptive: bool) -> int:
    """Count the originals broken at any of 24 steps on the margin: 49 evaluations each.

    Plain PGD steps by a quarter of the radius. APGD (Croce and Hein, 2020) starts at twice the
    radius with momentum, and at its checkpoints halves the step and returns to the best point.
    """
    originals = inputs = previous = best = torch.tensor(images)
    own, count = model(originals).argmax(1, True), len(images)
    sizes = torch.full((count, 1, 1), 2 * RADIUS if is_adaptive else RADIUS / 4)
    top, last, checked = (torch.full((count,), -np.inf) for _ in range(3))
    rises, was_halved, best_slopes = torch.zeros(count), torch.ones(count, dtype=bool), 0 * best

    def inside(moved: torch.Tensor) -> torch.Tensor:
        return (originals + (moved - originals).clamp(-RADIUS, RADIUS)).clamp(0, 1)

    for step in range(25):
        margins = margins_of(model, inputs := inputs.detach().requires_grad_(), own)
        slopes, margins = torch.autograd.grad(margins.sum(), inputs)[0], margins.detach()
        inputs, is_best = inputs.detach(), (margins > top)[:, None, None]
        best, best_slopes = inputs.where(is_best, best), slopes.where(is_best, best_slopes)
        rises, last, top = rises + (margins > last), margins, top.maximum(margins)
        if is_adaptive and step in CHECKPOINTS:
            was_halved = (rises < 0.75 * CHECKPOINTS[step]) | (~was_halved & (top <= checked))
            rises, checked, halves = 0 * rises, top, was_halved[:, None, None]
            sizes = sizes / (1 + halves)
            inputs, slopes = best.where(halves, inputs), best_slopes.where(halves, slopes)
        moved = inside(inputs + sizes * slopes.sign())
        if is_adaptive and step:
            moved = inside(inputs + 0.75 * (moved - inputs) + 0.25 * (inputs - previous))
        previous, inputs = inputs, moved
    return int((top > 0).sum())


def search(data: Path) -> None:
    search_of("mnist_lstm.h5", askance.load_model(data / "keras/mnist_lstm.h5"), data)
    example = Path(__file__).parents[1] / "examples/recurrent/subjects.py"
    search_of("the example's LSTM", askance.load_model(f"{example}:mnist"), data)


def search_of(title: str, model: torch.nn.Module, data: Path) -> None:
    images, rows = digits(data, "t10k"), []
    with TemporaryDirectory() as calibration:
        reference = digits(data, "train")[:5000]
        askance.cover(images[:1], model=model, reference=reference, out=calibration)
        for seed in SEEDS:
            originals = images[np.random.default_rng(seed).permutation(len(images))[:ORIGINALS]]
            options = {"model": model, "radius": RADIUS, "thresholds": calibration, "seed": seed}
            brief, auto, plain = (
                askance.fuzz(originals, strategy=strategy, budget=budget, **options)
                for strategy, budget in (
                    ("auto", BUDGET // 4),
                    ("auto", BUDGET),
                    ("random", BUDGET),
                )
            )
            peers = [peer(model, originals, is_adaptive) for is_adaptive in (False, True)]
            covered = [np.mean(list(run.coverage.values())) for run in (auto, plain)]
            rows.append([len(brief), len(auto), len(plain), *peers, *covered])
    brief, auto, plain, pgd, apgd, covered, by_chance = np.mean(rows, axis=0)
    print(f"{title}: random mutation breaks {plain:.1f}")
    report("  broken with 2,500, against PGD with 10,000", brief, "", f"≥ {pgd:.1f}", brief >= pgd)
    report("  broken with 10,000, against APGD", auto, "", f"≥ {apgd:.1f}", auto >= apgd)
    report(
        "  mean coverage, against random", covered, "", f"> {by_chance:.3f}", covered > by_chance
    )


if __name__ == "__main__":
    benchmarks = {"speed": speed, "search": search}
    for name in sys.argv[2:] or benchmarks:
        benchmarks[name](Path(sys.argv[1]))
