"""CSV and JSON files. In CSV and JSON Lines, every row that is not edited keeps its bytes."""

import csv
import io
import json
import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from askance.core.cells import row_numbers
from askance.corrections.data_set import DataSet, Edits, write_like
from askance.corrections.rows import Roles
from askance.decisions.fingerprints import Contents
from askance.inputs.columns import Columns
from askance.inputs.files import extension, parse_json, read_text
from askance.inputs.labels import label_lines
from askance.inputs.squad import is_squad, read_squad
from askance.inputs.tables import Csv, CsvRecord, find_header, json_records, number_rows

_MARK = "\ufeff"


def from_csv(path: Path, columns: Columns) -> DataSet:
    def is_header(names: Collection[str]) -> bool:
        return columns.is_header(names) or "label" in columns.find(names)

    mark, text = _read(path)
    lines = io.StringIO(text, newline="").readlines()
    if find_header(lines, is_header) is None and not re.search("[,;\t]", text):
        return _one_a_line(mark, lines)
    list(Csv(path, text, is_header).rows())  # refuses rows that are longer than the header
    table = Csv(path, text, is_header)
    records, header = list(table.records), table.header_record.cells
    roles = Roles.among(header, columns)
    is_new = roles.label not in header
    place = len(header) if is_new else header.index(roles.label)

    def write(target: Path, edits: Edits) -> None:
        def rewrite(record: CsvRecord, cell: str | None) -> None:
            ending, row = _ending(lines[record.lines][-1]), io.StringIO()
            copy[record.lines] = [""] * len(lines[record.lines])
            if cell is not None:
                cells = record.cells + [""] * (place + 1 - len(record.cells))
                cells[place] = cell
                csv.writer(row, delimiter=table.separator).writerow(cells)
                copy[record.lines.start] = row.getvalue().removesuffix("\r\n") + ending

        copy = list(lines)
        if is_new:
            rewrite(table.header_record, roles.label)
        for number, record in enumerate(records):
            if number in edits.removed:
                rewrite(record, None)
            elif is_new or number in edits.cells:
                rewrite(record, edits.cells.get(number, ""))
        write_like(target, mark + "".join(copy))

    return roles.data_set([dict(zip(header, r.cells, strict=False)) for r in records], write, True)


def _one_a_line(mark: str, lines: list[str]) -> DataSet:
    def reading(numbers: list[int]) -> DataSet:
        def write(target: Path, edits: Edits) -> None:
            write_like(target, mark + _with_lines(lines, numbers, edits.cells, edits.removed))

        return DataSet(row_numbers(len(numbers)), [lines[n] for n in numbers], write, None, True)

    likeliest, *others = map(reading, label_lines(lines))
    return replace(likeliest, other_readings=others)


def from_json(path: Path, columns: Columns) -> DataSet:
    mark, text = _read(path)
    document, records = json_records(text, str(path)) if extension(path) == ".json" else (None, [])
    if is_squad(records):
        return _from_squad(path, mark, text, document, records)
    lines = io.StringIO(text, newline="").readlines() if document is None else []
    filled = [number for number, line in enumerate(lines) if line.strip()]
    records = records or [parse_json(lines[n], f"{path}, line {n + 1},") for n in filled]
    number_rows(records, str(path))  # refuses rows without names
    roles = Roles.among(dict.fromkeys(name for record in records for name in record), columns)

    def write(target: Path, edits: Edits) -> None:
        for row, cell in edits.cells.items():
            records[row][roles.label] = cell
        if document is None:
            new = {
                row: json.dumps(records[row], ensure_ascii=text.isascii()) for row in edits.cells
            }
            write_like(target, mark + _with_lines(lines, filled, new, edits.removed))
        else:
            records[:] = [record for row, record in enumerate(records) if row not in edits.removed]
            write_like(target, mark + _dumped_like(document, text))

    return roles.data_set(records, write)


def _from_squad(path: Path, mark: str, text: str, document: Any, articles: list[Any]) -> DataSet:
    version = document.get("version") if isinstance(document, dict) else None
    inputs = read_squad(articles, version, str(path))
    paragraphs = [paragraph for article in articles for paragraph in article["paragraphs"]]
    entries = [entry for paragraph in paragraphs for entry in paragraph["qas"]]

    def write(target: Path, edits: Edits) -> None:
        for row, cell in edits.cells.items():
            # A file with no answers yet shows no shape to follow.
            entries[row]["answers"] = [
                {"text": a, "answer_start": contexts[row].find(a)} if isinstance(a, str) else a
                for a in cell
            ]
            if not cell or "is_impossible" in entries[row]:
                entries[row]["is_impossible"] = not cell
        gone = {id(entries[row]) for row in edits.removed}
        for paragraph in paragraphs:
            paragraph["qas"] = [entry for entry in paragraph["qas"] if id(entry) not in gone]
        write_like(target, mark + _dumped_like(document, text))

    contexts = [paragraph["context"] for paragraph in paragraphs for _ in paragraph["qas"]]
    cells = [entry.get("answers") for entry in entries]
    return DataSet(
        inputs.ids, cells, write, contexts, False, lambda: [Contents("qa", inputs.items)]
    )


def _read(path: Path) -> tuple[str, str]:
    """The byte order mark, if any, and the text after it."""
    text = read_text(path, "utf-8")
    return _MARK * text.startswith(_MARK), text.removeprefix(_MARK)


def _ending(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


def _with_lines(lines: list[str], filled: list[int], new: Any, removed: Collection[int]) -> str:
    copy = list(lines)
    for row, content in new.items():
        copy[filled[row]] = content + _ending(lines[filled[row]])
    for row in removed:
        copy[filled[row]] = ""
    return "".join(copy)


def _dumped_like(document: Any, text: str) -> str:
    indented = re.match(r"\s*[\[{]\r?\n([ \t]+)", text)
    indent = indented[1] if indented else None
    return json.dumps(document, indent=indent, ensure_ascii=text.isascii()) + _ending(text)
