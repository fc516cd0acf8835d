"""A model under test: outputs, recurrent signals and gradients for any batch of raw inputs."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from askance.arrays import Array
from askance.backends.model import Model
from askance.backends.pytorch.feeding.calling import Call, Caller
from askance.backends.pytorch.feeding.outputs import output_scores, to_array
from askance.backends.pytorch.probing.layouts import Layout, find_layout
from askance.backends.pytorch.probing.precision import without_cudnn
from askance.backends.pytorch.probing.recurrent import SIGNALS, Pass, Probe
from askance.backends.subjects import Seen, Slopes, Subject
from askance.core.inputs import Inputs
from askance.coverage.observation import Observation
from askance.errors import AskanceError
from askance.modalities.catalogue import modality_of


class ProbedSubject(Subject):
    """A module whose gradients and recurrent signals can be read. Use it inside `evaluating`.

    `state` and `gate` name the two signals to observe.
    """

    def __init__(
        self, model: Model, like: Inputs, layer: str | None, state: str, gate: str
    ) -> None:
        self.model, self.probe = model, Probe(model.module, layer)
        self.is_recurrent = bool(self.probe)
        self.differentiable = modality_of(like).holds_numbers  # until a backward pass fails
        self._like, self._state, self._gate = like, state, gate
        self._caller = Caller(model)
        self._checked = False

    @property
    def layer(self) -> str:
        return self.probe.name

    def run(
        self,
        items: Any,
        lengths: Array | None,
        *,
        observe: bool = True,
        slopes: Slopes | None = None,
    ) -> Seen:
        call = self._prepare(items, lengths)
        leaf = None
        if slopes is not None and self._layout is not None:
            call, leaf = _with_leaf(call)
        observing = observe and self.is_recurrent
        # cuDNN refuses a recurrent backward pass in evaluation mode.
        kernels = without_cudnn() if leaf is not None and leaf.is_cuda else nullcontext()
        with torch.set_grad_enabled(leaf is not None), kernels:
            with self.probe.watching() if observing else nullcontext():
                scores = output_scores(self.model, self._caller.forward(call), call)
            is_double, gradients = scores.dtype == torch.float64, None
            outputs = scores.detach().cpu().numpy().copy() if is_double else to_array(scores)
            if slopes is not None:
                found = _gradients(scores, leaf, slopes(outputs))
                layout = None if found is None or found.size != items.size else self._layout
                gradients = None if found is None or layout is None else layout(found, items.shape)
                self.differentiable = gradients is not None
        with torch.no_grad():
            return Seen(outputs, self._observe(call) if observing else None, gradients)

    def _prepare(self, items: Any, lengths: Array | None) -> Call:
        return self._caller.prepare(self._like.holding(items, lengths), np.arange(len(items)))

    @cached_property
    def _layout(self) -> Layout | None:
        if self.model.encode is None:
            return np.reshape

        def encode(items: Array) -> Array | None:
            leaf = _with_leaf(self._prepare(items, None))[1]
            return None if leaf is None else to_array(leaf)

        return find_layout(encode, self._like.item(0))

    def _observe(self, call: Call) -> Observation:
        passes = self.probe.passes()
        if any(len(each.hidden) != len(call) for each in passes):
            raise AskanceError(
                f"{self.probe.name} does not run on one row per input. If it takes rows first, "
                "it needs batch_first=True or its axes swapped; otherwise choose another --layer."
            )
        if not self._checked:
            self._check(passes)

        def joined(tensors: Sequence[Tensor]) -> Tensor:
            return tensors[0] if len(tensors) == 1 else torch.cat(list(tensors), 1)

        state = joined([each.signal(self._state) for each in passes]).float()
        ran = joined([each.ran for each in passes]).cpu().numpy()
        real, marked = ran.copy(), call.real_steps
        rows: Array | slice = slice(None)
        if marked is not None:
            order = np.argsort(-marked.sum(1), kind="stable")
            if np.array_equal(ran.sum(1), marked.sum(1)[order]):  # the model sorted before packing
                marked, rows = marked[order], order.argsort()
        # A layer that has its own number of steps, as after pooling, cannot use the input's mask.
        if marked is not None and ran.shape[1] in (marked.shape[1], _steps(call)):
            real &= np.pad(marked, ((0, 0), (0, ran.shape[1] - marked.shape[1])))
        gate = np.full(ran.shape, np.nan, np.float32)
        if passes[0].cell.family != "rnn":
            gate = to_array(joined([each.signal(self._gate).mean(2) for each in passes]))
        backwards = passes[0].backwards
        ends = real.argmax(1) if backwards else real.shape[1] - 1 - real[:, ::-1].argmax(1)
        final = joined([each.hidden for each in passes])[np.arange(len(real)), ends]
        positive = state.clamp(min=0).sum(2)
        sums = to_array(positive), to_array(state.sum(2) - positive)
        return Observation.of(
            *sums, gate, to_array(final), ran | passes[0].carries, real, backwards
        )[rows]

    def _check(self, passes: Sequence[Pass]) -> None:
        family = passes[0].cell.family
        if self._state not in SIGNALS[family] or (
            family != "rnn" and self._gate not in SIGNALS[family]
        ):
            raise AskanceError(
                f"{self.probe.name} has only the signals {', '.join(SIGNALS[family])}."
            )
        for each in passes:
            size = max(1.0, float(each.hidden.abs().max()))
            if each.ran.any() and each.error() > size * max(
                1e-3, 16 * torch.finfo(each.hidden.dtype).eps
            ):
                raise AskanceError(
                    f"{self.probe.name} does not follow the equations of its kind, so its gates "
                    "cannot be rebuilt; choose a plain LSTM or GRU with --layer."
                )
        self._checked = True


def _steps(call: Call) -> int:
    first = next((v for v in (*call.args, *call.keywords.values()) if isinstance(v, Tensor)), None)
    return 0 if first is None or first.ndim < 2 else int(first.shape[1])


def _with_leaf(call: Call) -> tuple[Call, Tensor | None]:
    """Ask for the gradient at the first floating-point tensor that `encode` made."""
    values = (*call.args, *call.keywords.values())
    found = next((v for v in values if isinstance(v, Tensor) and v.is_floating_point()), None)
    if found is None:
        return call, None
    leaf = found.detach().requires_grad_()
    with torch.enable_grad():
        fed = leaf.clone()  # the model may change its input in place
    keywords = {name: fed if value is found else value for name, value in call.keywords.items()}
    return replace(
        call, args=tuple(fed if v is found else v for v in call.args), keywords=keywords
    ), leaf


def _gradients(scores: Tensor, leaf: Tensor | None, slopes: Array) -> Array | None:
    if leaf is None or not scores.requires_grad:
        return None
    weights = torch.as_tensor(slopes).to(scores)
    (found,) = torch.autograd.grad(scores, leaf, weights, allow_unused=True)
    return None if found is None else np.nan_to_num(to_array(found))
