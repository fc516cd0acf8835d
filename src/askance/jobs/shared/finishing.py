"""What every job does last: its files, its pages, and the result that it returns."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from askance.core.summaries.common import Details, Summary, TableCells
from askance.errors import AskanceError, require_extra
from askance.runs.folder import Run, write_run, write_table
from askance.runs.publishing import publishing

_SHOWN_ROWS = 10


@contextmanager
def finishing(
    run: Run, summary: Summary, details: Details, staying: Collection[str] = ()
) -> Iterator[Path]:
    """Yield the folder for the job's own files, then add the summary and pages, and publish."""
    from askance.pages.report import write_pages

    with publishing(run, staying) as draft:
        yield draft
        write_run(draft, summary, details)
        write_pages(draft)


def finish(run: Run, summary: Summary, details: Details, **tables: Any) -> None:
    """Finish a job whose own files are only tables."""
    with finishing(run, summary, details) as draft:
        for name, columns in tables.items():
            write_table(draft / f"{name}.csv", columns)


class Result:
    """What the results of all jobs share."""

    summary: Summary

    @property
    def passed(self) -> bool:
        """Whether every gate that was asked for holds."""
        return all(gate["passed"] for gate in self.summary.get("gates", []))

    def to_dict(self) -> TableCells:
        """Return the job's main table, by column."""
        raise NotImplementedError

    def to_pandas(self) -> Any:
        """Return the job's main table, as a pandas data frame."""
        return require_extra("pandas", "pandas", "A data frame").DataFrame(self.to_dict())

    def _repr_html_(self) -> str:
        from askance.pages.report import render

        table = self.to_dict()
        rows = zip(*(cells[:_SHOWN_ROWS] for cells in table.values()), strict=True)
        count = len(next(iter(table.values()), []))
        return render(
            "notebook.html", summary=self.summary, names=table, rows=list(rows), count=count
        )


def folder_of(run: Any) -> Path:
    """Return a run's folder, from its path or from the job's result."""
    folder = run if isinstance(run, str | os.PathLike) else getattr(run, "out", None)
    if folder is None:
        raise AskanceError("Give a run's folder, or the result of a job that was given out=.")
    return Path(folder)
