"""Finding planted near duplicates of texts and pictures, and the time for many texts.

Usage: python benchmarks/duplicates.py DATA_FOLDER [SEED]
Thresholds were chosen with the seed 1. A pair that was not planted counts as false, even where the
set really holds one text twice.
"""

import gzip
import re
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image
from sklearn.datasets import load_sample_images
from timing import report

import askance

PLANTED, TAILS = 300, (" Thanks in advance!", " Sent from my phone", " (read more at our site)")


def pairs_in(inputs: Any, count: int) -> set[frozenset[int]]:
    with tempfile.TemporaryDirectory() as folder:
        said, labels = np.full((count, 2), 0.5), np.arange(count) % 2
        askance.audit(inputs, predictions=said, labels=labels, out=f"{folder}/run")
        table = pd.read_csv(f"{folder}/run/duplicates.csv", dtype=str)
    return {frozenset(int(Path(n).stem) for n in pair) for pair in table[["id", "other"]].values}


def measure(title: str, found: set[frozenset[int]], count: int) -> None:
    """Row `count + n` is a changed copy of row n."""
    hits = len(found & {frozenset((n, count + n)) for n in range(PLANTED)})
    report(f"{title}: found", hits / PLANTED, "", "≥ 0.95", hits >= 0.95 * PLANTED)
    report("  precision", hits / len(found), "", "≥ 0.9", hits >= 0.9 * len(found))


def texts(title: str, originals: list[str], generator: np.random.Generator) -> None:
    def dropped(text: str) -> str:
        words = text.split()
        del words[generator.integers(len(words))]
        return " ".join(words)

    changes: list[Callable[[str], str]] = [
        str.upper,
        dropped,
        lambda t: t + generator.choice(TAILS),
    ]
    originals = list(generator.permutation(np.array(originals, object)))
    copies = [changes[n % 3](text) for n, text in enumerate(originals[:PLANTED])]
    measure(title, pairs_in(originals + copies, len(originals) + PLANTED), len(originals))


def pictures(title: str, originals: list[Image.Image], generator: np.random.Generator) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for number, picture in enumerate(originals):
            picture.save(f"{folder}/{number:05}.png")
        for number, picture in enumerate(originals[:PLANTED], len(originals)):
            scale = generator.choice([0.5, 0.75, 1, 2])
            resized = picture.resize([round(scale * side) for side in picture.size])
            quality = int(generator.integers(30, 60) if scale == 1 else 90)
            resized.save(f"{folder}/{number:05}.jpg", quality=quality)
        measure(title, pairs_in(folder, len(originals) + PLANTED), len(originals))


def main(data: Path, seed: int) -> None:
    generator = np.random.default_rng(seed)
    for name in ("noisy-ag-news", "politeness-stack", "banking77-test"):
        table = pd.read_csv(data / f"texts/{name}.csv.gz")
        texts(name, list(dict.fromkeys(table["text"])), generator)
    photos = [Image.fromarray(photo) for photo in load_sample_images().images]
    tiles = [
        photo.crop((x, y, x + 64, y + 64)).rotate(90 * turns)
        for photo in photos
        for x in range(0, 576, 48)
        for y in range(0, 360, 48)
        for turns in range(4)
    ]
    pictures(
        "tiles of two photos", [tiles[n] for n in generator.permutation(len(tiles))], generator
    )
    pixels = gzip.decompress((data / "mnist/t10k-images-idx3-ubyte.gz").read_bytes())[16:]
    digits = generator.permutation(np.frombuffer(pixels, np.uint8).reshape(-1, 28, 28))[:3000]
    pictures("MNIST", list(map(Image.fromarray, digits)), generator)

    reviews = pd.read_csv(data / "imdb/train.csv.gz")["text"]
    sentences = [part for text in reviews for part in re.split(r"(?<=[.!?]) ", text) if part]
    seconds = []
    for count in (25_000, 100_000):
        said, started = np.full((count, 2), 0.5), time.perf_counter()
        askance.audit(sentences[:count], predictions=said, labels=np.arange(count) % 2)
        seconds.append(time.perf_counter() - started)
    report("a whole audit of 100,000 sentences", seconds[1], "s", "< 60", seconds[1] < 60)
    growth = seconds[1] / seconds[0]
    report("  against a quarter of them", growth, "×", "≤ 5", growth <= 5)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0)
