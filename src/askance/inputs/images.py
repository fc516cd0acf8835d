"""Finding and opening image files, and the pictures in a table's cells."""

import atexit
import io
from collections.abc import Mapping
from functools import cache
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from askance.arrays import Array

# Pillow only recognises these, or has another program draw them.
_NO_PICTURES = ("BUFR", "EPS", "GRIB", "HDF5", "MPEG", "WMF")
# Of floats, and of 8, 12 and 16 bits.
_USUAL_WHITES = (1, 255, 4095, 65535)
_USUAL_CROP = 0.875
_MEAN_COLOUR = (124, 116, 104)  # ImageNet's, which most models normalise to zero
UNREADABLE = (OSError, ValueError, SyntaxError, Image.DecompressionBombError)


@cache
def picture_formats() -> list[str]:
    Image.init()
    return [name for name in Image.ID if name not in _NO_PICTURES]


def is_picture_file(path: Path) -> bool:
    """Tell whether a file has a picture's suffix, or else begins as a picture does."""
    if Image.registered_extensions().get(path.suffix.lower()) in picture_formats():
        return True
    if not path.is_file():
        return False
    try:
        with Image.open(path, formats=picture_formats()):
            return True
    except UNREADABLE:
        return False


def is_deep(image: Image.Image) -> bool:
    """Tell whether a picture has more than 8 bits for each pixel's grey."""
    return image.mode.startswith(("I", "F"))


def _eight_bits(values: Array) -> Array:
    """Scale greys by the least usual white that holds them, or else from their least to most."""
    values = np.nan_to_num(values.astype(np.float64), posinf=0, neginf=0)
    low, high = values.min(), values.max()
    white = next((white for white in _USUAL_WHITES if low >= 0 and high <= white), None)
    if white is None:
        values, white = (values - low) / ((high - low) or 1), 1
    greys = np.round(255 * values) if white == 1 else values // ((white + 1) // 256)
    return np.asarray(greys, np.uint8)


def open_image(path: Path, least_side: int | None = None) -> Image.Image:
    """Open a picture as upright RGB, with transparency shown on white.

    With `least_side`, a JPEG may come smaller, which is several times faster.
    """
    with Image.open(path, formats=picture_formats()) as file:
        if least_side is not None:
            file.draft(None, (least_side, least_side))
        image = ImageOps.exif_transpose(file)
    if is_deep(image):  # Pillow would clip these to black or white
        image = Image.fromarray(_eight_bits(np.asarray(image)))
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return image.convert("RGB")


def thumbnail(path: Path, side: int) -> Array:
    """Return a picture squeezed to a small square, as pixels × colours."""
    small = open_image(path, 8 * side).resize((side, side), Image.Resampling.LANCZOS)
    return np.asarray(small).reshape(-1, 3)


def inside_margin(image: Image.Image, as_square: bool) -> Image.Image:
    """Shrink a picture inside a margin, which keeps all of it through the usual central crop."""
    width, height = (min(image.size),) * 2 if as_square else image.size
    scale = min(width * _USUAL_CROP / image.width, height * _USUAL_CROP / image.height)
    inner = image.resize((max(1, int(image.width * scale)), max(1, int(image.height * scale))))
    framed = Image.new("RGB", (width, height), _MEAN_COLOUR)
    framed.paste(inner, ((width - inner.width) // 2, (height - inner.height) // 2))
    return framed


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
