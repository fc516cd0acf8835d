"""Putting a finished result in its folder, without losing anything that was there."""

import logging
import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from askance.atomic import replacing
from askance.errors import AskanceError
from askance.runs.folder import SUMMARY, Run
from askance.runs.listing import (
    FOLDER,
    LABELLED,
    SELECTED,
    UNKNOWN,
    check_free,
    digest_at,
    list_tree,
    read_listing,
    write_listing,
)

EARLIER = "earlier"
_DRAFT = ".askance-draft"
# A kill at any moment leaves every label in one of these two, so labelled.csv is replaced first.
_LABELS = LABELLED, SELECTED


@contextmanager
def publishing(run: Run, staying: Collection[str] = ()) -> Iterator[Path]:
    """Yield a folder to write the result to. A folder that has a summary has a whole result.

    `staying` names files or subfolders of the earlier result that remain where they are, unless
    the new result has the same name.
    """
    draft = run.folder / _DRAFT
    shutil.rmtree(draft, ignore_errors=True)
    try:
        draft.mkdir()
        yield draft
        _publish(run, draft, {*staying, *_LABELS})
    except OSError as error:
        raise AskanceError(
            f"{run.folder} cannot be written ({error.strerror or error}); make room or choose "
            "another place, then run again."
        ) from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _publish(run: Run, draft: Path, staying: set[str]) -> None:
    folder, new = run.folder, list_tree(draft)
    listed = {
        n: digest for n, digest in read_listing(folder).items() if os.path.lexists(folder / n)
    }
    check_free(folder, listed, new)
    stays = {n: digest for n, digest in listed.items() if n.split("/")[0] in staying - new.keys()}
    old = {name: digest_at(folder / name) for name in listed if name not in stays}
    changed = {name for name in old if old[name] != new.get(name)}
    run.check_unread(changed - set(_LABELS))
    # A subfolder that format 1 listed may hold anything, so it only ever moves, as a whole.
    whole = {name for name in old if old[name] == FOLDER and listed[name] != FOLDER}
    edited = {name for name in changed if listed[name] not in (old[name], UNKNOWN)}
    if changed and not run.overwrite:
        kept = {name for name in old if old[name] != FOLDER} | whole
    else:
        kept = edited | whole | (changed & set(_LABELS))

    _keep(folder, sorted(kept, key=lambda name: (name != SUMMARY, name)))
    for name in sorted(old, key=lambda name: (name != SUMMARY, -len(name))):
        if name in kept or name in _LABELS or not changed:
            continue
        if old[name] != FOLDER:
            (folder / name).unlink()
        else:
            with suppress(OSError):  # it holds a file of the user's
                (folder / name).rmdir()
    in_use = {name: FOLDER for name in old if old[name] == FOLDER and (folder / name).is_dir()}
    write_listing(folder, in_use | stays | new)
    for name in sorted(new, key=lambda name: (name == SUMMARY, name != LABELLED)):
        if new[name] == FOLDER:
            (folder / name).mkdir(exist_ok=True)
        else:
            (draft / name).replace(folder / name)


def _keep(folder: Path, names: list[str]) -> None:
    """Move `names` to a new folder under `earlier`. Tables of labels are copied there instead."""
    if not names:
        return
    place = next(p for n in count(1) if not os.path.lexists(p := folder / EARLIER / str(n)))
    place.mkdir(parents=True)
    for name in names:
        (place / name).parent.mkdir(parents=True, exist_ok=True)
        if name in _LABELS:
            with replacing(place / name) as copy:
                copy.write((folder / name).read_bytes())
        else:
            (folder / name).rename(place / name)
    what = "The earlier result" if SUMMARY in names else f"The earlier {', '.join(names[:3])}"
    if SUMMARY in names and SELECTED in names:
        what += f", with its {SELECTED},"
    logging.getLogger("askance").warning("%s is now in %s.", what, place)
