"""The columns of a log that hold generated answers."""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from askance.core.cells import cell_text
from askance.core.logs import Log
from askance.core.models import MAX_GENERATIONS
from askance.core.outputs import Generation
from askance.errors import AskanceError, listing
from askance.inputs.answers import as_written
from askance.inputs.columns import Columns, has_other_answers
from askance.inputs.completions import is_response, read_logprobs, read_response, without_thinking
from askance.inputs.log_columns import CONFIDENCE, PREDICTION, has_class_scores, read_confidence
from askance.inputs.tabular.table import Table

_WRITTEN = (
    *("response", "completion", "output", "generation", "generated_text", "reply"),
    *("model_answer", "model answer", "model_output", "actual_output", "generated_answer"),
)
_ANSWER = (*PREDICTION, *_WRITTEN)
_TEXT_KEYS = ("text", "content", *_ANSWER)
_LOGPROBS = ("logprobs", "log_probs", "token_logprobs", "logprob")
_OF_RESPONSES = ("choices", "response", "error", "output", "object", "created", "usage")
# A server makes these up, so they match no input.
_SERVERS_ID = re.compile(r"(chat)?cmpl-|gen-|resp_|[0-9a-f]{8}-[0-9a-f]{4}-")
_ROUNDING = 1e-3


def holds_answers(table: Table, columns: Columns) -> bool:
    """Tell whether a log is of generated answers: by `--task`, or else by its columns."""
    if columns.asks is not None:
        return columns.asks
    if _rows_are_responses(table) or is_response(table.first_filled(_answer_key(table, columns))):
        return True
    if (key := _answer_key(table, columns)) is None or columns.insists_on_text(table.names):
        return False
    # Beside a column such as `response`, an `input` is a question too.
    finder = replace(columns, asks=True) if key in _WRITTEN else columns
    is_asked = finder.find(table.names).get("question", "text") != "text"
    return is_asked and not has_class_scores(table, columns)


def take_answers(table: Table, columns: Columns) -> Log:
    """Read what the model wrote, and drop those columns from `table`."""
    if _rows_are_responses(table):
        keys = [key for key in _OF_RESPONSES if key in table.names]
        said = [read_response(row) for _, row in table.rows()]
        if "id" in table.names and _SERVERS_ID.match(str(table.first_filled("id"))):
            table.drop(["id"])
    elif (key := _answer_key(table, columns)) is not None:
        keys, said = [key], [_answer(c, table, row) for row, c in enumerate(table.cells(key))]
        keys += _add_samples(said, table) + _add_logprobs(said, table)
    else:
        raise AskanceError(
            f"{table.source} has the columns {listing(table.names.values(), 20)}, but a log of "
            "answers needs what the model wrote, under prediction; rename that column."
        )
    for row, record in enumerate(said):
        if (count := len(record.get("samples", []))) > MAX_GENERATIONS:
            raise AskanceError(
                f"{table.where(row)} has {count:,} samples, over the limit of {MAX_GENERATIONS}; "
                "ten are plenty."
            )
    names = tuple(table.names[key] for key in keys)
    table.drop(keys)
    answers = [record["answer"] for record in said]
    return Log(name=Path(table.source).name, predicted=answers, generations=said, columns=names)


def _rows_are_responses(table: Table) -> bool:
    if "custom_id" in table.fields and "error" in table.names:
        return "prediction" not in table.names
    # A question's own choices are texts.
    first = table.first_filled("choices") or [None]
    is_chat = isinstance(first, list) and isinstance(first[0], Mapping)
    is_chat = is_chat and bool(first[0].keys() & {"message", "finish_reason", "logprobs"})
    return is_chat or table.first_filled("object") in ("response", "chat.completion")


def _answer_key(table: Table, columns: Columns) -> str | None:
    roles = columns.find(table.names).values()
    if key := next((key for key in _ANSWER if key in table.names and key not in roles), None):
        return key
    if isinstance(message := table.first_filled("message"), Mapping) and "content" in message:
        return "message"
    has_right_apart = has_other_answers(table.names) or columns.answers not in (None, "answer")
    return "answer" if "answer" in table.names and has_right_apart else None


