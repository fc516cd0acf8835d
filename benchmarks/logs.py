"""Ranking a CSV log of 20 classes from the command line, report included.

Usage: python benchmarks/logs.py [small] [large]
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import in_fresh_process, report

CLASSES = 20
RANK = """
import sys
from askance.cli.app import main
try:
    main()
finally:
    assert not {"torch", "transformers"} & set(sys.modules)
"""


def write_log(path: Path, rows: int) -> None:
    """Write ids, labels, predictions and float64 probabilities with all their digits."""
    import numpy as np
    import pyarrow
    from pyarrow import csv
    from scipy.special import softmax

    random, names = np.random.default_rng(0), np.array([f"topic{n}" for n in range(CLASSES)])
    labels = random.integers(CLASSES, size=rows)
    chances = softmax(3 * np.eye(CLASSES)[labels] + random.normal(size=(rows, CLASSES)), axis=1)
    columns = {"id": [f"request-{n}" for n in range(rows)], "label": names[labels]}
    columns["prediction"] = names[chances.argmax(axis=1)]
    columns |= {f"prob_{name}": chances[:, n] for n, name in enumerate(names)}
    csv.write_csv(pyarrow.table(columns), path, csv.WriteOptions(quoting_style="none"))


def ranked(folder: Path, rows: int, repeats: int) -> tuple[float, float]:
    """Return the least seconds, and the most gigabytes."""
    in_fresh_process(write_log, log := folder / "log.csv", rows)
    seconds, gigabytes = [], []
    for number in range(repeats):
        flags = [
            "rank",
            "--predictions",
            log,
            "--out",
            folder / f"{rows}-{number}",
            "--no-progress",
        ]
        started = time.perf_counter()
        child = subprocess.Popen([sys.executable, "-c", RANK, *flags], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        assert status == 0
        seconds.append(time.perf_counter() - started)
        gigabytes.append(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9)
    return min(seconds), max(gigabytes)


def small(folder: Path) -> None:
    seconds, _ = ranked(folder, 1000, 5)
    report("1,000 rows, with no torch", seconds, "s", "< 3", seconds < 3)


def large(folder: Path) -> None:
    (tenth, _), (seconds, gigabytes) = ranked(folder, 100_000, 2), ranked(folder, 1_000_000, 1)
    report("1,000,000 rows", seconds, "s", "< 60", seconds < 60)
    report("Their peak memory", gigabytes, "GB", "< 2", gigabytes < 2)
    report("Against 100,000 rows", seconds / tenth, "×", "≤ 11", seconds / tenth <= 11)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or ["small", "large"]:
            {"small": small, "large": large}[part](Path(scratch))
