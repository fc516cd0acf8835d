"""Excerpts and small pictures, for pages."""

import base64
import io
import math

import numpy as np
from PIL import Image

from askance.arrays import Array
from askance.core.previews import Preview

# An array that is thinner or longer than this is a series.
_LEAST_SIDE, _LONGEST = 8, 8
_SMOOTHER = 0.7
_MOST_FEATURES, _MOST_STEPS = 8, 320
_RAISED, _LOWERED = np.array([224, 87, 43]), np.array([47, 127, 193])


def excerpt(text: str, characters: int) -> str:
    """Return the start of `text`, cut between words."""
    if len(text) <= characters:
        return text
    return (text[:characters].rpartition(" ")[0] or text[:characters]) + " …"


def picture_side(rows: Array) -> int | None:
    """Return the side of the square pictures that flat `rows` hold, if they do.

    In a picture, a pixel is far more like the one below it than like one half a line on.
    """
    side = math.isqrt(rows.shape[1])
    if side < _LEAST_SIDE or side**2 != rows.shape[1]:
        return None
    values = rows.astype(np.float64)
    below, across = (np.abs(values[:, n:] - values[:, :-n]).mean() for n in (side, side // 2))
    return side if below < _SMOOTHER * across else None


def as_picture(values: Array) -> Array | None:
    """Return an array as rows × columns, with any colours last; None if it is shaped as none."""
    if values.ndim == 3 and values.shape[0] == 3:
        values = np.moveaxis(values, 0, -1)
    if values.ndim == 3:
        return values if values.shape[2] == 3 else None
    is_plane = values.ndim == 2 and min(values.shape) >= _LEAST_SIDE
    return values if is_plane and max(values.shape) <= _LONGEST * min(values.shape) else None


def array_preview(values: Array, side: int) -> Preview:
    """Show an array as a picture or a line for each feature, or else by its first numbers."""
    if (picture := as_picture(squeezed := np.squeeze(values))) is not None:
        return pixels_preview(picture, side, float(picture.min()), float(picture.max()))
    if values.ndim > 1 and squeezed.ndim in (1, 2) and max(squeezed.shape) > 2:
        return {"picture": _lines(squeezed.reshape(len(squeezed), -1)), "is_chart": True}
    first = ", ".join(f"{value:.4g}" for value in values.ravel()[:12].tolist())
    return {"text": f"[{first}, …]" if values.size > 12 else f"[{first}]"}


def pixels_preview(picture: Array, side: int, low: float, high: float) -> Preview:
    """Show a picture with `low` as black and `high` as white."""
    pixels = np.round(255 * (picture.astype(np.float64) - low) / (high - low or 1))
    image = Image.fromarray(pixels.astype(np.uint8))
    return {"picture": data_uri(image, "png", side), "pixelated": True}


def change_preview(change: Array, side: int) -> Preview:
    """Show where a picture changed, and say how much the full colour stands for."""
    if change.ndim == 3:
        change = np.take_along_axis(change, np.abs(change).argmax(2, keepdims=True), 2)[..., 0]
    most = float(np.abs(change).max())
    colours = np.where(change[..., None] > 0, _RAISED, _LOWERED)
    tinted = 255 + (colours - 255) * np.abs(change[..., None]) / (most or 1)
    scale = f"Magnified: orange is +{most:.2g}, blue is −{most:.2g}, white is none."
    return pixels_preview(tinted, side, 0, 255) | {"text": scale}


def _lines(series: Array) -> str:
    """Draw the first features of steps × features, each on its own scale."""
    if len(series) < _LEAST_SIDE and series.shape[1] > _LONGEST * len(series):
        series = series.T  # a few channels came first
    shown = series[:: -(-len(series) // _MOST_STEPS), :_MOST_FEATURES].astype(np.float64)
    places, height = np.linspace(4, 636, len(shown)).round(), 240 / shown.shape[1]
    lines = ""
    for number, values in enumerate(shown.T):
        shares = (values.max() - values) / np.ptp(values) if np.ptp(values) else 0.5 + 0 * values
        points = np.column_stack([places, height * (number + 0.1 + 0.8 * shares)]).astype(int)
        path = " ".join(map(str, points.ravel().tolist()))
        lines += f'<polyline vector-effect="non-scaling-stroke" points="{path}"/>'
    drawing = (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 640 240" fill="none" '
        f'stroke="#2f7fc1" stroke-width="1.5" stroke-linejoin="round">{lines}</svg>'
    )
    return f"data:image/svg+xml;base64,{base64.b64encode(drawing.encode()).decode()}"


def data_uri(image: Image.Image, file_format: str, side: int) -> str:
    image.thumbnail((side, side))
    file = io.BytesIO()
    image.save(file, file_format)
    return f"data:image/{file_format};base64,{base64.b64encode(file.getvalue()).decode()}"
