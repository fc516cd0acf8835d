"""Logs of predictions: files, tables and arrays, of which a table may hold the inputs too."""

import os
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from askance.arrays import untensored
from askance.core.inputs import ObjectColumn
from askance.core.logs import Log
from askance.errors import AskanceError, listing
from askance.inputs.answer_logs import holds_answers, take_answers
from askance.inputs.columns import Columns
from askance.inputs.completions import is_response, unpack_requests
from askance.inputs.files import extension, json_records, read_text, refuse_workbook
from askance.inputs.log_columns import heads_log, take_log, texts_or_lists
from askance.inputs.numeric import load_arrays, per_row
from askance.inputs.predictions import (
    ARRAY_KEYS,
    EXPERT_COLUMNS,
    looks_like_classes,
    saved_in_arrays,
)
from askance.inputs.tabular.csv_files import CSV_EXTENSIONS, CsvFile, column_key
from askance.inputs.tabular.objects import is_table, object_table
from askance.inputs.tabular.table import Table
from askance.inputs.tabular.tables import (
    TABLE_EXTENSIONS,
    csv_table,
    json_lines_table,
    read_sharded_table,
    read_table,
)
from askance.scratch import pick

_PREDICTED_KEYS = ("prediction", "predictions")
_ALL_KEYS = {*ARRAY_KEYS, *_PREDICTED_KEYS, "confidence"}
_EXTENSIONS = (".npy", ".npz", ".json", *TABLE_EXTENSIONS)
_LONGEST_STRICT_FILE = 64 << 20


class Logs(NamedTuple):
    """Each model's log, and the first one's other columns if it is a table."""

    logs: list[Log]
    rest: Table | None = None


def read_logs(predictions: Any, columns: Columns, logits: bool) -> Logs:
    """Read a file, a table, an array or a dict of arrays; or a list of those."""
    parts = list(predictions) if _is_several(predictions) else [predictions]
    read = [
        _read(part, f"model {number}" if len(parts) > 1 else "the predictions", columns, logits)
        for number, part in enumerate(parts, 1)
    ]
    return Logs([log for each in read for log in each.logs], read[0].rest)


def _is_several(value: Any) -> bool:
    if not isinstance(value, list | tuple) or not value:
        return False
    if isinstance(first := value[0], str | os.PathLike):
        return extension(Path(first)) in _EXTENSIONS or os.path.isdir(first)  # noqa: PTH112
    if isinstance(first, Mapping):
        return not any(np.isscalar(cell) for cell in first.values())
    if hasattr(first, "model_dump"):  # the openai client's responses
        return False
    if isinstance(first, list) and first and isinstance(first[0], Mapping):
        return True
    if is_table(first) or np.ndim(first := untensored(first)) > 1:
        return True
    # Arrays of a prediction for each row are longer than their list, and are no probabilities.
    is_array = hasattr(first, "dtype") and np.ndim(first) == 1 and len(first) > len(value)
    return is_array and not (np.asarray(first).dtype.kind == "f" and np.isclose(first.sum(), 1))


def _read(part: Any, name: str, columns: Columns, logits: bool) -> Logs:
    if isinstance(part, str | os.PathLike):
        part, name = _open(Path(part), columns), Path(part).name
    elif is_table(part):
        part = object_table(part, name)
    elif isinstance(part, list | tuple) and part and isinstance(part[0], Mapping):
        part = Table.of_records(part, name)
    elif isinstance(part, list | tuple) and part and hasattr(part[0], "model_dump"):
        part = Table.of_records((response.model_dump() for response in part), name)
    elif is_response(part):
        part = Table.of_records([part], name)
    elif columns.asks and not isinstance(part, Mapping):
        part = _table_of_columns({"prediction": part}, name)
    elif (
        isinstance(part, Mapping)
        and heads_log(list(map(column_key, part)))
        and (columns.asks or part.keys() - _ALL_KEYS)
    ):
        part = _table_of_columns(part, name)
    if isinstance(part, Table):
        return _from_table(part, columns, logits)
    if columns.asks:
        raise AskanceError(f"{name} holds arrays, and no answers; give a table with a prediction.")
    return Logs(_from_arrays(part if isinstance(part, Mapping) else {"inputs": part}, name, logits))


