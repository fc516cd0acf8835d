"""Kill jobs at random moments, run them again, and compare with runs that were left alone.

Usage: python benchmarks/kills.py [KILLS]
Progress is saved far more often than usual, so that many kills land inside a write.
"""

import csv
import multiprocessing
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from timing import report

import askance
from askance.jobs.rank import scoring
from askance.tracing import batch_run as tracing

TABLES = {"rank": "ranking.csv", "audit": "findings.csv", "fuzz": "failures.csv"}
# Imported once, or most kills would land in an import.
PRELOADED = [*(f"askance.jobs.{job}.job" for job in TABLES), "askance.pages.report", "__main__"]


def model(seed: int) -> torch.nn.Module:
    torch.manual_seed(seed)
    return torch.nn.Sequential(torch.nn.Linear(16, 64), torch.nn.ReLU(), torch.nn.Linear(64, 5))


def work(job: str, out: Path) -> None:
    tracing._SAVE_SECONDS, scoring._CHUNK_ROWS = 0.01, 1000
    inputs, reference = np.random.default_rng(0).normal(size=(2, 6000, 16)).astype(np.float32)
    options = {"model": model(0), "batch_size": 16, "out": out}
    if job == "rank":
        askance.rank(inputs, reference=reference, expert=model(1), map_points=0, **options)
    elif job == "audit":
        askance.audit(inputs, labels=inputs[:, :5].argmax(axis=1), features=inputs, **options)
    else:
        askance.fuzz(inputs[:320], **options)


def run(job: str, out: Path, kill_after: float | None = None) -> float | None:
    """How long the job took, or None if it was killed."""
    process = multiprocessing.Process(target=work, args=(job, out))
    process.start()
    started = time.perf_counter()
    process.join(kill_after)
    if process.exitcode is None:
        process.kill()
        process.join()
        return None
    if process.exitcode:
        raise SystemExit(f"{job} failed in {out}")
    return time.perf_counter() - started


def same_table(first: Path, second: Path) -> bool:
    """By id: equal text, and numbers within 1e-4 of each other."""
    tables = []
    for path in (first, second):
        with path.open(newline="", encoding="utf-8") as file:
            tables.append([cell for row in sorted(csv.reader(file)) for cell in row])
    try:
        return all(
            a == b or abs(float(a) / float(b) - 1) <= 1e-4 for a, b in zip(*tables, strict=True)
        )
    except (ValueError, ZeroDivisionError):
        return False


def main(kills: int = 100) -> None:
    multiprocessing.set_start_method("forkserver")
    multiprocessing.set_forkserver_preload(PRELOADED)
    generator, equal = np.random.default_rng(0), 0
    with TemporaryDirectory() as name:
        folder = Path(name)
        seconds = {job: run(job, folder / job) for job in TABLES}
        for number in range(kills):
            job, table = list(TABLES.items())[number % len(TABLES)]
            # A run that ends before its kill does not count.
            while run(
                job, out := folder / str(generator.random()), generator.random() * seconds[job]
            ):
                pass
            run(job, out)
            equal += (
                same_table(out / table, folder / job / table) and (out / "report.html").exists()
            )
    report("Killed runs that resumed to the same output", equal, "", str(kills), equal == kills)
    sys.exit(equal != kills)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
