"""The backend for a model behind an OpenAI-compatible server."""

import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import Any

import numpy as np

from askance.arrays import Array, Arrays
from askance.backends.backend import Backend, Hashes, Preparation
from askance.backends.prompts import (
    FOR_CHAT,
    plan_in_words,
    prompts_digest,
    prompts_of,
    sample_seed,
)
from askance.backends.running import PlannedBatch, Running
from askance.backends.served import Served
from askance.backends.server.client import Client
from askance.backends.server.journal import Journal
from askance.core.inputs import Inputs
from askance.core.models import AUTO, ModelInfo, ModelSettings, Sampling
from askance.core.outputs import RECORDS, Generation, as_records
from askance.digests import digest_of
from askance.errors import AskanceError, check_count, require_extra
from askance.progress import announce

# A server may give no log-probabilities, and a model may reason before it answers.
_USUAL = Sampling(generations=5, max_tokens=512, seed=0)
_AT_ONCE, _MOST_AT_ONCE = 4, 256
# So that one slow answer does not leave the other threads idle.
_WAITING_PER_THREAD = 16


class Server(Backend):
    @classmethod
    def accepts(cls, source: Any) -> bool:
        return isinstance(source, Served)

    def __init__(self, source: Served, as_encoder: bool) -> None:
        require_extra("openai", "server", "--server")
        self._served = source

    def describe(self, inputs: Inputs, settings: ModelSettings) -> ModelInfo:
        if settings.device or settings.precision not in (None, AUTO):
            raise AskanceError("The server runs the model; leave out --device and --precision.")
        check_count("--batch-size", settings.batch_size, 1, _MOST_AT_ONCE)
        return ModelInfo(self._served.name, "generate", task_source="--server", has_layers=False)

    def hashes(self, inputs: Inputs, settings: ModelSettings) -> Hashes:
        """Have the store made anew from the journal, so that failed requests are tried again."""
        return Hashes(digest_of([self._served.name]), is_whole=False)

    def preparation(self, inputs: Inputs, settings: ModelSettings) -> Preparation:
        return Preparation(prompts_digest(inputs, FOR_CHAT), sampling=settings.sampling(_USUAL))

    def plan(self, inputs: Inputs, settings: ModelSettings) -> list[str]:
        sampling, done = settings.sampling(_USUAL), self._journal(settings).answers
        prompts = prompts_of(inputs, np.arange(len(inputs)), FOR_CHAT)
        needed = {key for prompt in prompts for key in _requests(prompt, sampling)}
        kept = len(needed & done.keys())
        return [
            plan_in_words(self._served.name, inputs, FOR_CHAT, sampling),
            f"That takes {len(needed) - kept:,} requests to {self._served.url}, "
            f"{settings.batch_size or _AT_ONCE} at a time; --batch-size changes that."
            + (f" {kept:,} more were finished earlier." if kept else ""),
        ]

    def batches(self, inputs: Inputs, rows: Array, settings: ModelSettings) -> list[PlannedBatch]:
        return [PlannedBatch(row, 1) for row in rows[:, None]]

    @contextmanager
    def running(self, inputs: Inputs, settings: ModelSettings) -> Iterator[Running]:
        journal = self._journal(settings)
        client = Client(self._served, has_answered=bool(journal.answers))
        asking = _Asking(
            client, journal, settings.sampling(_USUAL), settings.batch_size or _AT_ONCE
        )
        with closing(client), closing(asking):
            try:
                yield Running(asking.run)
            except KeyboardInterrupt:
                announce("Waiting for the requests under way, to keep their answers.", True)
                raise

    def _journal(self, settings: ModelSettings) -> Journal:
        name = f"requests-{digest_of([self._served.url, self._served.name])[:10]}.jsonl"
        return Journal(settings.keep_in and settings.keep_in / name)


def _requests(prompt: str, sampling: Sampling) -> dict[str, int | None]:
    """Return the hash and the seed of each request for a prompt. The greedy one has no seed.

    Each sample is a request of its own, as servers differ in what they make of `n`.
    """
    seeds = (sample_seed(sampling["seed"], prompt, n) for n in range(sampling["generations"]))
    return {digest_of([prompt, sampling["max_tokens"], s])[:32]: s for s in (None, *seeds)}


class _Asking:
    """Threads that each make one prompt's requests in turn."""

    def __init__(self, client: Client, journal: Journal, sampling: Sampling, threads: int) -> None:
        self._client, self._journal, self._sampling = client, journal, sampling
        self._pool, self._ahead = ThreadPoolExecutor(threads), threads * _WAITING_PER_THREAD
        self._is_stopped = threading.Event()
        self._cause: AskanceError | None = None

    def close(self) -> None:
        """Wait for the requests under way, so that their answers are kept, and make no more."""
        self._is_stopped.set()
        self._pool.shutdown(cancel_futures=True)

    def run(self, inputs: Inputs, batches: Iterable[Array]) -> Iterator[Arrays]:
        begun: dict[str, Future[Generation]] = {}
        waiting: deque[list[Future[Generation]]] = deque()
        for rows in batches:
            prompts = prompts_of(inputs, rows, FOR_CHAT)
            for prompt in set(prompts) - begun.keys():
                begun[prompt] = self._pool.submit(self._answer, prompt)
            waiting.append([begun[prompt] for prompt in prompts])
            # The first goes alone, to show a wrong key or a refused field at the cost of one.
            if len(waiting) > self._ahead or len(begun) == 1:
                yield self._finished(waiting.popleft())
        yield from map(self._finished, waiting)

    def _finished(self, futures: list[Future[Generation]]) -> Arrays:
        records = [future.result() for future in futures]
        if self._cause is not None:
            raise self._cause
        return {RECORDS: as_records(records)}

    def _answer(self, prompt: str) -> Generation:
        greedy, *samples = _requests(prompt, self._sampling).items()
        said = self._ask(prompt, *greedy).copy()
        if said["answer"] is not None:
            answers = [self._ask(prompt, *sample)["answer"] for sample in samples]
            said["samples"] = [answer for answer in answers if answer is not None]
            if None in answers:
                said["failed_samples"] = answers.count(None)
        return said

    def _ask(self, prompt: str, request: str, seed: int | None) -> Generation:
        if request in self._journal.answers or self._is_stopped.is_set():
            return self._journal.answers.get(request, Generation(answer=None))
        try:
            said = self._client.ask(prompt, self._sampling["max_tokens"], seed)
            if said["answer"] is not None:
                self._journal.add(request, said)
        except AskanceError as error:
            self._cause = self._cause or error
            self._is_stopped.set()
            return Generation(answer=None)
        return said
