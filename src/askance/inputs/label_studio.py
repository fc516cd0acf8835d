"""Label Studio's exports of the tasks that `askance export` wrote: JSON, JSON-MIN, CSV and TSV."""

import operator
import re
from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import Any, NamedTuple

from askance.core.cells import cell_text
from askance.core.text_metrics import answer_words, overlap_f1
from askance.errors import AskanceError, listing
from askance.inputs.files import parse_json
from askance.inputs.tabular.table import Table

# Label Studio numbers its tasks under "id", so ours has a name of its own.
ID = "askance_id"
NO_ANSWER, LABELS, VERDICT = "no_answer", "labels", "verdict"
_REJECTED = "a wrong answer"
PASSED_ON = ("given", "draw", "stratum", "stratum_size", "inclusion_probability", "fingerprint")
_SHOWN = ("text", "text_pair", "context", "question", "prediction")
_ALIAS = re.compile(r"label (.*), named (.*)", re.DOTALL)


class _Said(NamedTuple):
    """One annotation: a class, a set of them, or answers with their starts. [] means none."""

    label: str | list[str]
    starts: tuple[int, ...] = ()
    is_set: bool = False


def full_alias(label: str, name: str) -> str:
    """Spell a class in a way that no other class's label or name can be mistaken for."""
    return f"label {label}, named {name}"


def is_export(records: list[Any]) -> bool:
    """Tell whether `records` are whole tasks, each with its annotations."""
    return any(isinstance(task, Mapping) and "annotations" in task for task in records[:1])


def read_export(tasks: list[Any], source: str) -> tuple[list[Any], int]:
    """Return a row for each of a JSON export's inputs, and how many annotations were cancelled."""
    opinions, cancelled = [], 0
    for number, task in enumerate(tasks, 1):
        try:
            data, annotations = task["data"], task.get("annotations") or []
            kept = [a["result"] for a in annotations if not a.get("was_cancelled")]
            opinions += [(str(data[ID]), data, _said(result, data)) for result in kept or [[]]]
        except (KeyError, TypeError, AttributeError) as error:
            raise AskanceError(
                f"{source}, task {number}, lacks {error}; import the tasks of askance export, and "
                "export them again."
            ) from error
        cancelled += len(annotations) - len(kept)
    return _by_input(opinions), cancelled


def read_flat_export(table: Table, label_column: str | None) -> list[Any]:
    """Return a row for each input of an export that has a row for each annotation."""
    if label_column is None and not table.names.keys() & {NO_ANSWER, VERDICT}:
        raise AskanceError(
            f"{table.where(0)} has the columns {listing(sorted(table), 20)}, and none holds "
            "labels; label some tasks first, or name that column with --label."
        )
    opinions = []
    for where, row in table.rows():
        if (name := cell_text(row.get(ID))) is None:
            raise AskanceError(f"{where} has no {ID}; fill it in or drop the row.")
        try:
            opinions.append((name, row, _said(_as_result(row, label_column, where), row)))
        except (KeyError, TypeError, AttributeError) as error:
            raise AskanceError(
                f"{where} is not as Label Studio wrote it; export the project again."
            ) from error
    return _by_input(opinions)


def _as_result(row: Mapping[str, Any], label_column: str | None, where: str) -> list[Any]:
    """Undo the flattening, which leaves a lone choice as text and puts the rest in JSON."""
    if cell_text(row.get(NO_ANSWER)):
        return [{"from_name": NO_ANSWER, "value": {"choices": [row[NO_ANSWER]]}}]
    cell = row.get(label_column or "")
    if verdict := cell_text(row.get(VERDICT)):
        if not (isinstance(cell, list) or cell_text(cell)):
            return [{"from_name": VERDICT, "value": {"choices": [verdict]}}]
        cell = [cell] if isinstance(cell, str) else cell
    if isinstance(cell, str) and cell.startswith(('[{"', '{"choices"')):
        cell = parse_json(cell, where)
    if isinstance(cell, Mapping):
        return [{"from_name": label_column, "value": cell}]
    if isinstance(cell, list):
        return [{"value": part if isinstance(part, Mapping) else {"text": part}} for part in cell]
    label = cell_text(cell)
    return [] if label is None else [{"from_name": label_column, "value": {"choices": [label]}}]


