"""Trace stores: what a model made of a set of inputs. docs/formats.md has the layout."""

import json
import os
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array, Arrays
from askance.atomic import appending, read_versioned, replacing, write_json
from askance.core.inputs import Inputs
from askance.core.manifests import Manifest
from askance.core.outputs import RECORDS, Outputs, as_records
from askance.core.summaries.common import PrecisionTrial
from askance.errors import AskanceError
from askance.runs.stored_inputs import (
    INPUTS_FILE,
    damaged_store,
    holds_inputs,
    load_inputs,
    save_inputs,
)
from askance.scratch import write_zeros

FORMAT_VERSION = 1
_MANIFEST = "store.json"
_DONE = "done"
# A line for each record, in any order. Their array holds where each begins and ends.
_RECORDS_FILE = "records.jsonl"


def is_store(value: object) -> bool:
    return isinstance(value, str | os.PathLike) and (Path(value) / _MANIFEST).is_file()


def is_finished(folder: Path) -> bool:
    return is_store(folder) and bool(_map_arrays(folder, read_manifest(folder), "r")[_DONE].all())


def read_manifest(folder: Path) -> Manifest:
    content = read_versioned(folder / _MANIFEST, "trace store", FORMAT_VERSION)
    try:
        return Manifest(**{f.name: content[f.name] for f in fields(Manifest) if f.name in content})
    except TypeError as error:
        raise damaged_store(folder, error) from error


def open_store(folder: Path, inputs: Inputs | None = None) -> Outputs:
    """Map a finished store. `inputs` spares reading them back when they are at hand."""
    store, done = open_unfinished(folder, inputs)
    if len(done) < (count := store.stored.count):
        raise AskanceError(
            f"{folder} is an unfinished trace store, with {len(done):,} of {count:,} inputs; "
            "run the command that began it again, and it will resume."
        )
    return store


def open_unfinished(folder: Path, inputs: Inputs | None) -> tuple[Outputs, Array]:
    """Map a store, and return it with the rows that are done."""
    manifest = read_manifest(folder)
    arrays = _map_arrays(folder, manifest, "r")
    done = np.flatnonzero(arrays.pop(_DONE))
    if RECORDS in arrays:
        arrays[RECORDS] = _read_records(folder, arrays[RECORDS], done)
    return Outputs(inputs or load_inputs(folder), arrays, manifest, folder), done


def _read_records(folder: Path, places: Array, done: Array) -> Array:
    records = np.empty(len(places), object)
    try:
        lines = (folder / _RECORDS_FILE).read_bytes()
        records[done] = as_records([json.loads(lines[a:b]) for a, b in places[done].tolist()])
    except (OSError, ValueError) as error:
        raise damaged_store(folder, error) from error
    return records


def clear_store(folder: Path) -> None:
    """Remove a store's own files, and those of the stores inside it."""
    for inner in filter(is_store, [*folder.glob("*/"), folder]):
        arrays = read_manifest(inner).arrays
        for name in [_MANIFEST, *(f"{Path(array).name}.npy" for array in arrays)]:
            (inner / name).unlink(missing_ok=True)
        if RECORDS in arrays:
            (inner / _RECORDS_FILE).unlink(missing_ok=True)


