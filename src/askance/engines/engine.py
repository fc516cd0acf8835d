"""The one thing that a job asks of an engine: to run a worker over tasks."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from askance.errors import AskanceError, choose

ENGINES = ("local", "ray")

# Turns tasks into their results, in order. It sees a stream, so that it can work ahead.
Work = Callable[[Iterable[Any]], Iterator[Any]]
# Loads what the work needs. Each process enters it once, so it must survive pickling.
Worker = Callable[[], AbstractContextManager[Work]]


class Engine:
    """Works in this process, whose cores the libraries already use."""

    def run(
        self, worker: Worker, tasks: Sequence[Any], together: int = 1
    ) -> Generator[tuple[int, Any], None, None]:
        """Yield each task's number and result, in any order. `together` tasks share a message."""
        if tasks:
            with worker() as work:
                yield from enumerate(work(tasks))


LOCAL = Engine()


@contextmanager
def open_engine(name: str | None, address: str | None, device: str | None) -> Iterator[Engine]:
    """Start the engine, which is Ray if there is an address. Check a device that is used here."""
    name = choose("--engine", name or ("local" if address is None else "ray"), ENGINES)
    if name == "ray":
        from askance.engines.ray_data import on_ray

        with on_ray(address, needs_gpu=str(device).lower().startswith("cuda")) as engine:
            yield engine
        return
    if address is not None:
        raise AskanceError("--address is a Ray cluster's; leave out --engine local.")
    if str(device or "cpu").lower() != "cpu":
        from askance.devices import find_device

        find_device(device)
    yield LOCAL
