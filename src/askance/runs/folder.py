"""Run folders: a summary for programs, details for the report, and tables for people."""

import csv
import io
import platform
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from askance.errors import AskanceError
from askance.runs.atomic import holding, read_versioned, write_json, write_text

FORMAT_VERSION = 1
_LIBRARIES = ("askance", "numpy", "scipy", "scikit-learn", "torch", "transformers")
_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?[\d,]*\.?\d+([eE][+-]?\d+)?%?")


@contextmanager
def run_folder(out: Any, job: str) -> Iterator[Path]:
    """The folder to work in, held against other jobs; a temporary one if `out` is None."""
    with ExitStack() as stack:
        if out is None:
            out = stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
        stack.enter_context(holding(Path(out)))
        if (path := Path(out) / "summary.json").exists():
            held = read_versioned(path, "run folder", FORMAT_VERSION).get("job")
            if held != job:
                raise AskanceError(f"{out} holds a run of askance {held}; choose another --out.")
        yield Path(out)


def make_summary(job: str, content: Mapping[str, Any]) -> dict[str, Any]:
    versions = {name: metadata.version(name) for name in _LIBRARIES if _is_installed(name)}
    return {
        "format_version": FORMAT_VERSION,
        "job": job,
        **content,
        "versions": {"python": platform.python_version(), **versions},
    }


def write_run(folder: Path, summary: Mapping[str, Any], details: Mapping[str, Any]) -> None:
    write_json(folder / "details.json", {"format_version": FORMAT_VERSION, **details}, indent=None)
    write_json(folder / "summary.json", summary)


def read_run(folder: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    summary, details = (
        read_versioned(folder / name, "run folder", FORMAT_VERSION)
        for name in ("summary.json", "details.json")
    )
    return summary, details


def write_table(path: Path, columns: Mapping[str, Sequence[Any]]) -> None:
    """A CSV in which no text can act as a spreadsheet formula."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_inert, columns))
    writer.writerows(zip(*(map(_inert, cells) for cells in columns.values()), strict=True))
    write_text(path, text.getvalue())


def _inert(cell: object) -> object:
    if isinstance(cell, str) and _FORMULA_START.match(cell) and not _NUMBER.fullmatch(cell):
        return "'" + cell
    return cell


def _is_installed(name: str) -> bool:
    return any(metadata.distributions(name=name))
