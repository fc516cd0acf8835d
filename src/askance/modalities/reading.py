"""One way in for inputs of every modality."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from askance.core.cells import row_numbers
from askance.core.fingerprints import Contents
from askance.core.inputs import Inputs
from askance.core.words import split_words
from askance.errors import AskanceError, listing
from askance.inputs.columns import Columns, feature_key
from askance.inputs.completions import unpack_requests
from askance.inputs.files import extension, json_records, read_text, refuse_workbook
from askance.inputs.labels import with_labels
from askance.inputs.log_columns import heads_log, take_log
from askance.inputs.squad import is_mrqa, is_squad, read_mrqa, read_squad
from askance.inputs.tabular.csv_files import (
    CSV_EXTENSIONS,
    CsvFile,
    IsHeader,
    column_key,
    is_number,
)
from askance.inputs.tabular.objects import is_table, listed, object_table
from askance.inputs.tabular.table import Table
from askance.inputs.tabular.tables import (
    TABLE_EXTENSIONS,
    csv_table,
    json_lines_table,
    read_sharded_table,
    read_table,
)
from askance.modalities.array import ARRAY, inputs_from_arrays
from askance.modalities.catalogue import MODALITIES, modality_of
from askance.modalities.from_tables import columns_in_words
from askance.modalities.question import QUESTION
from askance.modalities.table.modality import TABLE
from askance.modalities.table.profile import as_table, judged_by

_MOST_WORDS_IN_NAME = 5


def read_inputs(
    data: Any,
    columns: Columns,
    *,
    role: str = "inputs",
    labels: Any = None,
    sample: int | None = None,
    seed: int = 0,
    keep_unreadable: bool = False,
) -> Inputs:
    """Read a path, an array, a dict of arrays, a table object, or a list of texts or rows."""
    found = _open(listed(data), columns, role)
    if isinstance(found, Table) and found.row_count:
        unpack_requests(found, columns)
    # A reference may go without a column that the user named.
    if isinstance(found, Table) and found.row_count and role == "inputs":
        columns.check_in(found, has_labels_apart=labels is not None)
    inputs = _from_table(found, columns) if isinstance(found, Table) else found
    if labels is not None:
        inputs = add_labels(inputs, labels, columns)
        columns.check_found()
    inputs = inputs.sample(sample, seed)
    return inputs if keep_unreadable else modality_of(inputs).readable(inputs)


def add_labels(inputs: Inputs, labels: Any, columns: Columns) -> Inputs:
    """Attach `--labels`, if the inputs are of a modality that has labels."""
    if (modality := modality_of(inputs)).target_role != "label":
        raise AskanceError(
            f"--labels is for classifiers; give {modality.noun} an {modality.target_role} column "
            "instead."
        )
    return with_labels(inputs, labels, columns)


def side_by_side(inputs: Inputs, reference: Inputs) -> tuple[Inputs, Inputs]:
    """Put the reference's columns in the inputs' order, and judge the inputs' cells by them."""
    if inputs.modality != reference.modality:
        if inputs.layout is None or reference.layout is None:
            return inputs, reference
        inputs, reference = as_table(inputs), as_table(reference)  # only one of them has gaps
    reference = modality_of(inputs).aligned(reference, inputs)
    return judged_by(inputs, reference), reference


def heads_inputs(names: Collection[str], columns: Columns) -> bool:
    """Tell whether a CSV line with these cells is the header of any modality's inputs."""
    return any(modality.is_header(names, columns) for modality in MODALITIES.values())


def target_role_of(names: Collection[str], columns: Columns) -> str:
    """Return the role of the column that holds the targets, in a table with these keys."""
    if not columns.insists_on_text(names):
        for modality in MODALITIES.values():
            if modality.is_header(names, columns):
                return modality.target_role
    return "label"


def table_contents(table: Table, columns: Columns) -> list[Contents]:
    """Return whatever a job may have taken as a table's inputs. `apply` is not always told."""
    if not table.row_count:
        return []
    readings = [table]
    if heads_log(table.names):  # a ranking of this log took its other columns as the inputs
        with suppress(AskanceError):
            readings.append(rest := table.take(np.arange(table.row_count)))
            take_log(rest, list(columns.find(table.names).values()), logits=False)
    return [
        c for each in readings for m in MODALITIES.values() for c in m.contents_in(each, columns)
    ]


def _open(data: Any, columns: Columns, role: str) -> Table | Inputs:
    if isinstance(data, str | os.PathLike):
        return _open_path(Path(data), columns)
    if is_table(data):
        return object_table(data, role)
    if isinstance(data, list | tuple) and data and isinstance(data[0], str | Mapping):
        return Table.of_records(({"text": i} if isinstance(i, str) else i for i in data), role)
    if isinstance(data, list | tuple) and data and all(map(_is_text_pair, data)):
        return Table.of_records(
            ({"text": first, "text_pair": second} for first, second in data), role
        )
    return inputs_from_arrays(data if isinstance(data, Mapping) else {"inputs": data}, role)


