"""The pictures in a folder, with the labels that its subfolders or its metadata give them."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from askance.errors import AskanceError
from askance.inputs.images import is_picture_file
from askance.inputs.tabular.table import Table
from askance.inputs.tabular.tables import read_table

METADATA_FILES = ("metadata.csv", "metadata.jsonl", "metadata.parquet")
# The names under which Hugging Face's `datasets` takes a folder for a split.
_SPLIT = re.compile(r"(train|test)(ing)?|val(id(ation)?)?|dev|eval(uation)?", re.IGNORECASE)
_SEPARATORS = re.compile(r"[-._ \d]+")


@dataclass(frozen=True)
class Metadata:
    """One metadata file. `pictures` has each row's path inside the whole folder."""

    path: Path
    table: Table
    file_key: str
    pictures: list[Path]


@dataclass(frozen=True)
class ImageFolder:
    """A folder's pictures, by their paths inside it.

    Attributes:
        label_level: Which part of a path is its class. The parts before are splits or wrappers.
        others: The files that are neither pictures nor metadata.
        unlisted: The pictures that the metadata leaves out.
    """

    pictures: list[Path]
    label_level: int
    metadata: list[Metadata]
    others: list[Path]
    unlisted: list[Path]

    def folder_labels(self) -> list[str | None]:
        level = self.label_level
        return [p.parts[level] if len(p.parts) > level + 1 else None for p in self.pictures]


def files_below(folder: Path) -> list[Path]:
    """Return the files below `folder` that are not hidden, relative to it and in order."""
    found = []
    for parent, subfolders, files in os.walk(folder, followlinks=True):
        here = Path(parent)
        real = here.resolve()
        # A link to a folder above would lead round for ever.
        subfolders[:] = [
            name
            for name in subfolders
            if not name.startswith((".", "__MACOSX"))
            and not real.is_relative_to((here / name).resolve())
        ]
        found += [here.relative_to(folder) / name for name in files if not name.startswith(".")]
    return sorted(found)


def open_image_folder(folder: Path) -> ImageFolder | None:
    """List a folder's pictures, or return None if it has none."""
    files = files_below(folder)
    pictures = [name for name in files if is_picture_file(folder / name)]
    if not pictures:
        return None
    metadata = [_metadata(folder, name) for name in files if name.name in METADATA_FILES]
    described = list(filter(None, metadata))
    others = sorted(set(files) - set(pictures) - {each.path for each in described})
    unlisted: list[Path] = []
    if described:
        listed = [name for each in described for name in each.pictures]
        pictures, unlisted = listed, sorted(set(pictures) - set(listed))
    return ImageFolder(pictures, _label_level(pictures), described, others, unlisted)


def _metadata(folder: Path, name: Path) -> Metadata | None:
    """Read a metadata file; None if it has no column of file names."""

    def file_key(keys: Iterable[str]) -> str | None:
        return next((key for key in keys if key == "file_name" or key.endswith("_file_name")), None)

    table = read_table(folder / name, lambda keys: file_key(keys) is not None)
    if (key := file_key(table)) is None:
        return None
    files = (cell.strip().replace("\\", "/") for cell in table.required_texts(key))
    pictures = [Path(os.path.normpath(name.parent / file)) for file in files]
    for row, picture in enumerate(pictures):
        if picture.is_absolute() or picture.parts[:1] in ((), ("..",)):
            raise AskanceError(
                f"{table.where(row)} names {picture}, which is no file inside {folder}; "
                "give each picture's path from the metadata's own folder."
            )
    return Metadata(name, table, key, pictures)


def _label_level(pictures: list[Path]) -> int:
    """Skip the levels that only hold splits, or that wrap everything in one folder."""
    level = 0
    while names := {p.parts[level] for p in pictures if len(p.parts) > level + 1}:
        goes_deeper = any(len(p.parts) > level + 2 for p in pictures)
        if not (_are_splits(pictures, level, names) or (len(names) == 1 and goes_deeper)):
            break
        level += 1
    return level


def _are_splits(pictures: list[Path], level: int, names: set[str]) -> bool:
    """Tell whether the folders at a level are splits. `test_positive/1.png` is of a class."""
    words = [list(filter(None, _SEPARATORS.split(name))) for name in names]
    below: dict[str, set[str]] = {name: set() for name in names}
    for picture in pictures:
        if len(picture.parts) > level + 2:
            below[picture.parts[level]].add(picture.parts[level + 1])
    if all(any(map(_SPLIT.fullmatch, parts)) for parts in words):
        rests = {tuple(word for word in parts if not _SPLIT.fullmatch(word)) for parts in words}
        return len(rests) == 1 or any(below.values())
    share_classes = len(set.intersection(*below.values())) > 1
    return share_classes and any(re.match("train|test", name, re.I) for name in names)
