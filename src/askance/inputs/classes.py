"""The classes of a data set: their order, their names, and the labels that mean them."""

import csv
import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.errors import AskanceError, listing
from askance.inputs.files import extension, parse_json, read_text
from askance.inputs.records import cell_text
from askance.inputs.tables import find_header, read_rows
from askance.wordnet import lexicon

# ImageNet-21k has 21,843.
MAX_CLASSES = 50_000
_NAME_COLUMNS = ("name", "names", "class_name", "class name", "class", "label")
_SYNSET_COLUMNS = ("synset", "wnid", "synset_id", "id")
_ORDER_COLUMNS = ("index", "class", "id")
_SYNSET_AND_NAME = re.compile(r"(n\d{8})(?:[\s,;:]+(.*))?", re.IGNORECASE)


@dataclass(frozen=True)
class Classes:
    """In the order of a model's outputs. A synset is None if not given, and "" if there is none."""

    names: list[str]
    synsets: list[str | None]

    def __post_init__(self) -> None:
        if len(self.names) > MAX_CLASSES:
            raise AskanceError(
                f"There are {len(self.names):,} classes, over the limit of {MAX_CLASSES:,}; "
                "check that these are classes and not ids."
            )

    def __len__(self) -> int:
        return len(self.names)

    @classmethod
    def numbered(cls, count: int) -> "Classes":
        return cls([str(number) for number in range(min(count, MAX_CLASSES + 1))], [""] * count)

    @cached_property
    def titles(self) -> list[str]:
        """Names for people: no two alike."""
        counts = Counter(name.casefold() for name in self.names)
        return [
            name if counts[name.casefold()] == 1 else f"{name} ({self.synsets[number] or number})"
            for number, name in enumerate(self.names)
        ]

    @cached_property
    def _schemes(self) -> list[dict[str, set[int]]]:
        """The ways to spell labels, each mapping a spelling to the classes that it could mean."""
        by_name = defaultdict(set)
        for number, spellings in enumerate(zip(self.names, self.titles, self.synsets, strict=True)):
            for spelling in filter(None, spellings):
                by_name[spelling.casefold()].add(number)
        for number, name in enumerate(self.names):  # "tench" for "tench, Tinca tinca"
            by_name[name.partition(",")[0].casefold()].add(number)
        by_number = {str(number): {number} for number in range(len(self))}
        return [dict(by_name), by_number, *[{"false": {0}, "true": {1}}] * (len(self) == 2)]

    def numbers(self, labels: Sequence[str], what: str = "labels") -> Array:
        """Each label's class. Labels are all names (or synset ids), or else all class numbers."""
        distinct = set(labels)
        scheme = min(
            self._schemes, key=lambda s: sum(label.casefold() not in s for label in distinct)
        )
        if unknown := sorted(label for label in distinct if label.casefold() not in scheme):
            raise AskanceError(
                f"The {what} {listing(unknown)} are not among the {len(self):,} classes "
                f"({listing(self.titles)}); list the classes in the model's order with --classes."
            )
        meant = {label: sorted(scheme[label.casefold()]) for label in sorted(distinct)}
        for label, numbers in meant.items():
            if len(numbers) > 1:
                raise AskanceError(
                    f"“{label}” could be class {numbers[0]} or class {numbers[1]}; give the {what} "
                    "as class numbers or synset ids, or rename one class."
                )
        return np.array([meant[label][0] for label in labels], np.intp)


def same_classes(names: Sequence[str], others: Sequence[str]) -> Array:
    """Where each of `names` stands among as many `others`: by name if all match, else in order."""
    number_of = {name.casefold(): number for number, name in enumerate(others)}
    matched = [number_of.get(name.casefold(), -1) for name in names]
    return (
        np.array(matched) if sorted(matched) == list(range(len(names))) else np.arange(len(names))
    )


def model_classes(names: Sequence[str] | None, count: int, labels: Iterable[str | None]) -> Classes:
    """A model's own classes; but ImageNet's if it has 1,000 and the labels are ImageNet's ids."""
    given = set(labels) - {None}
    if count == 1000 and given and given <= set(lexicon.imagenet_synsets()):
        return read_classes("imagenet")
    return Classes.numbered(count) if names is None or len(names) < 2 else read_classes(names)


def read_classes(given: Any) -> Classes:
    """From "imagenet", a file, or a sequence of names and synset ids."""
    if not isinstance(given, str | os.PathLike):
        entries = [_entry(name, None) for name in given]
    elif str(given).lower() == "imagenet":
        entries = [_entry(sense, None) for sense in lexicon.imagenet_synsets()]
    else:
        entries = _from_file(Path(given))
    if not entries:
        raise AskanceError(f"{given} names no classes; give one a line.")
    return Classes([name for name, _ in entries], [sense for _, sense in entries])


def _from_file(path: Path) -> list[tuple[str, str | None]]:
    if not path.is_file():
        raise AskanceError(f"{path} does not exist; give a file of class names, or imagenet.")
    if extension(path) == ".json":
        content = parse_json(read_text(path), str(path))
        if isinstance(content, dict) and content.keys() == set(map(str, range(len(content)))):
            content = [content[str(number)] for number in range(len(content))]
        if not isinstance(content, list):
            raise AskanceError(f"{path} must hold a list of class names, in the model's order.")
        return [_entry(" ".join(map(str, e)) if isinstance(e, list) else e, None) for e in content]
    lines = [] if extension(path) == ".parquet" else read_text(path).splitlines()
    is_list = extension(path) not in (".csv", ".tsv", ".parquet")
    if is_list or (lines and find_header(lines, _is_header) is None):
        lines = [line.strip(" \t,;") for line in lines]
        cells = (next(csv.reader([line]))[0] if line[:1] == '"' else line for line in lines)
        return [_entry(cell, None) for cell in cells if cell]
    rows = [row for _, row in read_rows(path, _is_header)]

    def column(choices: Iterable[str], suits: str) -> list[str | None]:
        for choice in choices:
            values = [cell_text(row.get(choice)) for row in rows]
            if any(values) and all(
                re.fullmatch(suits, v, re.I | re.S) for v in filter(None, values)
            ):
                return values
        return [None] * len(rows)

    synsets = column(_SYNSET_COLUMNS[:-1], ".*")
    synsets = synsets if any(synsets) else column(["id"], r"n\d{8}")
    entries = list(map(_entry, column(_NAME_COLUMNS, ".*"), synsets))
    order = [int(number or -1) for number in column(_ORDER_COLUMNS, r"\d+")]
    if sorted(order) == list(range(len(rows))):
        return [entries[row] for row in np.argsort(order)]
    return entries


def _is_header(names: Collection[str]) -> bool:
    return any(name in names for name in (*_NAME_COLUMNS, *_SYNSET_COLUMNS[:-1]))


def _entry(name: object, sense: str | None) -> tuple[str, str | None]:
    text = cell_text(name) or ""
    if match := _SYNSET_AND_NAME.fullmatch(text):
        sense, text = sense or match[1], match[2] or ""
    sense = sense and sense.lower()
    if sense == "none":
        sense = ""
    elif sense and not (lexicon.SYNSET_ID.fullmatch(sense) and lexicon.is_synset(sense)):
        raise AskanceError(
            f"{sense} is not the id of a noun in WordNet 3.0; give one like n02012849, or none."
        )
    if sense:
        text = text.partition(",")[0] or lexicon.synset(sense).name
    if not text:
        raise AskanceError("A class has neither a name nor a synset; give it one.")
    return text, sense
