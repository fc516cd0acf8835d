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
from askance.errors import AskanceError
from askance.inputs.columns import Columns
from askance.inputs.files import extension, json_records, parse_json, read_text, split_lines
from askance.inputs.labels import label_lines
from askance.inputs.log_columns import heads_log
from askance.inputs.squad import is_mrqa, is_squad, read_squad
from askance.inputs.tabular.csv_files import CsvFile, CsvRecord, find_header
from askance.inputs.tabular.table import Table
from askance.inputs.tabular.tables import csv_table
from askance.modalities.question import QUESTION
from askance.modalities.reading import heads_inputs

_MARK = "\ufeff"


def from_csv(path: Path, columns: Columns) -> DataSet:
    def is_header(names: Collection[str]) -> bool:
        return heads_inputs(names, columns) or "label" in columns.find(names) or heads_log(names)

    mark, text = _read(path)
    lines = list(split_lines(text))
    if (
        not columns.header
        and find_header(lines, is_header) is None
        and not re.search("[,;\t]", text)
    ):
        return _one_a_line(mark, lines)
    file = CsvFile(path, text, is_header, names=columns.header_names)
    table, records, header = csv_table(file), list(file.records()), file.header.cells
    table.check_distinct()
    roles = Roles.among(table, columns)
    name = roles.target_among(header)
    is_new = name not in header
    if is_new and columns.header and not file.has_header:
        raise AskanceError(f"--header names no {name} column in {path}; name the one to correct.")
    place = len(header) if is_new else header.index(name)

    def write(target: Path, edits: Edits) -> None:
        def rewrite(record: CsvRecord, cell: str | None) -> None:
            ending, row = _ending(lines[record.lines][-1]), io.StringIO()
            copy[record.lines] = [""] * len(lines[record.lines])
            if cell is not None:
                cells = record.cells + [""] * (place + 1 - len(record.cells))
                cells[place] = cell
                if file.has_quoting:
                    csv.writer(row, delimiter=file.separator).writerow(cells)
                else:
                    row.write(file.separator.join(re.sub(r"[\t\r\n]", " ", c) for c in cells))
                copy[record.lines.start] = row.getvalue().removesuffix("\r\n") + ending

        copy = list(lines)
        if is_new:
            rewrite(file.header, name)
        for number, record in enumerate(records):
            if number in edits.removed:
                rewrite(record, None)
            elif is_new or number in edits.cells:
                rewrite(record, edits.cells.get(number, ""))
        write_like(target, mark + "".join(copy))

    return roles.data_set(table, write, only_text=True)


def _one_a_line(mark: str, lines: list[str]) -> DataSet:
    def reading(numbers: list[int]) -> DataSet:
        def write(target: Path, edits: Edits) -> None:
            write_like(target, mark + _with_lines(lines, numbers, edits.cells, edits.removed))

        return DataSet(
            row_numbers(len(numbers)), [lines[n] for n in numbers], write, holds_only_text=True
        )

    likeliest, *others = map(reading, label_lines(lines))
    return replace(likeliest, other_readings=others)


def from_json(path: Path, columns: Columns) -> DataSet:
    mark, text = _read(path)
    document, records = json_records(text, str(path)) if extension(path) == ".json" else (None, [])
    if is_squad(records):
        return _from_squad(path, mark, text, document, records)
    lines = list(split_lines(text)) if document is None else []
    filled = [number for number, line in enumerate(lines) if line.strip()]
    records = records or [parse_json(lines[n], f"{path}, line {n + 1},") for n in filled]
    table = Table.of_records(records, str(path))
    if is_mrqa(table):
        raise AskanceError(
            f"apply cannot write MRQA's layout, as in {path}; give the same questions as rows of "
            "qid, context, question and answers."
        )
    roles = Roles.among(table, columns)
    name = roles.target_among(dict.fromkeys(name for record in records for name in record))

    def write(target: Path, edits: Edits) -> None:
        for row, cell in edits.cells.items():
            records[row][name] = cell
        if document is None:
            new = {
                row: json.dumps(records[row], ensure_ascii=text.isascii()) for row in edits.cells
            }
            write_like(target, mark + _with_lines(lines, filled, new, edits.removed))
        else:
            records[:] = [record for row, record in enumerate(records) if row not in edits.removed]
            write_like(target, mark + _dumped_like(document, text))

    return roles.data_set(table, write)


def _from_squad(path: Path, mark: str, text: str, document: Any, articles: list[Any]) -> DataSet:
    squad = read_squad(articles, document, str(path))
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
        squad.ids,
        cells,
        write,
        target_role=QUESTION.target_role,
        contexts=contexts,
        read_contents=lambda: [QUESTION.contents(squad.questions)],
    )


def _read(path: Path) -> tuple[str, str]:
    """Return a file's byte order mark, if it has one, and the text after that."""
    text = read_text(path, "utf-8")
    return (_MARK if text.startswith(_MARK) else ""), text.removeprefix(_MARK)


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
