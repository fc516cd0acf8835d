"""The classes of a data set: their order, their names, and the labels that mean them."""

import csv
import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from askance.arrays import Array
from askance.errors import AskanceError, listing
from askance.inputs.files import extension, parse_json, read_text
from askance.inputs.records import label_text
from askance.inputs.spreadsheets import unescaped
from askance.inputs.tables import find_header, read_rows
from askance.wordnet import lexicon

# ImageNet-21k has 21,843.
MAX_CLASSES = 50_000
_NAME_COLUMNS = ("name", "names", "class_name", "class name", "class", "label")
_SYNSET_COLUMNS = ("synset", "wnid", "synset_id")
_ORDER_COLUMNS = ("index", "class_id", "label_id", "idx", "number", "id", "class", "label")
_NUMBER_AND_NAME = re.compile(r"(\d+)\s*[,;:\t]\s*(.+)")
_SYNSET_AND_NAME = re.compile(r"(n\d{8})(?:[\s,;:]+(.*))?", re.IGNORECASE)


@dataclass(frozen=True)
class Classes:
    """In the order of a model's outputs. A synset is None if not given, and "" if there is none."""

    names: list[str]
    synsets: list[str | None]
    codes: list[int] | None = None  # the classes' numbers, if they do not count from 0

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
        by_number = {str(code): {n} for n, code in enumerate(self.codes or range(len(self)))}
        return [dict(by_name), by_number, *[{"false": {0}, "true": {1}}] * (len(self) == 2)]

    def meanings(self, label: str) -> list[int]:
        """Return every class that `label` could mean, as a name first and then as a number."""
        found = (sorted(scheme.get(label.casefold(), ())) for scheme in self._schemes)
        return list(dict.fromkeys(number for numbers in found for number in numbers))

    def told_by_name(self, label: str, name: str | None) -> int | None:
        """Return the class called `name`, if `label` could mean it and could mean another too."""
        meanings = self.meanings(label)
        return next((n for n in meanings if self.titles[n] == name and len(meanings) > 1), None)

    def numbers(self, labels: Sequence[str], what: str = "labels") -> Array:
        """Each label's class. Labels are all names (or synset ids), or else all class numbers."""
        distinct = set(labels)
        scheme = min(
            self._schemes, key=lambda s: sum(label.casefold() not in s for label in distinct)
        )
        if unknown := sorted(label for label in distinct if label.casefold() not in scheme):
            raise AskanceError(
                f"The {what} {listing(unknown)} are not among the {len(self):,} classes "
                f"({listing(self.titles)}); mend them, or list the model's classes with --classes."
            )
        meant = {label: sorted(scheme[label.casefold()]) for label in sorted(distinct)}
        for label, numbers in meant.items():
            if len(numbers) > 1:
                raise AskanceError(
                    f"“{label}” could be class {numbers[0]} or class {numbers[1]}; give the {what} "
                    "as class numbers or synset ids, or rename one class."
                )
        return np.array([meant[label][0] for label in labels], np.intp)


def own_spellings(classes: Classes, labels: Iterable[str | None]) -> list[str]:
    """Each class as the data set spells it, or else as it spells the others."""
    seen = list(dict.fromkeys(filter(None, labels)))
    try:
        used = dict(zip(classes.numbers(seen).tolist(), seen, strict=True))
    except AskanceError:
        return classes.titles
    numbers = [str(code) for code in classes.codes or range(len(classes))]
    synsets = [sense or title for sense, title in zip(classes.synsets, classes.titles, strict=True)]
    scheme = max(
        (classes.titles, numbers, synsets),
        key=lambda names: sum(names[n] == label for n, label in used.items()),
    )
    return [used.get(number, name) for number, name in enumerate(scheme)]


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
    """From "imagenet", a file, a sequence of names and synset ids, or a dict with class numbers."""
    source = str(given)
    if isinstance(given, str | os.PathLike):
        given = (
            lexicon.imagenet_synsets() if source.lower() == "imagenet" else _from_file(Path(given))
        )
    if isinstance(given, Mapping):
        pairs = [(k, v) if str(k).isdecimal() else (v, k) for k, v in given.items()]
        given = [{"index": number, "name": name} for number, name in pairs]
    rows = [row if isinstance(row, Mapping) else {"name": row} for row in given]
    if not rows:
        raise AskanceError(f"{source} names no classes; give one a line.")

    def column(choices: Iterable[str], suits: str) -> list[str | None]:
        for choice in choices:
            cells = [row.get(choice) for row in rows]
            values = [label_text(" ".join(c) if isinstance(c, list) else c) for c in cells]
            if any(values) and all(re.fullmatch(suits, v, re.I | re.S) for v in values if v):
                return values
        return [None] * len(rows)

    synsets = column(_SYNSET_COLUMNS, ".*")
    synsets = synsets if any(synsets) else column(["id"], r"n\d{8}")
    names = column(_NAME_COLUMNS, r".*\D.*")
    entries = list(map(_entry, names if any(names) else column(_NAME_COLUMNS, ".*"), synsets))
    codes = [int(code) for code in column(_ORDER_COLUMNS, r"\d+") if code]
    if len(set(codes)) < len(rows):
        codes = list(range(len(rows)))
    entries = [entries[row] for row in np.argsort(codes)]
    is_plain = max(codes) == len(rows) - 1
    return Classes(
        [n for n, _ in entries], [s for _, s in entries], None if is_plain else sorted(codes)
    )


def _from_file(path: Path) -> Any:
    if not path.is_file():
        raise AskanceError(f"{path} is not a file; give a file of class names, or imagenet.")
    if extension(path) == ".json":
        content = parse_json(read_text(path), str(path))
        if not isinstance(content, list | dict):
            raise AskanceError(f"{path} must hold a list of class names, in the model's order.")
        return content.get("id2label", content) if isinstance(content, dict) else content
    lines = [] if extension(path) == ".parquet" else read_text(path).splitlines()
    is_table = extension(path) in (".csv", ".tsv") and find_header(lines, _is_header) is not None
    if is_table or extension(path) == ".parquet":
        return [row for _, row in read_rows(path, _is_header)]
    lines = list(filter(None, (line.strip(" \t,;") for line in lines)))
    numbered = [match for match in map(_NUMBER_AND_NAME.fullmatch, lines) if match]
    if lines and len(numbered) == len(lines):
        return [{"index": match[1], "name": match[2].strip('"')} for match in numbered]
    if len(lines) == 1:  # one class alone makes no sense, so this is a row of them
        return next(csv.reader(lines))
    return [next(csv.reader([line]))[0] if line[0] == '"' else line for line in lines]


def _is_header(names: Collection[str]) -> bool:
    return any(name in names for name in (*_NAME_COLUMNS, *_SYNSET_COLUMNS))


def _entry(name: object, sense: str | None) -> tuple[str, str | None]:
    text = unescaped(label_text(name) or "")  # as escaped in senses.csv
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
