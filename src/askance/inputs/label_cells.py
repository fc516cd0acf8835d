"""The ways in which a cell holds a label, or a list of them."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypedDict, cast

import numpy as np

from askance.arrays import untensored
from askance.core.cells import label_text
from askance.core.inputs import Target
from askance.errors import AskanceError, listing
from askance.inputs.tabular.csv_files import is_number

MAX_LABEL_CHARACTERS = 1000
_ENTRY = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*"|-?\d+(?:\.\d*)?(?:e[-+]?\d+)?""")
_NUMPY = re.compile(r"np\.\w+\(('[^']*'|[^()]*)\)")
# A list as JSON, Python or NumPy prints it.
_PRINTED_LIST = re.compile(rf"\[\s*(?:(?:{_ENTRY.pattern})(?:[\s,]+|(?=\])))*\]")
# A tuple or set of texts, as Python or R prints it.
_PRINTED_TUPLE = re.compile(r"""c?\((['"].*['"],?)?\)|\{'[^:]*'\}|set\(\)""")


class LabelError(AskanceError):
    """A cell holds no single label. Only a job that needs the labels has to refuse that."""


class Labelled(TypedDict):
    """The fields of `Inputs` that a column of labels fills."""

    labels: list[str | None] | None
    label_lists: list[Target | None] | None
    label_error: str | None


def listed_labels(cell: object) -> Target | None:
    """Return the labels in a cell that holds a list, also a printed one; None for any other."""
    if isinstance(cell, str):
        if _PRINTED_TUPLE.fullmatch(cell.strip()):
            cell = f"[{cell.strip().removeprefix('c').removeprefix('set')[1:-1]}]"
        if "[" not in cell or not _PRINTED_LIST.fullmatch(cell := _NUMPY.sub(r"\1", cell.strip())):
            return None
        cell = [_unquoted(entry) for entry in _ENTRY.findall(cell)]
    cell = untensored(cell)
    if getattr(cell, "ndim", 0):
        cell = np.ravel(cast(Any, cell)).tolist()
    if not isinstance(cell, list | tuple | set):
        return None
    labels = list(map(label_text, cell))
    # Dropping a gap from a row of 0 and 1 would shift the rest.
    is_numbers = all(label is None or is_number(label) for label in labels)
    return (
        ["NA"] if None in labels and is_numbers and len(labels) > 1 else list(filter(None, labels))
    )


def read_label(cell: object, where: str) -> str | None:
    """Return a cell's label, or None if it is blank. A list of one is that one."""
    if isinstance(cell, str) and len(cell) > MAX_LABEL_CHARACTERS and not cell.startswith("["):
        raise LabelError(
            f"{where} has a label of {len(cell):,} characters, over the limit of "
            f"{MAX_LABEL_CHARACTERS:,}; name the column of classes with --label."
        )
    if (entries := listed_labels(cell)) is None:
        return label_text(cast(Any, cell).item() if hasattr(cell, "detach") else cell)
    if len(entries) > 1:
        raise LabelError(
            f"{where} has the labels {listing(entries)}, where one is needed. Give each input one "
            "label, and for one-hot rows the place of the 1; or, to rank or correct multi-label "
            "data, pass --task multilabel."
        )
    return next(iter(entries), None)


def labels_in(cells: Sequence[object], where: Callable[[int], str]) -> Labelled:
    """Read a column of labels both as one to a cell and, if any cell is a list, as lists."""
    labels, lists, error = [], None, None
    try:
        labels = read_labels(cells, where)
    except LabelError as refusal:
        error = str(refusal)
    # Unless a list had several labels, only an empty one tells lists from labels.
    blank = (cell for cell, label in zip(cells, labels, strict=False) if label is None)
    if any(listed_labels(cell) is not None for cell in (cells if error else blank)):
        lists = list(map(read_label_list, cells))
    return {"labels": labels if any(labels) else None, "label_lists": lists, "label_error": error}


def read_label_list(cell: object) -> Target | None:
    """Return a cell's labels, or None if it is blank. A lone label is a list of one."""
    if (entries := listed_labels(cell)) is not None:
        return entries
    return None if (label := label_text(cell)) is None else [label]


def _unquoted(entry: str) -> str:
    with suppress(ValueError):
        return str(json.loads(entry)) if entry[0] == '"' else entry.strip("'")
    return entry[1:-1]


def read_labels(cells: Sequence[object], where: Callable[[int], str]) -> list[str | None]:
    """Return each cell's label. `where` locates a row, and is asked only for a message."""
    labels: list[str | None] = []
    known: dict[object, str | None] = {}
    for row, cell in enumerate(cells):
        try:
            if not isinstance(cell, str) and type(cell) is not int:  # True equals 1
                labels.append(read_label(cell, ""))
            else:
                labels.append(known.get(cell) or known.setdefault(cell, read_label(cell, "")))
        except LabelError as error:
            raise LabelError(f"{where(row)}{error}") from None
    return labels
