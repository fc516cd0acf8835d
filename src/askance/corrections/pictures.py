"""Image folders, in which a new label is a move to another subfolder or an edit of metadata."""

import os
import shutil
from collections.abc import Callable
from itertools import count
from pathlib import Path

from askance.corrections.data_set import DataSet, Edits
from askance.errors import AskanceError
from askance.inputs.columns import Columns
from askance.inputs.image_folders import ImageFolder
from askance.modalities.image import IMAGE

OpenTable = Callable[[Path, Columns], DataSet]


def from_folder(
    path: Path, folder: ImageFolder, columns: Columns, open_table: OpenTable
) -> DataSet:
    """Open a folder of pictures. `open_table` opens its metadata, so that this is kept true."""
    labelled = [
        open_table(path / each.path, Columns(label=key))
        for each in folder.metadata
        if (key := columns.find(each.table.names).get("label")) is not None
    ]
    has_column = bool(labelled) and len(labelled) == len(folder.metadata)
    # Where the subfolders are the labels, a move changes the metadata's file names instead.
    tables = (
        labelled
        if has_column
        else [
            open_table(path / each.path, Columns(label=each.file_key)) for each in folder.metadata
        ]
    )

    def write(target: Path, edits: Edits) -> None:
        shutil.copytree(path, target, copy_function=shutil.copyfile)
        for parent, _, _ in os.walk(target):  # the original may be read-only
            Path(parent).chmod(Path(parent).stat().st_mode | 0o700)
        for row in edits.removed:
            (target / folder.pictures[row]).unlink(missing_ok=True)
        if not has_column:
            moved = {row: _move(target, folder, row, label) for row, label in edits.cells.items()}
            edits = Edits(moved, edits.removed)
        start = 0
        for metadata, table in zip(folder.metadata, tables, strict=True):
            part, copy = edits.within(start, len(table.ids)), target / metadata.path
            if not has_column:
                names = {
                    row: Path(os.path.relpath(new, copy.parent)).as_posix()
                    for row, new in part.cells.items()
                }
                part = Edits(names, part.removed)
            table.write(copy, part)
            start += len(table.ids)

    return DataSet(
        [name.as_posix() for name in folder.pictures],
        [cell for table in tables for cell in table.cells]
        if has_column
        else folder.folder_labels(),
        write,
        holds_only_text=tables[0].holds_only_text if has_column else True,
        read_contents=lambda: [IMAGE.contents([path / name for name in folder.pictures])],
    )


def _move(target: Path, folder: ImageFolder, row: int, label: str) -> Path:
    """Move a picture of the copy to its label's folder in the same split, and return it."""
    if label.startswith(".") or any(mark in label for mark in "/\\\0"):
        raise AskanceError(f"The label {label!r} cannot name a folder; give another.")
    old, level = folder.pictures[row], folder.label_level
    new = target.joinpath(
        *old.parent.parts[:level], label, *old.parent.parts[level + 1 :], old.name
    )
    new.parent.mkdir(parents=True, exist_ok=True)
    names = (new.with_stem(f"{new.stem}-{n}") if n > 1 else new for n in count(1))
    return (target / old).rename(next(name for name in names if not name.exists()))
