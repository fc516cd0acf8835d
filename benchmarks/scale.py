"""Memory past the size of memory, time against the number of inputs, and the kernel on a GPU.

Usage: python benchmarks/scale.py [lsa] [audit] [growth] [gpu]
The first two read Linux's count of memory that no file backs, and need 5 GB in TMPDIR.
"""

import re
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.lib.format import open_memmap
from synthetic import fill_predictions, traces
from timing import best_times, in_fresh_process, report

import askance

CLASSES = 1000


def unmapped_peak(work: Callable[[], object]) -> tuple[float, float]:
    """Gigabytes, looked at a hundred times a second; and seconds."""
    sizes, done = [], threading.Event()

    def watch() -> None:
        while not done.wait(0.01):
            status = Path("/proc/self/status").read_text()
            sizes.append(sum(map(int, re.findall(r"Rss(?:Anon|Shmem):\s+(\d+)", status))))

    threading.Thread(target=watch, daemon=True).start()
    started = time.perf_counter()
    work()
    done.set()
    return max(sizes) * 1024 / 1e9, time.perf_counter() - started


def score_files(folder: Path) -> None:
    known, queries = (np.load(folder / f"{name}.npy", "r") for name in ("known", "queries"))
    assert np.isfinite(askance.LSA().fit(known).score(queries)).all()


def audit_files(folder: Path) -> None:
    askance.audit(
        predictions=folder / "probs.npy", labels=folder / "labels.npy", out=folder / "run"
    )


def measure_memory(title: str, work: Callable[[Path], None], folder: str) -> None:
    peak, seconds = in_fresh_process(unmapped_peak, partial(work, Path(folder)))
    print(f"{title} took {seconds:.0f} s")
    report(f"{title}: memory", peak, "GB", "< 2", peak < 2)


def lsa() -> None:
    with TemporaryDirectory() as folder:
        np.save(f"{folder}/known", traces(1_000_000, 256, 1))
        np.save(f"{folder}/queries", traces(100_000, 256, 2))
        measure_memory("LSA, 100,000 × 1,000,000 × 256", score_files, folder)


def audit() -> None:
    with TemporaryDirectory() as folder:
        probs = open_memmap(f"{folder}/probs.npy", "w+", np.float32, (4, 250_000, CLASSES))
        np.save(f"{folder}/labels", fill_predictions(probs))
        measure_memory("Audit, 4 × 250,000 × 1,000", audit_files, folder)


def growth() -> None:
    """Whole jobs with their reports, less the t-SNE map, whose size is capped."""
    import torch
    from fuzzing import Digits

    torch.manual_seed(0)
    model, generator = Digits(stacked=False).eval(), np.random.default_rng(0)
    images, known = generator.random((30_000, 28, 28), np.float32), traces(10_000, 128, 1)
    queries, probs = traces(200_000, 128, 2), np.empty((4, 200_000, 100), np.float32)
    labels = fill_predictions(probs)
    jobs = {
        "trace": (3000, lambda n: partial(askance.trace, images[:n], model=model)),
        "rank": (
            20_000,
            lambda n: partial(askance.rank, queries[:n], reference=known, map_points=0),
        ),
        "audit": (
            20_000,
            lambda n: partial(askance.audit, predictions=probs[:, :n], labels=labels[:n]),
        ),
        "cover": (3000, lambda n: partial(askance.cover, images[:n], model=model)),
        "fuzz": (100, lambda n: partial(askance.fuzz, images[:n], model=model, budget=25 * n)),
    }

    def run(job: Callable[..., object]) -> None:
        with TemporaryDirectory() as folder:
            job(out=folder)

    for name, (count, make) in jobs.items():
        run(make(count))
        times = best_times(2, small=partial(run, make(count)), large=partial(run, make(10 * count)))
        ratio, title = times["large"] / times["small"], f"{name}, {10 * count:,} inputs"
        report(
            f"{title} in {times['large']:.1f} s, against a tenth", ratio, "×", "≤ 11", ratio <= 11
        )


def gpu() -> None:
    import torch

    if not torch.cuda.is_available():
        print("Skipped: there is no GPU.")
        return
    known, queries = traces(1_000_000, 256, 1), traces(100_000, 256, 2)
    scorer = askance.LSA().fit(known)

    def product() -> None:
        left, right = torch.tensor(queries).cuda(), torch.tensor(known).cuda()
        for rows in left.split(4096):
            for columns in right.split(65_536):
                rows @ columns.T
        torch.cuda.synchronize()

    times = best_times(3, score=lambda: scorer.score(queries, device="cuda"), product=product)
    ratio = times["score"] / times["product"]
    report("LSA on a GPU: time against the float32 product", ratio, "×", "≤ 1.3", ratio <= 1.3)


if __name__ == "__main__":
    benchmarks = {"lsa": lsa, "audit": audit, "growth": growth, "gpu": gpu}
    for name in sys.argv[1:] or benchmarks:
        benchmarks[name]()
