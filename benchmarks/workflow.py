"""The waits of daily use: --help, the demo, and the review page with 50,000 texts.

Usage: python benchmarks/workflow.py
"""

import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import sync_playwright
from synthetic import fill_predictions
from timing import best_times, report

import askance

ROWS, WORDS = 50_000, 100


def commands(folder: Path) -> None:
    def run(*arguments: str) -> None:
        offline = os.environ | {"HF_HUB_OFFLINE": "1"}
        subprocess.run([sys.executable, *arguments], env=offline, capture_output=True, check=True)

    times = best_times(
        5, help=partial(run, "-m", "askance", "--help"), python=partial(run, "-c", "")
    ) | best_times(1, demo=partial(run, "-m", "askance", "demo", "--out", str(folder / "demo")))
    print(f"Python alone starts in {times['python']:.3f} s")
    report("askance --help", times["help"], "s", "< 0.5", times["help"] < 0.5)
    report("askance demo", times["demo"], "s", "< 60", times["demo"] < 60)


def review_page(folder: Path) -> None:
    words = np.random.default_rng(0).integers(20_000, size=(ROWS, WORDS)).tolist()
    texts, probs = [" ".join(f"w{n}" for n in row) for row in words], np.empty((2, ROWS, 10))
    labels = fill_predictions(probs)
    askance.audit(texts, predictions=probs, labels=labels, out=folder / "audit")
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page()
        times = best_times(
            1,
            load=lambda: page.goto((folder / "audit/review.html").as_uri()),
            decide=lambda: page.keyboard.press("a"),
            sort=lambda: page.select_option("#sort", "id"),
            search=lambda: page.fill("#search", "w1234 "),
        )
    print(f"Review of {ROWS:,} texts: " + ", ".join(f"{n} {t:.2f} s" for n, t in times.items()))


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        commands(Path(name))
        review_page(Path(name))
