"""Parquet files, within the size limits."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow
from pyarrow import parquet

from askance.errors import AskanceError
from askance.inputs.files import check_expansion
from askance.inputs.tabular.csv_files import check_width

MAX_PARQUET_BYTES = 16 << 30
MAX_ROWS = 50_000_000
# A value that repeats is stored once, so only unpacking shows the size. Small steps show it early.
_ROWS_AT_ONCE = 256
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def read_parquet(path: Path) -> Any:
    """Read a Parquet file as an Arrow table."""
    try:
        with parquet.ParquetFile(path) as file:
            check_width(path, file.metadata.num_columns)
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            _check(path, file.metadata.num_rows, sum(group.total_byte_size for group in groups))
            batches, size = [], 0
            for batch in file.iter_batches(_ROWS_AT_ONCE):
                size += batch.get_total_buffer_size()
                _check(path, 0, size)
                batches.append(batch)
            return pyarrow.Table.from_batches(batches, file.schema_arrow)
    except (pyarrow.ArrowException, OSError) as error:
        raise AskanceError(f"{path} is not readable Parquet ({error}); write it again.") from error


def parquet_shards(folder: Path) -> list[Path]:
    """Return the Parquet files below a folder, in order."""
    found = (path for path in folder.rglob("*.parquet") if path.is_file())
    shown = (p for p in found if not any(n[0] in "._" for n in p.relative_to(folder).parts))
    # part.2 comes before part.10.
    return sorted(shown, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), str(path)))


def read_shards(folder: Path, shards: list[Path]) -> Any:
    """Read shards as one Arrow table. A subfolder such as `label=cat` gives its rows a column."""
    tables, rows, size = [], 0, 0
    for shard in shards:
        table = read_parquet(shard)
        for part in shard.relative_to(folder).parent.parts:
            name, is_partition, value = map(unquote, part.partition("="))
            if is_partition and name not in table.column_names:
                cell = pyarrow.scalar(None if value == _NO_PARTITION else value, pyarrow.string())
                table = table.append_column(name, pyarrow.repeat(cell, len(table)))
        tables.append(table)
        _check_total(folder, rows := rows + len(table), size := size + table.nbytes)
        if set(table.column_names) != set(tables[0].column_names):
            raise AskanceError(
                f"{shard} has other columns than {shards[0]}; give a folder of one table's shards."
            )
    try:
        return pyarrow.concat_tables(tables, promote_options="permissive")
    except pyarrow.ArrowException as error:
        raise AskanceError(
            f"The shards in {folder} differ in a column's type ({error}); write them alike."
        ) from error


def _check(path: Path, rows: int, size: int) -> None:
    _check_total(path, rows, size)
    check_expansion(path, size)


def _check_total(path: Path, rows: int, size: int) -> None:
    if rows > MAX_ROWS or size > MAX_PARQUET_BYTES:
        raise AskanceError(
            f"{path} is over the limit of {MAX_ROWS:,} rows or {MAX_PARQUET_BYTES:,} bytes "
            "unpacked; split it into smaller files."
        )
