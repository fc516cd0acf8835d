"""Finding and opening image files, and the pictures in a table's cells."""

import atexit
import io
import os
from collections.abc import Mapping
from functools import cache
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from askance.errors import AskanceError, listing

_EXTENSIONS = {".bmp", ".gif", ".jpeg", ".jpg", ".png", ".ppm", ".tif", ".tiff", ".webp"}
_USUAL_CROP = 0.875
_MEAN_COLOUR = (124, 116, 104)  # ImageNet's, which most models normalise to zero
UNREADABLE = (OSError, ValueError, SyntaxError, Image.DecompressionBombError)


def open_image(path: Path) -> Image.Image:
    """Open a picture as upright RGB, with transparency shown on white."""
    with Image.open(path) as file:
        image = ImageOps.exif_transpose(file)
    if image.mode.startswith("I;16"):  # Pillow would clip these to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return image.convert("RGB")


def inside_margin(image: Image.Image) -> Image.Image:
    """Put a picture in a square that keeps all of it through the usual central crop."""
    side = min(image.size)
    scale = side * _USUAL_CROP / max(image.size)
    inner = image.resize((max(1, int(image.width * scale)), max(1, int(image.height * scale))))
    square = Image.new("RGB", (side, side), _MEAN_COLOUR)
    square.paste(inner, ((side - inner.width) // 2, (side - inner.height) // 2))
    return square


def is_picture(cell: object) -> bool:
    """Tell whether a cell is a Pillow image, or an image as Hugging Face data sets store one."""
    return isinstance(cell, Image.Image) or (
        isinstance(cell, Mapping) and set(cell) == {"bytes", "path"}
    )


def picture_file(cell: Any) -> Path:
    """Return a file for a table's picture. A new one lasts as long as this process."""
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


def list_images(folder: Path) -> list[Path]:
    """Return the paths of the images below `folder`, relative to it and in order."""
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
    return names
