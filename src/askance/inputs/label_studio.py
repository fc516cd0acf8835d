"""Label Studio's JSON export, of the tasks that `askance export` wrote."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

from askance.errors import AskanceError
from askance.ranking.squad_metrics import answer_words, overlap_f1

# Label Studio numbers its tasks under "id", so ours has a name of its own.
ID = "askance_id"
NO_ANSWER = "no_answer"
PASSED_ON = ("given", "draw", "stratum", "stratum_size", "inclusion_probability")


def is_export(records: list[Any]) -> bool:
    return any(
        isinstance(task, Mapping) and {"annotations", ID} & set(task) for task in records[:1]
    )


def read_export(tasks: list[Any], source: str) -> tuple[list[Any], dict[str, list[str]], int]:
    """A row per task; what was said where annotators disagree; and how many were cancelled."""
    rows, disagreements, cancelled = [], {}, 0
    for number, task in enumerate(tasks, 1):
        try:
            data, annotations = task["data"], task.get("annotations") or []
            name = str(data[ID])
            kept = [a["result"] for a in annotations if not a.get("was_cancelled")]
            said = [label for label in map(_label, kept) if label is not None]
        except (KeyError, TypeError, AttributeError) as error:
            raise AskanceError(
                f"{source}, task {number}, lacks {error}; import the tasks of askance export, and "
                "export them as JSON, not as JSON-MIN."
            ) from error
        cancelled += len(annotations) - len(kept)
        label = said[0] if said else None
        if not all(_agree(*pair) for pair in combinations(said, 2)):
            disagreements[name], label = [_in_words(label) for label in said], None
        elif isinstance(label, list):
            label = list(dict.fromkeys(text for texts in said for text in texts))
        starts = (part["value"].get("start") for result in kept for part in result)
        said_here = {"id": name, "label": label, "answer_start": next(starts, None)}
        rows.append(said_here | {key: data.get(key) for key in PASSED_ON})
    return rows, disagreements, cancelled


def _label(result: list[Any]) -> str | list[str] | None:
    """A class; or a question's answers, which are none if it is marked unanswerable."""
    texts: list[str] = []
    for part in result:
        if part["value"].get("choices"):
            return [] if part.get("from_name") == NO_ANSWER else str(part["value"]["choices"][0])
        text = part["value"].get("text", [])
        texts += [text] if isinstance(text, str) else text
    return texts or None


def _agree(first: str | list[str], second: str | list[str]) -> bool:
    """Answers that share a word differ only in their boundaries, and all count as right."""
    if isinstance(first, str) or isinstance(second, str) or not (first and second):
        return first == second
    return any(overlap_f1(answer_words(a), answer_words(b)) for a in first for b in second)


def _in_words(label: str | list[str]) -> str:
    return label if isinstance(label, str) else "; ".join(label) or "no answer"
