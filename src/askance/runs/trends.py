"""What several rankings show together: which slices changed, and how the days went."""

from collections import defaultdict
from pathlib import Path
from statistics import fmean

from scipy.special import bdtr

from askance.core.cells import row_numbers
from askance.core.summaries.others import SliceChange, TrendPoint
from askance.core.summaries.rank import RankSummary
from askance.labelling.sample import NEARLY_ALL
from askance.runs.comparing import read_verdicts
from askance.runs.folder import read_own_table

_LEVEL = 0.05


def compare_slices(
    old: Path, new: Path, before: RankSummary, after: RankSummary
) -> list[SliceChange]:
    """Hold each slice of either run against both runs' verdicts on its members."""
    was, now = map(read_verdicts, (old, new))
    slices = _members(new, after) | _members(old, before)
    changes: list[SliceChange] = []
    for description, members in slices.items():
        if not (ids := [name for name in members if name in was and name in now]):
            continue
        fixed = sum(was[name] and not now[name] for name in ids)
        broke = sum(now[name] and not was[name] for name in ids)
        # McNemar's exact test, corrected for the number of slices.
        is_clear = fixed != broke and 2 * bdtr(
            min(fixed, broke), fixed + broke, 0.5
        ) < _LEVEL / len(slices)
        changes.append(
            {
                "after_run": str(new),
                "description": description,
                "change": ("fixed" if fixed > broke else "broke") if is_clear else "same",
                "count": len(ids),
                "before": fmean(map(was.__getitem__, ids)),
                "after": fmean(map(now.__getitem__, ids)),
            }
        )
    return sorted(changes, key=lambda each: (each["change"], each["before"] - each["after"]))


def _members(folder: Path, summary: RankSummary) -> dict[str, list[str]]:
    if not (found := summary["slices"]["found"] if "slices" in summary else []):
        return {}
    ids = defaultdict(list)
    for row in read_own_table(folder / "slice_members.csv"):
        ids[row["slice"]].append(row["id"])
    return {each["description"]: ids[str(each["slice"])] for each in found}


def have_same_ids(old: Path, new: Path) -> bool:
    """Tell whether two rankings name the same inputs, by ids that are no row numbers."""
    first, second = ({r["id"] for r in read_own_table(f / "ranking.csv")} for f in (old, new))
    return first == second != set(row_numbers(len(first)))


def trend_point(folder: Path, summary: RankSummary) -> TrendPoint:
    count, evaluation = summary["inputs"]["count"], summary.get("evaluation")
    accuracy, declined = None, summary.get("declined", {"graded": 0, "rightly": 0})
    if (labelled := summary.get("labelled")) and labelled["estimate"]:
        accuracy = labelled["estimate"]["accuracy"]
    elif evaluation and evaluation["count"] + declined["graded"] >= NEARLY_ALL * count:
        right = evaluation["count"] - evaluation["wrong"] + declined["rightly"]
        accuracy = right / (evaluation["count"] + declined["graded"])
    confidences = [row["confidence"] for row in read_own_table(folder / "ranking.csv")]
    return {
        "run": str(folder),
        "count": count,
        "accuracy": accuracy,
        "expected_accuracy": summary.get("expected_accuracy"),
        "confidence": fmean(map(float, confidences)) if all(confidences) else None,
        "accepted": summary["acceptance"]["count"] / count if "acceptance" in summary else None,
        "drift": (summary.get("drift") or {"detected": None}).get("detected"),
    }
