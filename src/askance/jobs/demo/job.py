"""`askance demo`: every job, on a small model that is trained on the spot."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import load_digits

from askance.arrays import Array
from askance.core.summaries.common import Details
from askance.core.summaries.others import DemoSummary
from askance.errors import check_count
from askance.jobs.audit.job import Audit, audit
from askance.jobs.demo.digits import train_digit_reader
from askance.jobs.fuzz.job import Fuzzing, fuzz
from askance.jobs.rank.job import Ranking, rank
from askance.jobs.shared.arguments import with_plain_keywords
from askance.jobs.shared.finishing import finish
from askance.modalities.previews import array_preview
from askance.progress import announce
from askance.runs.folder import make_summary, read_details, run_folder

# The set is ordered by writer, so the digits after these are in hands that the model never saw.
_TRAINING_DIGITS = 1000
_PLANTED_NEGATIVES, _PLANTED_ERRORS = 60, 50
_FUZZED_DIGITS, _SHOWN_NEGATIVES = 200, 6


@dataclass(frozen=True)
class Demo:
    """The demo's folder, and each job's result."""

    out: Path
    ranking: Ranking
    audit: Audit
    fuzzing: Fuzzing


@with_plain_keywords
def demo(
    *,
    out: str | os.PathLike[str] = "askance-demo",
    overwrite: bool = False,
    seed: int = 0,
    progress: bool = False,
) -> Demo:
    """Train an LSTM on scikit-learn's digits, plant faults, and find them. It needs no network.

    Args:
        out: The folder for the reports.
        overwrite: Drop askance's earlier result in `out`, which otherwise moves to `earlier/`.
        seed: The seed of all that is random.
        progress: Show progress on standard error.
    """
    check_count("--seed", seed, 0)
    digits = load_digits()
    images = (digits.images / 16).astype(np.float32)
    seen, unseen = slice(_TRAINING_DIGITS), slice(_TRAINING_DIGITS, None)
    shared: Any = {"overwrite": overwrite, "seed": seed, "progress": progress}
    with run_folder(out, "demo", overwrite) as run:
        folder = run.folder
        announce(f"Training an LSTM on {_TRAINING_DIGITS:,} digits", progress)
        model = train_digit_reader(images[seen], digits.target[seen], seed)
        generator, labels = np.random.default_rng(seed), digits.target.copy()
        is_negative = generator.permutation(len(images[unseen])) < _PLANTED_NEGATIVES
        scans = _scans(images[unseen], labels[unseen], is_negative)
        ranking = rank(
            scans,
            group="scanner",
            model=model,
            reference={"inputs": images[seen], "labels": labels[seen]},
            scores="lsa,mdsa,dsa,mlsa,knn",
            by="surprise",
            out=folder / "rank",
            **shared,
        )
        planted = generator.choice(len(labels), _PLANTED_ERRORS, replace=False)
        labels[planted] = (labels[planted] + generator.integers(1, 10, len(planted))) % 10
        findings = audit(images, labels=labels, out=folder / "audit", **shared)
        found = len(set(findings.ids[: len(planted)]) & set(map(str, planted)))
        fuzzing = fuzz(
            images[unseen],
            labels=digits.target[unseen],
            sample=_FUZZED_DIGITS,
            model=model,
            reference=images[seen],
            baseline=True,
            out=folder / "fuzz",
            **shared,
        )
        slices = ranking.summary["slices"]["found"]
        largest = max(slices, key=lambda each: each["count"] * each["error_rate"], default=None)
        content: DemoSummary = {
            "planted": {"count": len(planted), "found": found},
            "negatives": _caught(ranking, is_negative),
            "slice": None if largest is None else largest["description"],
            "fuzzed": {
                "count": fuzzing.summary["inputs"]["count"],
                "broken": fuzzing.summary["originals_broken"],
            },
            "settings": {"seed": seed},
            "notes": [],
        }
        results = {"rank": ranking, "audit": findings, "fuzz": fuzzing}
        parts = [
            {"summary": result.summary, "details": read_details(folder / job)}
            for job, result in results.items()
        ]
        details: Details = {"parts": parts, "negatives": _misread(ranking, scans)}
        finish(run, make_summary("demo", content), details)
    return Demo(folder, ranking, findings, fuzzing)


def _scans(images: Array, labels: Array, is_negative: Array) -> list[dict[str, Any]]:
    """Make rows as if a new scanner had saved some of the digits as negatives."""
    return [
        {
            "pixels": 1 - image if is_new else image,
            "scanner": "new" if is_new else "old",
            "label": n,
        }
        for image, n, is_new in zip(images, labels.tolist(), is_negative, strict=True)
    ]


def _caught(ranking: Ranking, is_negative: Array) -> dict[str, int]:
    """Count the misread negatives at the top of the ranking, and of the order by confidence."""
    evaluation = ranking.summary["evaluation"]
    assert evaluation is not None and ranking.confidence is not None
    misread = is_negative[list(map(int, ranking.ids))] & np.array(ranking.wrong)
    checked = evaluation["first_look"]["count"]
    least_sure = np.argsort(ranking.confidence, kind="stable")[:checked]
    return {
        "count": int(is_negative.sum()),
        "wrong": int(misread.sum()),
        "checked": checked,
        "found": int(misread[:checked].sum()),
        "found_by_confidence": int(misread[least_sure].sum()),
    }


def _misread(ranking: Ranking, scans: list[dict[str, Any]]) -> list[Details]:
    """Show the riskiest of the misread negatives."""
    assert ranking.predictions is not None and ranking.confidence is not None
    said = zip(ranking.ids, ranking.predictions, ranking.confidence, ranking.wrong, strict=True)
    shown: list[Details] = [
        {
            **array_preview(scan["pixels"], side=8),
            "id": name,
            "prediction": prediction,
            "confidence": float(confidence),
            "label": scan["label"],
        }
        for name, prediction, confidence, is_wrong in said
        if is_wrong and (scan := scans[int(name)])["scanner"] == "new"
    ]
    return shown[:_SHOWN_NEGATIVES]
