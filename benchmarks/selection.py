"""Selecting nearly all of 50,000 inputs, beside ranking them with no selection.

Usage: python benchmarks/selection.py
"""

import time

import numpy as np
from timing import report

import askance

COUNT, PICKS = 50_000, 49_000


def main() -> None:
    generator = np.random.default_rng(0)
    chances = generator.dirichlet(np.ones(5), COUNT)
    for width in (32, 768):
        centres = generator.normal(size=(50, width))
        traces = centres[generator.integers(50, size=COUNT)] + generator.normal(size=(COUNT, width))
        seconds = []
        for select in (None, PICKS):
            started = time.process_time()
            askance.rank(predictions=chances, features=traces.astype(np.float32), select=select)
            seconds.append(time.process_time() - started)
        extra = seconds[1] - seconds[0]
        print(f"{width} columns: ranking alone takes {seconds[0]:.1f} CPU seconds")
        report("  CPU time that selecting adds", extra, "s", "< 10", extra < 10)


if __name__ == "__main__":
    main()