def _is_text_pair(item: object) -> bool:
    return (
        isinstance(item, list | tuple) and len(item) == 2 and all(isinstance(t, str) for t in item)
    )


def _open_path(path: Path, columns: Columns) -> Table | Inputs:
    if not path.exists():
        raise AskanceError(f"{path} does not exist; check the path.")
    for modality in MODALITIES.values():
        if (inputs := modality.read_path(path, columns)) is not None:
            return inputs
    if path.is_dir():
        if (shards := read_sharded_table(path)) is None:
            raise AskanceError(
                f"{path} is neither a trace store nor a folder of images or of Parquet shards; "
                "point to one of those, or to a file."
            )
        return shards
    if extension(path) in CSV_EXTENSIONS:
        return _open_csv(path, columns)
    if extension(path) not in (".json", *TABLE_EXTENSIONS):
        refuse_workbook(path)
        raise AskanceError(
            f"{path} is in no format that askance reads; give a folder of images or one of "
            f"{listing(['.json', *TABLE_EXTENSIONS, '.npy', '.npz'], 20)}."
        )
    found = _open_json(path, columns) if extension(path) == ".json" else read_table(path)
    if isinstance(found, Table) and is_mrqa(found):
        return QUESTION.from_squad(read_mrqa(found), found.source, columns)
    return found


def _open_json(path: Path, columns: Columns) -> Table | Inputs:
    source, text = str(path), read_text(path)
    document, records = json_records(text, source)
    if is_squad(records):
        return QUESTION.from_squad(read_squad(records, document, source), source, columns)
    return json_lines_table(text, source) if document is None else Table.of_records(records, source)


def _open_csv(path: Path, columns: Columns) -> Table:
    def has_roles(names: Collection[str]) -> bool:
        return sum(map(bool, names)) > 1 and bool(columns.find(names).keys() & {"id", "label"})

    def has_features(names: Collection[str]) -> bool:
        return wanted <= set(map(feature_key, names))

    wanted = set(map(feature_key, columns.features or []))

    def is_as_named(names: Collection[str]) -> bool:
        return list(names) == list(map(column_key, columns.header_names))

    tests: list[IsHeader] = [partial(heads_inputs, columns=columns), has_roles]
    if wanted:
        tests.insert(0, has_features)
    if columns.header:
        tests.insert(0, is_as_named)
    file = CsvFile(path, read_text(path), *tests, names=columns.header_names)
    if not (file.has_header or columns.header) and (cause := _sign_of_no_header(file.header.cells)):
        example = "label" if all(map(is_number, file.header.cells)) else "label,text"
        raise AskanceError(
            f"{path} seems to have no header, as its first line {cause}: "
            f"{listing(file.header.cells, 3)}. Name its columns in order, as in --header "
            f"{example}; columns of numbers at the end need no name. If that line is the header, "
            "repeat it there."
        )
    table = csv_table(file)
    table.check_distinct()
    return table


def _sign_of_no_header(cells: list[str]) -> str | None:
    filled = list(filter(None, map(str.strip, cells)))
    if filled == row_numbers(len(filled)) and len(filled) != 1:  # a data frame's usual names
        return None
    if any(map(is_number, filled)):
        return "holds a number"
    is_sentence = (len(split_words(cell[:1000])) > _MOST_WORDS_IN_NAME for cell in filled)
    return "holds a sentence" if any(is_sentence) else None


def inputs_in(table: Table, columns: Columns) -> Inputs | None:
    """Return a table's inputs, or None if no modality finds any."""
    # A model that names its columns takes even a text as one of them.
    modalities = MODALITIES.values() if columns.feature_keys(table) is None else (ARRAY, TABLE)
    for modality in [QUESTION] if columns.asks else modalities:
        if (inputs := modality.read_table(table, columns)) is not None:
            reading = (*table.reading, columns_in_words(table, columns, inputs), *inputs.reading)
            return replace(inputs, reading=reading).with_notes(*table.notes)
    return None


def _from_table(table: Table, columns: Columns) -> Inputs:
    if not table.row_count:
        raise AskanceError(
            f"{table.source} holds no rows; give it a header and at least one input."
        )
    table.drop(map(column_key, columns.ignored))
    if (inputs := inputs_in(table, columns)) is not None:
        return inputs
    if columns.asks:
        raise AskanceError(
            f"{table.source} has the columns {listing(table, 20)}, but a generative model needs "
            "questions; name their column with --question, or make prompts with --template."
        )
    no_header = (
        " If it has no header, name its columns with --header." if table.holds_only_text else ""
    )
    raise AskanceError(
        f"{table.source} has the columns {listing(table, 20)}, but needs either text, or question "
        "and context, or columns of numbers and categories. Name yours with --text, with --text "
        f"and --text-pair, or with --question and --context.{no_header}"
    )
