"""Image folders. An image's id is its path inside the folder; its label, its subfolder."""

import atexit
import io
import os
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from askance.core.inputs import Inputs
from askance.errors import AskanceError, listing

_EXTENSIONS = {".bmp", ".gif", ".jpeg", ".jpg", ".png", ".ppm", ".tif", ".tiff", ".webp"}
_USUAL_CROP = 0.875
_MEAN_COLOUR = (124, 116, 104)  # ImageNet's, which most models normalise to zero
UNREADABLE = (OSError, ValueError, SyntaxError, Image.DecompressionBombError)


def open_image(path: Path) -> Image.Image:
    """Upright RGB, with transparency shown on white."""
    with Image.open(path) as file:
        image = ImageOps.exif_transpose(file)
    if image.mode.startswith("I;16"):  # Pillow would clip these to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return image.convert("RGB")


def inside_margin(image: Image.Image) -> Image.Image:
    """A square that keeps the whole picture through the usual central crop."""
    side = min(image.size)
    scale = side * _USUAL_CROP / max(image.size)
    inner = image.resize((max(1, int(image.width * scale)), max(1, int(image.height * scale))))
    square = Image.new("RGB", (side, side), _MEAN_COLOUR)
    square.paste(inner, ((side - inner.width) // 2, (side - inner.height) // 2))
    return square


def is_picture(cell: object) -> bool:
    """A Pillow image, or an image as Hugging Face data sets store one."""
    return isinstance(cell, Image.Image) or (
        isinstance(cell, Mapping) and set(cell) == {"bytes", "path"}
    )


def picture_file(cell: Any, where: str) -> Path:
    """A file for a table's picture, which lasts as long as this process if it had none."""
    if not is_picture(cell):
        raise AskanceError(f"{where} has no picture; fill it in or drop the row.")
    if isinstance(cell, Image.Image):
        saved = io.BytesIO()
        cell.save(
            saved, "png" if cell.mode in ("RGB", "RGBA", "L", "P") else "tiff", exif=cell.getexif()
        )
        cell = {"bytes": saved.getvalue()}
    if not cell["bytes"]:
        return Path(cell["path"] or "").absolute()
    path = Path(_picture_folder().name) / sha256(cell["bytes"]).hexdigest()
    path.write_bytes(cell["bytes"])
    return path


@cache
def _picture_folder() -> TemporaryDirectory[str]:
    folder = TemporaryDirectory(prefix="askance-")
    atexit.register(folder.cleanup)
    return folder


def list_images(folder: Path) -> Inputs:
    found = (
        Path(parent, file).relative_to(folder)
        for parent, _, files in os.walk(folder, followlinks=True)
        for file in files
    )
    names = sorted(
        name
        for name in found
        if name.suffix.lower() in _EXTENSIONS and not any(p.startswith(".") for p in name.parts)
    )
    if not names:
        raise AskanceError(
            f"{folder} is neither a trace store nor a folder of images "
            f"({listing(sorted(_EXTENSIONS), 20)}); point to one of those, or to a file."
        )
    labels = [name.parts[0] if len(name.parts) > 1 else None for name in names]
    return Inputs(
        "image",
        str(folder),
        [name.as_posix() for name in names],
        [folder.absolute() / name for name in names],
        labels=labels if any(labels) else None,
    )


def without_unreadable(images: Inputs) -> Inputs:
    if images.kind != "image":
        return images
    readable = np.array([_is_readable(path) for path in images.items_at(np.arange(len(images)))])
    if not readable.any():
        raise AskanceError(f"No image in {images.source} can be read; check that they are whole.")
    notes = [f"Left out {images.ids[row]}: it cannot be read." for row in np.flatnonzero(~readable)]
    return replace(images.take(np.flatnonzero(readable)), notes=(*images.notes, *notes))


def _is_readable(path: Path) -> bool:
    try:
        with Image.open(path) as image:
            image.draft(None, (1, 1))  # a JPEG decodes several times faster at its smallest scale
            image.load()
    except UNREADABLE:
        return False
    return True
