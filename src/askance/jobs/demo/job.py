"""`askance demo`: every job, on a small model that is trained on the spot."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import load_digits

from askance.core.summaries.others import DemoSummary
from askance.errors import check_count
from askance.jobs.audit.job import Audit, audit
from askance.jobs.demo.digits import train_digit_reader
from askance.jobs.fuzz.job import Fuzzing, fuzz
from askance.jobs.rank.job import Ranking, rank
from askance.jobs.shared.arguments import with_plain_keywords
from askance.jobs.shared.finishing import finish
from askance.progress import announce
from askance.runs.folder import make_summary, run_folder

# The set is ordered by writer, so the digits after these are in hands that the model never saw.
_TRAINING_DIGITS = 1000
_PLANTED_ERRORS = 50
_FUZZED_DIGITS = 200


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
    """Train an LSTM on scikit-learn's digits, and run every job on them. It needs no network.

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
        ranking = rank(
            images[unseen],
            labels=digits.target[unseen],
            model=model,
            reference={"inputs": images[seen], "labels": digits.target[seen]},
            scores="lsa,mdsa,dsa,mlsa,knn",
            out=folder / "rank",
            **shared,
        )
        generator, labels = np.random.default_rng(seed), digits.target.copy()
        planted = generator.choice(len(labels), _PLANTED_ERRORS, replace=False)
        labels[planted] = (labels[planted] + generator.integers(1, 10, len(planted))) % 10
        findings = audit(images, labels=labels, out=folder / "audit", **shared)
        found = len(set(findings.ids[: len(planted)]) & set(map(str, planted)))
        fuzzing = fuzz(
            images[unseen],
            sample=_FUZZED_DIGITS,
            model=model,
            reference=images[seen],
            baseline=True,
            out=folder / "fuzz",
            **shared,
        )
        content: DemoSummary = {
            "planted": {"count": len(planted), "found": found},
            "settings": {"seed": seed},
            "notes": [],
        }
        runs = {"rank": ranking.summary, "audit": findings.summary, "fuzz": fuzzing.summary}
        finish(run, make_summary("demo", content), {"runs": runs})
    return Demo(folder, ranking, findings, fuzzing)
