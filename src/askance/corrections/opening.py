"""Opening a data set of any format for correction."""

import os
from pathlib import Path
from typing import Any

from askance.corrections import arrays, pictures, tables, texts
from askance.corrections.data_set import DataSet
from askance.errors import AskanceError
from askance.inputs.columns import Columns
from askance.inputs.files import extension
from askance.inputs.objects import is_table
from askance.inputs.tables import CSV_EXTENSIONS


def open_data_set(given: Any, columns: Columns) -> DataSet:
    if is_table(given):
        return tables.from_object(given, columns)
    if not isinstance(given, str | os.PathLike):
        return arrays.from_object(given)
    if not (path := Path(given)).exists():
        raise AskanceError(f"{path} does not exist; check the path.")
    if path.is_dir():
        return pictures.from_folder(path)
    if extension(path) in (".npy", ".npz"):
        return arrays.from_file(path)
    if extension(path) == ".parquet":
        return tables.from_parquet(path, columns)
    if extension(path) in CSV_EXTENSIONS:
        return texts.from_csv(path, columns)
    if extension(path) in (".json", ".jsonl", ".ndjson"):
        return texts.from_json(path, columns)
    raise AskanceError(f"{path} is in no format that askance reads; give the file that was judged.")
