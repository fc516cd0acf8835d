"""`askance report`."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from askance.core.summaries.common import Details, TableCells
from askance.core.summaries.others import Comparison, ReportSummary, SliceChange
from askance.errors import AskanceError, check_count
from askance.jobs.shared.arguments import with_plain_keywords
from askance.jobs.shared.finishing import Result, finish, folder_of
from askance.runs.comparing import CHANGES, READERS, Difference, compare
from askance.runs.folder import make_summary, read_summary, run_folder
from askance.runs.review import REVIEW_FILE, load_review
from askance.runs.trends import compare_slices, have_same_ids, trend_point

_SHOWN_PER_CHANGE, _SHOWN_CHARACTERS = 50, 240


@dataclass(frozen=True)
class Report(Result):
    """Several runs together. Its table has what each fixed and broke."""

    _table: TableCells
    summary: ReportSummary
    out: Path | None = None

    def __repr__(self) -> str:
        return f"<Report of {len(self.summary['runs'])} runs>"

    def to_dict(self) -> TableCells:
        return dict(self._table)


@with_plain_keywords
def report(
    runs: Any, *, out: str | os.PathLike[str] | None = None, overwrite: bool = False, seed: int = 0
) -> Report:
    """Put runs on one page, comparing each with the one before it of the same job.

    Args:
        runs: Their folders, or their jobs' results, oldest first.
        out: The folder for the report and the tables. Without it, nothing is kept.
        overwrite: Drop askance's earlier result in `out`, which otherwise moves to `earlier/`.
        seed: Unused, as nothing here is random. Every job takes it.
    """
    check_count("--seed", seed, 0)
    folders = list(map(folder_of, runs if isinstance(runs, list | tuple) else [runs]))
    if not folders:
        raise AskanceError("There is no run to report on; give the --out folders of other jobs.")
    summaries: list[Any] = list(map(read_summary, folders))
    latest: dict[str, int] = {}
    comparisons, examples, rows, notes = [], [], [], []
    slices, alike = list[SliceChange](), 0
    for number, (folder, summary) in enumerate(zip(folders, summaries, strict=True)):
        job, earlier = summary["job"], latest.get(summary["job"])
        latest[job] = number
        if earlier is None or job not in READERS:
            continue
        old = folders[earlier]
        hashes = [
            s["inputs"]["sha256"] if "inputs" in s else None for s in (summaries[earlier], summary)
        ]
        if hashes[0] != hashes[1] and any(map(_is_a_day, (summaries[earlier], summary))):
            continue
        _check_same_rule(old, folder, summaries[earlier], summary)
        if hashes[0] != hashes[1] and job in ("rank", "fuzz"):
            notes.append(
                f"{old} and {folder} are of different inputs, and are matched by id alone."
            )
        count, differences = compare(job, old, folder)
        comparisons.append(_figures(job, old, folder, count, differences))
        examples.append(_examples(folder, differences))
        if job == "rank" and (hashes[0] == hashes[1] or have_same_ids(old, folder)):
            alike += 1
            slices += compare_slices(old, folder, summaries[earlier], summary)
        rows += [(str(folder), *difference) for difference in differences]
    content: ReportSummary = {
        "runs": [
            {"folder": str(f), "job": s["job"]} for f, s in zip(folders, summaries, strict=True)
        ],
        "comparisons": comparisons,
        "settings": {"seed": int(seed)},
        "notes": notes,
    }
    more: dict[str, TableCells] = {}
    rankings = [(f, s) for f, s in zip(folders, summaries, strict=True) if s["job"] == "rank"]
    if len(rankings) > alike + 1:
        content["trend"] = [trend_point(*ranking) for ranking in rankings]
        more["trend"] = _by_column(content["trend"])
    if slices:
        content["slices"], more["slice_changes"] = slices, _by_column(slices)
    table: TableCells = {
        name: [row[n] for row in rows] for n, name in enumerate(["run", *Difference._fields])
    }
    result = Report(table, make_summary("report", content))
    if out is None:
        return result
    with run_folder(out, "report", overwrite) as run:
        links = [quote(Path(os.path.relpath(f / "report.html", out)).as_posix()) for f in folders]
        details: Details = {"summaries": summaries, "links": links, "examples": examples}
        finish(run, result.summary, details, changes=table, **more)
    return replace(result, out=run.folder)


def _is_a_day(summary: Any) -> bool:
    """Tell whether a run was held against another, and so is of inputs that no other run has."""
    return "against" in (summary.get("drift") or {})


def _by_column(rows: Sequence[Mapping[str, object]]) -> TableCells:
    return {name: [row[name] for row in rows] for name in rows[0]}


def _check_same_rule(old: Path, new: Path, before: Any, after: Any) -> None:
    if not (before.get("evaluation") and after.get("evaluation")):
        return
    for name, usual in (("tolerance", None), ("grading", "exact")):
        first, second = (each["settings"].get(name, usual) for each in (before, after))
        if first != second:
            raise AskanceError(
                f"{old} and {new} call different things wrong, with the {name}s {first} and "
                f"{second}; rank both with one --{name}."
            )


def _figures(
    job: str, old: Path, new: Path, count: int, differences: list[Difference]
) -> Comparison:
    """Count what changed, with McNemar's exact p-value for so uneven a split."""
    from scipy.stats import binomtest

    counts = Counter(difference.change for difference in differences)
    flips = counts["fixed"] + counts["broke"]
    return {
        "job": job,
        "before": str(old),
        "after": str(new),
        "compared": count,
        "broke": counts["broke"],
        "fixed": counts["fixed"],
        "changed": counts["changed"],
        "p_value": float(binomtest(counts["fixed"], flips).pvalue) if flips else None,
    }


def _examples(folder: Path, differences: list[Difference]) -> dict[str, list[Details]]:
    rows = load_review(folder)["rows"] if (folder / REVIEW_FILE).exists() else []
    shown = {row["id"]: row for row in rows}

    def example(difference: Difference) -> Details:
        row = shown.get(difference.id, {})
        seen = {"text": row.get("text", "")[:_SHOWN_CHARACTERS], "picture": row.get("picture")}
        return difference._asdict() | seen

    return {
        change: list(
            map(example, [d for d in differences if d.change == change][:_SHOWN_PER_CHANGE])
        )
        for change in CHANGES
    }
