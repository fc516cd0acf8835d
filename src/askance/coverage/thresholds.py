"""Everything that defines the criteria, so that two suites can be measured alike."""

from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise

import numpy as np

from askance.arrays import Array
from askance.coverage.criteria import Criterion, Ranges, Words, in_window, segment_means
from askance.coverage.observation import Observation
from askance.errors import AskanceError, check_count, choose

DEFAULT_CRITERIA = ("neuron", "cell", "gate", "sequence", "boundary", "stepwise", "temporal")
CRITERIA = (*DEFAULT_CRITERIA, "neuron_bins", "neuron_tails", "neuron_high")
VARIANTS = ("papers", "code")
MAX_WORDS = 20_000
_SEQUENCE_STEPS, _SEGMENTS, _TEMPORAL_SYMBOLS = 5, 5, 3
# The first generation asks for the uncommon, and the second for the edge of what training showed.
_UNCOMMON, _EDGE = 95, 99.9
_NEURON_TAIL, _FLAT_WINDOW = 0.7, 0.01


@dataclass(frozen=True)
class Thresholds:
    """A threshold that is None is set by `calibrated`.

    The variant "code" follows testRNN's code where it departs from its papers.
    """

    state: str = "h"
    gate_name: str = "f"
    variant: str = "papers"
    symbols: int = 2
    sequence_window: tuple[int, int] | None = None
    temporal_window: tuple[int, int] | None = None
    cell: float | None = None
    gate: float | None = None
    stepwise: float | None = None
    boundary: tuple[float, float] | None = None
    layer: str = ""
    steps: int = 0
    units: int = 0
    moments: dict[str, tuple[float, float]] = field(default_factory=dict)  # mean and deviation

    def __post_init__(self) -> None:
        object.__setattr__(self, "state", choose("--state", self.state, "hc"))
        object.__setattr__(self, "gate_name", choose("--gate", self.gate_name, "fio"))
        check_count("--symbols", self.symbols, 2)
        for window in filter(None, (self.sequence_window, self.temporal_window)):
            if not 0 <= window[0] <= window[1] < (self.steps or np.inf):
                raise AskanceError(
                    f"The window {window[0]} to {window[1]} is not within the layer's "
                    f"{self.steps or ''} steps; give its first and last, counting from 0."
                )
        if self.symbols > 26 or self.symbols ** min(self._sequence_steps, 20) > MAX_WORDS:
            raise AskanceError(
                f"{self.symbols} symbols over {self._sequence_steps} steps make more than "
                f"{MAX_WORDS:,} words; use fewer, or a shorter --sequence-window."
            )

    @property
    def _sequence_steps(self) -> int:
        first, last = self.sequence_window or (
            1,
            min(_SEQUENCE_STEPS, self.steps or _SEQUENCE_STEPS),
        )
        return last - first + 1

    def calibrated(self, seen: Observation, layer: str, steps: int) -> "Thresholds":
        own = replace(self, layer=layer, steps=steps, units=seen.final.shape[1])
        seen, window = seen.over(steps), self.temporal_window

        def pooled(values: Array) -> Array:
            known = values[~np.isnan(values)].astype(float)
            return known if known.size else np.zeros(1)

        def percentile(values: Array, rank: float) -> float:
            return float(np.percentile(pooled(values), rank))

        def of_range(values: Array, share: float) -> float:
            known = pooled(in_window(values, window))
            return float(known.min() + share * np.ptp(known))

        gates = in_window(seen.gate, window)
        found = {
            "cell": percentile(seen.change, _UNCOMMON),
            "gate": percentile(seen.gate, _UNCOMMON),
            "stepwise": percentile(in_window(seen.change, window), _EDGE),
            "boundary": (percentile(gates, 100 - _EDGE), percentile(gates, _EDGE)),
        }
        if self.variant == "code":
            found |= {
                "stepwise": of_range(seen.net_change, 0.6),
                "boundary": (0, of_range(seen.net, 0.8)),
            }
        moments = {}
        for name in ("positive", "negative", "net"):
            values = getattr(seen, name)
            parts = (
                in_window(values, self.sequence_window, own._sequence_steps),
                in_window(values, window),
            )
            for family, part in zip(("sequence", "temporal"), map(pooled, parts), strict=True):
                moments[f"{family}_{name}"] = float(part.mean()), float(part.std() or 1)
        unset = {name: value for name, value in found.items() if getattr(self, name) is None}
        return replace(own, moments=moments, **unset)  # type: ignore[arg-type]

    def criteria(self, wanted: list[str], has_gate: bool) -> dict[str, Criterion]:
        assert self.cell is not None and self.gate is not None
        assert self.stepwise is not None and self.boundary is not None
        low, high = self.boundary
        units = partial(Ranges, lambda seen: seen.final, "unit", self.units)

        def steps(name: str, ranges: dict[str, tuple[float, float]], closed: bool) -> Ranges:
            return Ranges(lambda seen: getattr(seen, name), "step", self.steps, ranges, closed)

        edges, top = np.linspace(-1, 1, 11).round(1).tolist(), {"high": (_NEURON_TAIL, np.inf)}
        is_code = self.variant == "code"
        families: dict[str, dict[str, Criterion]] = {
            "neuron": {"": units({"": (0, np.inf)})},
            "neuron_bins": {"": units({f"{a} to {b}": (a, b) for a, b in pairwise(edges)}, True)},
            "neuron_tails": {"": units({"low": (-np.inf, -_NEURON_TAIL), **top})},
            "neuron_high": {"": units(top)},
            "cell": {"": steps("change", {"": (self.cell, np.inf)}, False)},
            "gate": {"": steps("gate", {"": (self.gate, np.inf)}, False)} if has_gate else {},
            "sequence": {
                f"_{name}": Words(partial(self._sequence, name), self._sequence_steps, self.symbols)
                for name in ("positive", "negative")
            },
            "stepwise": {
                "": steps(
                    "net_change" if is_code else "change", {"": (self.stepwise, np.inf)}, True
                )
            },
            "temporal": {
                f"_{name}" * (not is_code): Words(
                    partial(self._temporal, name), _SEGMENTS, _TEMPORAL_SYMBOLS
                )
                for name in (["net"] if is_code else ["positive", "negative"])
            },
            "boundary": {},
        }
        if is_code:
            families["boundary"] = {"": steps("net", {"high": (high, np.inf)}, True)}
        elif has_gate:
            families["boundary"] = {
                "": steps("gate", {"low": (-np.inf, low), "high": (high, np.inf)}, True)
            }
        return {name + part: own for name in wanted for part, own in families[name].items()}

    def _sequence(self, name: str, seen: Observation) -> Array:
        values = in_window(getattr(seen, name), self.sequence_window, self._sequence_steps)
        if self.variant == "code":  # by the test's own window, which puts two words out of reach
            spread = values.std(axis=1, keepdims=True)
            normal = (values - values.mean(axis=1, keepdims=True)) / np.maximum(
                spread, _FLAT_WINDOW
            )
            return np.where(spread < _FLAT_WINDOW, values, normal)
        mean, deviation = self.moments[f"sequence_{name}"]
        return (values - mean) / deviation

    def _temporal(self, name: str, seen: Observation) -> Array:
        mean, deviation = self.moments[f"temporal_{name}"]
        values = in_window(getattr(seen, name), self.temporal_window)
        return (segment_means(values, _SEGMENTS) - mean) / deviation
