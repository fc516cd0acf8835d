"""Running a model on a batch of inputs, for its outputs and traces."""

from contextlib import ExitStack

import numpy as np
import torch

from askance.arrays import Array, blocks
from askance.errors import AskanceError
from askance.inputs.records import KIND_NAMES, Inputs
from askance.models.calling import Call, Caller
from askance.models.hooks import watching
from askance.models.layers import Reading, plan_reading
from askance.models.model import Model
from askance.models.outputs import read_scores, read_span_logits, to_array
from askance.models.pooling import POOLINGS, Rows, join_windows, unseen_context
from askance.models.spans import Window, merge_windows, read_window

_WINDOWS_AT_ONCE = 16


class Tracer:
    """Runs one model over one set of inputs. Use it inside `evaluating`."""

    def __init__(self, model: Model, inputs: Inputs) -> None:
        if (model.task == "qa") != (inputs.kind == "qa"):
            raise AskanceError(
                f"The model's task is {model.task!r}, but {inputs.source} holds "
                f"{KIND_NAMES[inputs.kind]}; questions go with askance.Model(task='qa')."
            )
        self.model, self.inputs = model, inputs
        self._caller = Caller(model)
        self._reading: Reading | None = None

    @torch.no_grad()
    def read_layer(self, layer: str | None, pool: str | None) -> Reading:
        """Have `run` return traces too."""

        def trial(rows: int) -> object:
            call = self._caller.prepare(self.inputs, np.zeros(rows, int))
            return self._caller.forward(call.take(slice(rows)))

        self._reading = plan_reading(self.model, layer, pool, trial)
        return self._reading

    @torch.no_grad()
    def run(self, rows: Array) -> dict[str, Array]:
        """The store's arrays for these rows, the same however the rows are batched."""
        call = self._caller.prepare(self.inputs, rows)
        if self.model.task == "qa":
            return self._answer(call, rows)
        output, activations = self._forward(call)
        results = read_scores(self.model, output, call)
        # A maximum lets −infinity through, which is how models rule a class out.
        self._check_finite(results["scores"].max(axis=1), rows, "output")
        if activations is not None:
            pooled = self._pool(Rows(activations, call.real_steps, call.real_steps), rows)
            results["traces"] = np.concatenate(pooled, axis=1)
        return results

    def _answer(self, call: Call, rows: Array) -> dict[str, Array]:
        assert call.offsets is not None
        unseen = unseen_context(call.offsets, call.owners)
        windows: list[Window] = []
        pooled = []
        for part in blocks(len(call), max(len(rows), _WINDOWS_AT_ONCE)):
            piece = call.take(part)
            output, activations = self._forward(piece)
            starts, ends = read_span_logits(self.model, output, piece)
            self._check_finite(starts.max(axis=1) + ends.max(axis=1), rows[piece.owners], "output")
            windows += map(read_window, starts, ends, call.offsets[part])
            if activations is not None:
                spans = np.array([window.best_steps for window in windows[part]])
                context = call.offsets[part, :, 0] >= 0
                seen = Rows(activations, piece.real_steps, unseen[part], context, spans)
                pooled.append(self._pool(seen, rows[piece.owners]))
        owned = [np.flatnonzero(call.owners == owner) for owner in range(len(rows))]
        answers = [merge_windows([windows[n] for n in own]) for own in owned]
        results = {name: np.stack([answer[name] for answer in answers]) for name in answers[0]}
        if self._reading is not None:
            scores = np.array([window.best_score for window in windows])
            sections = [
                join_windows(pooling, np.concatenate(pieces), owned, scores, unseen.sum(axis=1))
                for pooling, *pieces in zip(self._reading.poolings, *pooled, strict=True)
            ]
            results["traces"] = np.concatenate(sections, axis=1)
        return results

    def _forward(self, call: Call) -> tuple[object, Array | None]:
        latest: list[Array] = []

        def keep(tensor: torch.Tensor) -> None:
            latest[:] = [to_array(tensor)]

        with ExitStack() as hook:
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

    def _pool(self, seen: Rows, rows: Array) -> list[Array]:
        assert self._reading is not None
        parts = [POOLINGS[name](seen).astype(np.float32) for name in self._reading.poolings]
        for part in parts:
            self._check_finite(part, rows, "trace")
        return parts

    def _check_finite(self, values: Array, rows: Array, what: str) -> None:
        finite = np.isfinite(values).reshape(len(rows), -1).all(axis=1)
        if not finite.all():
            row = int(rows[finite.argmin()])
            raise AskanceError(
                f"The model's {what} holds NaN or infinity for row {row} of {self.inputs.source} "
                f"(id {self.inputs.ids[row]}); drop that input, or run the model in float32."
            )
