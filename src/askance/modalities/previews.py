"""Excerpts and small pictures, for pages."""

import base64
import io
import math

import numpy as np
from PIL import Image

from askance.arrays import Array
from askance.core.previews import Preview


def excerpt(text: str, characters: int) -> str:
    """Return the start of `text`, cut between words."""
    if len(text) <= characters:
        return text
    return (text[:characters].rpartition(" ")[0] or text[:characters]) + " …"


def array_preview(values: Array, side: int) -> Preview:
    """Show an array as a picture where its shape allows, and otherwise by its first numbers."""
    if values.ndim == 3 and values.shape[0] == 3:
        values = np.moveaxis(values, 0, -1)
    if (
        values.ndim == 1
        and values.size > 60
        and (side_of := math.isqrt(values.size)) ** 2 == values.size
    ):
        values = values.reshape(side_of, side_of)  # most likely a flattened picture
    if values.ndim == 2 or values.shape[2:] == (3,):
        moved = values.astype(np.float64) - values.min()
        pixels = np.round(255 * moved / (moved.max() or 1)).astype(np.uint8)
        return {"picture": data_uri(Image.fromarray(pixels), "png", side), "pixelated": True}
    first = ", ".join(f"{value:.4g}" for value in values.ravel()[:12].tolist())
    return {"text": f"[{first}, …]" if values.size > 12 else f"[{first}]"}


def data_uri(image: Image.Image, file_format: str, side: int) -> str:
    image.thumbnail((side, side))
    file = io.BytesIO()
    image.save(file, file_format)
    return f"data:image/{file_format};base64,{base64.b64encode(file.getvalue()).decode()}"
