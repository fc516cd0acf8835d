"""Row blocks on several cores.

BLAS spreads one matrix product over the cores, but leaves all save one idle during the NumPy
steps between products. Giving each core whole blocks, with BLAS held to one thread, does not.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from askance.arrays import blocks

Part = TypeVar("Part")
Result = TypeVar("Result")

# BLAS's thread count is global, so only one pool at a time may lower and restore it.
_POOL_RUNNING = threading.Lock()


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


def cores() -> int:
    """Count the cores that BLAS would use, so that OMP_NUM_THREADS and its kin are respected."""
    return max((int(library["num_threads"]) for library in _blas().info()), default=1)


def even_blocks(count: int, least: int, most: int) -> list[slice]:
    """Cut rows into equal slices, a multiple of the cores in number if each has `least` rows."""
    workers = max(1, min(cores(), count // least))
    number = workers * max(1, -(-count // (most * workers)))
    return list(blocks(count, max(1, -(-count // number))))


def in_parallel(work: Callable[[Part], Result], parts: Iterable[Part]) -> list[Result]:
    parts = list(parts)
    workers = min(cores(), len(parts))
    if workers < 2 or not _POOL_RUNNING.acquire(blocking=False):
        return [work(part) for part in parts]
    try:
        with _blas().limit(limits=1), ThreadPoolExecutor(workers) as pool:
            return list(pool.map(work, parts))
    finally:
        _POOL_RUNNING.release()


def one_ahead(work: Callable[[Part], Result], parts: Iterable[Part]) -> Iterator[Result]:
    """Map lazily, with each result worked out on a second thread while the one before is in use."""
    with ThreadPoolExecutor(1) as helper:
        waiting: deque[Future[Result]] = deque()
        for part in parts:
            waiting.append(helper.submit(work, part))
            if len(waiting) > 1:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
