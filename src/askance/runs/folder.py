"""Run folders: a summary for programs, details for the report, and tables for people."""

import csv
import io
import platform
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from askance.errors import AskanceError
from askance.inputs.spreadsheets import inert, unescaped
from askance.inputs.tables import read_rows
from askance.runs.atomic import holding, read_versioned, replacing, write_json

FORMAT_VERSION = 1
_LIBRARIES = ("askance", "numpy", "scipy", "scikit-learn", "torch", "transformers")
SUMMARY, STORES = "summary.json", "traces"
# These hold people's work, so they are never dropped, and stay until another takes their name.
SELECTED, LABELLED = "selected.csv", "labelled.csv"


@dataclass(frozen=True)
class Run:
    """A folder that a job holds, and whether it may drop the result that is there."""

    folder: Path
    overwrite: bool

    def expect(self, **hashes: str | None) -> None:
        """Stop before any long work, if the result there is of other inputs or another model."""
        if self.overwrite or not (self.folder / SUMMARY).exists():
            return
        earlier = read_summary(self.folder)
        for part, digest in hashes.items():
            if digest is not None and (earlier.get(part) or {}).get("sha256", digest) != digest:
                other = "another model" if part == "model" else "other inputs"
                raise AskanceError(
                    f"{self.folder} holds a result for {other}; choose another --out, or replace "
                    "that result with --overwrite."
                )


@contextmanager
def run_folder(out: Any, job: str, overwrite: bool = False) -> Iterator[Run]:
    """The folder to work in, held against other jobs; a temporary one if `out` is None."""
    with ExitStack() as stack:
        if out is None:
            out = stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
        stack.enter_context(holding(Path(out)))
        if (Path(out) / SUMMARY).exists() and (held := read_summary(Path(out)).get("job")) != job:
            raise AskanceError(f"{out} holds a run of askance {held}; choose another --out.")
        yield Run(Path(out), overwrite)


def make_summary(job: str, content: Mapping[str, Any]) -> dict[str, Any]:
    versions = {name: metadata.version(name) for name in _LIBRARIES if _is_installed(name)}
    return {
        "format_version": FORMAT_VERSION,
        "job": job,
        "gates": [],
        **content,
        "versions": {"python": platform.python_version(), **versions},
    }


def write_run(folder: Path, summary: Mapping[str, Any], details: Mapping[str, Any]) -> None:
    write_json(folder / "details.json", {"format_version": FORMAT_VERSION, **details}, indent=None)
    write_json(folder / SUMMARY, summary)


def read_summary(folder: Path) -> dict[str, Any]:
    if not (folder / SUMMARY).is_file():
        raise AskanceError(
            f"{folder} holds no finished run; give the --out folder of an askance job."
        )
    return read_versioned(folder / SUMMARY, "run folder", FORMAT_VERSION)


def read_run(folder: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    return read_summary(folder), read_versioned(
        folder / "details.json", "run folder", FORMAT_VERSION
    )


def read_table(path: Path) -> list[dict[str, str]]:
    """A table that `write_table` wrote, with its text as it was."""
    rows = read_rows(path, lambda _: True)
    return [{name: unescaped(cell) for name, cell in row.items()} for _, row in rows]


def write_table(path: Path, columns: Mapping[str, Sequence[Any]]) -> None:
    """A CSV in which no text can act as a spreadsheet formula."""
    with replacing(path) as file:
        text = io.TextIOWrapper(file, "utf-8", errors="replace", newline="")
        writer = csv.writer(text)
        writer.writerow(map(inert, columns))
        writer.writerows(zip(*(map(inert, cells) for cells in columns.values()), strict=True))
        text.detach()


def _is_installed(name: str) -> bool:
    return any(metadata.distributions(name=name))
