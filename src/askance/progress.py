"""Progress with time remaining, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

# A log file gets a line this often; a terminal gets a live bar.
_LOG_SECONDS = 20.0


def announce(message: str, shown: bool) -> None:
    if shown:
        print(message, file=sys.stderr, flush=True)


@contextmanager
def progress_bar(
    title: str, *, done: int, total: int, work: float, shown: bool
) -> Iterator[Callable[[int, float], None]]:
    """Yield `advance(inputs, work)`. Time remaining follows work, as inputs differ in length."""
    console = Console(stderr=True)
    live = shown and console.is_terminal
    started = time.monotonic()
    logged, worked = started - _LOG_SECONDS, 0.0
    columns = BarColumn(), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, console=console, disable=not live)
    task = bar.add_task(title, total=total, completed=done)

    def advance(inputs: int, amount: float) -> None:
        nonlocal done, logged, worked
        done, worked, now = done + inputs, worked + amount, time.monotonic()
        left = timedelta(seconds=round((now - started) * max(work / worked - 1, 0)))
        line = f"{title}: {done:,} of {total:,}, {left} remaining"
        bar.update(task, completed=done, description=line)
        if not live and (now - logged >= _LOG_SECONDS or done == total):
            logged = now
            announce(line, shown)

    if live:
        bar.start()
    try:
        yield advance
    finally:
        if live:
            bar.stop()
