"""Opening a data set of any format for correction."""

import os
from pathlib import Path
from typing import Any

from askance.core.cells import label_text
from askance.core.judgements import Judgements
from askance.corrections import arrays, pictures, tables, texts
from askance.corrections.data_set import DataSet
from askance.errors import AskanceError
from askance.inputs.columns import Columns
from askance.inputs.files import extension, refuse_workbook
from askance.inputs.image_folders import open_image_folder
from askance.inputs.tabular.csv_files import CSV_EXTENSIONS
from askance.inputs.tabular.objects import is_table


def open_data_set(data: Any, columns: Columns) -> DataSet:
    if is_table(data):
        return tables.from_object(data, columns)
    if not isinstance(data, str | os.PathLike):
        return arrays.from_object(data)
    if not (path := Path(data)).exists():
        raise AskanceError(f"{path} does not exist; check the path.")
    if path.is_dir():
        return _from_folder(path, columns)
    refuse_workbook(path)
    if extension(path) in (".npy", ".npz"):
        return arrays.from_file(path)
    if extension(path) == ".parquet":
        return tables.from_parquet(path, columns)
    if extension(path) in CSV_EXTENSIONS:
        return texts.from_csv(path, columns)
    if extension(path) in (".json", ".jsonl", ".ndjson"):
        return texts.from_json(path, columns)
    raise AskanceError(f"{path} is in no format that askance reads; give the file that was judged.")


def _from_folder(path: Path, columns: Columns) -> DataSet:
    from askance.inputs.tabular.parquet import parquet_shards

    if (folder := open_image_folder(path)) is not None:
        return pictures.from_folder(path, folder, columns, open_data_set)
    if shards := parquet_shards(path):
        return tables.from_shards(path, shards, columns)
    raise AskanceError(f"{path} holds no images or Parquet files; give the data that was judged.")


def fitting_reading(data: DataSet, files: list[Judgements]) -> tuple[DataSet, list[str]]:
    """Settle whether the blank lines in a file of one label a line are rows, and say how."""
    if not data.other_readings:
        return data, []
    counts = {file.outline.rows for file in files if file.outline}
    givens = [(name, said.given[0]) for f in files for name, said in f.by_id.items() if said.given]

    def misfits(reading: DataSet) -> tuple[int, int]:
        labels = dict(zip(reading.ids, map(label_text, reading.cells), strict=True))
        return len(counts - {len(labels)}), sum(labels.get(n) != label for n, label in givens)

    readings = [data, *data.other_readings]
    best = min(readings, key=misfits)
    if len({"".join(reading.cells).rstrip() for reading in readings}) == 1:
        return best, []  # blank lines after the last label move no row
    what = "rows with no label" if None in map(label_text, best.cells) else "spacing, and no rows"
    return best, [f"Blank lines were taken as {what}, so the data has {len(best.ids):,} rows."]
