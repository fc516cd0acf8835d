"""Calling a function that writes answers."""

from collections.abc import Callable, Mapping
from typing import Any

from askance.arrays import Arrays
from askance.core.models import Sampling
from askance.core.outputs import RECORDS, Generation, as_records
from askance.errors import AskanceError
from askance.inputs.answer_logs import read_written
from askance.inputs.completions import is_response, read_response

# A function may give the same answer every time, so it is called again only on request.
USUAL_SAMPLING = Sampling(generations=0, max_tokens=0, seed=0)


def call_for_answers(call: Callable[[list[str]], Any], prompts: list[str], samples: int) -> Arrays:
    """Call once for the answers, and once more for each sample."""
    records, *tries = (_read(call(list(prompts)), len(prompts)) for _ in range(1 + samples))
    for record, *others in zip(records, *tries, strict=True):
        more = [other["answer"] for other in others if other["answer"] is not None]
        record["samples"] = [*record.get("samples", []), *more]
    return {RECORDS: as_records(records)}


def _read(output: Any, count: int) -> list[Generation]:
    if isinstance(output, str | Mapping) or not hasattr(output, "__len__") or len(output) != count:
        raise AskanceError(
            f"The function was given a list of {count} prompts, and must return a list of as many "
            f"answers, but returned {str(output)[:60]!r}."
        )
    return [_one(each.model_dump() if hasattr(each, "model_dump") else each) for each in output]


def _one(answer: Any) -> Generation:
    if is_response(answer):
        return read_response(answer)
    if (said := read_written(answer)) is None:
        raise AskanceError(
            f"The function returned a {type(answer).__name__} as an answer; return a text, a chat "
            "completion, or None where it failed."
        )
    return said
