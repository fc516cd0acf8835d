"""`askance report`."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from askance.errors import AskanceError, check_count
from askance.jobs.shared.finishing import Result, finish, folder_of
from askance.runs.comparing import CHANGES, READERS, Difference, compare
from askance.runs.folder import make_summary, read_summary, run_folder
from askance.runs.review import REVIEW_FILE, load_review

_SHOWN_PER_CHANGE, _SHOWN_CHARACTERS = 50, 240


@dataclass(frozen=True)
class Report(Result):
    """Several runs together. Its table has what each fixed and broke."""

    _table: dict[str, Sequence[Any]]
    summary: dict[str, Any]
    out: Path | None = None

    def __repr__(self) -> str:
        return f"<Report of {len(self.summary['runs'])} runs>"

    def to_dict(self) -> dict[str, Sequence[Any]]:
        return dict(self._table)


def report(
    runs: Any, *, out: str | os.PathLike[str] | None = None, overwrite: bool = False, seed: int = 0
) -> Report:
    """Put runs on one page, comparing each with the one before it of the same job.

    `runs` lists their folders, or their jobs' results, oldest first. Nothing here is random.
    """
    check_count("--seed", seed, 0)
    folders = list(map(folder_of, runs if isinstance(runs, list | tuple) else [runs]))
    if not folders:
        raise AskanceError("There is no run to report on; give the --out folders of other jobs.")
    summaries = list(map(read_summary, folders))
    latest: dict[str, int] = {}
    comparisons, examples, rows, notes = [], [], [], []
    for number, (folder, summary) in enumerate(zip(folders, summaries, strict=True)):
        job, earlier = summary["job"], latest.get(summary["job"])
        latest[job] = number
        if earlier is None or job not in READERS:
            continue
        old = folders[earlier]
        hashes = [(s.get("inputs") or {}).get("sha256") for s in (summaries[earlier], summary)]
        if hashes[0] != hashes[1] and job in ("rank", "fuzz"):
            notes.append(
                f"{old} and {folder} are of different inputs, and are matched by id alone."
            )
        count, differences = compare(job, old, folder)
        comparisons.append(_figures(job, old, folder, count, differences))
        examples.append(_examples(folder, differences))
        rows += [(str(folder), *difference) for difference in differences]
    content = {
        "runs": [
            {"folder": str(f), "job": s["job"]} for f, s in zip(folders, summaries, strict=True)
        ],
        "comparisons": comparisons,
        "settings": {"seed": int(seed)},
        "notes": notes,
    }
    table: dict[str, Any] = {
        name: [row[n] for row in rows] for n, name in enumerate(["run", *Difference._fields])
    }
    result = Report(table, make_summary("report", content))
    if out is None:
        return result
    with run_folder(out, "report", overwrite) as run:
        links = [quote(Path(os.path.relpath(f / "report.html", out)).as_posix()) for f in folders]
        details = {"summaries": summaries, "links": links, "examples": examples}
        finish(run, result.summary, details, changes=table)
    return replace(result, out=run.folder)


def _figures(
    job: str, old: Path, new: Path, count: int, differences: list[Difference]
) -> dict[str, Any]:
    """The p-value is McNemar's exact one: of so uneven a split, were neither run the better."""
    from scipy.stats import binomtest

    counts = Counter(difference.change for difference in differences)
    flips = counts["fixed"] + counts["broke"]
    return {
        "job": job,
        "before": str(old),
        "after": str(new),
        "compared": count,
        **{change: counts[change] for change in CHANGES},
        "p_value": float(binomtest(counts["fixed"], flips).pvalue) if flips else None,
    }


def _examples(folder: Path, differences: list[Difference]) -> dict[str, list[dict[str, Any]]]:
    rows = load_review(folder)["rows"] if (folder / REVIEW_FILE).exists() else []
    shown = {row["id"]: row for row in rows}

    def example(difference: Difference) -> dict[str, Any]:
        row = shown.get(difference.id, {})
        seen = {"text": row.get("text", "")[:_SHOWN_CHARACTERS], "picture": row.get("picture")}
        return difference._asdict() | seen

    return {
        change: list(
            map(example, [d for d in differences if d.change == change][:_SHOWN_PER_CHANGE])
        )
        for change in CHANGES
    }
