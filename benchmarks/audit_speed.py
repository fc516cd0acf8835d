"""The audit of 4 × 50,000 × 1,000 probabilities, beside cleanlab.

Usage: python benchmarks/audit_speed.py
"""

import time
from importlib import import_module

import numpy as np
from synthetic import fill_predictions
from timing import in_fresh_process, peak_bytes, report

import askance

EXPERTS, ROWS, CLASSES = 4, 50_000, 1000


def ours(probs: np.ndarray, labels: np.ndarray) -> None:
    askance.audit(predictions=probs, labels=labels)


def theirs(probs: np.ndarray, labels: np.ndarray) -> None:
    from cleanlab.filter import find_label_issues
    from cleanlab.rank import get_label_quality_ensemble_scores

    find_label_issues(labels, probs.mean(axis=0), n_jobs=1)  # workers' memory would go uncounted
    get_label_quality_ensemble_scores(
        labels, list(probs), weight_ensemble_members_by="uniform", verbose=False
    )


def measure(contender, modules: list[str]) -> tuple[float, int]:
    """The best time, and the peak memory beyond the imports and the input arrays."""
    for module in modules:
        import_module(module)
    probs = np.empty((EXPERTS, ROWS, CLASSES), np.float32)
    labels = fill_predictions(probs)
    before, times = peak_bytes(), []
    for _ in range(3):
        started = time.perf_counter()
        contender(probs, labels)
        times.append(time.perf_counter() - started)
    return min(times), peak_bytes() - before


if __name__ == "__main__":
    own = in_fresh_process(measure, ours, ["askance.jobs.audit.job", "scipy.optimize"])
    other = in_fresh_process(measure, theirs, ["cleanlab"])
    for name, (seconds, memory) in (("askance", own), ("cleanlab", other)):
        print(f"{name}: {seconds:.2f} s, {memory / 1e6:.0f} MB")
    speed, memory = np.divide(own, other)
    report("Audit: time against cleanlab", speed, "×", "≤ 1", speed <= 1)
    report("Audit: memory beyond the inputs, against cleanlab", memory, "×", "≤ 0.5", memory <= 0.5)
