"""Running a model on a batch of inputs, for its outputs and traces."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from askance.arrays import Array, Arrays, blocks, joined
from askance.backends.model import Model
from askance.backends.pytorch.feeding.attention import quick_attention
from askance.backends.pytorch.feeding.calling import Call, Caller, is_built_in
from askance.backends.pytorch.feeding.outputs import read_scores, read_span_logits, to_array
from askance.backends.pytorch.feeding.placement import device_of
from askance.backends.pytorch.feeding.windows import WindowEncoder
from askance.backends.pytorch.model import form_of
from askance.backends.pytorch.traces.hooks import watching
from askance.backends.pytorch.traces.layers import Reading, plan_reading
from askance.backends.pytorch.traces.pooling import POOLINGS, Passed, join_windows, unseen_context
from askance.backends.pytorch.traces.spans import Window, merge_windows, read_window
from askance.backends.running import alike_count
from askance.core.inputs import Inputs
from askance.core.models import Form
from askance.devices import is_out_of_memory
from askance.errors import AskanceError
from askance.threads import one_ahead

_WINDOWS_AT_ONCE = 16
# Some windows of a call, with their start logits, end logits and activations.
_Piece = tuple[Array, Array, Array, Array | None]


@dataclass(frozen=True)
class _Rows:
    """Some rows of the inputs, which a message can name."""

    inputs: Inputs
    numbers: Array

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, part: slice | Array) -> "_Rows":
        return _Rows(self.inputs, self.numbers[part])

    def check_finite(self, values: Array, what: str) -> None:
        finite = np.isfinite(values).reshape(len(self), -1).all(axis=1)
        if not finite.all():
            row = int(self.numbers[finite.argmin()])
            raise AskanceError(
                f"The model's {what} holds NaN or infinity for row {row} of {self.inputs.source} "
                f"(id {self.inputs.ids[row]}); drop that input, or run the model in float32."
            )


class Tracer:
    """Runs one model. Use it inside `evaluating`."""

    def __init__(self, model: Model) -> None:
        self._model, self._caller = model, Caller(model)
        self._reading: Reading | None = None
        self._most_rows = sys.maxsize
        self._attention = quick_attention(model.module)

    @torch.no_grad()
    def read_layer(self, inputs: Inputs, layer: str | None, pool: str | None) -> Reading:
        """Have `run` return traces too."""

        def trial(rows: int) -> object:
            call = self._caller.prepare(inputs, np.zeros(rows, int))
            return self._caller.forward(call.take(slice(rows)))

        with self._shrinking(1):
            self._reading = reading = plan_reading(self._model, layer, pool, trial)
        return reading

    def run(self, inputs: Inputs, batches: Iterable[Array]) -> Iterator[Arrays]:
        """Yield the arrays for each batch of rows, the same however the rows are batched.

        Encoding the next batch and decoding the last go on beside each forward pass. The user's
        own `encode` may call the model, so it keeps to the model's thread.
        """
        calls = (one_ahead if is_built_in(self._model.encode) else map)(
            self._prepare, (_Rows(inputs, rows) for rows in batches)
        )
        return one_ahead(lambda finish: finish(), (self._launch(*call) for call in calls))

    @torch.no_grad()
    def _prepare(self, rows: _Rows) -> tuple[_Rows, Call | None]:
        """Encode a batch, or return no call if there is no memory for it."""
        with self._shrinking(len(rows)):
            if len(rows) <= self._most_rows:
                return rows, self._caller.prepare(rows.inputs, rows.numbers)
        return rows, None

    @torch.no_grad()
    def _launch(self, rows: _Rows, call: Call | None) -> Callable[[], Arrays]:
        """Run the model, and return the rest of the work, which needs only NumPy."""
        if call is not None:
            size = min(max(len(rows), _WINDOWS_AT_ONCE), self._most_rows)
            with self._shrinking(min(len(call), size)):
                if form_of(self._model) is Form.SPANS:
                    pieces = [self._read_spans(*part) for part in self._parts(call, size)]
                    return partial(self._answer, call, rows, pieces)
                output, activations = self._forward(call)
                results = read_scores(self._model, output, call)
                return partial(self._score, call, rows, results, activations)
        parts = [self._launch(*self._prepare(rows[p])) for p in blocks(len(rows), self._most_rows)]
        results = joined([finish() for finish in parts])
        return lambda: results

    @contextmanager
    def _shrinking(self, rows: int) -> Iterator[None]:
        """Catch a lack of memory on this many rows, and allow only half as many from then on."""
        try:
            yield
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
            if rows == 1:
                raise AskanceError(
                    "Memory ran out on a single input; free some, lower --window, or try "
                    "--precision bfloat16 or another --device."
                ) from error
            self._most_rows = min(self._most_rows, rows // 2)

    def _score(self, call: Call, rows: _Rows, results: Arrays, activations: Array | None) -> Arrays:
        # A maximum lets −infinity through, which is how models rule a class out.
        rows.check_finite(results["scores"].max(axis=1), "output")
        if activations is not None:
            pooled = self._pool(Passed(activations, call.real_steps, call.real_steps), rows)
            results["traces"] = np.concatenate(pooled, axis=1)
        return results

    def _parts(self, call: Call, size: int) -> Iterator[tuple[Array, Call]]:
        """Cut a call into at most `size` windows at a time, each part with its windows' numbers.

        A long context ends in a short window, so on a CPU those of like length go together.
        """
        numbers, on_cpu = np.arange(len(call)), device_of(self._model.module).type == "cpu"
        has_ends = len(call) > call.owners[-1] + 1 and isinstance(self._model.encode, WindowEncoder)
        if call.real_steps is None or not (on_cpu and has_ends):
            yield from ((numbers[part], call.take(part)) for part in blocks(len(call), size))
            return
        lengths = call.real_steps.sum(axis=1)
        numbers = np.argsort(-lengths, kind="stable")
        while len(numbers):
            part, numbers = np.split(numbers, [alike_count(lengths[numbers[:size]])])
            yield part, call.take(part).unpadded()

    def _read_spans(self, numbers: Array, call: Call) -> _Piece:
        output, activations = self._forward(call)
        return numbers, *read_span_logits(self._model, output, call), activations

    def _answer(self, call: Call, rows: _Rows, pieces: list[_Piece]) -> Arrays:
        assert call.offsets is not None
        unseen = unseen_context(call.offsets, call.owners)
        windows: list[Window] = []
        pooled = []
        for part, starts, ends, activations in pieces:
            owners = rows[call.owners[part]]
            owners.check_finite(starts.max(axis=1) + ends.max(axis=1), "output")
            read = list(map(read_window, starts, ends, call.offsets[part]))
            windows += read
            if activations is not None:
                spans = np.array([window.best_steps for window in read])
                real = None if call.real_steps is None else call.real_steps[part]
                context = call.offsets[part, :, 0] >= 0
                pooled.append(
                    self._pool(Passed(activations, real, unseen[part], context, spans), owners)
                )
        order = np.concatenate([part for part, *_ in pieces])
        places, counts = np.argsort(order), unseen[order].sum(axis=1)
        owned = [places[call.owners == owner] for owner in range(len(rows))]
        answers = [merge_windows([windows[n] for n in numbers]) for numbers in owned]
        results = {name: np.stack([answer[name] for answer in answers]) for name in answers[0]}
        if self._reading is not None:
            scores = np.array([window.best_score for window in windows])
            sections = [
                join_windows(pooling, np.concatenate(parts), owned, scores, counts)
                for pooling, *parts in zip(self._reading.poolings, *pooled, strict=True)
            ]
            results["traces"] = np.concatenate(sections, axis=1)
        return results

    def _forward(self, call: Call) -> tuple[object, Array | None]:
        latest: list[Array] = []

        def keep(tensor: torch.Tensor) -> None:
            latest[:] = [to_array(tensor)]

        with self._attention(), ExitStack() as hook:
            if self._reading is not None:
                hook.enter_context(watching(self._reading.tap, keep))
            output = self._caller.forward(call)
        if self._reading is None:
            return output, None
        if not latest:
            raise AskanceError(f"Some inputs skip {self._reading.tap.name!r}; trace another layer.")
        activations = latest[0]
        if len(call) == 1 and 1 not in activations.shape[:2]:  # the model squeezed its batch away
            return output, activations[None]
        return output, activations.swapaxes(0, 1) if self._reading.rows_second else activations

    def _pool(self, seen: Passed, rows: _Rows) -> list[Array]:
        assert self._reading is not None
        parts = [POOLINGS[name](seen).astype(np.float32) for name in self._reading.poolings]
        for part in parts:
            rows.check_finite(part, "trace")
        return parts
