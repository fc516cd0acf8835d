"""Stored failures, with all that is needed to try them on another model."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.atomic import read_versioned, replacing, write_json
from askance.core.summaries.fuzz import ReplaySettings
from askance.errors import AskanceError
from askance.inputs.numeric import load_arrays

FORMAT_VERSION = 1
_ROW_NUMBER = re.compile(r"0|[1-9][0-9]{0,17}")


@dataclass(frozen=True)
class StoredFailures:
    """A run's failures beside their originals. Texts are arrays of objects."""

    ids: list[str]
    originals: Array
    inputs: Array
    lengths: Array | None
    contexts: Array | None  # of questions, or the first texts of pairs
    settings: ReplaySettings


def save_mutants(
    path: Path, ids: list[str], inputs: Array, lengths: Array | None, **more: Any
) -> None:
    """Write mutants to a `.npz`, where `original` is each one's original's id or row number."""
    names = np.array(ids, np.int64 if all(map(_ROW_NUMBER.fullmatch, ids)) else str)
    more |= {} if lengths is None else {"lengths": lengths}
    with replacing(path) as file:
        np.savez(file, inputs=inputs, original=names, **more)


def save_failures(folder: Path, failures: StoredFailures) -> None:
    content = {"format_version": FORMAT_VERSION, "ids": failures.ids, "settings": failures.settings}
    if failures.inputs.dtype == object:
        content |= {"originals": failures.originals.tolist(), "inputs": failures.inputs.tolist()}
        content |= {} if failures.contexts is None else {"contexts": failures.contexts.tolist()}
    else:
        path = folder / "failures.npz"
        save_mutants(
            path, failures.ids, failures.inputs, failures.lengths, originals=failures.originals
        )
    write_json(folder / "failures.json", content, indent=None)


def load_failures(folder: Path) -> StoredFailures:
    if not (folder / "failures.json").is_file():
        raise AskanceError(f"{folder} has no failures.json; give the --out folder of askance fuzz.")
    content = read_versioned(folder / "failures.json", "fuzz run", FORMAT_VERSION)
    keys = "originals", "inputs", "lengths", "contexts"
    if "inputs" in content:
        arrays: Any = {key: np.array(content[key], object) for key in keys if key in content}
    else:
        arrays = load_arrays(folder / "failures.npz", keys)
    if any(len(arrays.get(key, [])) != len(content["ids"]) for key in keys[:2]):
        raise AskanceError(f"The failures in {folder} are of two different runs; fuzz again.")
    return StoredFailures(content["ids"], *map(arrays.get, keys), content["settings"])  # type: ignore[call-arg]
