"""`thresholds.json`, with which a later suite is measured as an earlier one was."""

import os
from dataclasses import asdict
from pathlib import Path

from askance.atomic import read_versioned, write_json
from askance.coverage.thresholds import Thresholds
from askance.errors import AskanceError

FORMAT_VERSION = 1
_FILE = "thresholds.json"


def save_thresholds(folder: Path, thresholds: Thresholds) -> None:
    write_json(folder / _FILE, {"format_version": FORMAT_VERSION, **asdict(thresholds)})


def thresholds_file(run: str | os.PathLike[str] | None) -> Path | None:
    """Return the file that `--thresholds` means, which may name it or its run folder."""
    if run is None:
        return None
    return Path(run) if Path(run).is_file() else Path(run, _FILE)


def load_thresholds(run: Path) -> Thresholds:
    path = thresholds_file(run)
    if path is None or not path.is_file():
        raise AskanceError(f"{run} has no {_FILE}; give the folder of a cover or fuzz run.")
    content = read_versioned(path, "set of thresholds", FORMAT_VERSION)
    del content["format_version"]
    try:
        return Thresholds(**content)
    except TypeError as error:
        raise AskanceError(f"{path} has been changed ({error}); calibrate again.") from error
