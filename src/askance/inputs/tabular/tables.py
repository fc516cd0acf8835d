"""Reading a table from CSV, JSON, JSON Lines or Parquet."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from askance.core.cells import row_numbers
from askance.errors import listing
from askance.inputs.files import extension, parse_json, read_text, split_lines
from askance.inputs.tabular.csv_files import CSV_EXTENSIONS, CsvFile, IsHeader
from askance.inputs.tabular.table import Table

TABLE_EXTENSIONS = (*CSV_EXTENSIONS, ".jsonl", ".ndjson", ".parquet")
_BLOCK_BYTES = 1 << 24


def read_table(path: Path, *header_tests: IsHeader, names: Sequence[str] = ()) -> Table:
    """Read a table in any format. The other arguments find a CSV's header, as in `CsvFile`."""
    if extension(path) == ".parquet":
        from askance.inputs.tabular.parquet import read_parquet

        return Table.of_arrow(read_parquet(path), str(path))
    if extension(path) not in CSV_EXTENSIONS:
        return json_lines_table(read_text(path), str(path))
    table = csv_table(CsvFile(path, read_text(path), *header_tests, names=names))
    table.check_distinct()
    return table


def read_sharded_table(folder: Path) -> Table | None:
    """Read a folder of Parquet shards, or return None if it has none."""
    from askance.inputs.tabular.parquet import parquet_shards, read_shards

    if not (shards := parquet_shards(folder)):
        return None
    table = Table.of_arrow(read_shards(folder, shards), str(folder))
    table.reading.append(
        f"Its {len(shards):,} shards are {listing(shard.name for shard in shards)}."
    )
    return table


def json_lines_table(text: str, source: str) -> Table:
    lines = {number: line for number, line in enumerate(split_lines(text), 1) if line.strip()}
    records = (parse_json(line, f"{source}, line {number},") for number, line in lines.items())
    return Table.of_records(records, source, list(lines))


def csv_table(file: CsvFile) -> Table:
    """Read every cell as text, so that ids such as 007 do not become numbers."""
    import pyarrow

    scanned: list[slice] = []

    def spans() -> list[slice]:
        if not scanned:
            scanned.extend([record.lines for record in file.records()])
        return scanned

    if not file.header.cells:
        return Table(str(file.path), [], 0)
    swallowed = None
    if file.is_strict and file.text.find('"', file.body_start) >= 0:
        # This also refuses an open quote, which Arrow would read to the end of the file.
        swallowed = file.swallowed_lines(spans())
    names = file.header.cells
    try:
        cells = _parse(file)
    except pyarrow.ArrowInvalid:  # Arrow cannot fill in a short row, or name the line of a long one
        records = list(file.records())
        rows, scanned[:] = [r.cells for r in records], [r.lines for r in records]
        columns = [[row[n] if n < len(row) else None for row in rows] for n in range(len(names))]
        # A column that no row reaches is no column, unless there are no rows.
        names = names[: max(map(len, rows), default=len(names))]
        cells = pyarrow.table(
            [pyarrow.array(c, pyarrow.string()) for c in columns[: len(names)]], names
        )
    named = list(zip(names, cells.columns, strict=True))
    table = Table(str(file.path), named, len(cells), lambda: [span.start + 1 for span in spans()])
    table.holds_only_text = True
    if file.has_header and file.header.lines.start:
        table.reading.append(f"Its header is on line {file.header.lines.start + 1}.")
    if swallowed is not None:
        table.notes.append(
            f"{file.path}, lines {swallowed.start + 1} to {swallowed.stop}, are one row, as they "
            "lie between quotes. If each is a row, double those quotes and quote their cells."
        )
    return table


def _parse(file: CsvFile) -> Any:
    """Return the rows that have something in them, as an Arrow table."""
    import pyarrow
    from pyarrow import csv

    def skip_if_blank(row: Any) -> str:
        return "error" if row.text.strip(f" \t{file.separator}") else "skip"

    names = row_numbers(len(file.header.cells))
    table = csv.read_csv(
        pyarrow.BufferReader(file.text[file.body_start :].encode()),
        csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES),
        csv.ParseOptions(
            delimiter=file.separator,
            quote_char='"' if file.has_quoting else False,
            newlines_in_values=True,
            invalid_row_handler=skip_if_blank,
        ),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pyarrow.string())),
    )
    blank = [row for row, cell in enumerate(table[0].to_pylist()) if not cell.strip()]
    for column in table.columns[1:]:
        cells = column.take(blank).to_pylist() if blank else []
        blank = [row for row, cell in zip(blank, cells, strict=True) if not cell.strip()]
    return table.take(np.delete(np.arange(len(table)), blank)) if blank else table
