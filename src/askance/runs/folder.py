"""Run folders: a summary for programs, details for the report, and tables for people."""

import csv
import io
import os
import platform
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar, cast

from askance.atomic import holding, read_versioned, replacing, write_json
from askance.core.summaries.common import Details, Summary
from askance.errors import AskanceError
from askance.inputs.tabular.spreadsheets import inert, unescaped
from askance.inputs.tabular.tables import read_table
from askance.runs.listing import LABELLED, SELECTED, check_free, read_listing

FORMAT_VERSION = 1
_LIBRARIES = ("askance", "numpy", "scipy", "scikit-learn", "torch", "transformers")
SUMMARY, STORES = "summary.json", "traces"
_COMMON_FILES = (SUMMARY, "details.json", "report.html")
# A job may read these from its own folder: each is then added to, left as it is, or written alike.
_READ_BACK = (SELECTED, LABELLED, "senses.csv", "thresholds.json")
_MOST_PATHS = 1000

JobSummary = TypeVar("JobSummary", bound=Summary)


@dataclass(frozen=True)
class Run:
    """A folder that a job holds, whether it may drop the result there, and what the job reads."""

    folder: Path
    overwrite: bool
    inputs: tuple[Path, ...] = ()

    def inputs_among(self, names: Iterable[str]) -> list[str]:
        """Return those of the folder's `names` that the job reads, or that lie in an input."""
        folder = self.folder.resolve()
        inside = {p.relative_to(folder) for p in self.inputs if folder in p.parents}
        return [name for name in names if inside & {Path(name), *Path(name).parents}]

    def check_unread(self, names: Iterable[str]) -> None:
        if read := self.inputs_among(names):
            raise AskanceError(
                f"{self.folder / read[0]} is an input of this run, and its result would take that "
                "file's place; choose another --out."
            )

    def expect(self, *, inputs: str, model: str | None = None) -> None:
        """Stop before any long work, if the result there has other hashes than these."""
        if self.overwrite or not (self.folder / SUMMARY).exists():
            return
        earlier = read_summary(self.folder)
        for other, digest, described in (
            ("other inputs", inputs, earlier.get("inputs")),
            ("another model", model, earlier.get("model")),
        ):
            if digest is not None and described and described.get("sha256", digest) != digest:
                raise AskanceError(
                    f"{self.folder} holds a result for {other}; choose another --out, or replace "
                    "that result with --overwrite."
                )


@contextmanager
def run_folder(
    out: Any,
    job: str,
    overwrite: bool = False,
    *,
    reads: Iterable[object] = (),
    writes: Iterable[str] = (),
) -> Iterator[Run]:
    """Hold the folder to work in against other jobs; a temporary one if `out` is None.

    `reads` are the job's arguments that may be paths, or lists of paths. `writes` names the files
    that it is sure to write, so that a clash is refused before any long work.
    """
    with ExitStack() as stack:
        if out is None:
            out = stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
        run, names = Run(Path(out), overwrite, tuple(_paths(reads))), [*_COMMON_FILES, *writes]
        _check_usable(run, job, names)  # a folder that is refused gets not even a lock
        stack.enter_context(holding(run.folder))
        _check_usable(run, job, names)
        yield run


def _paths(arguments: Iterable[object]) -> Iterator[Path]:
    for argument in arguments:
        parts = argument if isinstance(argument, list | tuple) else [argument]
        # A long list holds the inputs themselves.
        for part in parts if len(parts) <= _MOST_PATHS else []:
            if isinstance(part, str | os.PathLike) and os.path.lexists(part):
                yield Path(part).resolve()


def _check_usable(run: Run, job: str, names: list[str]) -> None:
    listed = read_listing(run.folder)
    has_result = SUMMARY in listed and (run.folder / SUMMARY).exists()
    if has_result and (held := read_summary(run.folder).get("job")) != job:
        raise AskanceError(f"{run.folder} holds a run of askance {held}; choose another --out.")
    check_free(run.folder, listed, names)
    run.check_unread(name for name in listed if name not in _READ_BACK)


def make_summary(job: str, content: JobSummary) -> JobSummary:
    """Add what every summary has to a job's own content."""
    versions = {name: metadata.version(name) for name in _LIBRARIES if _is_installed(name)}
    heading = {"format_version": FORMAT_VERSION, "job": job, "gates": []}
    ending = {"versions": {"python": platform.python_version(), **versions}}
    return cast(JobSummary, {**heading, **content, **ending})


def write_run(folder: Path, summary: Summary, details: Details) -> None:
    write_json(folder / "details.json", {"format_version": FORMAT_VERSION, **details}, indent=None)
    write_json(folder / SUMMARY, summary)


def read_summary(folder: Path) -> Summary:
    if not (folder / SUMMARY).is_file():
        raise AskanceError(
            f"{folder} holds no finished run; give the --out folder of an askance job."
        )
    return cast(Summary, read_versioned(folder / SUMMARY, "run folder", FORMAT_VERSION))


def read_details(folder: Path) -> dict[str, Any]:
    return read_versioned(folder / "details.json", "run folder", FORMAT_VERSION)


def read_own_table(path: Path) -> list[dict[str, str]]:
    """Read a table that `write_table` wrote, with its text as it was."""
    rows = read_table(path, lambda _: True).rows()
    return [{name: unescaped(cell or "") for name, cell in row.items()} for _, row in rows]


def write_table(path: Path, columns: Mapping[str, Sequence[Any]]) -> None:
    """Write a CSV in which no text can act as a spreadsheet formula."""
    with replacing(path) as file:
        text = io.TextIOWrapper(file, "utf-8", errors="replace", newline="")
        writer = csv.writer(text)
        writer.writerow(map(inert, columns))
        writer.writerows(zip(*(map(inert, cells) for cells in columns.values()), strict=True))
        text.detach()


def _is_installed(name: str) -> bool:
    return any(metadata.distributions(name=name))
