"""Parquet files, within the size limits."""

from pathlib import Path
from typing import Any

import pyarrow
from pyarrow import parquet

from askance.errors import AskanceError
from askance.inputs.files import check_expansion

MAX_PARQUET_BYTES = 16 << 30
MAX_ROWS = 50_000_000
# A value that repeats is stored once, so only unpacking shows the size. Small steps show it early.
_ROWS_AT_ONCE = 256


def read_parquet(path: Path) -> Any:
    """Read a Parquet file as an Arrow table."""
    try:
        with parquet.ParquetFile(path) as file:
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


def _check(path: Path, rows: int, size: int) -> None:
    if rows > MAX_ROWS or size > MAX_PARQUET_BYTES:
        raise AskanceError(
            f"{path} is over the limit of {MAX_ROWS:,} rows or {MAX_PARQUET_BYTES:,} bytes "
            "unpacked; split it into smaller files."
        )
    check_expansion(path, size)
