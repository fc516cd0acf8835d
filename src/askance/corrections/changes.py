"""From decisions to edits, each in the spelling and the shape of the data's other labels."""

import json
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from askance.core.cells import label_text
from askance.core.classes import Classes, own_spellings
from askance.core.judgements import Judgement, Judgements
from askance.core.text_metrics import answer_words
from askance.corrections.data_set import DataSet, Edits
from askance.decisions.merging import Merged, merge
from askance.errors import AskanceError, listing
from askance.inputs.answers import as_written, parse_answers
from askance.inputs.classes import read_classes
from askance.wordnet.lexicon import imagenet_synsets


class Change(NamedTuple):
    id: str
    change: str  # "relabelled" or "removed"
    before: str
    after: str


def plan_edits(
    data: DataSet, files: list[Judgements], classes: Classes | None
) -> tuple[Merged, Edits, list[Change]]:
    """Join placed files of decisions, and work out what they change."""
    style = _Labels(data, classes) if data.contexts is None else _Answers(data)
    merged = merge(files, style.meaning, is_undone_by_dispute=True)
    row_of = {name: row for row, name in enumerate(data.ids)}
    if repeated := [n for n, count in Counter(data.ids).items() if count > 1 and n in merged.by_id]:
        raise AskanceError(f"The data repeats the ids {listing(repeated)}; give every row its own.")
    cells, removed, changes = {}, set(), []
    for name, said in sorted(merged.by_id.items(), key=lambda entry: row_of[entry[0]]):
        if not said.is_decided:
            continue
        before = style.read(row := row_of[name])
        after = None if said.right is None else style.spell(said.right, said.class_name)
        if after is not None and before is not None and style.confirms(said, before, after):
            continue
        if said.given and not any(style.spell([g])[0] in (before or []) for g in said.given):
            raise AskanceError(
                f"The id {name} was labelled {said.given[0]!r} when it was judged, but the data "
                f"has {listing(before or ['none'])}; give the data as it was then, and its "
                "--label. Pass several reviewers' files together, each with --decisions."
            )
        if after is None:
            removed.add(row)
        else:
            cells[row] = style.cell(row, after, said.starts)
        kind = "removed" if after is None else "relabelled"
        changes.append(Change(name, kind, " · ".join(before or []), " · ".join(after or [])))
    return merged, Edits(cells, frozenset(removed)), changes


class _Labels:
    def __init__(self, data: DataSet, classes: Classes | None) -> None:
        self._labels = list(map(label_text, data.cells))
        self._cells = dict(zip(self._labels, data.cells, strict=True))
        self._cells.pop(None, None)
        self._spellings = {str(label).casefold(): str(label) for label in self._cells}
        self._classes = classes = classes or _evident_classes(self._spellings)
        self._own = [] if classes is None else own_spellings(classes, self._labels)
        self._only_text = data.holds_only_text

    def read(self, row: int) -> list[str] | None:
        label = self._labels[row]
        return None if label is None else [self._spellings[label.casefold()]]

    def spell(self, right: list[str], class_name: str | None = None) -> list[str]:
        label = self._spellings.get(right[0].casefold())
        if self._classes is not None:
            if (named := self._classes.told_by_name(right[0], class_name)) is not None:
                label = self._own[named]
            elif label is None:
                label = self._own[self._classes.numbers(right[:1], "decided labels")[0]]
        return [label or right[0]]

    def meaning(self, said: Judgement) -> str:
        right = said.right or [""]
        with suppress(AskanceError):  # a later file may mend a mistyped label
            right = self.spell(right, said.class_name)
        return right[0].casefold()

    def confirms(self, said: Judgement, before: list[str], after: list[str]) -> bool:
        return before == after

    def cell(self, row: int, right: list[str], starts: Sequence[int]) -> Any:
        (label,), example = right, next(iter(self._cells.values()), "")
        if label in self._cells:
            return label if self._only_text else self._cells[label]
        if isinstance(example, bool):
            return label.casefold() in ("true", "1")
        if not self._cells or not all(map(_is_number, self._spellings)):
            return label
        if not _is_number(label):
            raise AskanceError(
                f"The data's labels are numbers, but {label!r} was decided on; name the classes "
                "in order with --classes."
            )
        return label if isinstance(example, str) else type(example)(label)


def _evident_classes(labels: Collection[str]) -> Classes | None:
    if labels and set(labels) <= {"false", "true"}:
        return read_classes(["False", "True"])
    if labels and set(labels) <= set(imagenet_synsets()):
        return read_classes("imagenet")
    return None


def _is_number(label: str) -> bool:
    return label.removeprefix("-").isdecimal()


class _Answers:
    def __init__(self, data: DataSet) -> None:
        self._data = data
        filled = (row for row in range(len(data.ids)) if self.read(row))
        self._example = next((as_written(data.cells[row], "The data") for row in filled), [""])

    def read(self, row: int) -> list[str] | None:
        answers = parse_answers(self._data.cells[row], f"The id {self._data.ids[row]}")
        return answers and list(dict.fromkeys(answers))

    def spell(self, right: list[str], class_name: str | None = None) -> list[str]:
        return right

    def meaning(self, said: Judgement) -> frozenset[str]:
        return frozenset(said.right or [])

    def confirms(self, said: Judgement, before: list[str], after: list[str]) -> bool:
        """Accepting one right answer leaves the others be; only a correction narrows them."""
        if after and said.decision == "accept":
            given = [answer_words(answer) for answer in before]
            return all(a in before or (answer_words(a) or None) in given for a in after)
        if len(after) == 1 and said.decision is None:
            return after[0] in before
        return set(before) == set(after)

    def cell(self, row: int, right: list[str], starts: Sequence[int]) -> Any:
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

    def _locate(self, row: int, answer: str, starts: Sequence[int]) -> dict[str, Any]:
        """Where it was marked; else its first place as whole words, else its first at all."""
        context = (self._data.contexts or [])[row]
        pattern = r"\s+".join(map(re.escape, answer.split()))
        for start in starts:
            if context.startswith(answer, start):
                return {"answer_start": start, "text": answer}
        found = re.search(rf"(?<!\w){pattern}(?!\w)", context) or re.search(pattern, context, re.I)
        if found is None:
            raise AskanceError(
                f"The answer {answer[:60]!r} for the id {self._data.ids[row]} is not in its "
                "passage; copy it from there."
            )
        return {"answer_start": found.start(), "text": found[0]}
