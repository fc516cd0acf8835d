"""The ways in which a cell holds one label."""

import re
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np

from askance.core.cells import label_text
from askance.errors import AskanceError, listing

MAX_LABEL_CHARACTERS = 1000
_ENTRY = re.compile(r"""'[^']*'|"[^"]*"|-?\d+(?:\.\d*)?""")
# A list as JSON, Python or NumPy prints it.
_PRINTED_LIST = re.compile(rf"\[\s*(?:(?:{_ENTRY.pattern})(?:[\s,]+|(?=\])))*\]")


class LabelError(AskanceError):
    """A cell holds no single label. Only a job that needs the labels has to refuse that."""


def read_label(cell: object, where: str) -> str | None:
    """Return a cell's label, or None if it is blank. A list of one is that one."""
    if isinstance(cell, str):
        if len(cell) > MAX_LABEL_CHARACTERS:
            raise LabelError(
                f"{where} has a label of {len(cell):,} characters, over the limit of "
                f"{MAX_LABEL_CHARACTERS:,}; name the column of classes with --label."
            )
        if "[" in cell and _PRINTED_LIST.fullmatch(cell.strip()):
            cell = [entry.strip("'\"") for entry in _ENTRY.findall(cell)]
    elif hasattr(cell, "detach"):  # a tensor
        cell = cast(Any, cell).tolist()
    if not isinstance(cell, list | tuple | set | np.ndarray):
        return label_text(cell)
    if len(entries := np.ravel(cell) if isinstance(cell, np.ndarray) else list(cell)) > 1:
        raise LabelError(
            f"{where} has the labels {listing(entries)}, and askance does not support multi-label "
            "data yet; give each input one label, and for one-hot rows the place of the 1."
        )
    return next(map(label_text, entries), None)


def read_labels(cells: Sequence[object], where: Callable[[int], str]) -> list[str | None]:
    """Return each cell's label. `where` locates a row, and is asked only for a message."""
    labels = []
    for row, cell in enumerate(cells):
        try:
            labels.append(read_label(cell, ""))
        except LabelError as error:
            raise LabelError(f"{where(row)}{error}") from None
    return labels
