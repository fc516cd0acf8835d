"""`.files.json`: the files in a run folder that askance wrote, and may therefore replace."""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path, PurePosixPath, PureWindowsPath

from askance.atomic import check_format, write_json
from askance.errors import AskanceError, listing

FORMAT_VERSION = 2
LISTING = ".files.json"
# People fill these in, so they are never dropped, and stay until another takes their name.
SELECTED, LABELLED = "selected.csv", "labelled.csv"
_THEIR_COLUMNS = b"inclusion_probability", b"stratum_size", b"draw"
# Format 1 listed names alone, and a subfolder without its content.
FOLDER, UNKNOWN = "folder", "unknown"

# By path inside the run folder: a file's SHA-256 as it was written, FOLDER or UNKNOWN.
Listed = dict[str, str]


def read_listing(folder: Path) -> Listed:
    if not os.path.lexists(path := folder / LISTING):
        return {}
    try:
        content = json.loads(path.read_bytes())
        if isinstance(content, list):
            listed = dict.fromkeys([*content, *_unlisted_labels(folder)], UNKNOWN)
        else:
            listed = dict(check_format(content, path, "run folder", FORMAT_VERSION)["files"])
        if outside := [name for name in listed if not _is_inside(name)]:
            raise ValueError(f"it names {listing(outside)}")
    except AskanceError:
        raise
    except (OSError, ValueError, TypeError, KeyError, RecursionError) as error:
        raise AskanceError(
            f"{path} is damaged ({error}), so askance cannot tell its own files there from yours. "
            "Nothing was changed; choose another --out."
        ) from error
    return {name: digest for name, digest in listed.items() if not _is_behind_link(folder, name)}


def write_listing(folder: Path, listed: Listed) -> None:
    write_json(folder / LISTING, {"format_version": FORMAT_VERSION, "files": listed})


def list_tree(folder: Path) -> Listed:
    """List everything below `folder`, with each subfolder before its content."""
    paths = sorted(folder.rglob("*"))
    return {path.relative_to(folder).as_posix(): str(digest_at(path)) for path in paths}


def digest_at(path: Path) -> str | None:
    """Return what a listing would hold for `path` now. A link is a person's, and has no digest."""
    if path.is_symlink() or not path.exists():
        return None
    if not path.is_file():
        return FOLDER
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_free(folder: Path, listed: Listed, names: Iterable[str]) -> None:
    """Refuse if anything that askance did not write has one of `names`."""
    replaced = {name for name, digest in listed.items() if digest == UNKNOWN}
    taken = [
        name
        for name in names
        if name not in listed
        and name.partition("/")[0] not in replaced
        and os.path.lexists(folder / name)
    ]
    if taken:
        raise AskanceError(
            f"{folder / taken[0]} is in the way: askance has no record of writing it, so it "
            "leaves it alone, even with --overwrite. Rename or move it, or choose another --out."
        )


def _unlisted_labels(folder: Path) -> list[str]:
    """Find the tables of labels that format 1 left in place, but dropped from its listing."""

    def is_ours(path: Path) -> bool:
        head = path.read_bytes()[:4096].lower() if path.is_file() else b""
        return all(column in head for column in _THEIR_COLUMNS)

    return [name for name in (SELECTED, LABELLED) if is_ours(folder / name)]


def _is_inside(name: str) -> bool:
    path = (PureWindowsPath if os.name == "nt" else PurePosixPath)(name)
    return bool(path.parts) and not path.anchor and ".." not in path.parts


def _is_behind_link(folder: Path, name: str) -> bool:
    return any((folder / parent).is_symlink() for parent in Path(name).parents[:-1])
