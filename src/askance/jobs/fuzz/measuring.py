"""Coverage as `cover` and `fuzz` both set it up and report it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.backends.subjects import Subject
from askance.core.inputs import Inputs
from askance.core.summaries.common import Details, GateSummary, TableCells
from askance.core.summaries.fuzz import CoverageSummary, CriterionSummary
from askance.coverage.criteria import Ranges
from askance.coverage.gaps import describe_gap
from askance.coverage.observation import Observation
from askance.coverage.tally import Tally, minimal_suite
from askance.coverage.thresholds import Thresholds
from askance.errors import AskanceError, listing, split_names
from askance.jobs.fuzz.testbed import Testbed
from askance.jobs.shared.gates import Gate
from askance.runs.folder import write_table
from askance.runs.thresholds import save_thresholds

_SHOWN_STEPS = 60


def parse_shares(flag: str, goal: Any, criteria: Iterable[str]) -> dict[str, float]:
    """Read shares from 0.9, "cell=0.9,gate=0.8" or a dict. "sequence" stands for both its parts."""
    entries = (
        goal.items()
        if isinstance(goal, Mapping)
        else [p.rpartition("=")[::2] for p in split_names("" if goal is None else str(goal))]
    )
    criteria, goals = list(criteria), dict[str, float]()
    for name, share in entries:
        named = [
            c
            for c in criteria
            if name in ("", c) or (name in ("sequence", "temporal") and c.startswith(name))
        ]
        if not named or not str(share).replace(".", "", 1).isdecimal() or float(share) > 1:
            raise AskanceError(
                f"{flag} is {goal}; give a share up to 1, or CRITERION=SHARE with one of "
                f"{listing(criteria, 12) or 'the criteria of a recurrent layer'}."
            )
        goals |= dict.fromkeys(named, float(share))
    return goals


def coverage_gates(least: Mapping[str, float], tally: Tally | None) -> list[GateSummary]:
    coverage = tally.coverage() if tally else {}
    gates = (
        Gate("--min-coverage", share).on(f"{n} coverage", coverage[n]) for n, share in least.items()
    )
    return [entry for gate in gates for entry in gate]


def settle_thresholds(
    bed: Testbed, subject: Subject, start: Thresholds, seen: Observation, reference: Inputs | None
) -> tuple[Thresholds, Observation | None]:
    """Return the thresholds, and the reference's signals if they were calibrated on those."""
    if start.steps:
        if (subject.layer, seen.final.shape[1]) != (start.layer, start.units):
            raise AskanceError(
                f"The thresholds are for {start.layer} with {start.units} units, but this is "
                f"{subject.layer} with {seen.final.shape[1]}; calibrate again."
            )
        if seen.steps > start.steps:
            bed.notes.append(f"Only the first {start.steps} steps count, as in the earlier run.")
        return start, None
    calibration = seen if reference is None else bed.run_all(subject, reference).observation
    assert calibration is not None
    if reference is None:
        bed.notes.append(
            "Thresholds were calibrated on the inputs themselves, which flatters their coverage; "
            "pass the training inputs as --reference."
        )
    settled = start.calibrated(calibration, subject.layer, max(seen.steps, calibration.steps))
    return settled, None if reference is None else calibration


def make_tally(thresholds: Thresholds, wanted: list[str], seen: Observation) -> Tally:
    criteria = thresholds.criteria(wanted, has_gate=not np.isnan(seen.gate).all())
    if not criteria:
        raise AskanceError(f"{thresholds.layer} has no gates; choose other --criteria.")
    tally = Tally(criteria, thresholds.steps)
    tally.add(seen)
    return tally


@dataclass
class Measured:
    """The coverage of a run. `candidates` are the tests that minimal suites are chosen from."""

    thresholds: Thresholds
    tally: Tally
    candidates: Observation
    originals: int

    def __post_init__(self) -> None:
        self._met = self.tally.met(self.candidates)
        self.suites = {name: minimal_suite(met) for name, met in self._met.items()}

    def summary(self) -> CoverageSummary:
        final, first = self.tally.coverage(), self.tally.coverage(self.originals)
        criteria: dict[str, CriterionSummary] = {
            name: {
                "conditions": len(hits),
                "met": int((hits > 0).sum()),
                "coverage": final[name],
                "originals_coverage": first[name],
                "minimal_suite": len(self.suites[name]),
                "suite_coverage": {
                    other: float(met[self.suites[name]].any(axis=0).mean())
                    for other, met in self._met.items()
                },
            }
            for name, hits in self.tally.hits.items()
        }
        shown: dict[str, object] = {
            k: list(v) if isinstance(v, tuple) else v
            for k, v in asdict(self.thresholds).items()
            if k != "moments"
        }
        return {"tests": self.tally.tests, "thresholds": shown, "criteria": criteria}

    def details(self) -> Details:
        by_step: dict[str, list[int]] = {}
        gaps = {}
        for name, criterion in self.tally.criteria.items():
            hits = self.tally.hits[name]
            gaps[name] = describe_gap(criterion, hits == 0)
            if isinstance(criterion, Ranges) and criterion.column == "step":
                parts = hits.reshape(len(criterion.ranges), -1).tolist()
                by_step |= {
                    f"{name} {side}".strip(): p
                    for side, p in zip(criterion.ranges, parts, strict=True)
                }
        return {"curves": self.tally.curves(), "hits_by_step": by_step, "gaps": gaps}

    def conditions(self) -> TableCells:
        hits, criteria = self.tally.hits, self.tally.criteria.values()
        return {
            "criterion": [name for name in hits for _ in hits[name]],
            "condition": [text for criterion in criteria for text in criterion.conditions()],
            "hits": np.concatenate(list(hits.values())).tolist(),
        }

    def write(self, folder: Path, **about_candidates: Sequence[Any]) -> None:
        """Write the coverage's files. `about_candidates` say which test is which in suites.csv."""
        save_thresholds(folder, self.thresholds)
        write_table(folder / "conditions.csv", self.conditions())
        members = [(name, row) for name, rows in self.suites.items() for row in rows]
        columns = {
            name: [cells[row] for _, row in members] for name, cells in about_candidates.items()
        }
        write_table(folder / "suites.csv", {"criterion": [name for name, _ in members], **columns})


def one_inputs_signals(bed: Testbed, inputs: Inputs, seen: Observation, row: int) -> Details:
    """Return one input's signals at its last real steps, with the rows or words read there."""
    real = np.flatnonzero(~np.isnan(seen.positive[row]))
    steps, item = real[-_SHOWN_STEPS:], inputs.item(row)
    shown: Details = {
        "id": inputs.ids[row],
        "steps": steps.tolist(),
        "words": None,
        "rows": None,
    }
    for name in ("positive", "negative", "change", "gate"):
        values: Array = getattr(seen, name)[row, steps]
        shown[name] = None if np.isnan(values).any() else values.astype(float).round(4).tolist()
    if isinstance(item, str):
        words = list(item) if bed.domain.token_unit == "character" else item.split()
        if (tokens := bed.intake.tokens) is not None:
            words = tokens(item)
        shown["words"] = words[-_SHOWN_STEPS:] if len(words) == len(real) else None
    elif np.ndim(item) and len(steps) and len(item) > steps[-1]:
        shown["rows"] = item.reshape(len(item), -1)[steps, :64].astype(float).round(3).tolist()
    return shown