def _table_of_columns(cells: Mapping[str, Any], name: str) -> Table:
    columns = {key: ObjectColumn(_as_list(column)) for key, column in cells.items()}
    if len(counts := {len(column.entries) for column in columns.values()}) > 1:
        raise AskanceError(
            f"The columns of {name} differ in length; give each a cell for every row."
        )
    return Table(name, list(columns.items()), counts.pop())


def _open(path: Path, columns: Columns) -> Table | Mapping[str, Any]:
    if not path.exists():
        raise AskanceError(f"The predictions file {path} does not exist; check the path.")
    refuse_workbook(path)
    if path.is_dir() and (shards := read_sharded_table(path)) is not None:
        return shards
    if path.is_dir() or extension(path) not in _EXTENSIONS:
        raise AskanceError(f"{path} is no log that askance reads; give {listing(_EXTENSIONS, 20)}.")
    if extension(path) in (".npy", ".npz"):
        return load_arrays(path, list(_ALL_KEYS))
    if extension(path) == ".json":
        document, records = json_records(text := read_text(path), str(path))
        if document is None:
            return json_lines_table(text, str(path))
        return Table.of_records(records, str(path))
    return _open_csv(path, columns) if extension(path) in CSV_EXTENSIONS else read_table(path)


def _open_csv(path: Path, columns: Columns) -> Table:
    def has_outputs(names: Collection[str]) -> bool:
        return sum(map(bool, names)) > 1 and heads_log(names)

    tests = has_outputs, columns.heads_roles, heads_log, looks_like_classes
    # With --header, the first row is data, however much like class names it looks.
    tests_used = tests[:1] if columns.header else tests
    file = CsvFile(path, read_text(path), *tests_used, names=columns.header_names)
    if not (file.has_header or columns.header):
        raise AskanceError(f"{path} has no header; name its columns there, or with --header.")
    # Checking quotes takes a slow pass, and a huge log of numbers has no text to go astray.
    roles = columns.find(list(map(column_key, file.header.cells)))
    file.is_strict = (
        bool(roles.keys() & {"text", "question"}) or len(file.text) < _LONGEST_STRICT_FILE
    )
    return csv_table(file)


def _from_table(table: Table, columns: Columns, logits: bool) -> Logs:
    table.check_distinct("rename one, or head the columns with class numbers and pass --classes")
    if not table.row_count:
        raise AskanceError(f"{table.source} holds no rows; give it a prediction for each input.")
    table.drop(map(column_key, columns.ignored))
    unpack_requests(table, columns)
    answers = None
    if holds_answers(table, columns):
        columns.asks = True  # for the inputs in this log, and for any later log
        answers = take_answers(table, columns)
        answers, table = _without_retried(answers, table, columns.id_key(table))
    roles, id_key = columns.find(table.names), columns.id_key(table)
    ids = None if id_key is None else table.texts(id_key)
    if ids is not None and None in ids:
        raise table.lacks(ids.index(None), str(id_key))
    labels = table.cells(roles["label"]) if "label" in roles else None
    for text in filter(None, map(roles.get, ("text", "text_pair"))):  # no model needs it here
        table.columns[text] = ObjectColumn(["" if c is None else c for c in table.cells(text)])
    if answers is None:
        log = take_log(table, list(roles.values()), logits)
    else:
        # Two models may well have had different prompts.
        is_prompt = roles.get("question", "prompt") == "prompt"
        log = replace(answers, questions=None if is_prompt else table.texts(roles["question"]))
        labels = table.cells(roles["answers"]) if "answers" in roles else None
    whole = replace(log, ids=ids, labels=labels)  # type: ignore[arg-type]
    key = next((key for key in EXPERT_COLUMNS if key in table.names), None)
    rows_of = _rows_by_model(table, key, ids) if key else None
    if key is None or rows_of is None:
        return Logs([_with_distinct_ids(whole)], table)
    table.drop([key])
    logs = [_with_distinct_ids(replace(whole.take(rows), name=n)) for n, rows in rows_of.items()]
    return Logs(logs, table.take(next(iter(rows_of.values()))))


