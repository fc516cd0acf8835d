"""Image folders, in which a new label is a move to another subfolder."""

import os
import shutil
from itertools import count
from pathlib import Path

from askance.corrections.data_set import DataSet, Edits
from askance.errors import AskanceError
from askance.modalities.image import IMAGE


def from_folder(folder: Path) -> DataSet:
    images = IMAGE.read_folder(folder)

    def write(target: Path, edits: Edits) -> None:
        shutil.copytree(folder, target, copy_function=shutil.copyfile)
        for parent, _, _ in os.walk(target):  # the original may be read-only
            Path(parent).chmod(Path(parent).stat().st_mode | 0o700)
        for row in edits.removed:
            (target / images.ids[row]).unlink()
        for row, label in edits.cells.items():
            if label.startswith(".") or any(mark in label for mark in "/\\\0"):
                raise AskanceError(f"The label {label!r} cannot name a folder; give another.")
            old = Path(images.ids[row])
            new = target.joinpath(label, *old.parts[len(old.parts) > 1 :])
            new.parent.mkdir(parents=True, exist_ok=True)
            names = (new.with_stem(f"{new.stem}-{n}") if n > 1 else new for n in count(1))
            (target / old).rename(next(name for name in names if not name.exists()))

    labels = images.labels or [None] * len(images)
    return DataSet(
        images.ids,
        labels,
        write,
        holds_only_text=True,
        read_contents=lambda: [IMAGE.contents(images.items)],
    )
