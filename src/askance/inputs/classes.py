"""Reading the classes of a data set from a file, a list or a model."""

import ast
import csv
import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from askance.core.cells import label_text
from askance.core.classes import Classes, check_class_count, class_key
from askance.errors import AskanceError
from askance.inputs.files import extension, parse_json, read_lines, read_text
from askance.inputs.numeric import load_arrays
from askance.inputs.tabular.csv_files import IsHeader, column_key, find_header
from askance.inputs.tabular.objects import is_table, library_of, object_table
from askance.inputs.tabular.spreadsheets import unescaped
from askance.inputs.tabular.tables import read_table
from askance.wordnet import lexicon

_NAME_COLUMNS = (
    "name",
    "names",
    "class_name",
    "class name",
    "class",
    "label",
    "category",
    "label_name",
    "label_text",
    "category_name",
    "classes",
    "labels",
)
_SYNSET_COLUMNS = ("synset", "wnid", "synset_id")
_ORDER_COLUMNS = (
    "index",
    "class_id",
    "label_id",
    "idx",
    "number",
    "id",
    "class",
    "label",
    "category_id",
)
_NUMBER_AND_NAME = re.compile(r"(-?\d{1,18})\s*[,;:\t]\s*(.+)")
# These could be parts of names, so they are numbers only if they count the lines from 0.
_COUNTED_LINES = (
    re.compile(r"(?P<number>\d{1,6}) +(?P<name>.+)"),
    re.compile(r"(?P<name>.+?)\s*[,;:\t]\s*(?P<number>\d{1,6})"),
)
_LIKE_A_PATH = re.compile(r"^(~|\.*/)|\.(txt|csv|tsv|json|npy|parquet)$", re.IGNORECASE)
_LEAST_TO_BE_LABELS = 10
_SYNSET_AND_NAME = re.compile(r"(n\d{8})(?:[\s,;:]+(.*))?", re.IGNORECASE)


def model_classes(names: Sequence[str] | None, count: int, labels: Iterable[str | None]) -> Classes:
    """Return a model's classes; but ImageNet's if it has 1,000 and the labels are their ids."""
    present = set(labels) - {None}
    if count == 1000 and present and present <= set(lexicon.imagenet_synsets()):
        return read_classes("imagenet")
    return Classes.numbered(count) if names is None or len(names) < 2 else read_classes(names)


def users_classes(classes: Any) -> Classes:
    """Read `--classes`, and refuse what looks like one label for each input."""
    read = read_classes(classes)
    distinct = len(set(zip(map(class_key, read.names), read.synsets, strict=True)))
    if len(read) >= _LEAST_TO_BE_LABELS and 2 * distinct <= len(read):
        raise AskanceError(
            f"The {len(read):,} classes have only {distinct:,} names between them, so these look "
            "like labels; list each class once, in the model's order."
        )
    return replace(read, is_users=True)


def read_classes(classes: Any) -> Classes:
    """Read classes from "imagenet", a file, a list of names and synset ids, or a numbered dict."""
    source = str(classes) if isinstance(classes, str | os.PathLike) else "The list of classes"
    if isinstance(classes, str | os.PathLike):
        classes = _from_argument(os.fspath(classes))
    classes = getattr(classes, "names", classes) if library_of(classes) == "datasets" else classes
    if is_table(classes):
        classes = [row for _, row in object_table(classes, source).rows()]
    if not isinstance(classes, Iterable):
        raise AskanceError(
            f"classes is {classes!r}; give a list of their names, or a file of them."
        )
    if isinstance(classes, Mapping):
        pairs = [
            (k, v) if str(k).removeprefix("-").isdecimal() else (v, k) for k, v in classes.items()
        ]
        classes = [{"index": number, "name": name} for number, name in pairs]
    rows = [row if isinstance(row, Mapping) else {"name": row} for row in classes]
    if not rows:
        raise AskanceError(f"{source} names no classes; give one a line.")
    check_class_count(len(rows))

    def column(choices: Iterable[str], suits: str) -> list[str | None]:
        for choice in choices:
            cells = [row.get(choice) for row in rows]
            values = [
                label_text(" ".join(map(str, c)) if isinstance(c, list) else c) for c in cells
            ]
            if any(values) and all(re.fullmatch(suits, v, re.I | re.S) for v in values if v):
                return values
        return [None] * len(rows)

    synsets = column(_SYNSET_COLUMNS, ".*")
    synsets = synsets if any(synsets) else column(["id"], r"n\d{8}")
    names = column(_NAME_COLUMNS, r"(?!-?\d+$).*")
    entries = list(map(_entry, names if any(names) else column(_NAME_COLUMNS, ".*"), synsets))
    codes = [int(code) for code in column(_ORDER_COLUMNS, r"-?\d{1,18}") if code]
    if len(set(codes)) < len(rows):
        codes = list(range(len(rows)))
    entries = [entries[row] for row in np.argsort(codes)]
    is_plain = sorted(codes) == list(range(len(rows)))
    return Classes(
        [n for n, _ in entries], [s for _, s in entries], None if is_plain else sorted(codes)
    )