def _without_retried(log: Log, table: Table, id_key: str | None) -> tuple[Log, Table]:
    """Leave out each failed request that a later row, of the same id, made again."""
    if id_key is None or any(len(set(table.texts(key)) - {None}) > 1 for key in EXPERT_COLUMNS):
        return log, table
    last = {name: row for row, name in enumerate(table.texts(id_key))}
    rows = np.flatnonzero(~log.blank_rows() | np.isin(np.arange(len(log)), list(last.values())))
    return (log, table) if len(rows) == len(log) else (log.take(rows), table.take(rows))


def _rows_by_model(table: Table, key: str, ids: list[Any] | None) -> dict[str, Any] | None:
    """Split a log in which several models saw the same inputs. Otherwise it is one model's."""
    counts = Counter(names := table.texts(key))
    share_inputs = len(set(counts.values())) == 1 if ids is None else len(set(ids)) < len(ids)
    if None in counts or not (share_inputs or len(counts) == 1):
        return None
    column = np.array(names, object)
    rows_of = {str(name): np.flatnonzero(column == name) for name in counts}
    for other in table.names.keys() - {key, *table.index_keys} if ids is None else []:
        cells = table.texts(other)
        if len({tuple(pick(cells, rows)) for rows in rows_of.values()}) > 1:
            return None
    return rows_of


def _with_distinct_ids(log: Log) -> Log:
    if log.ids is not None and len(set(log.ids)) < len(log.ids):
        repeated = [name for name, count in Counter(log.ids).items() if count > 1]
        raise AskanceError(
            f"{log.name} repeats the ids {listing(repeated)}; keep one row for each."
        )
    return log


def _from_arrays(arrays: Mapping[str, Any], name: str, logits: bool) -> list[Log]:
    predicted = next((arrays[key] for key in _PREDICTED_KEYS if key in arrays), None)
    if predicted is None and "inputs" in arrays and not _are_scores(arrays["inputs"]):
        predicted, arrays = arrays["inputs"], {}
    logs = [Log(name=name)]
    if predicted is None or arrays.keys() & {"probs", "logits", "top1_prob", "topk_prob"}:
        logs = [
            Log(
                name=s.name,
                values=s.values,
                are_logits=s.are_logits,
                listed=s.listed,
                class_names=s.class_names,
            )
            for s in saved_in_arrays(
                {k: v for k, v in arrays.items() if k != "labels"}, name, logits
            )
        ]
    if predicted is not None:
        logs[0] = replace(logs[0], predicted=texts_or_lists(_as_list(predicted)))
        if not len(logs[0]) or len(logs[0].predicted or []) != len(logs[0]):
            raise AskanceError(f"{name} needs one prediction for each input; give it those.")
    if "confidence" in arrays and logs[0].values is None:
        confidence = per_row(untensored(arrays["confidence"]), len(logs[0]), "confidence", name)
        if confidence.dtype.kind not in "iuf" or ((confidence < 0) | (confidence > 1)).any():
            raise AskanceError(f"The confidence in {name} must be probabilities, from 0 to 1.")
        logs[0] = replace(logs[0], confidence=confidence.astype(np.float64))
    if "labels" in arrays:
        if len(labels := texts_or_lists(_as_list(arrays["labels"]))) != len(logs[0]):
            raise AskanceError(f"{name} has {len(labels):,} labels for {len(logs[0]):,} rows.")
        logs[0] = replace(logs[0], labels=labels)
    return logs


def _are_scores(value: Any) -> bool:
    """Tell whether an array holds floats, and not predicted classes or lists of them."""
    try:
        array = np.asarray(untensored(value))
    except ValueError:
        return bool(np.asarray(value[0]).dtype.kind == "f" and len(value[0]))
    return (
        array.dtype.kind == "f" or not array.ndim or (array.ndim > 2 and array.dtype.kind in "iub")
    )


def _as_list(values: Any) -> list[Any]:
    cells = untensored(values)
    return list(cells.tolist() if hasattr(cells, "tolist") else cells)