def _answer(cell: Any, table: Table, row: int) -> Generation:
    if isinstance(cell, str) and cell.startswith('{"') and '"choices"' in cell:
        with suppress(ValueError, RecursionError):
            cell = json.loads(cell)
    if isinstance(cell, Mapping) and (is_response(cell) or cell.keys() & {"body", "error"}):
        return read_response(cell)
    if (said := read_written(cell)) is None:
        raise AskanceError(
            f"{table.where(row)} has a {type(cell).__name__} as its answer; put the text itself "
            "there, or the server's whole response."
        )
    # In a CSV file, an empty answer cannot be told from a request that failed.
    return Generation(answer=None) if table.holds_only_text and not cell else said


def read_written(cell: Any) -> Generation | None:
    """Read a text, a record that holds one, or a list of an answer and its samples."""
    tries = cell if isinstance(cell, list) else [cell]
    if not tries or any(isinstance(each, list) for each in tries):
        return None
    if any(isinstance(each, Mapping) and each.keys().isdisjoint(_TEXT_KEYS) for each in tries):
        return None
    answer, *samples = map(_text, tries)
    if not isinstance(cell, list):
        return Generation(answer=answer)
    return Generation(answer=answer, samples=[sample or "" for sample in samples])


def _text(cell: Any) -> str | None:
    if isinstance(cell, Mapping):
        cell = next((cell[key] for key in _TEXT_KEYS if cell.get(key) is not None), None)
    if isinstance(cell, list) and cell:  # a pipeline gives the whole chat back
        return _text(cell[-1])
    return without_thinking(cell) if isinstance(cell, str) else cell_text(cell)


def _add_samples(said: list[Generation], table: Table) -> list[str]:
    """Read a column of lists, or columns such as sample_1 and sample_2."""
    if keys := [key for key in table if re.fullmatch(r"sample[_ ]?\d+", key)]:
        rows: list[Any] = [
            list(filter(cell_text, cells)) for cells in zip(*map(table.cells, keys), strict=True)
        ]
    elif keys := [key for key in table if key in ("samples", "sampled_responses")][:1]:
        rows = [as_written(cell, table.where(n)) for n, cell in enumerate(table.cells(keys[0]))]
    else:
        return []
    for row, (record, cell) in enumerate(zip(said, rows, strict=True)):
        if isinstance(cell, str) and cell.lstrip().startswith("["):  # of numbers
            with suppress(ValueError, RecursionError):
                cell = json.loads(cell)
        if isinstance(cell, str | Mapping | int | float):
            if cell_text(cell) is None:
                continue
            raise AskanceError(
                f"{table.where(row)} has samples that are no list: {str(cell)[:60]}; write them "
                'as ["first", "second"].'
            )
        if cell is not None:
            record["samples"] = [text for text in map(_text, cell) if text is not None]
    return keys


def _add_logprobs(said: list[Generation], table: Table) -> list[str]:
    """Read the tokens' log-probabilities, or else a confidence as that of one token."""
    key = next((key for key in (*_LOGPROBS, *CONFIDENCE) if key in table.names), None)
    if key is None:
        return []
    cells = table.cells(key)
    if key in CONFIDENCE:
        cells = [math.log(max(sure, 1e-20)) for sure in read_confidence(table, key).tolist()]
    for row, (record, cell) in enumerate(zip(said, cells, strict=True)):
        try:
            logprobs = read_logprobs(_listed(cell))
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise AskanceError(
                f"{table.where(row)} has {key} that are no numbers: {str(cell)[:60]}; write them "
                "as [-0.1, -2.3]."
            ) from error
        if max(logprobs, default=0) > _ROUNDING:
            raise AskanceError(
                f"{table.where(row)} has {max(logprobs):g} among its {key}, which cannot be above "
                "0; give the logarithms of the tokens' probabilities."
            )
        if logprobs:
            record["logprobs"] = logprobs
    return [key]


def _listed(cell: Any) -> Any:
    if isinstance(cell, str):
        is_json = cell.lstrip().startswith(("{", "[{"))
        numbers = (n for n in re.split(r"[\s,;\[\]()]+", cell) if n not in ("", "null", "None"))
        return json.loads(cell) if is_json else list(numbers)
    if isinstance(cell, Mapping) or cell is None:
        return cell
    return list(cell) if hasattr(cell, "__len__") else [cell]
