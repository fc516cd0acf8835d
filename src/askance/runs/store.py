"""Trace stores: what a model made of a set of inputs. docs/formats.md has the layout."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.atomic import read_versioned, replacing, write_json
from askance.core.inputs import Inputs
from askance.core.outputs import Traced
from askance.errors import AskanceError
from askance.runs.stored_inputs import INPUTS_FILE, holds_inputs, load_inputs, save_inputs
from askance.scratch import write_zeros

FORMAT_VERSION = 1
_MANIFEST = "store.json"
_DONE = "done"


def is_store(given: object) -> bool:
    return isinstance(given, str | os.PathLike) and (Path(given) / _MANIFEST).is_file()


def is_finished(folder: Path) -> bool:
    return is_store(folder) and bool(_map_arrays(folder, read_manifest(folder), "r")[_DONE].all())


def read_manifest(folder: Path) -> dict[str, Any]:
    return read_versioned(folder / _MANIFEST, "trace store", FORMAT_VERSION)


def open_store(folder: Path, inputs: Inputs | None = None) -> Traced:
    """Map a finished store. `inputs` spares reading them back when they are at hand."""
    store, done = open_unfinished(folder, inputs)
    if len(done) < (count := store.manifest["count"]):
        raise AskanceError(
            f"{folder} is an unfinished trace store, with {len(done):,} of {count:,} inputs; "
            "run the command that began it again, and it will resume."
        )
    return store


def open_unfinished(folder: Path, inputs: Inputs | None) -> tuple[Traced, Array]:
    """Map a store, and return it with the rows that are done."""
    manifest = read_manifest(folder)
    arrays = _map_arrays(folder, manifest, "r")
    done = np.flatnonzero(arrays.pop(_DONE))
    return Traced(inputs or load_inputs(folder), arrays, manifest, folder), done


class StoreWriter:
    """Fills a store in any order. A row counts as done only after its data is on disk."""

    def __init__(self, folder: Path, inputs: Inputs) -> None:
        self.folder, self.inputs = folder, inputs
        self._arrays: dict[str, Any] = {}
        self._unsaved: list[Array] = []
        if is_store(folder):
            self._arrays = _map_arrays(folder, read_manifest(folder), "r+")
            save_inputs(folder, inputs)  # answers may have been added since
        elif not holds_inputs(folder) and (
            foreign := [*folder.glob(INPUTS_FILE), *sorted(folder.glob("*.npy"))]
        ):
            raise AskanceError(
                f"{folder} holds {foreign[0].name} and is no trace store; choose a new folder."
            )

    def remaining(self) -> Array:
        if not self._arrays:
            return np.arange(len(self.inputs))
        return np.flatnonzero(~self._arrays[_DONE])

    def add(self, rows: Array, results: dict[str, Array], manifest: dict[str, Any]) -> None:
        """Record one batch. The first one creates the store, described by `manifest`."""
        if not self._arrays:
            self._create({**results, _DONE: np.zeros(1, bool)}, manifest)
        for name, values in results.items():
            if values.shape[1:] != self._arrays[name].shape[1:]:
                raise AskanceError(
                    f"Some inputs give {name} of width {self._arrays[name].shape[1]} and others "
                    f"of width {values.shape[1]}; pool over the steps, as with --pool context-mean."
                )
            self._arrays[name][rows] = values
        self._unsaved.append(rows)

    def save(self) -> None:
        if self._unsaved:
            for array in self._arrays.values():
                array.flush()
            self._arrays[_DONE][np.concatenate(self._unsaved)] = True
            self._arrays[_DONE].flush()
            self._unsaved.clear()

    def _create(self, examples: dict[str, Array], manifest: dict[str, Any]) -> None:
        # Written first, this marks the arrays of a store whose making was cut short as askance's.
        save_inputs(self.folder, self.inputs)
        for name, example in examples.items():
            shape = (len(self.inputs), *example.shape[1:])
            header = {"descr": example.dtype.str, "fortran_order": False, "shape": shape}
            with replacing(self.folder / f"{name}.npy") as file:
                np.lib.format.write_array_header_1_0(file, header)
                write_zeros(file, len(self.inputs) * example[0].nbytes)
        manifest = {
            "format_version": FORMAT_VERSION,
            "count": len(self.inputs),
            "arrays": list(examples),
            **manifest,
        }
        write_json(self.folder / _MANIFEST, manifest)
        self._arrays = _map_arrays(self.folder, manifest, "r+")


def _map_arrays(folder: Path, manifest: dict[str, Any], mode: Any) -> dict[str, Array]:
    try:
        paths = {name: folder / f"{name}.npy" for name in manifest["arrays"]}
        # Read-only first, since NumPy lengthens a short file that it may write to.
        lengths = {len(np.load(path, mmap_mode="r")) for path in paths.values()}
        if lengths != {manifest["count"]}:
            raise ValueError("its arrays differ in length")
        return {name: np.load(path, mmap_mode=mode) for name, path in paths.items()}
    except (OSError, ValueError, EOFError, KeyError) as error:
        raise AskanceError(
            f"The trace store {folder} is damaged ({error}); delete it and trace again."
        ) from error
