"""Files that are either whole or absent, and folders that one job writes at a time."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock, Timeout

from askance.errors import AskanceError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write beside `path`, and take its place only once everything is on disk."""
    partial = path.with_name(f".{path.name}.askance-partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise _unwritable(path, error) from error
    finally:
        if partial.exists():
            partial.unlink()


@contextmanager
def appending(path: Path) -> Iterator[BinaryIO]:
    """Add to a file whose reader can tell an entry that was cut short."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            yield file
    except OSError as error:
        raise _unwritable(path, error) from error


def _unwritable(path: Path, error: OSError) -> AskanceError:
    return AskanceError(
        f"{path} cannot be written ({error.strerror}); make room or choose another place, "
        "then run again."
    )


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode(errors="replace"))


def write_json(path: Path, content: Any, *, indent: int | None = 2) -> None:
    write_text(path, json.dumps(content, indent=indent, allow_nan=False) + "\n")


def read_versioned(path: Path, what: str, newest: int) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise AskanceError(f"{path} cannot be read ({error}); make the {what} again.") from error
    return check_format(content, path, what, newest)


def check_format(content: Any, path: Path, what: str, newest: int) -> dict[str, Any]:
    if not isinstance(content, dict) or not isinstance(content.get("format_version"), int):
        raise AskanceError(f"{path} is not part of an askance {what}; check the path.")
    if content["format_version"] > newest:
        raise AskanceError(
            f"{path} is a {what} of format {content['format_version']}, and this askance reads "
            f"up to format {newest}; upgrade askance."
        )
    return content


@contextmanager
def holding(folder: Path) -> Iterator[None]:
    """Create `folder`, and keep other jobs out of it. The system frees the lock after a kill."""
    lock = FileLock(folder / ".askance-lock", blocking=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout as error:
        raise AskanceError(
            f"Another askance job is writing to {folder}; wait for it, or choose another --out."
        ) from error
    except OSError as error:
        raise AskanceError(
            f"{folder} cannot be used as a folder ({error.strerror}); choose another --out."
        ) from error
    try:
        yield
    finally:
        lock.release()
