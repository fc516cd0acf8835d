"""Searching again, for another model, as an earlier run did."""

from pathlib import Path
from typing import Any

from askance.core.summaries.fuzz import AfreshSummary, ReplaySettings
from askance.jobs.fuzz.job import fuzz
from askance.runs.folder import read_summary

_SEARCH_KEYS = ("kind", "strategy", "budget", "norm", "radius", "relative", "columns", "mutations")


def search_afresh(
    run: Path, inputs: Any, stored: ReplaySettings, notes: list[str], **keywords: Any
) -> AfreshSummary:
    """`keywords` are those of `fuzz` that the replay itself was given."""
    summary: Any = read_summary(run)
    settings, count = summary["settings"], summary["inputs"]["count"]
    again = {key: settings[key] for key in _SEARCH_KEYS if settings.get(key) is not None}
    if low_high := settings.get("range"):
        infinities = -float("inf"), float("inf")
        again["range"] = tuple(
            i if b is None else b for b, i in zip(low_high, infinities, strict=True)
        )
    again |= {key: dict(stored)[key] for key in ("vocabulary", "steps", "padding") if key in stored}
    again |= stored.get("reading", {}) | {k: v for k, v in keywords.items() if v is not None}
    if settings.get("has_own_mutator"):
        notes.append(f"{run} had a mutator of your own; the fresh search has only askance's.")
    found = fuzz(
        inputs,
        task=stored["task"],
        tolerance=stored["tolerance"],
        taxonomy=stored.get("classes"),
        sample=count,
        **again,
    ).summary
    return {
        "originals": found["inputs"]["count"],
        "broken": found["originals_broken"] if found["mutants"] else None,
        "originals_before": count,
        "broken_before": summary["originals_broken"],
    }
