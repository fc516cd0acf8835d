"""Inputs as a report shows them: an excerpt, or a small picture that travels inside the page."""

import base64
import io
import math
from typing import Any

import numpy as np
from PIL import Image

from askance.arrays import Array
from askance.core.inputs import Inputs
from askance.fuzzing.molecules import parse_molecule
from askance.inputs.images import UNREADABLE, open_image


def preview(
    inputs: Inputs, row: int, span: tuple[int, int] | None, characters: int, side: int = 192
) -> dict[str, Any]:
    """`span` is marked in a question's passage, of which `characters` are kept on either side."""
    shown: dict[str, Any] = {"id": inputs.ids[row]}
    if inputs.items is None:
        return shown
    item = inputs.items[row]
    if inputs.kind == "qa":
        start, end = span or (0, 0)
        shown["question"] = _head(" ".join(item.question.split()), 600)
        shown["passage"] = [
            _head(item.context[:start][::-1], characters)[::-1],
            item.context[start:end],
            _head(item.context[end:], characters * (1 if end else 2)),
        ]
    elif inputs.kind == "text":
        shown["text"] = _head(item, 2 * characters)
    elif inputs.kind == "image":
        try:
            shown["picture"] = _data_uri(open_image(item), "jpeg", side)
        except UNREADABLE:
            shown["text"] = "The image is no longer there."
    else:
        steps = None if inputs.lengths is None else inputs.lengths[row]
        shown |= array_preview(np.squeeze(np.atleast_1d(item)[:steps]), side)
    return shown


def _head(text: str, characters: int) -> str:
    if len(text) <= characters:
        return text
    return (text[:characters].rpartition(" ")[0] or text[:characters]) + " …"


def array_preview(values: Array, side: int) -> dict[str, Any]:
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
        return {"picture": _data_uri(Image.fromarray(pixels), "png", side), "pixelated": True}
    first = ", ".join(f"{value:.4g}" for value in values.ravel()[:12].tolist())
    return {"text": f"[{first}{', …' * (values.size > 12)}]"}


def molecule_preview(smiles: str) -> dict[str, Any]:
    """Atoms are numbered in the order that this spelling names them."""
    try:
        from rdkit.Chem.Draw import rdMolDraw2D
    except ImportError:  # RDKit draws only where the system has its X libraries
        return {"text": smiles}
    canvas: Any = rdMolDraw2D.MolDraw2DSVG(420, 260)
    canvas.drawOptions().addAtomIndices = True
    rdMolDraw2D.PrepareAndDrawMolecule(canvas, parse_molecule(smiles))
    canvas.FinishDrawing()
    drawing = base64.b64encode(canvas.GetDrawingText().encode()).decode()
    return {"text": smiles, "picture": f"data:image/svg+xml;base64,{drawing}"}


def _data_uri(image: Image.Image, kind: str, side: int) -> str:
    image.thumbnail((side, side))
    file = io.BytesIO()
    image.save(file, kind)
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"