class StoreWriter:
    """Fills a store in any order. A row counts as done only after its data is on disk."""

    def __init__(self, folder: Path, inputs: Inputs) -> None:
        self.folder, self.inputs = folder, inputs
        self._arrays: dict[str, np.memmap[Any, Any]] = {}
        self._unsaved: list[Array] = []
        self._notes: list[str] = []
        self._trial: PrecisionTrial | None = None
        if is_store(folder):
            self._arrays = _map_arrays(folder, read_manifest(folder), "r+")
            save_inputs(folder, inputs)  # answers may have been added since
        elif not holds_inputs(folder) and (
            foreign := [
                path
                for pattern in (INPUTS_FILE, "*.npy", _RECORDS_FILE)
                for path in sorted(folder.glob(pattern))
            ]
        ):
            raise AskanceError(
                f"{folder} holds {foreign[0].name} and is no trace store; choose a new folder."
            )

    def remaining(self) -> Array:
        if not self._arrays:
            return np.arange(len(self.inputs))
        return np.flatnonzero(~self._arrays[_DONE])

    def add(self, rows: Array, results: Arrays, manifest: Manifest) -> None:
        """Record one batch. The first one creates the store, described by `manifest`."""
        if not self._arrays:
            places = {RECORDS: np.zeros((1, 2), np.int64)} if RECORDS in results else {}
            self._create({**results, **places, _DONE: np.zeros(1, bool)}, manifest)
        if RECORDS in results:
            results = results | {RECORDS: self._append(results[RECORDS])}
        for name, values in results.items():
            if values.shape[1:] != self._arrays[name].shape[1:]:
                raise AskanceError(
                    f"Some inputs give {name} of width {self._arrays[name].shape[1]} and others "
                    f"of width {values.shape[1]}; pool over the steps, as with --pool context-mean."
                )
            self._arrays[name][rows] = values
        self._unsaved.append(rows)

    def add_notes(self, notes: list[str]) -> None:
        """Keep notes on the run with the store, or for it if it is not yet created."""
        if not self._arrays:
            self._notes += notes
        elif notes:
            manifest = read_manifest(self.folder)
            notes = list(dict.fromkeys([*(manifest.notes or []), *notes]))
            self._describe(replace(manifest, notes=notes))

    def add_trial(self, trial: PrecisionTrial | None, in_words: str) -> None:
        """Keep what `--precision auto` measured, likewise."""
        self._trial = trial
        self.add_notes([in_words])

    def save(self) -> None:
        if self._unsaved:
            for array in self._arrays.values():
                array.flush()
            if RECORDS in self._arrays:
                with appending(self.folder / _RECORDS_FILE) as file:
                    os.fsync(file.fileno())
            self._arrays[_DONE][np.concatenate(self._unsaved)] = True
            self._arrays[_DONE].flush()
            self._unsaved.clear()

    def _append(self, records: Array) -> Array:
        """Write records, and return where each begins and ends."""
        lines = [json.dumps(record).encode() + b"\n" for record in records]
        with appending(self.folder / _RECORDS_FILE) as file:
            edges = np.cumsum([file.tell(), *map(len, lines)])
            file.writelines(lines)
        return np.column_stack([edges[:-1], edges[1:]])

    def _create(self, examples: dict[str, Array], manifest: Manifest) -> None:
        # Written first, this marks the arrays of a store whose making was cut short as askance's.
        save_inputs(self.folder, self.inputs)
        for name, example in examples.items():
            shape = (len(self.inputs), *example.shape[1:])
            header = {"descr": example.dtype.str, "fortran_order": False, "shape": shape}
            with replacing(self.folder / f"{name}.npy") as file:
                np.lib.format.write_array_header_1_0(file, header)
                write_zeros(file, len(self.inputs) * example[0].nbytes)
        manifest = replace(manifest, arrays=list(examples), notes=self._notes or None)
        self._describe(manifest)
        self._arrays = _map_arrays(self.folder, manifest, "r+")

    def _describe(self, manifest: Manifest) -> None:
        manifest = replace(manifest, trial=self._trial or manifest.trial)
        content = {key: value for key, value in asdict(manifest).items() if value is not None}
        write_json(self.folder / _MANIFEST, {"format_version": FORMAT_VERSION, **content})


def _map_arrays(folder: Path, manifest: Manifest, mode: Any) -> Any:
    try:
        paths = {name: folder / f"{name}.npy" for name in manifest.arrays}
        # Read-only first, since NumPy lengthens a short file that it may write to.
        lengths = {len(np.load(path, mmap_mode="r")) for path in paths.values()}
        if lengths != {manifest.count}:
            raise ValueError("its arrays differ in length")
        return {name: np.load(path, mmap_mode=mode) for name, path in paths.items()}
    except (OSError, ValueError, EOFError, KeyError) as error:
        raise damaged_store(folder, error) from error
