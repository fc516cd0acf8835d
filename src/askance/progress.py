"""Progress with time remaining, on standard error."""

import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

# A log file gets a line this often; a terminal gets a live bar.
_LOG_SECONDS = 20.0
_FIRST_NOTES = 10
_LONGEST_WAIT = timedelta(days=9999).total_seconds()

# The command line sets this, to show a run's first lines and notes itself.
first_lines_printer: ContextVar[Callable[[list[str], list[str]], None]] = ContextVar("printer")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out control characters, so that a user's text cannot steer a terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def tell_first(sentences: list[str], notes: list[str], shown: bool) -> None:
    """Say what a run understood, and what it left out."""
    if (printer := first_lines_printer.get(None)) is not None:
        printer(sentences, notes)
    else:
        announce("\n".join([*sentences, *notes[:_FIRST_NOTES]]), shown)


def announce(message: str, shown: bool) -> None:
    if shown:
        print(printable(message), file=sys.stderr, flush=True)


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
        seconds = (now - started) * max(work / worked - 1, 0)
        left = timedelta(seconds=round(min(seconds, _LONGEST_WAIT)))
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
