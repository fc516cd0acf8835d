"""A fuzz run as a summary, as files, and as its report shows it."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from importlib import resources
from pathlib import Path
from typing import Any, cast

import numpy as np

from askance.arrays import Array
from askance.atomic import write_text
from askance.core.inputs import Inputs
from askance.core.summaries.common import Details, GateSummary, TableCells
from askance.core.summaries.fuzz import (
    BaselineSummary,
    FuzzSettings,
    FuzzSummary,
    ReplaySettings,
    SearchSummary,
)
from askance.coverage.thresholds import Thresholds
from askance.decisions.rows import Rows
from askance.fuzzing.driver import Tests
from askance.fuzzing.outcome import Outcome
from askance.jobs.fuzz.fragility import by_mutation, fragile_parts
from askance.jobs.fuzz.measuring import Measured, one_inputs_signals
from askance.jobs.fuzz.mending import verdicts_on
from askance.jobs.fuzz.search import Plan
from askance.jobs.shared.describing import describe_inputs
from askance.runs.failures import StoredFailures, save_failures, save_mutants
from askance.runs.folder import make_summary, write_table
from askance.scratch import pick

_RADIUS_POINTS, _SHOWN_FAILURES, _SHOWN_OF_KIND = 20, 24, 6
# By whether the model is right on the original, and on its mutant.
_EFFECTS = {(True, False): "breaks", (False, True): "mends"}
_WORST_FIRST = ("breaks", "changes", "mends")
_CARD_COLUMNS = (
    "original",
    "before",
    "after",
    "distance",
    "found_by",
    "first_text",
    "mutation",
    "effect",
)
_PYTEST_FILES = ("test_failures.py", "conftest.py")
FILES = ("failures.csv", "failures.json", *_PYTEST_FILES)


@dataclass(frozen=True)
class Fuzzed:
    """A finished search, in each form that the job writes."""

    plan: Plan
    outcome: Outcome
    thresholds: Thresholds | None
    replaying: ReplaySettings

    @cached_property
    def _owners(self) -> Array:
        return np.array([failure.owner for failure in self.outcome.failures], int)

    @cached_property
    def _verdicts(self) -> list[tuple[Any, Any]]:
        return self._verdicts_of(self.outcome)

    def _verdicts_of(self, outcome: Outcome) -> list[tuple[Any, Any]]:
        plan = self.plan
        return verdicts_on(plan.bed, plan.originals, plan.before, outcome.failures, self.replaying)

    @cached_property
    def _effects(self) -> list[str]:
        """What each mutant does to its original's prediction, as far as labels tell."""
        return [_EFFECTS.get(verdict, "changes") for verdict in self._verdicts]

    @property
    def broken(self) -> int | None:
        """How many failures count against the model; None if no mutant could be run."""
        has_run = len(self.outcome.mutants()[0]) > 0
        return len(self._effects) - self._effects.count("mends") if has_run else None

    @cached_property
    def _corpus(self) -> Tests:
        return Tests.joined(self.outcome.corpus)

    @cached_property
    def _measured(self) -> Measured | None:
        tally, seen = self.outcome.tally, self._corpus.observation
        if self.thresholds is None or tally is None or seen is None:
            return None
        return Measured(self.thresholds, tally, seen, len(self.plan.originals))

    @cached_property
    def stored(self) -> StoredFailures:
        space, owners = self.plan.space, self._owners
        originals = space.originals[owners]
        inputs = np.array([failure.input for failure in self.outcome.failures], originals.dtype)
        lengths, contexts = (
            None if v is None else v[owners] for v in (space.lengths, self.plan.contexts)
        )
        ids = pick(self.plan.originals.ids, owners)
        settings = self.replaying.copy()
        settings["outputs"] = int(np.prod(self.plan.before.shape[1:]))
        settings["mends"] = [n for n, e in zip(ids, self._effects, strict=True) if e == "mends"]
        settings["wrong"] = [n for n, v in zip(ids, self._verdicts, strict=True) if v[0] is False]
        return StoredFailures(
            ids, originals, inputs.reshape(originals.shape), lengths, contexts, settings
        )

    @cached_property
    def table(self) -> TableCells:
        """The columns of `failures.csv`."""
        stored, failures = self.stored, self.outcome.failures
        columns: TableCells = {
            "original": stored.ids,
            "before": self.plan.oracle.describe(self.plan.before[self._owners]),
            **{n: [getattr(f, n) for f in failures] for n in ("after", "distance", "found_by")},
        }
        domain = self.plan.bed.domain
        columns |= domain.failure_columns(stored.originals, stored.inputs, stored.contexts)
        if domain.changes_words:
            columns["mutation"] = [failure.mutation for failure in failures]
        return columns | {"effect": self._effects}

    def summary(
        self,
        reference: Inputs | None,
        settings: FuzzSettings,
        baseline: Outcome | None,
        gates: list[GateSummary],
    ) -> FuzzSummary:
        plain: BaselineSummary | None = None
        if baseline is not None:
            coverage = None if baseline.tally is None else baseline.tally.coverage()
            plain = {**self._figures(baseline), "coverage": coverage}
            effects = list(map(_EFFECTS.get, self._verdicts_of(baseline)))
            plain["originals_broken"] -= effects.count("mends")
        content = {
            "inputs": describe_inputs(self.plan.originals),
            "reference": None if reference is None else describe_inputs(reference),
            "model": self.plan.bed.model_summary(),
            "settings": settings,
            **self._figures(self.outcome),
            "coverage": None if self._measured is None else self._measured.summary(),
            "originals_broken": self.broken or 0,
            "mended": self._effects.count("mends"),
            "is_random": self.outcome.is_random,
            "mutations": by_mutation(self.outcome, self._effects),
            "fragile": fragile_parts(self.plan, self.outcome),
            "baseline": plain,
            "notes": self._notes(),
            "gates": gates,
        }
        return make_summary("fuzz", cast(FuzzSummary, content))

    def _figures(self, outcome: Outcome) -> SearchSummary:
        distances, adversarial = outcome.mutants()
        return {
            "evaluations": outcome.spent,
            "originals_broken": len(outcome.failures),
            "mutants": len(distances),
            "adversarial": int(adversarial.sum()),
            "adversarial_rate": float(adversarial.sum() / max(len(distances), 1)),
            "mean_perturbation": _mean(distances[adversarial]),
            "goal_reached": self.plan.reached(outcome),
            "phases": {
                name: dict(phase) for name, phase in outcome.phases.items() if phase["evaluations"]
            },
        }

    def _notes(self) -> list[str]:
        notes = list(dict.fromkeys(self.plan.bed.notes))
        if not len(self.outcome.mutants()[0]) and not self.plan.reached(self.outcome):
            notes.append(
                "No mutant was both new and within the radius; raise --radius, or check the "
                "mutator or --mutations."
            )
        if self.outcome.rejected:
            notes.append(
                f"The checker left out {self.outcome.rejected:,} mutants that say something else."
            )
        if self.outcome.unreadable:
            notes.append(
                f"The model raised an error on {self.outcome.unreadable:,} mutants, which are left "
                "out. Its encoder may not know capitals or punctuation; --mutations picks kinds."
            )
        if self.outcome.is_random:
            notes.append(
                "The model answers one input differently from run to run. That is no failure, so "
                f"each must repeat eight times, and {self.outcome.wavering:,} originals whose "
                "prediction wavers were left out. Shares of adversarial mutants include noise."
            )
        elif self.outcome.unstable:
            notes.append(
                f"{self.outcome.unstable:,} failures did not hold when run alone, and were "
                "dropped; the model depends on its batch."
            )
        if self.plan.bed.domain.is_continuous and not self.outcome.differentiable:
            notes.append("No gradient reaches the inputs, so the search did without.")
        return notes

    def details(self) -> Details:
        plan, effects = self.plan, self._effects
        rows = sorted(range(len(effects)), key=lambda row: _WORST_FIRST.index(effects[row]))
        rows_of = Rows.of(plan.originals, plan.originals)
        details: Details = {
            "failures": list(map(self._card, rows[:_SHOWN_FAILURES])),
            "by_mutation": self._by_mutation(),
            "by_radius": self._by_radius(),
            "originals": plan.originals.ids,
            "fingerprints": {name: rows_of.fingerprint(name) for name in plan.originals.ids},
        }
        if self._measured is None or plan.seen is None:
            return details
        shown = int(self._owners[0]) if len(self._owners) else 0
        signals = one_inputs_signals(plan.bed, plan.originals, plan.seen, shown)
        return details | self._measured.details() | {"signals": signals}

    def write(self, folder: Path) -> None:
        save_failures(folder, self.stored)
        write_table(folder / "failures.csv", self.table)
        nearest = {failure.owner: failure.distance for failure in self.outcome.failures}
        ids = self.plan.originals.ids
        write_table(
            folder / "radii.csv", {"id": ids, "breaks_at": list(map(nearest.get, range(len(ids))))}
        )
        for name in _PYTEST_FILES:
            source = resources.files("askance.runs") / "pytest" / f"{name}.txt"
            write_text(folder / name, source.read_text(encoding="utf-8"))
        if (measured := self._measured) is None:
            return
        corpus, originals = self._corpus, self.plan.originals
        ids = pick(originals.ids, corpus.owners)
        if corpus.inputs.dtype == object:
            measured.write(folder, original=ids, text=corpus.inputs.tolist())
            return
        rows = np.unique([row for suite in measured.suites.values() for row in suite]).astype(int)
        lengths = None if originals.lengths is None else originals.lengths[corpus.owners[rows]]
        save_mutants(folder / "suites.npz", pick(ids, rows), corpus.inputs[rows], lengths)
        measured.write(folder, original=ids, row=rows.searchsorted(np.arange(len(ids))).tolist())

    def _card(self, row: int) -> Details:
        """Show one failure beside its original."""
        stored = self.stored
        length = None if stored.lengths is None else stored.lengths[row]
        original = self.plan.originals.take(self._owners[row : row + 1])
        return {
            "label": self.plan.bed.task.targets(original).get(0),
            "are_right": self._verdicts[row],
            **{name: self.table[name][row] for name in _CARD_COLUMNS if name in self.table},
            **self.plan.bed.domain.preview(stored.originals[row], stored.inputs[row], length),
        }

    def _by_mutation(self) -> dict[str, list[Details]]:
        rows = defaultdict[str, list[int]](list)
        for row, kind in enumerate(self.table.get("mutation", [])):
            rows[kind] += [] if self._effects[row] == "mends" else [row]
        return {kind: list(map(self._card, each[:_SHOWN_OF_KIND])) for kind, each in rows.items()}

    def _by_radius(self) -> dict[str, list[Any]] | None:
        """Count the mutants, shrinking steps and stored failures within each radius."""
        distances, adversarial = self.outcome.mutants(with_shrinking=True)
        if not distances.any():
            return None
        radii = np.linspace(0, max(self.plan.space.radius, distances.max()), _RADIUS_POINTS + 1)[1:]
        failing = np.array([failure.distance for failure in self.outcome.failures])
        return {
            "radius": radii.tolist(),
            "adversarial_rate": [_mean(adversarial[distances <= radius]) for radius in radii],
            "mean_perturbation": [_mean(failing[failing <= radius]) for radius in radii],
            "originals_broken": [int((failing <= radius).sum()) for radius in radii],
        }


def _mean(values: Array) -> float | None:
    return float(values.mean()) if values.size else None
