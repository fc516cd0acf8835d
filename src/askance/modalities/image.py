"""Images. In a folder, an image's id is its path there."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from askance.arrays import Array
from askance.core.fingerprints import UNREAD, Contents, hash_bytes
from askance.core.inputs import Inputs
from askance.core.previews import Preview
from askance.core.reviews import Review, ReviewRow, Shown
from askance.duplicates.candidates import Pairs
from askance.duplicates.vectors import THUMBNAIL, near_pictures
from askance.errors import AskanceError, listing
from askance.inputs.columns import Columns
from askance.inputs.image_folders import open_image_folder
from askance.inputs.images import (
    UNREADABLE,
    inside_margin,
    is_deep,
    is_picture,
    open_image,
    picture_file,
    picture_formats,
    thumbnail,
)
from askance.inputs.tabular.table import Table
from askance.modalities.array import ARRAY
from askance.modalities.domains.domain import Intake
from askance.modalities.from_tables import (
    unnamed_keys,
    with_ids_and_labels,
    with_labels_and_groups,
)
from askance.modalities.modality import FeatureSet, ReviewRoom, StoredItems
from askance.modalities.pictured import Pictured
from askance.modalities.previews import data_uri
from askance.scratch import pick
from askance.threads import in_parallel


class Images(Pictured):
    name, noun = "image", "images"
    recheck_roles = ("recheck",)
    batch_rows = 16
    points_to_files = True

    def read_table(self, table: Table, columns: Columns) -> Inputs | None:
        key = next((key for key in table if is_picture(table.first_cell(key))), None)
        if key is None or columns.insists_on_text(table.names):
            return None
        return with_ids_and_labels(self.name, table, columns, _files(table, key), [key])

    def read_path(self, path: Path, columns: Columns) -> Inputs | None:
        if not path.is_dir() or (folder := open_image_folder(path)) is None:
            return None
        ids = [name.as_posix() for name in folder.pictures]
        items, labels = [path.absolute() / name for name in folder.pictures], folder.folder_labels()
        inputs = Inputs(self.name, str(path), ids, items)
        if folder.metadata:
            records = (row for each in folder.metadata for _, row in each.table.rows())
            table = Table.of_records(records, str(path / folder.metadata[0].path))
            keys = [each.file_key for each in folder.metadata]
            inputs = with_labels_and_groups(inputs, table, columns, keys)
        if inputs.labels or inputs.label_error:
            origin = f"The labels are those in {listing(each.path for each in folder.metadata)}."
        elif any(labels):
            example = next(p for p, label in zip(folder.pictures, labels, strict=True) if label)
            place = Path(*example.parts[: folder.label_level + 1]).as_posix()
            inputs = replace(inputs, labels=labels)
            origin = f"The labels are the names of folders such as {place}."
        else:
            origin = "No subfolder or metadata gives the pictures a label."
        left_out = {
            "files that are no pictures": folder.others,
            "pictures that the metadata does not list": folder.unlisted,
        }
        notes = (f"Left out {len(n):,} {what}: {listing(n)}." for what, n in left_out.items() if n)
        return replace(inputs, reading=(origin,)).with_notes(*notes)

    def readable(self, inputs: Inputs) -> Inputs:
        depths = list(map(_is_deep_file, inputs.all_items()))
        is_readable = np.array([depth is not None for depth in depths])
        if not is_readable.any():
            raise AskanceError(
                f"No image in {inputs.source} can be read; check that they are whole."
            )
        broken = pick(inputs.ids, np.flatnonzero(~is_readable))
        notes = [f"Left out {name}: it cannot be read." for name in broken]
        if deep := depths.count(True):
            notes.append(
                f"{deep:,} pictures have more than 8 bits of grey, and were cut to 8. Each takes "
                "as white the least of 1, 255, 4,095 and 65,535 that holds it, or else its own "
                "range."
            )
        return inputs.take(np.flatnonzero(is_readable)).with_notes(*notes)

    def dump(self, inputs: Inputs) -> StoredItems:
        return {"items": list(map(str, inputs.all_items()))}

    def load(self, stored: StoredItems, inputs: Inputs) -> Inputs:
        return replace(inputs, items=list(map(Path, stored["items"])))

    def _preview(
        self, inputs: Inputs, row: int, span: Sequence[int] | None, characters: int, side: int
    ) -> Preview:
        try:
            return {"picture": data_uri(open_image(inputs.item(row), side), "jpeg", side)}
        except UNREADABLE:
            return {"text": "The image is no longer there."}

    def _for_review(self, inputs: Inputs, row: int, room: ReviewRoom) -> Shown:
        return {"file": inputs.item(row).as_uri(), **super()._for_review(inputs, row, room)}

    def for_label_studio(
        self, row: ReviewRow, review: Review, image_url: str | None
    ) -> dict[str, str]:
        if image_url is None:
            raise AskanceError(
                "Label Studio fetches images by URL; pass --image-url with the address under which "
                f"{review['source']} is served."
            )
        return super().for_label_studio(row, review, image_url)

    def duplicate_key(self, item: Path) -> bytes:
        return item.read_bytes()

    def near_duplicates(self, parts: Sequence[Inputs]) -> Pairs:
        paths = [path for part in parts for path in part.all_items()]
        return near_pictures(np.array(in_parallel(partial(thumbnail, side=THUMBNAIL), paths)))

    def contents(
        self, items: Any, lengths: Array | None = None, wanted: Array | None = None
    ) -> Contents:
        return Contents(self.name, self.name, items, lambda: _hash_pictures(items, wanted))

    def contents_in(self, table: Table, columns: Columns) -> list[Contents]:
        found = []
        for key in unnamed_keys(table, columns):
            if is_picture(table.first_filled(key)):
                with suppress(AskanceError):
                    found.append(self.contents(_files(table, key)))
        return found

    def features(self, inputs: Inputs, class_count: int) -> list[FeatureSet]:
        raise AskanceError(
            "Images need a model to look at them; pass --encoder facebook/dinov2-small, say, "
            "or a classifier as --model."
        )

    def opened(
        self, inputs: Inputs, rows: Array, *, may_reshape: bool = False
    ) -> list[Image.Image]:
        images = list(map(open_image, inputs.items_at(rows)))
        return (
            [inside_margin(image, may_reshape) for image in images] if inputs.uncropped else images
        )

    def as_numbers(self, opened: list[Image.Image]) -> Array | None:
        """Stack images of one size as rows × channels × height × width, from 0 to 1."""
        if len({image.size for image in opened}) > 1:
            return None
        channels_first = np.moveaxis(np.array(list(map(np.asarray, opened))), -1, 1)
        return np.ascontiguousarray(channels_first, np.float32) / np.float32(255)

    def rechecks(self, inputs: Inputs, spans: Array | None) -> list[Inputs]:
        return [self.uncropped(inputs)]

    def uncropped(self, inputs: Inputs) -> Inputs:
        return replace(inputs, uncropped=True)

    def mutable(self, inputs: Inputs, intake: Intake) -> Inputs:
        """Return the images as one array of pixels, which noise can be added to."""
        pixels: Array | None = None
        if intake.pixels is not None:
            pixels = np.concatenate([intake.pixels([open_image(p)]) for p in inputs.all_items()])
        elif not intake.has_encoder:
            pixels = self.as_numbers(self.opened(inputs, np.arange(len(inputs))))
        if pixels is None:
            raise AskanceError(
                "A folder of images suits a Hugging Face or timm model, or a bare module if "
                "all are of one size; save them as a .npy, in the form that the model takes."
            )
        return replace(inputs, modality=ARRAY.name, items=pixels)


IMAGE = Images()


def _files(table: Table, key: str) -> list[Path]:
    cells = table.cells(key)
    for row, cell in enumerate(cells):
        if not is_picture(cell):
            raise table.lacks(row, "picture")
    return list(map(picture_file, cells))


def _is_deep_file(path: Path) -> bool | None:
    """Tell whether a picture has more than 8 bits; None if it cannot be read."""
    try:
        with Image.open(path, formats=picture_formats()) as image:
            image.draft(None, (1, 1))  # a JPEG decodes several times faster at its smallest scale
            image.load()
            return is_deep(image)
    except UNREADABLE:
        return None


def _hash_pictures(pictures: list[Path], wanted: Array | None) -> Iterator[int]:
    """Read only the files that are as long as a wanted one, since no other can be its copy."""
    sizes = list(map(_size, pictures))
    possible = set(sizes) if wanted is None else {sizes[row] for row in wanted}
    for picture, size in zip(pictures, sizes, strict=True):
        if size is None or size not in possible:
            yield UNREAD
            continue
        try:
            yield hash_bytes(picture.read_bytes())
        except OSError:
            yield UNREAD


def _size(picture: Path) -> int | None:
    try:
        return picture.stat().st_size
    except OSError:
        return None
