"""What a ranking decides: what to accept, what to expect, and whether to trust that."""

from dataclasses import dataclass

import numpy as np

from askance.arrays import Array, sample_rows
from askance.core.summaries.common import GateSummary
from askance.core.summaries.rank import Acceptance, Drift, Expectation, RankSummary
from askance.jobs.rank.against import Earlier, Today, label_free, measure_drift
from askance.jobs.rank.options import RankOptions
from askance.jobs.rank.ordering import Ranked
from askance.jobs.rank.slicing import Sliced, slice_inputs
from askance.jobs.shared.gates import Gate
from askance.labelling import threshold
from askance.labelling.calibration import expected_accuracy, thresholded_accuracy
from askance.labelling.sample import Sample
from askance.modalities.catalogue import modality_of
from askance.ranking.signals.catalogue import CALIBRATED

_CURVE_POINTS, _COUNTED_ROWS, _LEAST_REFUTING = 200, 2000, 0.02


@dataclass(frozen=True)
class Decided:
    """A ranking's decisions.

    Attributes:
        own_samples: By signal, the run's own labels, where they stand for all its inputs.
        drifted: For each thing that moved, the rows that show it.
    """

    own_samples: dict[str, Sample]
    drift: Drift | None
    drifted: list[Array]
    expectation: Expectation | None
    acceptance: Acceptance | None
    accepted: Array | None
    sliced: Sliced

    def add_to(self, summary: RankSummary, options: RankOptions) -> None:
        summary["drift"], summary["slices"] = self.drift, self.sliced.summary
        if self.expectation is not None:
            summary["expected_accuracy"] = self.expectation["accuracy"]
            summary["expectation"] = self.expectation
        if self.acceptance is not None:
            summary["acceptance"] = self.acceptance
        summary["gates"] = self._gates(options)

    def _gates(self, options: RankOptions) -> list[GateSummary]:
        drift, expectation = self.drift, self.expectation
        is_shifted = expectation is not None and not expectation["is_reliable"]
        moved = len(drift["moved"]) if drift and drift.get("tested") else None
        return [
            *Gate("--max-drift", options.max_drift).on("drift", drift and drift["auroc"]),
            *Gate("--fail-on-drift", 0 if options.fail_on_drift else None).on(
                "the number of things that moved", moved
            ),
            *Gate("--min-expected-accuracy", options.min_expected_accuracy).on(
                "the expected accuracy, after drift," if is_shifted else "the expected accuracy",
                None if is_shifted or expectation is None else expectation["accuracy"],
            ),
        ]


def decide(
    ranked: Ranked, today: Today, earlier: Earlier | None, carried: str | None, options: RankOptions
) -> Decided:
    """`carried` is the signal whose calibration comes from the `earlier` run, if any does."""
    signals, own, drifted = ranked.signals, {}, list[Array]()
    if (fair := ranked.fair) is not None:
        own = {
            name: Sample(signals.measured[name].values[fair.rows], fair.wrong, fair.weights)
            for name in label_free(signals, ranked.by)
        }
    drift = signals.surprise.drift
    if earlier is not None:
        verdict, drifted = measure_drift(earlier, today)
        drift = (
            verdict
            if drift is None
            else {**drift, **verdict, "auroc": drift["auroc"], "share_far": drift["share_far"]}
        )
    samples, by, source = own, next(iter(own), None), None
    if earlier is not None and carried is not None and not _is_refuted(ranked, earlier):
        samples, by, source = earlier.usual.samples, carried, str(earlier.folder)
    is_shifted = source is not None and bool(drift and drift["detected"])
    expectation, acceptance, accepted = None, None, None
    if by is not None:
        expectation = _expect(ranked, samples, by, source, is_shifted)
    if options.accept_error is not None:
        acceptance, accepted = _accept(ranked, samples, by, options.accept_error)
        acceptance["is_reliable"] = not is_shifted
        _warn_of_copies(ranked, today)
    return Decided(
        own, drift, drifted, expectation, acceptance, accepted, slice_inputs(ranked, today)
    )


