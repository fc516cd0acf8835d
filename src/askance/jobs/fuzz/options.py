"""The options of `askance cover` and `fuzz`, checked before any model runs."""

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from askance.backends.subjects import Watch
from askance.core.inputs import Inputs
from askance.coverage.thresholds import CRITERIA, DEFAULT_CRITERIA, VARIANTS, Thresholds
from askance.errors import AskanceError, check_count, choose, split_names
from askance.fuzzing.strategies import STRATEGIES
from askance.inputs.columns import Columns
from askance.modalities.catalogue import modality_of
from askance.modalities.reading import read_inputs
from askance.runs.thresholds import load_thresholds
from askance.tasks.catalogue import chosen_task


@dataclass(frozen=True, kw_only=True)
class CoverageOptions:
    """The keywords that say how coverage is measured."""

    layer: str | None
    has_reference: bool
    reference_sample: int | None
    thresholds: str | os.PathLike[str] | None
    criteria: str | Iterable[str] | None
    cell_threshold: float | None
    gate_threshold: float | None
    stepwise_threshold: float | None
    boundary_thresholds: tuple[float, float] | None
    symbols: int | None
    sequence_window: tuple[int, int] | None
    temporal_window: tuple[int, int] | None
    state: str | None
    gate: str | None
    variant: str | None

    def __post_init__(self) -> None:
        check_count("--reference-sample", self.reference_sample)
        thresholds = {
            "--cell-threshold": [self.cell_threshold],
            "--gate-threshold": [self.gate_threshold],
            "--stepwise-threshold": [self.stepwise_threshold],
            "--boundary-thresholds": self.boundary_thresholds or [],
        }
        for name, values in thresholds.items():
            if not all(value is None or math.isfinite(value) for value in values):
                raise AskanceError(f"{name} is not finite; give a plain number.")

    def wanted_criteria(self) -> list[str]:
        names = split_names(self.criteria or DEFAULT_CRITERIA)
        return [choose("The criterion", name, CRITERIA) for name in names]

    def starting_thresholds(self) -> Thresholds:
        """Return an earlier run's thresholds, or else those that the user has set."""
        flags: Any = {
            "cell": self.cell_threshold,
            "gate": self.gate_threshold,
            "stepwise": self.stepwise_threshold,
            "boundary": self.boundary_thresholds,
            "gate_name": self.gate,
            "symbols": self.symbols,
            "sequence_window": self.sequence_window,
            "temporal_window": self.temporal_window,
            "state": self.state,
            "variant": None
            if self.variant is None
            else choose("--variant", self.variant, VARIANTS),
        }
        flags = {name: value for name, value in flags.items() if value is not None}
        if self.thresholds is None:
            return Thresholds(**flags)
        if flags or self.has_reference:
            raise AskanceError(
                "--thresholds fixes every threshold, window and signal; leave out --reference and "
                "the flags that set them."
            )
        return load_thresholds(Path(self.thresholds))

    def read_reference(
        self, reference: Any, columns: Columns, like: Inputs, seed: int
    ) -> Inputs | None:
        if reference is None:
            return None
        read = read_inputs(
            reference, columns, role="reference", sample=self.reference_sample, seed=seed
        )
        return read if read.modality != like.modality else modality_of(read).aligned(read, like)

    def watch(self, start: Thresholds, device: str | None) -> Watch:
        return Watch(device, self.layer or start.layer or None, start.state, start.gate_name)


@dataclass(frozen=True, kw_only=True)
class SearchOptions:
    """The keywords of `fuzz` that choose its originals and steer its search."""

    sample: int | None
    has_ranking: bool
    top: int | None
    task: str | None
    tolerance: Any
    budget: int | None
    strategy: str
    baseline: bool
    seed: int

    def __post_init__(self) -> None:
        check_count("--sample", self.sample)
        check_count("--budget", self.budget)
        check_count("--top", self.top)
        check_count("--seed", self.seed, 0)
        if (
            self.tolerance is not None
            and self.task is not None
            and not chosen_task(self.task).takes_tolerance
        ):
            raise AskanceError("--tolerance is for --task regress; leave one of them out.")
        if not self.has_ranking and self.top is not None:
            raise AskanceError("--top counts the riskiest inputs; pass their --ranking too.")
        if self.has_ranking and self.sample is not None:
            raise AskanceError("--ranking picks the originals; use --top in place of --sample.")

    def strategies(self) -> list[str]:
        """Return the strategy, and after it the baseline's if that was asked for."""
        strategy = choose("--strategy", self.strategy, STRATEGIES)
        return [strategy, "random"] if self.baseline else [strategy]
