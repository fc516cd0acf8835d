"""Timing and memory helpers for the benchmarks."""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any


def best_times(repeats: int, **contenders: Callable[[], object]) -> dict[str, float]:
    """Each contender's fastest run. They take turns, so that a noisy spell hits all alike."""
    times = dict.fromkeys(contenders, float("inf"))
    for _ in range(repeats):
        for name, run in contenders.items():
            time.sleep(0.3)  # lets the last contender's BLAS threads stop spinning
            started = time.perf_counter()
            run()
            times[name] = min(times[name], time.perf_counter() - started)
    return times


def peak_bytes() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


def in_fresh_process(function: Callable[..., Any], *arguments: object) -> Any:
    """Call this before allocating much: Linux counts the parent's peak as the child's."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def report(what: str, value: float, unit: str, target: str, met: bool) -> None:
    print(f"{what:58} {value:8.3g} {unit:3} target {target:9} {'met' if met else 'MISSED'}")