def _is_refuted(ranked: Ranked, earlier: Earlier) -> bool:
    """Tell whether this run's own labels show clearly more errors than were foretold."""
    if (fair := ranked.fair) is None:
        return False
    chances, weights = ranked.signals.measured[CALIBRATED].risk[fair.rows], fair.weights
    expected, found = (float(np.average(each, weights=weights)) for each in (chances, fair.wrong))
    deviation = np.sqrt(weights**2 @ (chances * (1 - chances))) / weights.sum()
    if found - expected < max(_LEAST_REFUTING, 3 * deviation):
        return False
    ranked.signals.notes.append(
        f"By their own labels {found:.1%} of these are wrong, where those of {earlier.folder} "
        f"foretell {expected:.1%}. So the accuracy and any threshold rest on their own."
    )
    return True


def _warn_of_copies(ranked: Ranked, today: Today) -> None:
    inputs, notes = ranked.signals.inputs, ranked.signals.notes
    if ranked.fair is None or inputs.items is None:
        return
    rows = ranked.fair.rows[sample_rows(len(ranked.fair.rows), _COUNTED_ROWS, today.seed)]
    distinct = len(set(map(modality_of(inputs).duplicate_key, inputs.items_at(rows))))
    if 2 * distinct < len(rows):
        notes.append(
            f"Of {len(rows):,} labelled inputs only {distinct:,} differ. The threshold takes each "
            "as new evidence, so it holds only if later inputs repeat these same ones."
        )


def _expect(
    ranked: Ranked, samples: dict[str, Sample], by: str, source: str | None, is_shifted: bool
) -> Expectation:
    measured, sample, baseline = ranked.signals.measured, samples[by], None
    if "confidence" in samples and "confidence" in measured:
        baseline = thresholded_accuracy(samples["confidence"], measured["confidence"].values)
    return {
        "accuracy": expected_accuracy(sample, measured[by].values, is_shifted),
        "by": by,
        "labels": len(sample.wrong),
        "labelled_accuracy": 1 - float(np.average(sample.wrong, weights=sample.weights)),
        "source": source,
        "baseline": baseline,
        "is_reliable": not is_shifted,
    }


def _accept(
    ranked: Ranked, samples: dict[str, Sample], by: str | None, limit: float
) -> tuple[Acceptance, Array]:
    measured, accepted = ranked.signals.measured, np.zeros(len(ranked.risk), bool)
    said: Acceptance = {
        "error": limit,
        "confidence": threshold.CONFIDENCE,
        "by": by,
        "labels": 0,
        "count": 0,
        "has_threshold": False,
        "more_labels": _first_guess(limit),
        "baseline_count": None,
        "curve": None,
        "is_reliable": True,
    }
    if by is None:
        return said, accepted
    cuts, labels = threshold.cuts_of(samples[by]), len(samples[by].wrong)
    accepted = threshold.accept(cuts, measured[by].values, limit)
    accepted[ranked.signals.declined] = False
    more, said["has_threshold"] = None, threshold.widest_cut(cuts, limit) is not None
    if not said["has_threshold"] and (needed := threshold.labels_needed(cuts, labels, limit)):
        more = needed - labels
    said |= {"labels": labels, "count": int(accepted.sum()), "more_labels": more}
    if by != "confidence" and "confidence" in samples and "confidence" in measured:
        plain = threshold.cuts_of(samples["confidence"])
        said["baseline_count"] = int(
            threshold.accept(plain, measured["confidence"].values, limit).sum()
        )
    shown = np.unique(np.linspace(0, len(cuts.kept) - 1, _CURVE_POINTS).astype(int))
    shares = np.searchsorted(np.sort(measured[by].values), cuts.below[shown]) / len(accepted)
    said["curve"] = {
        "share": shares.round(5).tolist(),
        "error": (cuts.wrong / cuts.kept)[shown].round(5).tolist(),
        "bound": cuts.bounds(shown).round(5).tolist(),
    }
    return said, accepted


def _first_guess(limit: float) -> int:
    """Return enough labels to accept the safer half, if that has almost no errors."""
    return 5 * threshold.least_labels(limit)