def _said(result: list[Any], data: Mapping[str, Any]) -> _Said | None:
    texts, starts = list[str](), []
    verdicts = [part for part in result if part.get("from_name") == VERDICT]
    if verdicts and len(verdicts) == len(result):
        is_right = verdicts[0]["value"]["choices"] == ["right"]
        return _Said(list(filter(None, [data["prediction"]])) if is_right else _REJECTED)
    for part in (part for part in result if part not in verdicts):
        value = part["value"]
        if value.get("choices") and (part.get("from_name") == LABELS or len(value["choices"]) > 1):
            # Among numbers, a class's name is surer than its label.
            names = (_cells(str(choice)) for choice in value["choices"])
            return _Said(sorted(n.get("class_name", n["label"]) for n in names), is_set=True)
        if value.get("choices"):
            return _Said([] if part.get("from_name") == NO_ANSWER else str(value["choices"][0]))
        if "start" in value and "end" in value and data.get("context") is not None:
            start, text = _marked(value, data["context"])
            texts.append(text)
            starts.append(start)
        else:
            typed = value.get("text", [])
            texts += [typed] if isinstance(typed, str) else typed
    return _Said(texts, tuple(starts)) if texts else None


def _marked(span: Mapping[str, Any], passage: str) -> tuple[int, str]:
    """Return a span's start and text in `passage`.

    The span's own text is as the page drew it, with runs of spaces joined and line breaks escaped.
    It matters only if saving the export has moved the passage's characters.
    """
    start, text = span["start"], passage[span["start"] : span["end"]]
    words = str(span.get("text") or "").replace("\\n", " ").split()
    if words and text.split() != words:
        places = re.finditer(r"\s+".join(map(re.escape, words)), passage)
        if nearest := min(places, key=lambda place: abs(place.start() - start), default=None):
            return nearest.start(), nearest[0]
    return start + len(text) - len(text.lstrip()), text.strip()


def _by_input(opinions: Iterable[tuple[str, Mapping[str, Any], _Said | None]]) -> list[Any]:
    rows: dict[str, dict[str, Any]] = {}
    opinions_on: dict[str, list[_Said]] = {}
    for name, data, said in opinions:
        passed_on = {key: data.get(key) for key in (*PASSED_ON, *_SHOWN)}
        rows.setdefault(name, {"id": name, "decision": "accept", **passed_on})
        opinions_on.setdefault(name, []).extend([said] if said else [])
    return [row | _verdict(opinions_on[name]) for name, row in rows.items()]


def _verdict(opinions: list[_Said]) -> dict[str, Any]:
    labels = [said.label for said in opinions]
    if not labels:
        return {"label": None}
    agree = operator.eq if any(said.is_set for said in opinions) else _agree
    if not all(agree(*pair) for pair in combinations(labels, 2)):
        return {"rivals": [_cells(label) for label in labels[1:]], **_cells(labels[0])}
    if isinstance(labels[0], str):
        return _cells(labels[0])
    return {
        "label": list(dict.fromkeys(text for texts in labels for text in texts)),
        "answer_start": [start for said in opinions for start in said.starts],
    }


def _cells(label: str | list[str]) -> dict[str, Any]:
    if label is _REJECTED:
        return {"label": None, "decision": "wrong"}
    if isinstance(label, str) and (spelled := _ALIAS.fullmatch(label)):
        return {"label": spelled[1], "class_name": spelled[2]}
    return {"label": label}


def _agree(first: str | list[str], second: str | list[str]) -> bool:
    """Tell whether two annotations agree. Answers that share a word differ only in their ends."""
    if isinstance(first, str) or isinstance(second, str) or not (first and second):
        return first == second
    return any(overlap_f1(answer_words(a), answer_words(b)) for a in first for b in second)
