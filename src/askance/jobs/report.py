"""`askance report`."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from askance.core.summaries.common import Details, TableCells
from askance.core.summaries.others import Comparison, ReportSummary, SliceChange, Uncompared
from askance.errors import AskanceError, check_count, listing
from askance.jobs.shared.arguments import with_plain_keywords
from askance.jobs.shared.finishing import Result, finish, folder_of
from askance.pages.sentences import task_in
from askance.runs.comparing import CHANGES, READERS, Compared, Difference, compare
from askance.runs.folder import make_summary, read_details, read_summary, run_folder
from askance.runs.likeness import Finished, UnlikeError, earlier_ids, have_other_inputs
from askance.runs.review import REVIEW_FILE, load_review
from askance.runs.trends import compare_slices, trend_point

_SHOWN_PER_CHANGE, _SHOWN_CHARACTERS = 50, 240
_PAGES = ("report", "demo")  # the jobs that hold other runs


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
    runs: Any,
    *,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    redact: bool = False,
    seed: int = 0,
) -> Report:
    """Put runs on one page, comparing each with the one before it of the same job.

    Args:
        runs: Their folders, or their jobs' results, oldest first.
        out: The folder for the report and the tables. Without it, nothing is kept.
        overwrite: Drop askance's earlier result in `out`, which otherwise moves to `earlier/`.
        redact: Leave the inputs' content out of report.html, so that it can be forwarded.
        seed: Unused, as nothing here is random. Every job takes it.
    """
    check_count("--seed", seed, 0)
    folders = list(map(folder_of, runs if isinstance(runs, list | tuple) else [runs]))
    if not folders:
        raise AskanceError("There is no run to report on; give the --out folders of other jobs.")
    finished = [Finished(folder, read_summary(folder)) for folder in folders]
    latest, changes = dict[str, Finished](), _Changes()
    for run in finished:
        job = run.summary["job"]
        if job in latest and job in READERS and not _are_days(latest[job], run):
            changes.add(latest[job], run)
        latest[job] = run
    content: ReportSummary = {
        "runs": [{"folder": str(folder), "job": summary["job"]} for folder, summary in finished],
        "comparisons": changes.comparisons,
        "uncompared": changes.uncompared,
        "settings": {"seed": int(seed), "redact": bool(redact)},
        "notes": changes.notes,
    }
    if len(finished) > 1 and (whole := [r.folder for r in finished if r.summary["job"] in _PAGES]):
        changes.notes.append(f"Left out {listing(whole)}; give the runs that such a page holds.")
    more: dict[str, TableCells] = {}
    rankings = [run for run in finished if run.summary["job"] == "rank"]
    paired = {pair["after"] for pair in changes.comparisons}
    if any(have_other_inputs(a, b) and str(b.folder) not in paired for a, b in pairwise(rankings)):
        content["trend"] = [trend_point(*ranking) for ranking in rankings]
        more["trend"] = _by_column(content["trend"])
    if changes.slices:
        content["slices"], more["slice_changes"] = changes.slices, _by_column(changes.slices)
    table: TableCells = {
        name: [row[n] for row in changes.rows]
        for n, name in enumerate(["run", *Difference._fields])
    }
    result = Report(table, make_summary("report", content))
    if out is None:
        return result
    details: Details = {
        "summaries": [run.summary for run in finished],
        # The page holds the last run of each job whole, so that it can be sent alone.
        "parts": [
            {"summary": summary, "details": read_details(folder)}
            for folder, summary in latest.values()
            if summary["job"] not in _PAGES
        ],
        "examples": changes.examples,
    }
    if not details["parts"]:  # there are only such pages, so the last is drawn again
        details = {"again": {"summary": finished[-1].summary, "details": read_details(folders[-1])}}
    with run_folder(out, "report", overwrite) as held:
        finish(held, result.summary, details, changes=table, **more)
    return replace(result, out=held.folder)


@dataclass
class _Changes:
    """What the pairs of runs show, as the summary, the page and changes.csv take it."""

    comparisons: list[Comparison] = field(default_factory=list)
    uncompared: list[Uncompared] = field(default_factory=list)
    slices: list[SliceChange] = field(default_factory=list)
    examples: list[dict[str, list[Details]]] = field(default_factory=list)
    rows: list[tuple[str, ...]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(self, old: Finished, new: Finished) -> None:
        job, both = new.summary["job"], f"{old.folder} and {new.folder}"
        is_prompted = job == "rank" and task_in(new.summary).is_generative
        try:
            ids = earlier_ids(old, new, may_differ=is_prompted)
            compared = compare(job, old.folder, new.folder, ids)
            if not compared.shared:
                raise UnlikeError("they share no id; give both the same inputs")
        except UnlikeError as cause:
            pair = str(old.folder), str(new.folder)
            self.uncompared.append({"before": pair[0], "after": pair[1], "why": str(cause)})
            return
        if ids is not None:
            self.notes.append(
                f"{both} are not of just the same inputs. The {compared.shared:,} that both "
                "have were matched by content."
            )
        elif job == "rank" and have_other_inputs(old, new):
            self.notes.append(f"{both} are of different inputs, and are matched by id alone.")
        if compared.relabelled:
            self.notes.append(
                f"{both} give {len(compared.relabelled):,} inputs different labels. Those count as "
                "neither fixed nor broken."
            )
        if job == "rank":
            self.slices += compare_slices(old, new, ids, compared.relabelled)
        self.comparisons.append(_figures(job, old.folder, new.folder, compared))
        self.examples.append(_examples(new.folder, compared.differences))
        self.rows += [(str(new.folder), *difference) for difference in compared.differences]


def _are_days(old: Finished, new: Finished) -> bool:
    """Tell whether a run was held against another, and is of inputs that no other run has."""
    is_held = any("against" in (run.summary.get("drift") or {}) for run in (old, new))
    return is_held and have_other_inputs(old, new)


def _by_column(rows: Sequence[Mapping[str, object]]) -> TableCells:
    return {name: [row[name] for row in rows] for name in rows[0]}


def _figures(job: str, old: Path, new: Path, compared: Compared) -> Comparison:
    """Count what changed, with McNemar's exact p-value for so uneven a split."""
    from scipy.stats import binomtest

    counts = Counter(difference.change for difference in compared.differences)
    flips = counts["fixed"] + counts["broke"]
    return {
        "job": job,
        "before": str(old),
        "after": str(new),
        "compared": compared.shared,
        "broke": counts["broke"],
        "fixed": counts["fixed"],
        "changed": counts["changed"],
        "p_value": float(binomtest(counts["fixed"], flips).pvalue) if flips else None,
        "judged": compared.judged,
    }


def _examples(folder: Path, differences: list[Difference]) -> dict[str, list[Details]]:
    rows = load_review(folder)["rows"] if (folder / REVIEW_FILE).exists() else []
    shown = {row["id"]: row for row in rows}

    def example(difference: Difference) -> Details:
        row = shown.get(difference.id, {})
        text = row.get("text") or " · ".join(row.get("cells", []))
        seen = {"text": text[:_SHOWN_CHARACTERS], "picture": row.get("picture")}
        return difference._asdict() | seen

    return {
        change: list(
            map(example, [d for d in differences if d.change == change][:_SHOWN_PER_CHANGE])
        )
        for change in CHANGES
    }
