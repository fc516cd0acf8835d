"""What several rankings show together: which slices changed, and how the days went."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean

from scipy.special import bdtr

from askance.core.summaries.others import SliceChange, TrendPoint
from askance.core.summaries.rank import RankSummary
from askance.labelling.sample import NEARLY_ALL
from askance.runs.comparing import read_verdicts
from askance.runs.folder import read_own_table
from askance.runs.likeness import Finished

_LEVEL = 0.05


def compare_slices(
    old: Finished, new: Finished, earlier_ids: Mapping[str, str] | None, left_out: set[str]
) -> list[SliceChange]:
    """Hold each slice of either run against both runs' verdicts on its members."""
    was, now, earlier = read_verdicts(old.folder), read_verdicts(new.folder), _members(*old)
    if earlier_ids is not None:
        later = {old_id: name for name, old_id in earlier_ids.items()}
        was = {later[name]: is_wrong for name, is_wrong in was.items() if name in later}
        earlier = {key: [later[n] for n in ids if n in later] for key, ids in earlier.items()}
    now = {name: is_wrong for name, is_wrong in now.items() if name not in left_out}
    slices = _members(*new) | earlier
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
                "after_run": str(new.folder),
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