def _from_argument(text: str) -> Any:
    if text.lower() == "imagenet":
        return lexicon.imagenet_synsets()
    if os.path.isfile(text):  # noqa: PTH113 - Path.is_file raises on a long list of names
        return _from_file(Path(text))
    if "," not in text or _LIKE_A_PATH.search(text):
        raise AskanceError(
            f"{text} is not a file; give a file of class names, the names with commas between "
            "them, or imagenet."
        )
    return [name.strip() for name in text.strip(", ").split(",")]


def _from_file(path: Path) -> Any:
    if extension(path) == ".json":
        content = parse_json(read_text(path), str(path))
        if not isinstance(content, list | dict):
            raise AskanceError(f"{path} must hold a list of class names, in the model's order.")
        return _inner(content) if isinstance(content, dict) else content
    if extension(path) == ".npy":
        return np.ravel(load_arrays(path)["inputs"]).tolist()
    lines = [] if extension(path) == ".parquet" else read_lines(path)
    if (text := "".join(lines).strip())[:1] + text[-1:] in ("{}", "[]"):
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return ast.literal_eval(text)  # as Python prints a dict or a list
    is_header = _header_test(lines)
    has_header = extension(path) in (".csv", ".tsv") and find_header(lines, is_header) is not None
    if has_header or extension(path) == ".parquet":
        rows = (row for _, row in read_table(path, is_header).rows())
        return [
            {key: unescaped(c) if isinstance(c, str) else c for key, c in r.items()} for r in rows
        ]
    lines = list(filter(None, (line.strip(" \t,;") for line in "".join(lines).splitlines())))
    numbered = [match for match in map(_NUMBER_AND_NAME.fullmatch, lines) if match]
    has_header = len(numbered) == len(lines) - 1 > 1 and not _NUMBER_AND_NAME.fullmatch(lines[0])
    if numbered and (len(numbered) == len(lines) or has_header):
        return [{"index": match[1], "name": match[2].strip('"')} for match in numbered]
    if negative := next((match[0] for match in numbered if match[1].startswith("-")), None):
        raise AskanceError(f"{path} numbers only some classes, as in {negative!r}; number all.")
    for pattern in _COUNTED_LINES:
        counted = [match for match in map(pattern.fullmatch, lines) if match]
        numbers = sorted(int(match["number"]) for match in counted)
        if len(lines) > 1 and numbers == list(range(len(lines))):
            return [{"index": match["number"], "name": match["name"]} for match in counted]
    if len(lines) == 1:  # one class alone makes no sense, so this is a row of them
        return next(csv.reader(lines))
    return [next(csv.reader([line]))[0] if line[0] == '"' else line for line in lines]


def _inner(content: Mapping[str, Any]) -> Any:
    """Return the list or mapping of classes that a JSON object is, or holds under a key."""
    keys = ("id2label", "label2id", *_NAME_COLUMNS, "class_names")
    return next((content[k] for k in keys if isinstance(content.get(k), list | dict)), content)


def _header_test(lines: list[str]) -> IsHeader:
    """Return a test for the header. Further down a list, "label" alone is just a class."""
    first = column_key(next(filter(str.strip, lines), "").strip(' ,;"\t\r\n'))

    def is_header(names: Collection[str]) -> bool:
        filled = list(filter(None, names))
        is_placed = len(filled) > 1 or filled == [first]
        return is_placed and any(name in names for name in (*_NAME_COLUMNS, *_SYNSET_COLUMNS))

    return is_header


def _entry(name: object, sense: str | None) -> tuple[str, str | None]:
    text = label_text(name) or ""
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
