"""Whether two runs can be compared, and which of their inputs are the same."""

from pathlib import Path
from typing import Any, NamedTuple

from askance.core.reviews import Review
from askance.runs.folder import read_details
from askance.runs.review import REVIEW_FILE, load_review

# The settings that say what a fault is, or how hard one was looked for, with their defaults.
_RULES: dict[str, dict[str, object]] = {
    "rank": {"tolerance": None, "grading": "exact", "wrong_below_f1": None},
    "audit": {"rule": None, "top_k": None},
    "fuzz": {
        **dict.fromkeys(["kind", "norm", "radius", "relative", "range", "columns", "mutations"]),
        **dict.fromkeys(["tolerance", "overlapping_pairs", "checker", "strategy"]),
        "has_own_mutator": False,
    },
}
_FLAGS = {"overlapping_pairs": "taxonomy", "has_own_mutator": "mutator"}
_MOST_OTHER_LABELS, _LIKE_BUDGETS = 0.25, 1.25


class UnlikeError(Exception):
    """Says why two runs cannot be compared, and what would let them."""


class Finished(NamedTuple):
    folder: Path
    summary: Any


def have_other_inputs(old: Finished, new: Finished) -> bool:
    return bool(old.summary["inputs"]["sha256"] != new.summary["inputs"]["sha256"])


def earlier_ids(old: Finished, new: Finished, *, may_differ: bool = False) -> dict[str, str] | None:
    """Return the old run's id for each of the new run's, or None if the ids mean the same.

    With `may_differ`, inputs of one id count as the same whatever they say, as two prompts for one
    question do.

    Raises:
        UnlikeError: If a difference between the runs would not be the model's, or the labels'.
    """
    job = new.summary["job"]
    _check_rules(old.summary, new.summary)
    if job == "audit" and old.summary.get("labelled") != new.summary.get("labelled"):
        raise UnlikeError(
            "a judged label stops being suspect even if it is wrong; apply the decisions, and "
            "audit that copy without --labelled"
        )
    if job == "cover":
        if old.summary["coverage"]["thresholds"] != new.summary["coverage"]["thresholds"]:
            raise UnlikeError(
                "each has its own idea of what is unusual for the model; run the later with "
                f"--thresholds {old.folder}, and no --reference"
            )
        return None
    if job == "replay":
        if _replayed(old.summary, new.summary) != _replayed(new.summary, old.summary):
            raise UnlikeError("they tried different failures; replay one run with both models")
        return None
    has_same_inputs = not have_other_inputs(old, new)
    if job == "fuzz":
        _check_budgets(old.summary, new.summary)
        return None if has_same_inputs else _earlier_originals(old, new)
    if not all((run.folder / REVIEW_FILE).exists() for run in (old, new)):
        if not has_same_inputs:
            raise UnlikeError("their inputs differ, and one lacks review.json.gz; run it again")
        return None
    before, after = load_review(old.folder), load_review(new.folder)
    if _shows_nothing(before) or _shows_nothing(after):
        _check_same_rows(before, after)
        return None
    if has_same_inputs:
        return None
    if any(len(review["rows"]) < review["count"] for review in (before, after)):
        raise UnlikeError("their inputs differ, and are too many to match; give both one file")
    marks = (
        {r["id"]: r.get("fingerprint") or "" for r in each["rows"]} for each in (before, after)
    )
    has_real_ids = not before.get("outline") and not after.get("outline")
    if ids := _by_content(*marks, has_real_ids=has_real_ids):
        return ids
    if may_differ and has_real_ids:
        return None
    raise UnlikeError(
        "they share no input; run both on the same inputs, and if a column such as a time differs, "
        "leave it out with --ignore"
    )


def _by_content(
    before: dict[str, str], after: dict[str, str], *, has_real_ids: bool
) -> dict[str, str]:
    """Match fingerprints, given by id. Copies of one input go by their ids, or else their order."""

    def content(mark: str) -> list[str]:
        return mark.split(":")[:2]

    shared = (name for name in after if has_real_ids and after[name] and name in before)
    ids = {name: name for name in shared if content(before[name]) == content(after[name])}
    known = {mark: name for name, mark in before.items() if mark and name not in ids}
    return {name: known[mark] for name, mark in after.items() if mark in known} | ids


def _earlier_originals(old: Finished, new: Finished) -> dict[str, str] | None:
    before, after = (read_details(run.folder).get("fingerprints") for run in (old, new))
    if before is None or after is None:
        # A released run has none. Samples of one file still number its rows alike.
        first, second = old.summary["inputs"], new.summary["inputs"]
        is_sampled = first.get("sampled_from") or second.get("sampled_from")
        if is_sampled and first["source"] == second["source"]:
            return None
    elif ids := _by_content(before, after, has_real_ids=True):
        return ids
    raise UnlikeError("they started from different inputs; run both on the same ones")


def _check_budgets(*summaries: Any) -> None:
    less, more = sorted(s["settings"]["budget"] / s["inputs"]["count"] for s in summaries)
    if more > _LIKE_BUDGETS * less:
        raise UnlikeError("one searched each input for longer; give both the same --budget")


def _check_rules(before: Any, after: Any) -> None:
    job = after["job"]
    if job == "rank" and not all(s.get("evaluation") or s.get("labelled") for s in (before, after)):
        return
    for name, usual in _RULES.get(job, {}).items():
        first, second = (_setting(summary, name, usual) for summary in (before, after))
        if first != second:
            flag = "--" + _FLAGS.get(name, name).replace("_", "-")
            raise UnlikeError(
                f"one has {flag} {first or 'unset'} and the other {second or 'unset'}, so they "
                f"count different things; give both the same {flag}"
            )


def _setting(summary: Any, name: str, usual: object) -> object:
    # A released ranking has --wrong-below-f1 only in its evaluation.
    value = summary["settings"].get(name, (summary.get("evaluation") or {}).get(name, usual))
    if isinstance(value, list):
        return ",".join(map(str, sorted(value) if name in ("columns", "mutations") else value))
    return value


def _replayed(summary: Any, other: Any) -> object:
    """Name the failures that a replay tried, as well as both runs allow."""
    if "failures_sha256" in summary and "failures_sha256" in other:
        return summary["failures_sha256"]
    return Path(summary["settings"]["run"]).name, summary["failures"]


def _shows_nothing(review: Review) -> bool:
    """Tell whether a run knew its inputs by their ids alone."""
    return (review["rows"][0].get("fingerprint") or "prediction:").startswith("prediction:")


def _check_same_rows(before: Review, after: Review) -> None:
    """Refuse row numbers that the count or the labels show to be of other rows."""
    first, second = before.get("outline"), after.get("outline")
    if not first or not second:
        return
    known = [n for n, label in first["labels"].items() if label and second["labels"].get(n)]
    others = sum(first["labels"][n] != second["labels"][n] for n in known)
    if first["count"] != second["count"] or others > _MOST_OTHER_LABELS * len(known):
        raise UnlikeError(
            "they have other rows under the same numbers; add the inputs or an id column to both"
        )
