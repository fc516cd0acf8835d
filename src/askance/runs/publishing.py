"""Putting a finished result in its folder, without losing the one that was there."""

import filecmp
import json
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from askance.errors import AskanceError
from askance.runs.atomic import write_json
from askance.runs.folder import LABELLED, SELECTED, SUMMARY

EARLIER = "earlier"
_DRAFT, _LISTING = ".draft", ".files.json"


@contextmanager
def publishing(folder: Path, overwrite: bool) -> Iterator[Path]:
    """Yield a folder to write the result to. A folder that has a summary has a whole result."""
    draft = folder / _DRAFT
    shutil.rmtree(draft, ignore_errors=True)
    try:
        draft.mkdir()
        yield draft
        new = sorted((path.name for path in draft.iterdir()), key=SUMMARY.__eq__)
        _set_aside(folder, draft, new, overwrite)
        write_json(folder / _LISTING, new)
        for name in new:
            (draft / name).replace(folder / name)
    except OSError as error:
        raise AskanceError(
            f"{folder} cannot be written ({error.strerror or error}); make room or choose another "
            "place, then run again."
        ) from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _set_aside(folder: Path, draft: Path, new: list[str], overwrite: bool) -> None:
    listing = folder / _LISTING
    listed = (
        {Path(name).name for name in json.loads(listing.read_bytes())}
        if listing.exists()
        else set()
    )
    names = sorted((listed - {SELECTED, LABELLED, "", ".."}) | set(new), key=SUMMARY.__ne__)
    old = [folder / name for name in names if (folder / name).exists()]
    changed = [path for path in old if not _same(path, draft / path.name)]
    is_kept = bool(changed) and not overwrite
    kept = next(p for n in count(1) if not (p := folder / EARLIER / str(n)).exists())
    for path in old:
        if is_kept or (path.name in (SELECTED, LABELLED) and path in changed):
            kept.mkdir(parents=True, exist_ok=True)
            path.replace(kept / path.name)
        elif path.is_dir():
            shutil.rmtree(path)
        elif changed:
            path.unlink()
    if kept.exists():
        what = f", with its {SELECTED}," * (kept / SELECTED).exists()
        logging.getLogger("askance").warning("The earlier result%s is now in %s.", what, kept)


def _same(old: Path, new: Path) -> bool:
    if old.is_dir() and new.is_dir():
        names = {path.name for side in (old, new) for path in side.iterdir()}
        return all(_same(old / name, new / name) for name in names)
    return old.is_file() and new.is_file() and filecmp.cmp(old, new, shallow=False)
