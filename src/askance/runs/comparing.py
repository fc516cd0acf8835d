"""What changed between two runs of one job."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from askance.runs.folder import read_details, read_own_table
from askance.runs.listing import LABELLED

CHANGES = ("broke", "fixed", "changed")


class State(NamedTuple):
    is_fault: bool | None  # None where no answer says
    shown: str
    target: str = ""  # what it was judged by, where that may differ between runs


class Difference(NamedTuple):
    id: str
    change: str
    before: str
    after: str


def read_verdicts(folder: Path) -> dict[str, bool]:
    """Return by id whether a ranking's prediction is wrong: by people's word, or by its target."""
    paths = (folder / name for name in ("evaluation.csv", LABELLED))
    rows = (row for path in paths if path.exists() for row in read_own_table(path))
    return {row["id"]: row["wrong"] == "1" for row in rows if row.get("wrong")}


def _of_ranking(folder: Path) -> dict[str, State]:
    wrong = read_verdicts(folder)
    judged = read_own_table(path) if (path := folder / "evaluation.csv").exists() else []
    targets = {row["id"]: row.get("label", "") for row in judged}
    return {
        row["id"]: State(wrong.get(row["id"]), row["prediction"], targets.get(row["id"], ""))
        for row in read_own_table(folder / "ranking.csv")
    }


def _of_audit(folder: Path) -> dict[str, State]:
    rows = read_own_table(folder / "findings.csv")
    return {r["id"]: State(r["kind"] != "fine", f"{r['given']} ({r['kind']})") for r in rows}


def _of_fuzzing(folder: Path) -> dict[str, State]:
    states = dict.fromkeys(read_details(folder)["originals"], State(False, "no failure"))
    for row in read_own_table(folder / "failures.csv"):
        # Only labels show a mutant to mend, and the other run may have none.
        is_fault = None if row.get("effect") == "mends" else True
        states[row["original"]] = State(is_fault, f"{row['before']} becomes {row['after']}")
    return states


def _of_replay(folder: Path) -> dict[str, State]:
    rows = read_own_table(folder / "replay.csv")
    return {
        r["original"]: State(r["still_fails"] == "True", f"{r['before']}, then {r['after']}")
        for r in rows
    }


def _of_coverage(folder: Path) -> dict[str, State]:
    rows = read_own_table(folder / "conditions.csv")
    return {
        f"{r['criterion']}: {r['condition']}": State(r["hits"] == "0", f"{r['hits']} hits")
        for r in rows
    }


READERS: dict[str, Callable[[Path], dict[str, State]]] = {
    "rank": _of_ranking,
    "audit": _of_audit,
    "fuzz": _of_fuzzing,
    "replay": _of_replay,
    "cover": _of_coverage,
}


class Compared(NamedTuple):
    """What broke, then what was fixed, then what only changed.

    Attributes:
        shared: The inputs that both runs have.
        judged: Those of them whose faults both runs know, by the same target.
        relabelled: Those whose targets differ, which say nothing of the model.
    """

    differences: list[Difference]
    shared: int
    judged: int
    relabelled: set[str]


def compare(job: str, old: Path, new: Path, earlier_ids: Mapping[str, str] | None) -> Compared:
    before, after = READERS[job](old), READERS[job](new)
    if earlier_ids is not None:
        before = {name: before[earlier] for name, earlier in earlier_ids.items()}
    shared, differences = [name for name in after if name in before], []
    judged, relabelled = 0, set[str]()
    for name in shared:
        was, now = before[name], after[name]
        is_relabelled = bool(was.target and now.target) and was.target != now.target
        is_judged = None not in (was.is_fault, now.is_fault) and not is_relabelled
        judged += is_judged
        if is_relabelled:
            relabelled.add(name)
        if is_judged and was.is_fault != now.is_fault:
            differences.append(
                Difference(name, "broke" if now.is_fault else "fixed", was.shown, now.shown)
            )
        elif job == "rank" and was.shown != now.shown:
            differences.append(Difference(name, "changed", was.shown, now.shown))
    differences.sort(key=lambda entry: CHANGES.index(entry.change))
    return Compared(differences, len(shared), judged, relabelled)
