"""Work on Ray Data. Ray schedules the actors, and runs again whatever a lost one held."""

import logging
import os
import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pickle import PickleBuffer, PicklingError
from typing import Any

import numpy as np

from askance.arrays import blocks
from askance.engines.engine import Engine, Work, Worker
from askance.errors import AskanceError, require_extra

_LOCAL_SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Ray reads this on import. Without it, Ray swaps 127.0.0.1 for the outward address.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}
# Ray keeps a record per message, so very many tasks travel in larger groups.
_MOST_MESSAGES = 20_000
_MESSAGES_PER_ACTOR = 8
_READER_SECONDS = 5


@contextmanager
def on_ray(address: str | None, needs_gpu: bool) -> Iterator[Engine]:
    """Use the Ray that this process has joined; else join `address`, or start one."""
    settings = _LOCAL_SETTINGS if address is None else {}
    added = [name for name in settings if name not in os.environ]
    with ExitStack() as stack:
        for name in added:
            os.environ[name] = settings[name]
            stack.callback(os.environ.pop, name)
        require_extra("ray.data", "ray", "--engine ray")
        import ray

        if not ray.is_initialized():
            _join(ray, address)
            stack.callback(ray.shutdown)
            stack.callback(_await_readers)
        yield RayEngine(needs_gpu)


def _await_readers() -> None:
    """Let Ray Data's threads end. After a job that stops early they outlive Ray, and crash."""
    for thread in threading.enumerate():
        if thread.name == "iter_threaded":
            thread.join(_READER_SECONDS)


def _join(ray: Any, address: str | None) -> None:
    from askance.threads import cores

    quiet = {"logging_level": logging.ERROR, "log_to_driver": False}
    own = {"include_dashboard": False, "num_cpus": cores()} if address is None else {}
    try:
        ray.init(address or "local", **own, **quiet)
    except (ConnectionError, ValueError) as error:
        raise AskanceError(
            f"No Ray cluster answers at {address} ({error}); start one with ray start --head, "
            "or leave out --address."
        ) from error


@dataclass
class RayEngine(Engine):
    """One actor per core, or per GPU."""

    needs_gpu: bool

    def run(
        self, worker: Worker, tasks: Sequence[Any], together: int = 1
    ) -> Generator[tuple[int, Any], None, None]:
        import ray
        from ray import cloudpickle

        if not tasks:
            return
        actors = int(ray.cluster_resources().get("GPU" if self.needs_gpu else "CPU", 0))
        if not actors:
            wanted = "GPU; use --device cpu" if self.needs_gpu else "CPU; add a node"
            raise AskanceError(f"This Ray has no {wanted}.")
        together = min(together, len(tasks) // (_MESSAGES_PER_ACTOR * actors))
        parts = list(blocks(len(tasks), max(together, -(-len(tasks) // _MOST_MESSAGES))))
        buffers: list[PickleBuffer] = []  # arrays, which the actors of one node share in place
        try:
            pickled = cloudpickle.dumps((worker, tasks), 5, buffers.append)
        except (TypeError, PicklingError) as error:
            raise AskanceError(
                f"The model cannot be sent to Ray's workers ({str(error).splitlines()[0]}); "
                "build it in a file, and pass file.py:function."
            ) from error
        # In a list, which Ray does not look into.
        shared = [ray.put((pickled, [np.frombuffer(part.raw(), np.uint8) for part in buffers]))]
        with _quietly():
            messages = [{"start": part.start, "stop": part.stop} for part in parts]
            results = ray.data.from_items(messages, override_num_blocks=len(parts)).map_batches(
                _Actor,
                fn_constructor_args=(shared,),
                batch_size=None,
                compute=ray.data.ActorPoolStrategy(size=min(actors, len(parts))),
                num_cpus=1,
                num_gpus=int(self.needs_gpu),
            )
            refusal = None
            # Read to the end, or Ray kills busy actors and prints that above the refusal.
            for row in results.iter_rows():
                # These bytes come from this run's own actors, never from a file.
                outcome = cloudpickle.loads(row["outcome"])
                if isinstance(outcome, AskanceError):
                    refusal = refusal or outcome
                else:
                    yield from outcome
        if refusal is not None:
            raise refusal


@contextmanager
def _quietly() -> Iterator[None]:
    from ray.data import DataContext

    before, logger = DataContext.get_current(), logging.getLogger("ray.data")
    context, level = before.copy(), logger.level
    context.enable_progress_bars = context.print_on_execution_start = False
    logger.setLevel(logging.ERROR)
    try:
        with DataContext.current(context):
            yield
    finally:
        logger.setLevel(level)


class _Actor:
    def __init__(self, shared: list[Any]) -> None:
        self._shared = shared
        self._entered = ExitStack()  # never left: the process ends with the actor
        self._refusal: AskanceError | None = None

    @cached_property
    def _loaded(self) -> tuple[Work, Sequence[Any]]:
        import ray
        from ray import cloudpickle

        pickled, buffers = ray.get(self._shared[0])
        worker, tasks = cloudpickle.loads(pickled, buffers=buffers)
        return self._entered.enter_context(worker()), tasks

    def __call__(self, messages: dict[str, Any]) -> dict[str, list[bytes]]:
        from ray import cloudpickle

        # After bad input this actor only passes messages, and so takes most of those that are left.
        if self._refusal is None:
            numbers = [n for part in map(range, messages["start"], messages["stop"]) for n in part]
            try:
                work, tasks = self._loaded
                results = list(zip(numbers, work(tasks[n] for n in numbers), strict=True))
            except AskanceError as error:  # bad input is the user's to read, not Ray's to wrap
                self._refusal = error
        return {"outcome": [cloudpickle.dumps(self._refusal or results)]}
