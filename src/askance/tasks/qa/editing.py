"""Writing a decided answer in the shape of a data set's other answers."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from askance.core.inputs import Target
from askance.core.judgements import Judgement
from askance.core.text_metrics import answer_words
from askance.errors import AskanceError
from askance.inputs.answers import as_written, parse_answers
from askance.tasks.editing import TargetCells


class AnswerEditor:
    """The `Editor` of a column of answers: texts, lists of them, or SQuAD's records.

    Unless the answers are extractive, one that its passage lacks starts at −1.
    """

    def __init__(self, data: TargetCells, is_extractive: bool = True) -> None:
        self._data, self._is_extractive = data, is_extractive
        filled = (row for row in range(len(data.ids)) if self.read(row))
        self._example = next((as_written(data.cells[row], "The data") for row in filled), [""])

    def read(self, row: int) -> Target | None:
        answers = parse_answers(self._data.cells[row], f"The id {self._data.ids[row]}")
        return answers and list(dict.fromkeys(answers))

    def spell(self, right: Target, class_name: str | None = None) -> Target:
        return right

    def meaning(self, said: Judgement) -> frozenset[str]:
        return frozenset(said.right or [])

    def confirms(self, said: Judgement, before: Target, after: Target) -> bool:
        """Tell whether the answers stay. Accepting one of them keeps the others."""
        if after and said.decision == "accept":
            given = [answer_words(answer) for answer in before]
            return all(a in before or (answer_words(a) or None) in given for a in after)
        if len(after) == 1 and said.decision is None:
            return after[0] in before
        return set(before) == set(after)

    def cell(self, row: int, right: Target, starts: Sequence[int]) -> Any:
        example, cell = self._example, list[Any](right)
        if isinstance(example, Mapping):
            located = [self._locate(row, answer, starts) for answer in right]
            return self._stored(
                {key: [a[key] for a in located] for key in ("text", "answer_start")}
            )
        if not hasattr(example, "__len__") or isinstance(example, str):
            if len(right) == 1 or (right and not self._data.holds_only_text):
                return right[0]
            return json.dumps(right, ensure_ascii=False)
        if isinstance(example[0], Mapping):
            cell = [self._locate(row, answer, starts) for answer in right]
        return self._stored(cell)

    def _stored(self, cell: Any) -> Any:
        return json.dumps(cell, ensure_ascii=False) if self._data.holds_only_text else cell

    def _locate(self, row: int, answer: str, starts: Sequence[int]) -> dict[str, int | str]:
        """Find an answer where it was marked, else first as whole words, else first at all."""
        context = self._data.contexts[row] if self._data.contexts else ""
        pattern = r"\s+".join(map(re.escape, answer.split()))
        for start in starts:
            if context.startswith(answer, start):
                return {"answer_start": start, "text": answer}
        found = re.search(rf"(?<!\w){pattern}(?!\w)", context) or re.search(pattern, context, re.I)
        if found is None and not self._is_extractive:
            return {"answer_start": -1, "text": answer}
        if found is None:
            raise AskanceError(
                f"The answer {answer[:60]!r} for the id {self._data.ids[row]} is not in its "
                "passage; copy it from there."
            )
        return {"answer_start": found.start(), "text": found[0]}
